"""Exact figures of trained models.

The threshold and dominance come from validation rows; test rows are only reported.
"""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import TypeVar

import numpy as np
from torch import Tensor

from fairfront.data.graph import Part
from fairfront.front.run import Entry, Grounds
from fairfront.measures import RATES, Figures, Sample, summarise, tally, threshold_at
from fairfront.measures.bounds import Evidence, gather_evidence
from fairfront.measures.figures import defined
from fairfront.training.trainer import threads
from fairfront.training.workbench import Workbench

TRAINING_ROWS = 60_000  # enough to put models in order
T = TypeVar("T")


class Judge:
    def __init__(self, bench: Workbench) -> None:
        self._bench, self._groups = bench, bench.dataset.groups
        self._parts: dict[str, tuple[Part, Sample, list]] = {}

    def scores(self, weights: Tensor, part: str) -> np.ndarray:
        return self._bench.network.scores(weights, self._part(part)[2])

    def validate(self, ids: Sequence[str], weights: Tensor) -> list[Entry]:
        """Set each model's threshold, and measure it on validation rows."""

        def one(i: int, scores: np.ndarray) -> Entry:
            threshold = threshold_at(scores, self._bench.budget)
            figures, groups = self._measure("validation", scores, threshold)
            return Entry(ids[i], threshold, figures, groups={"validation": groups})

        return self._each(weights, "validation", one)

    def beats_chance(self, entry: Entry) -> bool:
        """A constant or random model has no gaps, and so would never be dominated."""
        spam = self._part("validation")[1].spam
        error = ((len(spam) + 1) / (12 * spam.sum() * (~spam).sum())) ** 0.5  # of AUROC, under chance
        auroc, precision = (entry.validation[name] or 0 for name in ("auroc", "precision"))
        return bool(auroc > 0.5 + 1.645 * error and precision > spam.mean())

    def test(self, entries: Sequence[Entry], weights: Tensor) -> list[Entry]:
        def one(i: int, scores: np.ndarray) -> Entry:
            figures, groups = self._measure("test", scores, entries[i].threshold)
            return replace(entries[i], test=figures, groups=entries[i].groups | {"test": groups})

        return self._each(weights, "test", one)

    def grounds(self, entries: Sequence[Entry], weights: Tensor) -> list[Grounds]:
        def training(_: int, scores: np.ndarray) -> dict[str, np.ndarray]:
            flags = scores > threshold_at(scores, self._bench.budget)
            tallies = tally(self._part("train")[1], scores, flags, overall=False)
            return {name: tallies[name].value for name in (*RATES, "ndcg")}

        def validation(i: int, scores: np.ndarray) -> Evidence:
            sample = self._part("validation")[1]
            tallies = tally(sample, scores, scores > entries[i].threshold, errors=["ndcg"], overall=False)
            return gather_evidence(sample, scores, tallies, self._bench.budget)

        pairs = zip(self._each(weights, "train", training), self._each(weights, "validation", validation), strict=True)
        return [Grounds(*pair) for pair in pairs]

    def _measure(self, name: str, scores: np.ndarray, threshold: float) -> tuple[Figures, dict[str, Figures]]:
        part, sample, _ = self._part(name)
        flags = scores > threshold
        figures, groups = summarise(tally(sample, scores, flags), self._groups)
        for key, objective in self._bench.objectives.items():
            if key not in figures:
                figures[key] = (
                    defined(objective.exact(scores, flags, part.labels, part.groups)) if len(scores) else None
                )
        return figures, groups

    def _part(self, name: str) -> tuple[Part, Sample, list]:
        if name not in self._parts:
            part = self._bench.dataset.parts[name]
            if name == "train":
                # Rows are in the order of hashed ids, so the first of them are a random sample of reviewers.
                part = Part(part.graph, part.rows[:TRAINING_ROWS], part.labels[:TRAINING_ROWS])
            sample = Sample(part.labels, part.groups, part.clusters, len(self._groups))
            self._parts[name] = part, sample, list(self._bench.reader(part.graph).runs(part.rows))
        return self._parts[name]

    def _each(self, weights: Tensor, part: str, measure: Callable[[int, np.ndarray], T]) -> list[T]:
        """Score and measure models side by side, as torch and NumPy's sorts release the interpreter."""
        graph = self._part(part)[0].graph
        # A model that computes the whole graph needs all the cores, and much memory, for each member.
        workers = min(8, os.cpu_count() or 1, len(weights)) if self._bench.reader(graph).local else 1
        with threads(1 if workers > 1 else None), ThreadPoolExecutor(workers) as pool:
            return list(pool.map(lambda i: measure(i, self.scores(weights[i], part)), range(len(weights))))

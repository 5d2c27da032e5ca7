"""Saving, loading and scoring. Only scoring imports torch."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np

from fairfront.background import start_importing
from fairfront.data.dataset import Profile
from fairfront.data.options import DataOptions
from fairfront.data.scoring import load_for_scoring
from fairfront.errors import InputError
from fairfront.files import atomic, read_arrays, read_json, write_arrays, write_json
from fairfront.front.run import Blueprint
from fairfront.measures import Figures
from fairfront.tables import Text

DRIFT = 1.5  # the factor by which the share flagged must differ from the budget to be worth a warning


@dataclass(frozen=True)
class Description:
    """`detector.json`."""

    id: str
    threshold: float
    validation: Figures
    test: Figures
    groups: dict[str, dict[str, Figures]]
    budget: float
    maximize: str
    confidence: float | None
    limits: dict[str, float]
    bounds: dict[str, float]
    method: str
    seed: int
    data: Profile
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Scores:
    columns: dict[str, Text | np.ndarray]
    flagged: int
    rows: int
    warnings: list[str]


@dataclass(frozen=True)
class Detector:
    description: Description
    blueprint: Blueprint
    weights: np.ndarray

    @classmethod
    def load(cls, path: str | Path) -> Self:
        folder = Path(path).expanduser()
        if (folder / "front.json").exists():
            raise InputError(f"{path} is a run, not a detector. Export one first: fairfront select run={path}")
        description = read_json(folder / "detector.json", Description)
        return cls(
            description,
            read_arrays(folder / "model.safetensors", Blueprint),
            read_arrays(folder / "weights.ckpt", np.ndarray),
        )

    def save(self, path: str | Path) -> None:
        """Write the folder whole, or not at all."""
        from fairfront.detector.card import model_card

        folder = Path(path).expanduser()
        if folder.exists() and (folder.is_file() or any(folder.iterdir())):
            raise InputError(f"{path} exists already. Choose another out=, or remove it.")
        with atomic(folder.absolute()) as scratch:
            write_arrays(scratch / "model.safetensors", self.blueprint)
            write_arrays(scratch / "weights.ckpt", self.weights)
            write_json(scratch / "detector.json", self.description)
            (scratch / "MODEL_CARD.md").write_text(model_card(self.description), encoding="utf-8")

    def apply(self, data: object, history: object, options: DataOptions, *, explain: bool, trust: list[str]) -> Scores:
        """One row for each input row, in input order. Labels in the input are never read."""
        module = str(self.blueprint.model.get("_target_")).rpartition(".")[0]
        if module not in ("fairfront.models", *trust):
            raise InputError(
                f"This detector's model is defined in {module}. To import and run that code, add trust={module}."
            )
        imports = start_importing("fairfront.detector.scorer")
        unscored = load_for_scoring(self.blueprint.recipe, data, history, options)
        imports.join()
        from fairfront.detector.scorer import Scorer

        scorer = Scorer(self.blueprint, self.weights, unscored.graph)
        scores = scorer.scores(unscored.rows)
        flags = scores > self.description.threshold
        columns: dict[str, Text | np.ndarray] = {
            **unscored.ids,
            "group": unscored.group,
            "score": scores,
            "flag": flags.astype(np.int8),
        }
        if explain:
            columns["reasons"] = scorer.reasons(unscored.rows, flags)
        return Scores(columns, int(flags.sum()), len(flags), [*unscored.notes, *self._drift(flags)])

    def _drift(self, flags: np.ndarray) -> list[str]:
        budget, share = self.description.budget, float(flags.mean())
        if budget / DRIFT <= share <= budget * DRIFT or abs(share - budget) < 4 * math.sqrt(
            budget * (1 - budget) / len(flags)
        ):
            return []
        return [
            f"The share flagged has drifted: {share:.1%} here, against {budget:.1%} in training. "
            "Check that the history is complete; if it is, audit the detector on fresh labels or search again."
        ]

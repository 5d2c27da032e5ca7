"""From a method's candidates to a stored front.

Thresholds and dominance come from validation rows; test rows are only reported.
"""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from fairfront.data.dataset import Dataset
from fairfront.data.graph import Part
from fairfront.errors import InputError
from fairfront.files import write_arrays
from fairfront.forward import Member
from fairfront.front.chance import beats_chance
from fairfront.front.pareto import costs, efficient, hypervolume, referenced
from fairfront.front.run import Blueprint, Entry, Failure, Folder, Summary, groups_of
from fairfront.measures import RANKINGS, Figures, Measure, Plugin, Sample, measure
from fairfront.measures.counts import Confusion
from fairfront.measures.evidence import Evidence, ladder
from fairfront.measures.readings import ModelReading, Yardstick, gather_evidence

Scores = Callable[[int, Part], np.ndarray]  # a model's index and a part: its scores on all the part's traffic
BLOCKS = 256  # of reviewers; they give a standard error to within 5%
_PARTS = ("validation", "test")
T = TypeVar("T")


@dataclass(frozen=True)
class MeasuredFront:
    kept: list[int]  # the candidates that are listed
    models: list[Entry]
    hypervolume: Figures  # by part
    evidence: dict[str, Evidence]  # of the "models", and of any "baseline"
    baseline: Entry | None
    evaluator: "Evaluator"


def sample_of(part: Part, dataset: Dataset) -> Sample:
    """A part's traffic, with its labels."""
    at = np.searchsorted(part.traffic, part.rows) if len(part.rows) < len(part.traffic) else slice(None)
    labels, weights = np.full(len(part.traffic), -1, np.int8), None
    labels[at] = part.labels
    if part.weights is not None:
        weights = np.zeros(len(labels))
        weights[at] = part.weights
    group, cluster, profile = part.graph.group[part.traffic], part.graph.cluster[part.traffic], dataset.profile
    return Sample(
        labels, group, cluster, groups_of(profile), weights, part.periods, stratify=profile.certifies, blocks=BLOCKS
    )


class Evaluator:
    """Exact figures of models on one dataset. `threshold` is a probability at which all flag, whatever the budget."""

    def __init__(
        self,
        dataset: Dataset,
        objectives: Sequence[str],
        budget: float,
        threshold: float | None = None,
        plugins: Sequence[Plugin] = (),
    ) -> None:
        self.dataset, self.objectives, self.budget, self.threshold = dataset, list(objectives), budget, threshold
        self._groups = groups = groups_of(dataset.profile)
        self._plugins = [plugin for plugin in plugins if plugin.name not in groups.measures]
        self.plugins = {plugin.name: plugin.measure(groups) for plugin in self._plugins}
        every = groups.measures | self.plugins
        self.measures = {name: m for name, m in every.items() if name != "cross_entropy" or name in objectives}
        measures = {name: m for name, m in every.items() if m.sign}
        if unknown := [name for name in objectives if name not in measures]:
            raise InputError(
                f"objectives names {unknown[0]}, which is no measure here. Choose from {', '.join(measures)}."
            )
        self._names = [*RANKINGS, *["cross_entropy"] * ("cross_entropy" in objectives)]
        self._validation = Yardstick(sample_of(dataset.validation, dataset), self._names, self._plugins)
        undefined, self.notes = self._undefined()
        self.axes = [measures[name] for name in objectives if name not in undefined]
        if not self.axes:
            raise InputError(f"No objective can be measured. {' '.join(self.notes)} Merge groups, or add labels.")
        self._cut = None if threshold is None else float(np.float32(math.log(threshold / (1 - threshold))))

    def validate(self, ids: Sequence[str], scores: Scores, workers: int = 1) -> list[Entry]:
        """Set each model's threshold, and measure it on validation rows."""
        budgets, part = np.array([self.budget]), self.dataset.validation
        readings = _each(lambda i: self._validation.spend(scores(i, part), budgets, self._cut), len(ids), workers)
        return self._entries(ids, readings)

    def beats_chance(self, entry: Entry) -> bool:
        """A constant or random model has no gaps, and so would never be dominated."""
        return beats_chance(entry.validation, self._validation.sample.period_sizes)

    def front(self, ids: Sequence[str], scores: Scores, *, keep_all: bool = False, workers: int = 1) -> MeasuredFront:
        """Keep the candidates that beat chance and that no other dominates, and gather all that `select` needs."""
        validation, part = self._validation, self.dataset.validation
        budgets = np.r_[self.budget, ladder(len(ids) * validation.sample.period_sizes.size)]
        readings = _each(
            lambda i: validation.spend(scores(i, part), budgets, self._cut, errors=True), len(ids), workers
        )
        entries = self._entries(ids, readings)
        kept = list(range(len(ids))) if keep_all else self._efficient(entries)
        test = Yardstick(sample_of(self.dataset.test, self.dataset), self._names, self._plugins)

        def finish(k: int) -> tuple[ModelReading, ModelReading]:
            own = readings[kept[k]]
            own = validation.resample(own, scores(kept[k], part)) if self._plugins else own
            held_out = scores(kept[k], self.dataset.test) if len(self.dataset.test.traffic) else np.zeros(0, np.float32)
            return own, test.read(held_out, own.thresholds)

        if self.threshold is not None:
            budgets = np.r_[np.nan, budgets[1:]]
        models, evidence = self._conclude([entries[i] for i in kept], _each(finish, len(kept), workers), test, budgets)
        volumes = {p: hypervolume([getattr(m, p) for m in models], self.referenced(models)) for p in _PARTS}
        baseline, known = self._baseline(test)
        return MeasuredFront(kept, models, volumes, {"models": evidence, **known}, baseline, self)

    def referenced(self, models: Sequence[Entry]) -> list[Measure]:
        """The axes, with reference points that validation and test share."""
        return referenced([getattr(model, part) for model in models for part in _PARTS], self.axes)

    def _efficient(self, entries: list[Entry]) -> list[int]:
        useful = [i for i, entry in enumerate(entries) if self.beats_chance(entry)]
        if useful:
            return [useful[i] for i in efficient(costs([entries[i].validation for i in useful], self.axes))]
        if self.threshold is not None and not any(0 < (entry.validation["flag_rate"] or 0) < 1 for entry in entries):
            raise InputError(
                f"At threshold={self.threshold:g} every model flags all rows or none. Use a budget instead."
            )
        raise InputError(
            f"No model beat chance on the {len(self.dataset.validation.rows):,} labelled validation rows, "
            "so there is no front: add labelled rows, or features that tell spam apart."
        )

    def _entries(self, ids: Sequence[str], readings: Sequence[ModelReading]) -> list[Entry]:
        blank = [Entry(name, float(reading.thresholds[0]), {}) for name, reading in zip(ids, readings, strict=True)]
        return self._with_figures(blank, "validation", self._validation, readings)

    def _with_figures(
        self, entries: list[Entry], part: str, of: Yardstick, readings: Sequence[ModelReading]
    ) -> list[Entry]:
        tallies = Confusion(of.counts(readings, slice(1)), self._groups).tallies() if readings else {}
        found = []
        for i, (entry, reading) in enumerate(zip(entries, readings, strict=True)):
            rates = {name: tally.value[i, 0] for name, tally in tallies.items()}
            found.append(entry.with_figures(part, rates | reading.values, self._groups))
            getattr(found[-1], part).update(reading.plugins)
        return found

    def _conclude(
        self, entries: list[Entry], pairs: list[tuple[ModelReading, ModelReading]], test: Yardstick, budgets: np.ndarray
    ) -> tuple[list[Entry], Evidence]:
        own, held_out = zip(*pairs, strict=True)
        drifts = self.dataset.validation.periods is not None
        ids = [entry.id for entry in entries]
        evidence = gather_evidence(ids, budgets, self._validation, own, test.counts(held_out), drifts=drifts)
        return self._with_figures(entries, "test", test, held_out), evidence

    def _baseline(self, test: Yardstick) -> tuple[Entry | None, dict[str, Evidence]]:
        """The detector that came with the table: at its own flags if it has any, and otherwise at the budget."""
        dataset, budgets = self.dataset, np.array([self.budget])
        flags = dataset.given_flags
        scores = flags if dataset.given is None else dataset.given
        if scores is None:
            return None, {}
        (first, first_flags), (second, second_flags) = (
            (scores[part.traffic].astype(np.float32), None if flags is None else flags[part.traffic] > 0)
            for part in (dataset.validation, dataset.test)
        )
        own = self._validation.spend(first, budgets, None, errors=True, flags=first_flags)
        pair = self._validation.resample(own, first, first_flags), test.read(second, own.thresholds, flags=second_flags)
        entries, evidence = self._conclude(self._entries(["baseline"], [own]), [pair], test, budgets)
        return entries[0], {"baseline": evidence}

    def _undefined(self) -> tuple[set[str], list[str]]:
        """The measures that no model can have on these validation rows, and a note for each cause."""
        sample = self._validation.sample
        figures = measure(sample, None, np.ones(len(sample.labels), bool))
        undefined = {name for name, value in figures.items() if value is None}
        undefined |= {name.replace("efnr", "xndcg", 1) for name in undefined}
        sizes, unit = sample.period_sizes.sum(0), self.dataset.profile.unit
        kinds = f"{unit}s", f"labelled genuine {unit}s", "labelled spam"
        lacking = [
            f"group {group!r} has no {kinds[size.index(0)]}"
            for group, size in zip(self._groups.names, sizes[:, :3].tolist(), strict=True)
            if 0 in size
        ]
        names = [name for name in self._groups.measures if name in undefined]
        return undefined, [
            f"In validation, {' and '.join(lacking)}. So {', '.join(names)} cannot be measured or limited, "
            "and models are compared on the other objectives."
        ] * bool(names)


def store_front(
    folder: Folder,
    measured: MeasuredFront,
    blueprint: Blueprint,
    members: Sequence[Member],
    *,
    method: str,
    seed: int,
    steps: int,
    seconds: float,
    warm_start: dict[str, float] | None = None,
    failures: Sequence[Failure] = (),
) -> Summary:
    """Store all that `select` needs, and return the summary. That marks a finished run, so it is stored last."""
    evaluator, models = measured.evaluator, measured.models
    write_arrays(folder.evidence, measured.evidence)
    write_arrays(folder.blueprint, blueprint)
    write_arrays(folder.members, {model.id: member for model, member in zip(models, members, strict=True)})
    axes = {axis.name: axis for axis in evaluator.referenced(models)}
    untested = ["There are no labelled test rows, so test figures that need labels are undefined."]
    return Summary(
        evaluator.objectives,
        steps,
        seconds,
        method,
        seed,
        evaluator.budget,
        measured.hypervolume,
        evaluator.dataset.profile,
        models,
        warm_start,
        list(failures),
        evaluator.threshold,
        {name: axes.get(name, plugin) for name, plugin in evaluator.plugins.items()},
        measured.baseline,
        evaluator.notes + untested * (not len(evaluator.dataset.test.rows)),
        evaluator.dataset.profile.caveats(),
    )


def _each(work: Callable[[int], T], count: int, workers: int) -> list[T]:
    """Side by side, as torch and NumPy release the interpreter."""
    if workers == 1:
        return [work(i) for i in range(count)]
    with ThreadPoolExecutor(workers) as pool:
        return list(pool.map(work, range(count)))

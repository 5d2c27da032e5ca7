"""Measuring many models on one sample: one sort for each, and then their evidence all at once."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from fairfront.measures.bounds import count_trials, design_effect
from fairfront.measures.counts import Confusion, Counts
from fairfront.measures.definitions import Figures
from fairfront.measures.evidence import Error, Evidence
from fairfront.measures.figures import defined
from fairfront.measures.plugins import Plugin, Resampler
from fairfront.measures.ranking import ascending
from fairfront.measures.sample import Sample
from fairfront.measures.threshold import thresholds_at

DRAWS = 1000  # of the bootstrap that finds how alike the models' errors are


@dataclass(frozen=True)
class ModelReading:
    """One model on one sample. Its own threshold is the first."""

    thresholds: np.ndarray  # (steps,)
    flagged: np.ndarray  # (steps, periods, groups, channels)
    values: dict[str, np.ndarray]  # figures that need no threshold: (columns,)
    plugins: Figures
    by_block: np.ndarray | None = None  # (blocks, groups, channels), at its own threshold
    influences: dict[str, np.ndarray] = field(default_factory=dict)  # (blocks or resamples + periods, columns)


class Yardstick:
    """`names` are the figures that need no threshold."""

    def __init__(self, sample: Sample, names: Sequence[str], plugins: Sequence[Plugin]) -> None:
        self.sample, self._names, self._plugins = sample, names, plugins

    def spend(
        self,
        scores: np.ndarray,
        budgets: np.ndarray,
        cut: float | None,
        *,
        errors: bool = False,
        flags: np.ndarray | None = None,
    ) -> ModelReading:
        """Read at the thresholds that spend `budgets`. A `cut`, or given `flags`, take the place of the first."""
        scores = _finite(scores)
        order, weights = ascending(scores), self.sample.traffic_weights
        ordered = scores.take(order)
        thresholds = thresholds_at(ordered, budgets, None if weights is None else weights.take(order))
        if cut is not None:
            thresholds[0] = cut
        return self._read(scores, order, ordered, thresholds, flags, errors=errors)

    def read(self, scores: np.ndarray, thresholds: np.ndarray, flags: np.ndarray | None = None) -> ModelReading:
        scores = _finite(scores)
        order = ascending(scores)
        return self._read(scores, order, scores.take(order), thresholds, flags, errors=False)

    def resample(self, reading: ModelReading, scores: np.ndarray, flags: np.ndarray | None = None) -> ModelReading:
        """Add the plug-ins' influences, which cost too much to find for a model that is then dropped."""
        scores, influences = _finite(scores), dict(reading.influences)
        flags = scores > reading.thresholds[0] if flags is None else flags
        for plugin in self._plugins:
            value = reading.plugins[plugin.name]
            found = self._resampler.influences(plugin, scores, flags, np.nan if value is None else value)
            influences[plugin.name] = np.concatenate(found)[:, None]
        return replace(reading, influences=influences)

    def counts(self, readings: Sequence[ModelReading], steps: slice = slice(None)) -> Counts:
        return Counts(np.stack([r.flagged[steps] for r in readings]), self.sample.period_sizes, self.sample.design)

    def _read(
        self,
        scores: np.ndarray,
        order: np.ndarray,
        ordered: np.ndarray,
        thresholds: np.ndarray,
        flags: np.ndarray | None,
        *,
        errors: bool,
    ) -> ModelReading:
        sample = self.sample
        if flags is None:
            flags, flagged = (
                scores > thresholds[0],
                sample.count_above(order, ordered.searchsorted(thresholds, "right")),
            )
        else:
            flagged = sample.count_above(np.argsort(flags), np.array([np.count_nonzero(~flags)]))
        needed = ["xndcg", *["cross_entropy"] * ("cross_entropy" in self._names)] if errors else []
        values, influences = sample.rank(ordered, order, self._names, needed)
        plugins = {plugin.name: defined(self._resampler.value(plugin, scores, flags)) for plugin in self._plugins}
        # Sums of weights keep their precision; whole numbers lose none in half the space.
        flagged = flagged.astype(np.uint32) if sample.weights is None else flagged
        return ModelReading(
            thresholds, flagged, values, plugins, sample.count(flags).flagged if errors else None, influences
        )

    @cached_property
    def _resampler(self) -> Resampler:
        return Resampler(self.sample)


def gather_evidence(
    ids: list[str], budgets: np.ndarray, of: Yardstick, readings: Sequence[ModelReading], test: Counts, *, drifts: bool
) -> Evidence:
    """From validation readings that were taken with `errors`."""
    sample, groups = of.sample, of.sample.groups
    by_block = np.array([reading.by_block for reading in readings])
    confusion = Confusion(Counts(by_block, sample.sizes, sample.design), groups)
    tallies = confusion.tallies()
    effects = {name: design_effect(sample, confusion, name, tally) for name, tally in tallies.items()}
    values = {name: tally.value for name, tally in tallies.items()}
    influences, errors = {name: tally.influence for name, tally in tallies.items()}, {}
    for name in readings[0].influences:
        both = np.array([reading.influences[name] for reading in readings])
        influences[name], swings = both[:, : -sample.periods], both[:, -sample.periods :]
        values[name] = np.array([r.values[name] if name in r.values else [r.plugins[name]] for r in readings], float)
        errors[name] = Error(values[name], np.square(influences[name]).sum(1), swings)

    def on(figure: str, span: slice, extreme: str) -> np.ndarray:
        """(models, blocks): the influences on each model's highest or lowest figure among these columns."""
        column = getattr(np.nan_to_num(values[figure][:, span]), extreme)(1)
        return influences[figure][:, :, span][np.arange(len(ids)), :, column]

    # A bound on a gap fails only if that of its truly widest pair does, for which the widest here stands in.
    tested = {name: own[:, :, -1] for name, own in influences.items() if name != "ndcg"}
    tested["group_recall"] = on("recall", groups.spans[None], "argmin")
    for name, measure in groups.measures.items():
        if measure.figure:
            span = groups.spans[measure.factor]
            tested[name] = on(measure.figure, span, "argmax") - on(measure.figure, span, "argmin")
    rows = max(own.shape[1] for own in tested.values())
    noise = np.random.default_rng(0).standard_normal((rows, DRAWS), np.float32)
    trials = {name: count_trials(own, noise) for name, own in tested.items()}
    thresholds = np.array([reading.thresholds for reading in readings])
    test = Counts(test.flagged.sum(2, test.flagged.dtype, keepdims=True), test.totals.sum(0)[None], test.design)
    return Evidence(ids, budgets, thresholds, of.counts(readings), test, effects, errors, trials, drifts)


def _finite(scores: np.ndarray) -> np.ndarray:
    """A model that diverged counts as a constant one."""
    return scores if np.isfinite(scores).all() else np.zeros_like(scores)

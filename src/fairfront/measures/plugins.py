"""Measures that are defined outside fairfront. Their errors come from resampling, as nothing is known of their form."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fairfront.measures.definitions import Groups, Measure
from fairfront.measures.sample import Sample

RESAMPLES = 32
RESAMPLED_ROWS = 8192
REPEATS = 20  # the most by which weights may multiply the number of rows


@dataclass(frozen=True)
class Plugin:
    """`exact(scores, flags, labels, groups)` is its figure on labelled rows, and lower is better.

    If `name` ends in `_by_` and a factor's name, it is given that factor's levels as the groups.
    """

    name: str
    exact: Callable[[np.ndarray, np.ndarray, np.ndarray, np.ndarray], float]
    gap: bool = False
    reference: float | None = None
    title: str | None = None

    def measure(self, groups: Groups) -> Measure:
        factor = next((factor for factor in groups.factors if self.name.endswith(f"_by_{factor}")), None)
        title = self.title or self.name
        return Measure(self.name, title, title, 1, self.gap, factor=factor, reference=self.reference)


class Resampler:
    """A sample's labelled rows, each repeated in proportion to its weight, and seeded subsets of their reviewers."""

    def __init__(self, sample: Sample) -> None:
        self._sample, rows = sample, np.flatnonzero(sample.labelled)
        if sample.weights is not None and len(rows):
            weights = sample.weights[rows]
            whole = (weights == weights.round()).all() and weights.mean() <= REPEATS
            running = np.cumsum(weights if whole else weights * REPEATS / weights.mean()).round()
            rows = np.repeat(rows, np.diff(running, prepend=0).astype(np.int64))
        self._rows, random = rows, np.random.default_rng(0)
        drawn = max(round(sample.blocks * min(0.5, RESAMPLED_ROWS / max(sample.labelled.sum(), 1))), 1)
        # A subset that holds the share f of the reviewers differs from the whole with (1 - f) / f times its variance.
        self._scale = (drawn / max(sample.blocks - drawn, 1) / RESAMPLES) ** 0.5
        block, period = sample.block[rows], sample.period[rows]
        self._subsets = [rows[(random.permutation(sample.blocks) < drawn)[block]] for _ in range(RESAMPLES)]
        self._periods = [rows[period == p] for p in range(sample.periods)]

    def value(self, plugin: Plugin, scores: np.ndarray, flags: np.ndarray, rows: np.ndarray | None = None) -> float:
        sample, rows = self._sample, self._rows if rows is None else rows
        if not len(rows):
            return np.nan
        level = sample.groups.level_of(plugin.measure(sample.groups).factor)
        return float(plugin.exact(scores[rows], flags[rows], sample.labels[rows], level[sample.group[rows]]))

    def influences(
        self, plugin: Plugin, scores: np.ndarray, flags: np.ndarray, value: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Deviations whose squares sum to the figure's variance, and each period's influence on it.

        A subset may lack a class or a group that the figure needs. The others then stand in for it.
        """
        cells = self._cells(self._rows)

        def deviations(subsets: list[np.ndarray]) -> np.ndarray:
            found = np.full(len(subsets), np.nan)
            for k, rows in enumerate(subsets):
                if self._cells(rows) == cells:
                    found[k] = self.value(plugin, scores, flags, rows) - value
            known = np.isfinite(found)
            return np.where(known, found, 0) * (len(found) / known.sum() if known.any() else np.nan) ** 0.5

        shares = np.array([len(rows) for rows in self._periods]) / len(self._rows)
        return deviations(self._subsets) * self._scale, np.nan_to_num(deviations(self._periods)) * shares

    def _cells(self, rows: np.ndarray) -> int:
        return int(np.count_nonzero(np.bincount(self._sample.group[rows].astype(int) * 2 + self._sample.labels[rows])))

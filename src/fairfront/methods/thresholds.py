"""Per-group thresholds, written as offsets to the score. For one rate gap they are very hard to beat."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fairfront.data.graph import Part

_RATES = np.linspace(0, 1, 2001) ** 2  # tried as the rate that all groups share; budgets are often small
_SWEEPS = 4  # over the factors, when a gap must close by several at once
PATH = np.linspace(0, 1.5, 601)  # from no offsets to half as far again as those that close the gap


class _Pool(NamedTuple):
    scores: np.ndarray  # ascending
    weights: np.ndarray
    above: np.ndarray  # (rows + 1,): the weight of the scores from each one on

    @classmethod
    def of(cls, scores: np.ndarray, weights: np.ndarray | None = None) -> "_Pool":
        if weights is None or not len(weights) or weights.min() == weights.max() == 1:
            return cls(np.sort(scores).astype(np.float64), np.ones(len(scores)), np.arange(len(scores), -1.0, -1))
        order = np.argsort(scores)
        above = np.append(np.cumsum(weights[order][::-1])[::-1], 0)
        return cls(scores[order].astype(np.float64), weights[order], above)


@dataclass(frozen=True)
class OffsetPath:
    """Offsets along one line, with what each gives at the threshold that spends the budget."""

    offsets: np.ndarray  # (points, groups)
    gap: np.ndarray  # (points,)
    recall: np.ndarray

    def least(self, limit: float) -> np.ndarray:
        """The first offsets that bring the gap within the limit, or else nearest to it."""
        return self.offsets[np.argmax(self.gap <= max(limit, self.gap.min()))]

    def best(self, limit: float) -> np.ndarray:
        """Of those that do, the ones that catch the most spam."""
        return self.offsets[np.argmax(np.where(self.gap <= max(limit, self.gap.min()), self.recall, -1))]


class Ranked:
    """The scores of a part's traffic, sorted within each group, so that counting flags is a binary search.

    A gap is taken between levels, and `level` is each group's. A level in which it is undefined is left out.
    """

    def __init__(self, part: Part, scores: np.ndarray, groups: int, budget: float) -> None:
        labelled, group = scores[np.searchsorted(part.traffic, part.rows)], part.graph.group[part.traffic]
        cell, weights = part.groups * 2 + part.labels, np.ones(len(labelled)) if part.weights is None else part.weights
        by_cell = [_Pool.of(labelled[cell == c], weights[cell == c]) for c in range(2 * groups)]
        traffic = [_Pool.of(scores[group == g]) for g in range(groups)]
        self._pools = {"di": traffic, "efpr": by_cell[0::2], "efnr": by_cell[1::2]}
        self._flags, self._range = max(1, round(budget * len(scores))), (float(scores.min()), float(scores.max()))

    def closing(self, gap: str, levels: Sequence[np.ndarray]) -> np.ndarray:
        """(groups,): the offsets that give every level of each factor the same rate, while spending the budget."""
        offsets = np.zeros(len(levels[0]))
        for level in list(levels) * (_SWEEPS if len(levels) > 1 else 1):
            cuts = np.stack([self._cuts(gap, level == k, offsets) for k in range(level.max() + 1)], 1)[:, level]
            cuts = np.where(np.isnan(cuts), np.nanmean(cuts, 1, keepdims=True), cuts) - offsets
            offsets = -cuts[np.abs(self._above("di", cuts).sum(1) - self._flags).argmin()]
            offsets -= offsets.mean()
        return offsets

    def thresholds(self, offsets: np.ndarray) -> np.ndarray:
        """(k,): the threshold that spends the budget, under each of (k, groups) offsets."""
        reach = np.abs(offsets).max(1) + 1
        low, high = self._range[0] - reach, self._range[1] + reach
        for _ in range(26):
            middle = (low + high) / 2
            too_low = self._above("di", middle[:, None] - offsets).sum(1) > self._flags
            low, high = np.where(too_low, middle, low), np.where(too_low, high, middle)
        return high

    def path(self, gap: str, levels: Sequence[np.ndarray], offsets: np.ndarray) -> OffsetPath:
        """The gap is the widest by any of the factors."""
        cuts = self.thresholds(offsets)[:, None] - offsets
        flagged, sizes = self._above(gap, cuts), np.array([pool.above[0] for pool in self._pools[gap]])
        members = [np.eye(level.max() + 1)[level] for level in levels]
        rates = [flagged @ (some := member[:, sizes @ member > 0]) / (sizes @ some) for member in members]
        return OffsetPath(
            offsets, np.max([np.ptp(rate, axis=1) for rate in rates], 0), self._above("efnr", cuts).sum(1)
        )

    def _above(self, gap: str, cuts: np.ndarray) -> np.ndarray:
        """(k, groups): the weight of the gap's rows above each of (k, groups or 1) cuts."""
        pools = self._pools[gap]
        pairs = zip(pools, np.broadcast_to(cuts, (len(cuts), len(pools))).T, strict=True)
        return np.stack([pool.above[np.searchsorted(pool.scores, cut, "right")] for pool, cut in pairs], 1)

    def _cuts(self, gap: str, members: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        """The cut on these groups' moved scores that gives each of the rates."""
        pools = [(self._pools[gap][g], offsets[g]) for g in np.flatnonzero(members)]
        pool, moved = pools[0]
        if len(pools) > 1:
            scores, weights = zip(*((p.scores + offset, p.weights) for p, offset in pools), strict=True)
            pool, moved = _Pool.of(np.concatenate(scores), np.concatenate(weights)), 0
        if not len(pool.scores):
            return np.full(len(_RATES), np.nan)
        return np.interp(-_RATES * pool.above[0], -pool.above[1:], pool.scores) + moved

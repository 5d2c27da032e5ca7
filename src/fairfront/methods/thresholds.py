"""Per-group thresholds, written as offsets to the score. For one rate gap they are very hard to beat."""

from collections.abc import Callable

import numpy as np

from fairfront.data.graph import Part

AMONG = {"di": [0, 1], "efpr": [0], "efnr": [1]}  # the labels over which each gap takes its rates
_PATH = np.linspace(0, 1.5, 601)  # from no offset to half as far again as the one that closes the gap in training


class Ranked:
    """One part's scores, sorted within each (group, label) cell, so that counting flags is a binary search."""

    def __init__(self, part: Part, scores: np.ndarray, groups: int, budget: float) -> None:
        cell = part.groups * 2 + part.labels
        self.cells = [
            [np.sort(scores[cell == 2 * g + label]).astype(np.float64) for label in (0, 1)] for g in range(groups)
        ]
        self.sizes = part.counts(groups)
        self.flags, self.range = max(1, round(budget * len(scores))), (float(scores.min()), float(scores.max()))

    def above(self, thresholds: np.ndarray) -> np.ndarray:
        """(..., groups, 2) counts, from (..., groups) thresholds."""
        below = [[np.searchsorted(c, thresholds[..., g], "right") for c in pair] for g, pair in enumerate(self.cells)]
        return self.sizes - np.moveaxis(np.array(below), (0, 1), (-2, -1))

    def closing_offsets(self, gap: str) -> np.ndarray:
        """(groups,): the offsets that give every group the same rate while spending the budget."""
        pools = [np.sort(np.concatenate([pair[label] for label in AMONG[gap]])) for pair in self.cells]

        def thresholds(share: np.ndarray) -> np.ndarray:
            return np.array([pool[min(int(share * len(pool)), len(pool) - 1)] for pool in pools])

        offsets = -thresholds(_bisect(lambda share: self.above(thresholds(share)).sum() > self.flags, 0.0, 1.0))
        return offsets - offsets.mean()

    def gaps(self, gap: str, offsets: np.ndarray) -> np.ndarray:
        """(k,): the gap under each of (k, groups) offsets, at the threshold that spends the budget."""
        reach = np.abs(offsets).max(1) + 1
        threshold = _bisect(
            lambda t: self.above(t[:, None] - offsets).sum((1, 2)) > self.flags,
            self.range[0] - reach,
            self.range[1] + reach,
        )
        labels = AMONG[gap]
        return np.ptp(
            self.above(threshold[:, None] - offsets)[..., labels].sum(-1) / self.sizes[:, labels].sum(-1), axis=1
        )


def ladder(training: Ranked, validation: Ranked, gap: str, levels: list[float]) -> np.ndarray:
    """(levels, groups): for each level, the least offsets that bring the validation gap within it, or else nearest.

    Training rows fix the direction. Validation rows only place the rungs along that one path.
    """
    path = _PATH[:, None] * training.closing_offsets(gap)
    gaps = validation.gaps(gap, path)
    return path[[np.argmax(gaps <= max(level, gaps.min())) for level in levels]]


def _bisect(
    too_low: Callable[[np.ndarray], np.ndarray], low: np.ndarray | float, high: np.ndarray | float
) -> np.ndarray:
    """The least value that is not too low."""
    low, high = np.asarray(low), np.asarray(high)
    for _ in range(32):
        middle = (low + high) / 2
        short = too_low(middle)
        low, high = np.where(short, middle, low), np.where(short, high, middle)
    return high

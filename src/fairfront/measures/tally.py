"""Every figure as a ratio of sums over blocks of reviewers, which gives its value, its error and its resamples."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fairfront.measures.ranking import Ranking, discounts

RATES = ("flag_rate", "fpr", "recall", "precision")
RANKINGS = ("ndcg", "auroc", "ap")
MOST_BLOCKS = 2048


class Sample:
    """Labelled rows. Clusters (reviewers) are dealt into blocks, so their codes must be in no meaningful order."""

    def __init__(self, labels: np.ndarray, groups: np.ndarray, clusters: np.ndarray, group_count: int) -> None:
        self.spam, self.groups, self.group_count = labels == 1, groups, group_count
        present = np.cumsum(np.bincount(clusters, minlength=1) > 0)
        self.blocks = max(1, min(int(present[-1]), MOST_BLOCKS))
        self.block = (present[clusters] - 1) % self.blocks
        self._cell = (self.block * group_count + groups) * 2 + self.spam
        self.sizes = self.count(np.ones(len(labels), bool))
        self.members: list[np.ndarray | slice] = [
            *(np.flatnonzero(groups == g) for g in range(group_count)),
            slice(None),
        ]
        self.running = discounts(len(labels))

    def count(self, chosen: np.ndarray) -> np.ndarray:
        """(blocks, groups + 1, 2): the chosen genuine and spam rows of each group, and last of all groups."""
        counts = np.bincount(self._cell.compress(chosen), minlength=self.blocks * self.group_count * 2)
        counts = counts.reshape(self.blocks, self.group_count, 2)
        return np.concatenate([counts, np.einsum("bgl->bl", counts)[:, None]], axis=1)


@dataclass(frozen=True)
class Tally:
    """One figure for each group and, last, for everyone. A figure with an empty denominator is NaN."""

    numerator: np.ndarray  # (blocks, groups + 1)
    denominator: np.ndarray

    @cached_property
    def totals(self) -> tuple[np.ndarray, np.ndarray]:
        """The numerator and denominator over all blocks. einsum sums narrow columns several times faster than sum."""
        return np.einsum("bg->g", self.numerator), np.einsum("bg->g", self.denominator)

    @property
    def value(self) -> np.ndarray:
        return _ratio(*self.totals)

    def resampled(self, weights: np.ndarray) -> np.ndarray:
        """(resamples, groups + 1), given how often each resample draws each block."""
        return _ratio(weights @ self.numerator, weights @ self.denominator)

    def covariance(self) -> np.ndarray:
        """(groups + 1, groups + 1), clustered by block."""
        influence = _ratio(self.numerator - self.value * self.denominator, self.totals[1])
        return np.einsum("bi,bj->ij", influence, influence) * len(influence) / max(len(influence) - 1, 1)


def tally(
    sample: Sample, scores: np.ndarray | None, flags: np.ndarray, errors: Collection[str] = (), *, overall: bool = True
) -> dict[str, Tally]:
    """The `RATES` of the flags and, given scores, their `RANKINGS`.

    Rankings that are not named in `errors` have a value only. Without `overall`, rows are ranked within groups only.
    """
    flagged, sizes = sample.count(flags), sample.sizes
    everyone, raised = sizes[..., 0] + sizes[..., 1], flagged[..., 0] + flagged[..., 1]
    tallies = {
        "flag_rate": Tally(raised, everyone),
        "fpr": Tally(flagged[..., 0], sizes[..., 0]),
        "recall": Tally(flagged[..., 1], sizes[..., 1]),
        "precision": Tally(flagged[..., 1], raised),
    }
    if scores is None:
        return tallies
    numerators = {name: np.full(everyone.shape, np.nan) for name in RANKINGS}
    for column, rows in enumerate(sample.members if overall else sample.members[:-1]):
        if not sizes[:, column, 1].any():
            continue
        ranking, size = Ranking(scores[rows], sample.spam[rows], sample.running), everyone[:, column]
        for name, numerator in numerators.items():
            numerator[:, column] = ranking.value(name) * size
            if name in errors:
                order, change = ranking.influence(name)
                by_block = np.bincount(sample.block[rows][order], change, sample.blocks)
                numerator[:, column] += by_block * size.sum() - by_block.sum() * size
    return tallies | {name: Tally(numerator, everyone) for name, numerator in numerators.items()}


def _ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    return numerator / np.where(denominator > 0, denominator, np.nan)

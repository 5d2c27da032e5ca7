"""NDCG, AUROC and average precision of one ranking, and each review's influence on them.

O(n log n); ties share ranks.
"""

from functools import cached_property

import numpy as np


def discounts(count: int) -> np.ndarray:
    """Running totals of NDCG's discount: element k is the gain of spam in all the top k places."""
    return np.concatenate([[0], np.cumsum(1 / np.log2(np.arange(count + 1) + 2))])


class Ranking:
    """Scores with at least one spam among them. `running` is `discounts` of at least their number."""

    def __init__(self, scores: np.ndarray, spam: np.ndarray, running: np.ndarray) -> None:
        self._scores, self._is_spam, self._running = scores, spam, running
        self._all, self._spam = np.sort(scores), np.sort(scores[spam])
        self._count, self._positives = len(self._all), len(self._spam)
        # For each spam review, from the lowest score up: the reviews, and the spam, below it and not above it.
        self._below, self._upto = _bracket(self._all, self._spam)
        self._spam_below, self._spam_upto = _bracket(self._spam, self._spam)

    def value(self, name: str) -> float:
        if name == "ndcg":
            return float(self._gain.sum() / self._running[self._positives])
        if name == "ap":
            return float(self._precision.mean())
        return float(self._beaten.mean()) if self._positives < self._count else np.nan

    def influence(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        """Row numbers, and the first-order change in the figure when each of those rows counts twice."""
        order, under, through = self._places
        spam, own, value = self._is_spam[order], under.clip(max=self._positives - 1), self.value(name)
        if name == "ndcg":
            discount = np.diff(self._running)
            place = self._count - (self._below + self._upto + 1) // 2
            pushed = _running(discount[place + 1] - discount[place])
            change = (
                spam * (self._gain[own] - value * discount[self._positives]) + (pushed[under] + pushed[through]) / 2
            )
            return order, change / self._running[self._positives]
        if name == "ap":
            above = self._count - self._below
            gained, lost = _running(1 / above)[through], _running(self._precision / above)[through]
            return order, (spam * (self._precision[own] - value + gained) - lost) / self._positives
        of_genuine = (1 - (under + through) / (2 * self._positives) - value) / max(self._count - self._positives, 1)
        return order, np.where(spam, (self._beaten[own] - value) / self._positives, of_genuine)

    @cached_property
    def _places(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The rows from the lowest score up, and for each the spam below it and not above it."""
        under, through = (
            np.bincount(edge, minlength=self._count + 1)[:-1].cumsum() for edge in (self._upto, self._below)
        )
        return np.argsort(self._scores), under, through

    @cached_property
    def _gain(self) -> np.ndarray:
        shared = self._running[self._count - self._below] - self._running[self._count - self._upto]
        return shared / (self._upto - self._below)

    @cached_property
    def _beaten(self) -> np.ndarray:
        genuine = (self._below - self._spam_below + self._upto - self._spam_upto) / 2
        return genuine / max(self._count - self._positives, 1)

    @cached_property
    def _precision(self) -> np.ndarray:
        return (self._positives - self._spam_below) / (self._count - self._below)


def _bracket(ordered: np.ndarray, members: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each member's run of equal values starts and ends. Most runs have length one, which saves a search."""
    start = np.arange(len(members)) if members is ordered else np.searchsorted(ordered, members)
    end = start + 1
    padded = np.concatenate([[np.nan], ordered, [np.nan]], dtype=ordered.dtype)
    tied = np.flatnonzero((padded[start] == members) | (padded[end + 1] == members))
    start[tied], end[tied] = (np.searchsorted(ordered, members[tied], side) for side in ("left", "right"))
    return start, end


def _running(values: np.ndarray) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(values)])

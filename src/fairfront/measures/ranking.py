"""NDCG, AUROC and average precision of one ranking, and each review's influence on them.

Ties share ranks, and a row of weight w counts as w tied rows. Values cost O(spam) once the rows are in order.
"""

from functools import cached_property

import numpy as np

RANKINGS = ("ndcg", "auroc", "ap")


def discounts(count: int) -> np.ndarray:
    """Running totals of NDCG's discount: element k is the gain of spam in all the top k places."""
    return _running(1 / np.log2(np.arange(count + 1) + 2))


def ascending(scores: np.ndarray) -> np.ndarray:
    """argsort. For float32 it sorts integers that hold both a score and its row, which is three times as fast."""
    if scores.dtype != np.float32:
        return np.argsort(scores)
    bits = np.ascontiguousarray(scores).view(np.int32)
    keys = (bits ^ ((bits >> 31) & 0x7FFFFFFF)).astype(np.int64)
    keys <<= 32
    keys |= np.arange(len(keys))
    keys.sort()
    keys &= 0xFFFFFFFF
    return keys


class Ranking:
    """Ascending scores with at least one spam among them. `running` is `discounts` of more than their total weight."""

    def __init__(self, scores: np.ndarray, spam: np.ndarray, weights: np.ndarray | None, running: np.ndarray) -> None:
        self._rows, self._weights, self._running = len(scores), weights, running
        self._at = np.flatnonzero(spam)
        # For each spam review, from the lowest score up: the rows, and the spam, below it and not above it.
        own = scores.take(self._at)
        self._start, self._end = _bracket(scores, own, self._at)
        spam_start, spam_end = _bracket(own, own, np.arange(len(own)))
        if weights is None:
            self._own, self._total, self._positives = np.ones(len(own)), len(scores), len(own)
            self._below, self._upto, self._spam_below, self._spam_upto = self._start, self._end, spam_start, spam_end
        else:
            self._own = weights.take(self._at)
            every, spams = _running(weights), _running(self._own)
            self._below, self._upto, self._total = every[self._start], every[self._end], every[-1]
            self._spam_below, self._spam_upto, self._positives = spams[spam_start], spams[spam_end], spams[-1]
        self._negatives = self._total - self._positives if len(own) < len(scores) else np.nan

    def value(self, name: str) -> float:
        if name == "ndcg":
            return float(np.einsum("s,s->", self._own, self._gain) / self._ideal)
        return float(np.einsum("s,s->", self._own, self._precision if name == "ap" else self._beaten) / self._positives)

    def influence(self, name: str) -> np.ndarray:
        """For each row, the first-order change in the figure if it counted twice."""
        value, own = self.value(name), self._own
        if name == "ndcg":
            place = self._total - (self._below + self._upto + 1) / 2
            pushed = _running(own * (1 / np.log2(place + 3) - 1 / np.log2(place + 2))) / self._ideal
            change = self._spread(pushed, ties=0.5)
            change[self._at] += (self._gain - value / np.log2(self._positives + 2)) / self._ideal
        elif name == "ap":
            share = own / (self._total - self._below) / self._positives
            gained = _running(share)[np.searchsorted(self._start, self._at, "right")]
            change = self._spread(-_running(share * self._precision), ties=1)
            change[self._at] += (self._precision - value) / self._positives + gained
        else:
            change = self._spread((1 - _running(own) / self._positives - value) / self._negatives, ties=0.5)
            change[self._at] = (self._beaten - value) / self._positives
        return change if self._weights is None else change * self._weights

    def _spread(self, running: np.ndarray, ties: float) -> np.ndarray:
        """For each row, a running total over the spam below it, with the share `ties` of the spam tied with it."""
        steps, size = np.diff(running), self._rows + 1
        edges = np.bincount(np.r_[self._start, self._end], np.r_[steps * ties, steps * (1 - ties)], size)
        edges[0] += running[0]
        return np.cumsum(edges[:-1], out=edges[:-1])

    def _discounted(self, places: np.ndarray) -> np.ndarray:
        if self._weights is None:
            return self._running.take(places)
        whole = places.astype(np.int64)
        return self._running[whole] + (places - whole) / np.log2(whole + 2)

    @cached_property
    def _ideal(self) -> float:
        return float(self._discounted(np.array([self._positives]))[0])

    @cached_property
    def _gain(self) -> np.ndarray:
        shared = self._discounted(self._total - self._below) - self._discounted(self._total - self._upto)
        return shared / (self._upto - self._below)

    @cached_property
    def _beaten(self) -> np.ndarray:
        return (self._below - self._spam_below + self._upto - self._spam_upto) / (2 * self._negatives)

    @cached_property
    def _precision(self) -> np.ndarray:
        return (self._positives - self._spam_below) / (self._total - self._below)


def _bracket(ordered: np.ndarray, members: np.ndarray, at: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where the run of equal values around each place starts and ends. Most runs have length one: no search."""
    start, end = at.copy(), at + 1
    tied = np.flatnonzero((ordered.take(at - 1) == members) | (ordered.take(end, mode="clip") == members))
    start[tied], end[tied] = (np.searchsorted(ordered, members[tied], side) for side in ("left", "right"))
    return start, end


def _running(values: np.ndarray) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(values)])

"""NDCG, AUROC, average precision and log loss of one ranking, and each review's influence on them.

Ties share ranks, and a row of weight w counts as w tied rows. Values cost O(spam) once the rows are in order.
"""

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
    """Ascending scores, and which are spam. `running` is `discounts` of more than their total weight."""

    def __init__(self, scores: np.ndarray, spam: np.ndarray, weights: np.ndarray | None, running: np.ndarray) -> None:
        self._scores, self._spam, self._weights, self._running = scores, spam, weights, running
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

    def measure(self, name: str, *, influence: bool = False) -> tuple[float, np.ndarray | None]:
        """The figure and, if asked for, its first-order change if a row counted twice, for each row."""
        if name == "cross_entropy":
            loss = np.logaddexp(0, np.where(self._spam, -self._scores, self._scores), dtype=np.float64)
            value = float(np.average(loss, weights=self._weights))
            change = (loss - value) / self._total if influence else None
        elif self._positives:
            value, change = {"ndcg": self._ndcg, "ap": self._ap, "auroc": self._auroc}[name](influence)
        else:
            return np.nan, None
        return value, change if change is None or self._weights is None else change * self._weights

    def _ndcg(self, influence: bool) -> tuple[float, np.ndarray | None]:
        ideal = self._discounted(np.array([self._positives]))[0]
        shared = self._discounted(self._total - self._below) - self._discounted(self._total - self._upto)
        gain = shared / (self._upto - self._below)
        value = self._sum(gain) / ideal
        if not influence:
            return value, None
        place = self._total - (self._below + self._upto + 1) / 2
        change = self._spread(self._own * (1 / np.log2(place + 3) - 1 / np.log2(place + 2)) / ideal, ties=0.5)
        change[self._at] += (gain - value / np.log2(self._positives + 2)) / ideal
        return value, change

    def _ap(self, influence: bool) -> tuple[float, np.ndarray | None]:
        precision = (self._positives - self._spam_below) / (self._total - self._below)
        value = self._sum(precision) / self._positives
        if not influence:
            return value, None
        share = self._own / (self._total - self._below) / self._positives
        gained = _running(share)[np.searchsorted(self._start, self._at, "right")]
        change = self._spread(-share * precision, ties=1)
        change[self._at] += (precision - value) / self._positives + gained
        return value, change

    def _auroc(self, influence: bool) -> tuple[float, np.ndarray | None]:
        beaten = (self._below - self._spam_below + self._upto - self._spam_upto) / (2 * self._negatives)
        value = self._sum(beaten) / self._positives
        if not influence:
            return value, None
        change = (1 - self._spread(self._own / self._positives, ties=0.5) - value) / self._negatives
        change[self._at] = (beaten - value) / self._positives
        return value, change

    def _sum(self, values: np.ndarray) -> float:
        return float(np.einsum("s,s->", self._own, values))

    def _spread(self, steps: np.ndarray, ties: float) -> np.ndarray:
        """For each row, the sum of `steps` over the spam below it, and the share `ties` of those tied with it."""
        places = np.concatenate([self._start, self._end])
        edges = np.bincount(places, np.concatenate([steps * ties, steps * (1 - ties)]), len(self._scores) + 1)
        return np.cumsum(edges[:-1], out=edges[:-1])

    def _discounted(self, places: np.ndarray) -> np.ndarray:
        if self._weights is None:
            return self._running.take(places)
        whole = places.astype(np.int64)
        return self._running[whole] + (places - whole) / np.log2(whole + 2)


def _bracket(ordered: np.ndarray, members: np.ndarray, at: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where the run of equal values around each place starts and ends. Most runs have length one: no search."""
    start, end = at.copy(), at + 1
    tied = np.flatnonzero((ordered.take(at - 1) == members) | (ordered.take(end, mode="clip") == members))
    start[tied], end[tied] = (np.searchsorted(ordered, members[tied], side) for side in ("left", "right"))
    return start, end


def _running(values: np.ndarray) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(values)])

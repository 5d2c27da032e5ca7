"""The rows on which detectors are measured, arranged once for any number of detectors."""

from collections.abc import Collection, Iterator
from functools import cached_property

import numpy as np

from fairfront.measures.counts import RATES, Counts, Design, ratio
from fairfront.measures.definitions import GAPS, Groups
from fairfront.measures.ranking import Ranking, discounts

LONGEST_RANKING = 2**24  # weights that stand for more rows than this are scaled down to it for NDCG


class Sample:
    """All rows of some traffic. One with the label -1, or with no weight, counts only in figures that need no label.

    Clusters (reviewers) are dealt into `blocks`. `periods` numbers slices of time. With `stratify`, the labelled rows
    are taken for a sample of these rows. If every row has a weight, the rows are taken for a sample of the traffic.
    """

    def __init__(
        self,
        labels: np.ndarray,
        group: np.ndarray,
        cluster: np.ndarray,
        groups: Groups,
        weights: np.ndarray | None = None,
        periods: np.ndarray | None = None,
        *,
        stratify: bool = False,
        blocks: int = 2048,
    ) -> None:
        self.labelled = (labels >= 0) if weights is None else (labels >= 0) & (weights > 0)
        self.complete = bool(self.labelled.all())
        self.labels = np.where(self.labelled, labels, -1).astype(np.int8)
        self.weights = None if weights is None else np.where(self.labelled, weights, 0).astype(np.float64)
        self.design: Design = "stratified" if stratify and not self.complete else "plain"
        if self.complete and weights is not None:
            self.design = "weighted"
        self.group, self.groups = _narrow(group), groups
        self._cluster, clusters = _renumber(cluster)
        self.period, self.periods = _renumber(np.zeros(len(labels), np.int64) if periods is None else periods)
        self.blocks = min(clusters, blocks)
        self.block = self._cluster % self.blocks
        cell, self._cells = group.astype(np.int64) * 3 + self.labels + 1, len(groups.names) * 3
        self._by_block, self._by_period = (_narrow(own * self._cells + cell) for own in (self.block, self.period))
        self._slice = _narrow(self.block * self.periods + self.period)
        everyone = np.arange(len(labels))
        self.sizes = self._count(everyone, self._by_block, self.blocks)
        self.period_sizes = self._count(everyone, self._by_period, self.periods)

    @property
    def traffic_weights(self) -> np.ndarray | None:
        """What each row weighs in a budget, or None if all weigh the same."""
        return self.weights if self.design == "weighted" else None

    def count(self, flags: np.ndarray) -> Counts:
        """By block."""
        rows = np.flatnonzero(flags)
        return Counts(self._count(rows, self._by_block.take(rows), self.blocks), self.sizes, self.design)

    def count_above(self, order: np.ndarray, cuts: np.ndarray) -> np.ndarray:
        """(cuts, periods, groups, channels): the counts of `order[cut:]`, for all cuts in one pass."""
        edges, place = np.unique(cuts, return_inverse=True)
        rows, stride = order[edges[0] :], self.periods * self._cells
        codes = np.repeat(np.arange(len(edges)) * stride, np.diff(edges, append=len(order)))
        codes += self._by_period.take(rows)
        between = self._count(rows, codes, len(edges) * self.periods).reshape(len(edges), *self.period_sizes.shape)
        return between[::-1].cumsum(0)[::-1][place]

    def rank(
        self, ordered: np.ndarray, order: np.ndarray, names: Collection[str], errors: Collection[str] = ()
    ) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
        """Figures that need no threshold, (columns,); and for `errors`, influences (blocks + periods, columns).

        `order` lists the rows by ascending score, and `ordered` holds their scores. `errors` may name a gap, which
        needs its figure's influences on the groups and not on everyone.
        """
        if not self.complete:
            known = np.flatnonzero(self.labelled.take(order))
            ordered, order = ordered.take(known), order.take(known)
        columns = len(self.groups.membership)
        values = {name: np.full(columns, np.nan) for name in names}
        influences = {GAPS.get(e, e): np.full((self.blocks + self.periods, columns), np.nan) for e in errors}
        spam, slices = self.labels.take(order) == 1, self._slice.take(order) if errors else order
        weights = None if self.weights is None else self.weights.take(order) * self._shrink
        for column, at in enumerate(self._members(order)):
            if not len(own := _pick(spam, at)):
                continue
            ranking = Ranking(_pick(ordered, at), own, None if weights is None else _pick(weights, at), self._discounts)
            for name in names:
                wanted = name in (errors if at is None else influences)
                values[name][column], change = ranking.measure(name, influence=wanted)
                if change is not None:
                    influences[name][:, column] = self._by_slice(_pick(slices, at), change, column)
        return values, influences

    @cached_property
    def crowding(self) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        """For each rate, (columns,) twice: how many rows a reviewer's would count as one, were they all alike.

        The first is for all traffic, and the second for the labelled rows (Kish's mean cluster size).
        """
        weights = self.labelled.astype(float) if self.weights is None else self.weights
        every, labelled = self._kish(np.ones(len(weights))), self._kish(weights)
        genuine, spam = (self._kish(weights * (self.labels == label)) for label in (0, 1))
        mixed = np.maximum(labelled, spam)
        own = {"fpr": genuine, "recall": spam, "accuracy": labelled, "flag_rate": labelled}
        if self.design == "stratified":
            return {name: (every, own.get(name, mixed)) for name in RATES}
        own["flag_rate"] = labelled if self.design == "weighted" else every
        return {name: (own.get(name, mixed),) * 2 for name in RATES}

    def _kish(self, weights: np.ndarray) -> np.ndarray:
        sizes = []
        for member in self.groups.membership > 0:
            own = weights * member.take(self.group)
            sizes.append([np.square(np.bincount(self._cluster, own)).sum(), np.square(own).sum()])
        return np.nan_to_num(ratio(*np.array(sizes).T), nan=1)

    def _members(self, order: np.ndarray) -> Iterator[np.ndarray | None]:
        """The places in `order` of each column's rows. None stands for all."""
        group = self.group.take(order)
        for factor, span in self.groups.spans.items():
            level = group if factor is None else _narrow(self.groups.level_of(factor)).take(group)
            yield from (np.flatnonzero(level == k) for k in range(span.stop - span.start))
        yield None

    def _by_slice(self, slices: np.ndarray, change: np.ndarray, column: int) -> np.ndarray:
        """Sum by block and by period, less what any slice of that size would add, as NDCG grows with the table."""
        sums = np.bincount(slices, change, self.blocks * self.periods).reshape(self.blocks, -1)
        return np.r_[sums.sum(1), sums.sum(0)] - sums.sum() * self._shares[:, column]

    def _count(self, rows: np.ndarray, codes: np.ndarray, slices: int) -> np.ndarray:
        def add(weights: np.ndarray | None) -> np.ndarray:
            return np.bincount(codes, weights, slices * self._cells).reshape(slices, -1, 3).astype(np.float64)

        counts = add(None)
        counts[..., 0] += counts[..., 1] + counts[..., 2]
        if self.weights is None:
            return counts
        weights = self.weights.take(rows)
        return np.concatenate([counts[..., :1], add(weights)[..., 1:], add(weights**2)[..., 1:]], -1)

    @cached_property
    def labelled_weight(self) -> np.ndarray:
        """(blocks + periods, columns)."""
        return np.concatenate([self.sizes, self.period_sizes])[..., 1:3].sum(-1) @ self.groups.membership.T

    @cached_property
    def _shares(self) -> np.ndarray:
        return ratio(self.labelled_weight, self.labelled_weight[: self.blocks].sum(0))

    @cached_property
    def _shrink(self) -> float:
        return min(1, LONGEST_RANKING / max(self.sizes[..., 1:3].sum(), 1))

    @cached_property
    def _discounts(self) -> np.ndarray:
        return discounts(int(self.sizes[..., 1:3].sum() * self._shrink) + 2)


def _renumber(codes: np.ndarray) -> tuple[np.ndarray, int]:
    """Codes from 0 with none unused, and their number, which is at least 1."""
    codes = codes - codes.min(initial=0)
    present = np.cumsum(np.bincount(codes, minlength=1) > 0)
    return present.take(codes) - 1, max(int(present[-1]), 1)


def _narrow(codes: np.ndarray) -> np.ndarray:
    """Codes are read in each model's order of scores, which is much faster if they fit in the processor's cache."""
    return codes.astype(np.min_scalar_type(codes.max(initial=0)))


def _pick(values: np.ndarray, at: np.ndarray | None) -> np.ndarray:
    return values if at is None else values.take(at)

"""Sums, means and time windows over the reviews of each reviewer or product. Nothing is quadratic in a degree."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

_DAY_BITS = 24  # more days than any two dates and a window span


class Segments:
    """Rows that share a code, such as the reviews of one product."""

    def __init__(self, codes: NDArray, count: int | None = None) -> None:
        self.codes = codes.astype(np.intp, copy=False)
        self.sizes = np.bincount(self.codes, minlength=count or 0)

    def __len__(self) -> int:
        return len(self.sizes)

    def sum(self, values: NDArray) -> NDArray:
        return np.bincount(self.codes, values, len(self))

    def mean(self, values: NDArray) -> NDArray:
        return self.sum(values) / np.maximum(self.sizes, 1)

    def greatest(self, values: NDArray) -> NDArray:
        greatest = np.full(len(self), -np.inf)
        np.maximum.at(greatest, self.codes, values)
        return greatest

    def spread(self, values: NDArray) -> NDArray:
        return np.sqrt(self.mean((values - self.mean(values)[self.codes]) ** 2))

    def entropy(self, levels: NDArray) -> NDArray:
        """Entropy, in nats, of each segment's distribution over a few small integer `levels`."""
        width = int(levels.max()) + 1
        counts = np.bincount(self.codes * width + levels, minlength=len(self) * width)
        seen = np.flatnonzero(counts)
        share = counts[seen] / self.sizes[seen // width]
        return np.bincount(seen // width, -share * np.log(share), len(self))


class Timeline:
    """The days on which each segment was active. Reviews of one day tie, so their order never matters.

    Methods return one value for each active day; index the result with `of_row` for one for each review.
    """

    def __init__(self, segments: Segments, day: NDArray) -> None:
        whole = day.astype(np.int64)
        start = whole.min()
        self.keys, self.of_row = np.unique(segments.codes << _DAY_BITS | (whole - start), return_inverse=True)
        self.owner, self.day = self.keys >> _DAY_BITS, (self.keys & ((1 << _DAY_BITS) - 1)) + start
        self.days = Segments(self.of_row)
        self.owners = Segments(self.owner, len(segments))
        self._ends = np.cumsum(self.owners.sizes)
        self._starts = self._ends - self.owners.sizes

    @cached_property
    def first(self) -> NDArray:
        """The first day of each segment."""
        return self.day[self._starts]

    @cached_property
    def last(self) -> NDArray:
        """The last day of each segment."""
        return self.day[self._ends - 1]

    @cached_property
    def waits(self) -> NDArray:
        """Days since the segment's previous active day; 0 on its first."""
        waits = np.diff(self.day, prepend=0)
        waits[self._starts] = 0
        return waits

    def busiest(self) -> NDArray:
        """The most reviews that each segment had in one day."""
        return np.maximum.reduceat(self.days.sizes, self._starts)

    def earlier(self) -> NDArray:
        """The segment's reviews before each day, counting half of the day's own."""
        before = np.cumsum(self.days.sizes) - self.days.sizes
        return before - before[self._starts][self.owner] + self.days.sizes / 2

    def around(self, reach: int, *daily: NDArray) -> list[NDArray]:
        """Sum each of the `daily` totals over the segment's days within `reach` days."""
        low = np.searchsorted(self.keys, self.keys - reach)
        high = np.searchsorted(self.keys, self.keys + reach, side="right")
        running = [np.concatenate([[0], np.cumsum(totals)]) for totals in daily]
        return [total[high] - total[low] for total in running]

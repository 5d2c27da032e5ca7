"""Live features as (entity, aggregate, window), and the stage that computes those of one entity."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from fairfront.features.tracker import Tracker

Values = dict[str, np.ndarray]  # a name: a value for each review
EVER = np.inf
ONE = "one"
_NEVER = 4000.0  # the days that stand for a review that was never written
_INSTANT = 0.02  # days; shorter waits are all alike


@dataclass(frozen=True)
class Aggregate:
    """A summary of an entity's strictly earlier reviews.

    `sum` and `mean` are of `value`, and older reviews fade with `window`, in days. A mean is over the reviews where
    `among` is 1, and starts as `doubt` reviews of the value `prior`. `wait` is the days since the `back`-th latest
    review, or with 0 since the first. `says` is the sentence for an appeal, from `value` and `usual`.
    """

    name: str
    kind: Literal["sum", "mean", "wait"]
    value: str = ONE
    window: float = EVER
    among: str = ONE
    prior: float = 0.0
    doubt: float = 1.0
    back: int = 1
    says: str | None = None


@dataclass(frozen=True)
class Derived:
    """A value of the review itself, from the values before it. With a `block`, it is also a feature there."""

    name: str
    formula: Callable[[Values], np.ndarray]
    block: str | None = "review"
    says: str | None = None


@dataclass(frozen=True)
class Stage:
    """Aggregates of one entity. Counts and waits go to the block `hub`, if there is one, and means to its context."""

    entity: str
    aggregates: Sequence[Aggregate]
    hub: str | None


class Totals:
    """One stage's state, and its aggregates as a few array operations, however many there are."""

    def __init__(self, stage: Stage, arrays: Mapping[str, np.ndarray] | None = None) -> None:
        sums, means, waits = ([a for a in stage.aggregates if a.kind == kind] for kind in ("sum", "mean", "wait"))
        self.names = [a.name for a in (*sums, *means, *waits)]
        needed = {(a.window, a.value, a.among) for a in (*sums, *means)} | {(a.window, ONE, a.among) for a in means}
        count = (EVER, ONE, ONE)
        self._sums = [count, *sorted(needed - {count}, reverse=True)]
        stamps = 1 + max(1, *(a.back for a in waits)) if waits else 0
        self.tracker = Tracker([window for window, _, _ in self._sums], stamps, arrays)

        def places(sums: list[tuple[float, str, str]]) -> np.ndarray:
            return np.array([stamps + self._sums.index(s) for s in sums], np.intp)

        self._totals, self._tops = (places([(a.window, a.value, a.among) for a in some]) for some in (sums, means))
        self._bottoms = places([(a.window, ONE, a.among) for a in means])
        self._waits = np.array([a.back for a in waits], np.intp)
        self._never, self._prior, self._doubt = (
            np.array(column, np.float32)[:, None]
            for column in (
                [_NEVER if a.back else 1 for a in waits],
                [a.prior * a.doubt for a in means],
                [a.doubt for a in means],
            )
        )

    def advance(
        self, slots: np.ndarray, day: np.ndarray, counted: np.ndarray, values: Values, raw: Values | None
    ) -> None:
        """Add the aggregates to `values` as a model reads them, and to `raw` as people do. `counted` rows count."""
        added = np.empty((len(self._sums), len(day)), np.float32)
        for line, (_, value, among) in zip(added, self._sums, strict=True):
            line[:] = values[value] if among == ONE else values[value] * values[among]
        read = self.tracker.advance(slots, day, added if counted.all() else added * counted)
        totals, tops, bottoms, waits = (read[at] for at in (self._totals, self._tops, self._bottoms, self._waits))
        means = (tops + self._prior) / (bottoms + self._doubt)
        lines = (*np.log1p(totals), *means, *np.log(np.where(np.isnan(waits), self._never, waits) + _INSTANT))
        values.update(zip(self.names, lines, strict=True))
        if raw is not None:
            plain = tops / np.where(bottoms > 0.9, bottoms, np.nan)
            raw.update(zip(self.names, (*totals, *plain, *waits), strict=True))

"""What a replay of the past found: `backtest.json`."""

from dataclasses import dataclass, field
from statistics import fmean

from fairfront.data.profile import Profile
from fairfront.measures import Figures


@dataclass(frozen=True)
class Outcome:
    """What one detector did in one period."""

    age: int  # periods since it was trained; 0 is its own
    days: float  # from the end of its training to the middle of the period
    measured: Figures
    held: dict[str, bool | None]  # for each limit; None if the period cannot measure it


@dataclass(frozen=True)
class Period:
    """A stretch of time, and the detector that was chosen from what came before it."""

    start: str  # ISO stamp of its first review
    end: str  # and of its last
    reviews: int
    labelled: int
    model: str | None = None
    budget: float | None = None
    promised: Figures = field(default_factory=dict)  # the `validation` of detector.json
    bounds: dict[str, float] = field(default_factory=dict)  # for each limit
    measured: Figures = field(default_factory=dict)
    held: dict[str, bool | None] = field(default_factory=dict)
    groups: dict[str, Figures] = field(default_factory=dict)  # measured
    later: list[Outcome] = field(default_factory=list)  # the same detector, in each later period
    failure: str | None = None  # why there is no detector, and the remedy


@dataclass(frozen=True)
class Backtest:
    periods: list[Period]
    limits: dict[str, float]
    maximize: str
    confidence: float | None
    method: str
    data: Profile | None  # of the latest period that could be searched
    notes: list[str] = field(default_factory=list)

    @property
    def chosen(self) -> list[Period]:
        """The periods that have a detector."""
        return [period for period in self.periods if period.model]

    def held(self, limit: str) -> tuple[int, int]:
        """In how many periods a limit held, and in how many it could be measured."""
        verdicts = [verdict for period in self.chosen if (verdict := period.held[limit]) is not None]
        return sum(verdicts), len(verdicts)

    def miss(self, name: str, *, relative: bool = False) -> float | None:
        """The mean distance of a measured figure from its promise."""
        pairs = ((period.promised.get(name), period.measured.get(name)) for period in self.chosen)
        misses = [
            abs(got - promise) / (promise if relative else 1)
            for promise, got in pairs
            if promise is not None and got is not None and (promise or not relative)
        ]
        return fmean(misses) if misses else None

    def staleness(self, name: str) -> dict[int, tuple[float, float]]:
        """For each age in periods: the mean age in days, and the mean of a figure less a fresh detector's.

        Both detectors are measured on the same period, so that a hard period is not taken for ageing.
        """
        pairs: dict[int, list[tuple[float, float]]] = {}
        for number, period in enumerate(self.periods):
            for outcome in period.later:
                old, fresh = outcome.measured.get(name), self.periods[number + outcome.age].measured.get(name)
                if old is not None and fresh is not None:
                    pairs.setdefault(outcome.age, []).append((outcome.days, old - fresh))
        return {age: (fmean(d for d, _ in found), fmean(c for _, c in found)) for age, found in sorted(pairs.items())}

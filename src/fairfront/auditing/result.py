"""What an audit finds: the fields of `audit.json`."""

from dataclasses import dataclass

from fairfront.measures import Figures

Interval = tuple[float | None, float | None]


@dataclass(frozen=True, kw_only=True)
class Measured:
    """The figures of some rows, with two-sided intervals. One that these rows cannot give is None."""

    measures: Figures
    groups: dict[str, Figures]  # with each group's counts of `rows`, and of labelled `genuine` and `spam` rows
    intervals: dict[str, Interval]
    group_intervals: dict[str, dict[str, Interval]]


@dataclass(frozen=True, kw_only=True)
class AuditPeriod(Measured):
    """A week from Monday, or a month, in UTC."""

    start: str  # ISO dates, both included
    end: str
    rows: int
    drift: float | None  # the Kolmogorov-Smirnov distance of its scores from those of all earlier periods
    drifted: bool  # whether that distance is large, and more than chance


@dataclass(frozen=True, kw_only=True)
class Check:
    """One part of a detector's promise. It is broken if all of `interval` lies outside `allowed`."""

    name: str  # a figure, such as flag_rate, or a limit, such as efpr or recall_of.newcomers
    span: str  # "all rows", or the latest period, such as "the rows since 2024-03-04"
    promised: float
    allowed: Interval  # None is an open end
    measured: float | None
    interval: Interval
    verdict: str  # "holds", "unsure" (outside `allowed`, within sampling error), "broken" or "unchecked"


@dataclass(frozen=True, kw_only=True)
class Audit(Measured):
    """Its own figures are those of all traffic. If the labels cannot speak for it, those that need labels are None."""

    source: str
    rows: int
    columns: dict[str, str]  # the column that filled each role
    labels: str  # "none", "complete", "random", "sample", "selected" or "spam_only"
    caveat: str | None  # why figures that need labels are missing, and the cure
    labelled_only: Measured | None  # what selected labels, or spam alone, say. Never show it without `caveat`
    threshold: float | None  # None if the flags were given
    budgets: list[Figures]  # the figures at other budgets, each with its `budget`
    by: str | None  # "week" or "month"
    periods: list[AuditPeriod]
    detector: str | None  # the id of the model whose promise was checked
    promise: list[Check]
    confidence: float
    resamples: int
    notes: list[str]

    @property
    def broken(self) -> list[Check]:
        return [check for check in self.promise if check.verdict == "broken"]

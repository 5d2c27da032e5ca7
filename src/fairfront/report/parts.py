"""Tables and plots as plain data, which a page and a screen can both show."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from fairfront.data.profile import Profile
from fairfront.report.private import scrubbed_value


@dataclass(frozen=True)
class Sheet:
    """A table. The first `text` columns are words, and a cell's second line is small print."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    text: int = 1


@dataclass(frozen=True)
class Series:
    name: str
    values: list[float | None]
    intervals: list[tuple[float | None, float | None]] = field(default_factory=list)
    promised: bool = False


@dataclass(frozen=True)
class Chart:
    """Some series over the same steps, such as periods."""

    title: str
    note: str
    labels: list[str]
    series: list[Series]
    unit: str
    limit: float | None = None

    @property
    def empty(self) -> bool:
        return all(value is None for series in self.series for value in series.values)


def facts(profile: Profile) -> list[str]:
    """For a page's masthead."""
    name, count = next(iter(profile.totals.items()))
    return [scrubbed_value(profile.source), f"{count:,} {name}", f"{profile.view} view"]


def columns_by_role(columns: dict[str, str]) -> dict[str, list[str]]:
    """Hundreds of columns may be features, so those with one role, or left out for one reason, are listed together."""
    roles: dict[str, list[str]] = {}
    for column, role in columns.items():
        roles.setdefault(role, []).append(column)
    return roles

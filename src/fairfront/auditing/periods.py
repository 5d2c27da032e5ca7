"""The audit of each week or month, and how the scores drift."""

import numpy as np

from fairfront.auditing.figures import measure_traffic
from fairfront.auditing.result import AuditPeriod
from fairfront.auditing.traffic import Traffic
from fairfront.errors import InputError

_LARGE_DRIFT = 0.1
_KOLMOGOROV = 1.95  # exceeded by chance once in a thousand
_GRID = 512


def split_periods(traffic: Traffic, by: str) -> list[tuple[str, str, np.ndarray]]:
    """The first date, the last date and the rows of each period that has any."""
    if traffic.day is None or np.isnan(traffic.day).all():
        raise InputError(f"by={by} needs dates: name their column with data.columns.date.")
    dated = np.flatnonzero(~np.isnan(traffic.day))
    day = np.floor(traffic.day[dated]).astype(np.int64)
    monday = day - (day + 3) % 7  # day 0 was a Thursday
    start = monday.astype("M8[D]") if by == "week" else day.astype("M8[D]").astype("M8[M]")
    order = np.argsort(start, kind="stable")
    starts, firsts = np.unique(start[order], return_index=True)
    ends = (starts + (7 if by == "week" else 1)).astype("M8[D]") - 1
    return list(zip(map(str, starts.astype("M8[D]")), map(str, ends), np.split(dated[order], firsts[1:]), strict=True))


def measure_periods(traffic: Traffic, by: str, confidence: float, seed: int) -> list[AuditPeriod]:
    scores = traffic.ranked
    edges = np.quantile(scores, np.linspace(0, 1, _GRID), method="lower")
    earlier, reviewers, periods = np.zeros(_GRID), 0, list[AuditPeriod]()
    for start, end, rows in split_periods(traffic, by):
        part = traffic.period(rows, seed)
        here = np.bincount(np.searchsorted(edges, scores[rows]), part.stands_for, _GRID).cumsum()
        count = len(np.unique(part.cluster))
        drift = float(np.abs(here / here[-1] - earlier / earlier[-1]).max()) if periods else None
        drifted = drift is not None and drift > max(_LARGE_DRIFT, _KOLMOGOROV * (1 / count + 1 / reviewers) ** 0.5)
        figures = vars(measure_traffic(part, confidence))
        periods.append(AuditPeriod(**figures, start=start, end=end, rows=len(rows), drift=drift, drifted=drifted))
        earlier, reviewers = earlier + here, reviewers + count
    return periods

"""Cutting dated reviews into periods, and measuring what a detector does in each as the reviews arrive."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from fairfront.data.records import Records
from fairfront.detector import StoredDetector, Verdicts, score_records
from fairfront.errors import InputError
from fairfront.front.backtest import Outcome, Period
from fairfront.front.limits import group_floors
from fairfront.front.run import groups_of
from fairfront.front.selection import Description
from fairfront.measures import Figures, Groups, Plugin, Sample, defined, measure, summarise, tally
from fairfront.measures.plugins import Resampler
from fairfront.tables import stamps_of


def split_periods(records: Records, count: int, start: float) -> list[range]:
    """The rows of each period, in records sorted by date. Reviews with one stamp stay in one period."""
    days = records.values["date"]
    cuts = (np.linspace(start, 1, count + 1)[:-1] * len(days)).round().astype(int).clip(max=len(days) - 1)
    edges = [0, *np.searchsorted(days, days[cuts]).tolist(), len(days)]
    if len(set(edges)) < len(edges):
        raise InputError(
            f"The table's {len(np.unique(days)):,} different dates do not make {count} periods and a past before them. "
            "Lower periods, or change start."
        )
    return [range(first, last) for first, last in pairwise(edges[1:])]


def describe_period(records: Records, rows: range) -> Period:
    days, labels = records.values["date"], records.values["label"][rows.start : rows.stop]
    return Period(_stamp(days[rows[0]]), _stamp(days[rows[-1]]), len(rows), int((labels >= 0).sum()))


def replay(detector: StoredDetector, records: Records, periods: Sequence[range], plugins: Sequence[Plugin]) -> Period:
    """The first of `periods`, for which the detector was chosen, and how it fares in the others."""
    first, chosen, days = periods[0].start, detector.description, records.values["date"]
    new = records.take(np.arange(first, periods[-1].stop))
    verdicts = score_records(detector, new, records.take(np.arange(first)), trust=None)  # we trained it
    measured = [_measure(chosen, new, verdicts, slice(p.start - first, p.stop - first), plugins) for p in periods]
    own, *later = (
        Outcome(age, float(days[rows[len(rows) // 2]] - days[first - 1]), figures, _held(chosen, figures))
        for age, (rows, (figures, _)) in enumerate(zip(periods, measured, strict=True))
    )
    return replace(
        describe_period(records, periods[0]),
        model=chosen.id,
        budget=chosen.budget,
        promised=chosen.validation,
        bounds=chosen.bounds,
        measured=own.measured,
        held=own.held,
        groups=measured[0][1],
        later=later,
    )


def _measure(
    chosen: Description, records: Records, verdicts: Verdicts, rows: slice, plugins: Sequence[Plugin]
) -> tuple[Figures, dict[str, Figures]]:
    """The overall figures and each group's. A group that training never saw counts overall, and in no gap."""
    groups, kind = groups_of(chosen.data), chosen.data.labels
    places = {name: code for code, name in enumerate(groups.names)}
    group = np.array([*(places.get(name, -1) for name in verdicts.group.names), -1])[verdicts.group.codes[rows]]
    scores, flags, authors = verdicts.score[rows], verdicts.flag[rows], records.authors()[rows]
    labels = records.values["label"][rows].clip(0 if kind == "spam_only" else -1)
    weights = records.values["weight"][rows] if kind == "sample" else None

    def sample(kept: np.ndarray, codes: np.ndarray, groups: Groups) -> Sample:
        drawn = None if weights is None else weights[kept]
        return Sample(labels[kept], codes[kept], authors[kept], groups, drawn, stratify=kind in ("random", "sample"))

    known = group >= 0
    measured = sample(known, group, groups)
    figures, by_group = summarise(tallies := tally(measured, scores[known], flags[known]), groups)
    floors = {name: span for name, (_, span) in group_floors(groups).items() if name in chosen.limits}
    figures |= {name: defined(tallies["recall"].value[span].min()) for name, span in floors.items()}
    if not known.all():
        everyone = measure(sample(known | True, 0 * group, Groups(["all"])), scores, flags)
        figures |= {name: value for name, value in everyone.items() if not groups.measures[name].figure}
    own = {plugin.name: defined(Resampler(measured).value(plugin, scores[known], flags[known])) for plugin in plugins}
    return figures | own, by_group


def _held(chosen: Description, figures: Figures) -> dict[str, bool | None]:
    return {
        name: None if (value := figures.get(name)) is None else bool(chosen.measures[name].sign * (limit - value) >= 0)
        for name, limit in chosen.limits.items()
    }


def _stamp(day: float) -> str:
    (stamp,) = stamps_of(np.array([day]))
    return str(stamp if day == int(day) else np.datetime_as_string(stamp, "s", "UTC"))

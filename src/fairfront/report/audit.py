"""An audit as a page: who is flagged, whether the promise holds, and how both move over time and with the budget."""

from dataclasses import replace
from pathlib import Path

from fairfront.auditing.result import Audit, AuditPeriod, Check, Interval, Measured
from fairfront.measures import MEASURES, Measure
from fairfront.report.answer import PER, worst_off
from fairfront.report.parts import Chart, Series, Sheet
from fairfront.report.private import scrubbed_value
from fairfront.report.rendering import write_page
from fairfront.report.words import (
    Card,
    amount,
    counted,
    heading,
    label,
    measure_of,
    named,
    percent,
    phrase,
    unit_of,
)

_GROUPS = 6  # lines in a plot
_FEW = 30  # rows, under which a period is all noise and is not plotted
_BY_GROUP = ("flag_rate", "fpr", "recall", "precision", "auroc")
_VERDICTS = {"holds": "holds", "unsure": "unsure", "broken": "broken ✗", "unchecked": "not checked"}


def write_audit(path: Path, audit: Audit) -> None:
    in_time, by_budget = _in_time(audit), _by_budget(audit)
    how = "the flags as given" if audit.threshold is None else f"flags at a threshold of {audit.threshold:.4g}"
    finding = worst_off(audit.groups, "review") or _most_flagged(audit)
    write_page(
        path,
        "audit.html",
        ["series.js"],
        [*in_time, *by_budget],
        title="audit",
        facts=[scrubbed_value(audit.source), f"{audit.rows:,} rows", how],
        headline=_verdict(audit) or finding,
        lead=finding if audit.promise else "",
        cards=_cards(audit),
        promise=_promise(audit),
        in_time=in_time,
        by_budget=by_budget,
        periods=_periods(audit),
        few=_FEW,
        figures=_figures(audit, "All traffic"),
        labelled_only=audit.labelled_only and _figures(audit.labelled_only, "The labelled rows only, not the traffic"),
        columns={role: [column] for role, column in audit.columns.items()},
        audit=audit,
    )


def _verdict(audit: Audit) -> str:
    def of(verdict: str) -> str:
        return " and the ".join(dict.fromkeys(phrase(c.name) for c in audit.promise if c.verdict == verdict))

    if of("broken"):
        return f"Detector {audit.detector} has broken its promise on the {of('broken')}."
    if of("unsure"):
        return f"Detector {audit.detector} is past its promise on the {of('unsure')}, but within sampling error."
    if of("holds"):
        return f"Detector {audit.detector} keeps its promise{', as far as it can be checked' * bool(of('unchecked'))}."
    return ""


def _most_flagged(audit: Audit) -> str:
    rates = {group: rate for group, own in audit.groups.items() if (rate := own.get("flag_rate")) is not None}
    top, bottom = (pick(rates, key=rates.__getitem__) for pick in (max, min))
    if top == bottom:
        return f"{percent(rates[top])} of reviews are flagged, in every group."
    most, least = percent(rates[top]), percent(rates[bottom])
    return f"{most} of reviews from {named(top)} are flagged, and {least} from {named(bottom)}."


def _cards(audit: Audit) -> list[Card]:
    def card(measure: Measure) -> Card:
        low, high = (amount(end, measure) for end in audit.intervals.get(measure.name, (None, None)))
        value, _, unit = amount(audit.measures[measure.name], measure).partition(" ")
        return Card(
            label(measure),
            value,
            unit,
            f"{100 * audit.confidence:g}% sure that it lies between {low.removesuffix(' points')} and {high}.",
        )

    known = [name for name in ("flag_rate", "efpr", "recall", "di", "di_ratio") if audit.measures.get(name) is not None]
    cards = [card(MEASURES[name]) for name in known[:3]]
    if (fpr := audit.measures.get("fpr")) is not None and (precision := audit.measures.get("precision")) is not None:
        alarms = PER * (audit.measures["flag_rate"] or 0) * (1 - precision)
        detail = f"{percent(fpr)} of honest reviews are flagged."
        cards.insert(1, Card(label("fpr"), f"{alarms:,.0f}", f"in {PER:,} reviews", detail))
    return cards


def _spanned(value: float | None, interval: Interval | None, measure: Measure) -> str:
    if value is None or interval is None or None in interval:
        return amount(value, measure)
    low, high = (amount(end, measure).removesuffix(" points") for end in interval)
    return f"{amount(value, measure)}\n{low} to {high}"


def _promise(audit: Audit) -> Sheet:
    def row(check: Check) -> list[str]:
        measure = measure_of(check.name)
        low, high = (None if end is None else amount(end, measure) for end in check.allowed)
        allowed = f"{low} to {high}" if low and high else f"at least {low}" if low else f"at most {high}"
        return [
            f"{label(measure)}\n{check.span}",
            _VERDICTS[check.verdict],
            _spanned(check.measured, check.interval, measure),
            amount(check.promised, measure),
            allowed,
        ]

    header = ["Figure", "Verdict", "Measured", "Promised", "Allowed"]
    return Sheet(f"Detector {audit.detector}", header, [row(check) for check in audit.promise], text=2)


def _figures(found: Measured, caption: str) -> list[Sheet]:
    overall = [
        [label(name), _spanned(value, found.intervals.get(name), measure_of(name))]
        for name, value in found.measures.items()
        if value is not None
    ]
    measures = [MEASURES[n] for n in _BY_GROUP if any(own.get(n) is not None for own in found.groups.values())]
    rows = [
        [
            f"{group}\n{own.get('rows') or 0:,.0f} rows",
            *(_spanned(own.get(m.name), found.group_intervals.get(group, {}).get(m.name), m) for m in measures),
        ]
        for group, own in found.groups.items()
    ]
    return [
        Sheet(f"{caption}: each group", ["Group", *(heading(m) for m in measures)], rows),
        Sheet(f"{caption}: everyone", ["Figure", "Measured"], overall),
    ]


def _periods(audit: Audit) -> Sheet:
    names = [
        n for n in ("flag_rate", "di", "recall", "efpr") if any(p.measures.get(n) is not None for p in audit.periods)
    ]
    rows = [
        [
            period.start,
            f"{period.rows:,}",
            *(_spanned(period.measures.get(name), period.intervals.get(name), MEASURES[name]) for name in names),
            "n/a" if period.drift is None else f"{period.drift:.3f}{' ✗' * period.drifted}",
        ]
        for period in audit.periods
    ]
    header = ["From", "Rows", *(heading(MEASURES[name]) for name in names), "Drift"]
    return Sheet(counted(len(rows), audit.by or "period"), header, rows)


def _blank(period: AuditPeriod) -> AuditPeriod:
    return replace(period, measures={}, groups={}, intervals={}, group_intervals={}, drift=None)


def _in_time(audit: Audit) -> list[Chart]:
    periods = [period if period.rows >= _FEW else _blank(period) for period in audit.periods]
    labels = [period.start[: 7 if audit.by == "month" else 10] for period in periods]
    groups = sorted(audit.groups, key=lambda group: -(audit.groups[group].get("rows") or 0))[:_GROUPS]

    def by_group(name: str) -> Chart:
        series = [
            Series(
                group,
                [period.groups.get(group, {}).get(name) for period in periods],
                [period.group_intervals.get(group, {}).get(name, (None, None)) for period in periods],
            )
            for group in groups
        ]
        note = f"For the {_GROUPS} largest groups" * (len(audit.groups) > _GROUPS)
        return Chart(f"{label(name)} of each group", note, labels, series, "percent")

    def overall(name: str) -> Chart:
        values = [period.measures.get(name) for period in periods]
        series = [Series("measured", values, [p.intervals.get(name, (None, None)) for p in periods])]
        check = next((check for check in audit.promise if check.name == name), None)
        ends = [end for end in check.allowed if end is not None] if check else []
        if check and len(ends) == 2 and any(value is not None for value in values):
            series.insert(0, Series("promised", [check.promised] * len(labels), promised=True))
        unit = unit_of(measure_of(name))
        return Chart(
            label(name), "In points" * (unit == "points"), labels, series, unit, ends[0] if len(ends) == 1 else None
        )

    names = dict.fromkeys(["flag_rate", *(check.name for check in audit.promise), "efpr", "recall", "di"])
    drift = Series("drift", [period.drift for period in periods])
    charts = [
        by_group("flag_rate"),
        by_group("fpr"),
        *map(overall, names),
        Chart("Drift of the scores", "Kolmogorov-Smirnov distance from all earlier periods", labels, [drift], "plain"),
    ]
    return [chart for chart in charts if not chart.empty]


def _by_budget(audit: Audit) -> list[Chart]:
    def chart(topic: str, names: tuple[str, ...], unit: str) -> Chart:
        series = [Series(phrase(name), [row.get(name) for row in audit.budgets]) for name in names]
        known = [s for s in series if any(value is not None for value in s.values)]
        topic = topic if len(known) != 1 else label(names[series.index(known[0])])
        note = f"{'In points, by' if unit == 'points' else 'By'} the share flagged"
        return Chart(topic, note, [percent(row["budget"]) for row in audit.budgets], known, unit)

    charts = [
        chart("What is caught", ("recall", "precision"), "percent"),
        chart("Gaps", ("efpr", "efnr", "di"), "points"),
    ]
    return [chart for chart in charts if not chart.empty]

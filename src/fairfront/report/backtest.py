"""A replay of the past: what was promised beside what was measured, and how fast a detector goes stale."""

from collections.abc import Callable
from pathlib import Path
from statistics import fmean

from fairfront.front.backtest import Backtest, Period
from fairfront.measures import MEASURES, Measure, split_name
from fairfront.report.parts import Chart, Series, Sheet, columns_by_role
from fairfront.report.private import scrubbed_value
from fairfront.report.rendering import write_page
from fairfront.report.words import (
    Card,
    amount,
    at_worst,
    counted,
    heading,
    label,
    measure_of,
    percent,
    phrase,
    points,
    unit_of,
)

_GROUPS = 6  # lines in a plot


def write_backtest(path: Path, backtest: Backtest) -> None:
    promises, ageing = _promises(backtest), _ageing(backtest)
    data = backtest.data
    write_page(
        path,
        "backtest.html",
        ["series.js"],
        [*promises, *ageing],
        title="backtest",
        facts=[*([scrubbed_value(data.source)] if data else []), counted(len(backtest.periods), "period")],
        headline=headline(backtest),
        cautions=cautions(backtest),
        cards=_cards(backtest),
        periods=periods(backtest),
        staleness=staleness(backtest),
        stale=stale(backtest),
        promises=promises,
        ageing=ageing,
        columns=columns_by_role(data.columns) if data else {},
        backtest=backtest,
    )


def headline(backtest: Backtest) -> str:
    if not backtest.chosen:
        return "No period had a detector, so there is nothing to measure."
    held = [
        "the {} was {} in {} of {} periods".format(
            phrase(name), at_worst(limit, measure_of(name)), *backtest.held(name)
        )
        for name, limit in backtest.limits.items()
    ]
    if held:
        return f"On later reviews, {', and '.join(held)}."
    if (miss := backtest.miss("recall")) is None:
        return f"The share flagged missed its promise by {points(backtest.miss('flag_rate'))} on average."
    return f"On later reviews, the spam caught missed its promise by {points(miss)} on average."


def misses(backtest: Backtest) -> str:
    return (
        f"On average the share flagged missed its promise by {percent(backtest.miss('flag_rate', relative=True))} of "
        f"it, and the spam caught by {points(backtest.miss('recall'))}."
    )


def cautions(backtest: Backtest) -> list[str]:
    failures = [f"From {period.start[:10]}: {period.failure}" for period in backtest.periods if period.failure]
    return [*(backtest.data.caveats() if backtest.data else ()), *backtest.notes, *failures]


def periods(backtest: Backtest, most: int | None = None) -> Sheet:
    """Of at most `most` figures."""

    def cell(period: Period, measure: Measure) -> str:
        got, promised = (amount(side.get(measure.name), measure) for side in (period.measured, period.promised))
        broken = " ✗" * (period.held.get(measure.name) is False)
        return f"{got}{broken}\n{promised}" if period.model else "none"

    measures = _measures(backtest)[:most]
    rows = [
        [f"{period.start[:10]}\nto {period.end[:10]}", f"{period.reviews:,}", *(cell(period, m) for m in measures)]
        for period in backtest.periods
    ]
    header = ["Period", "Reviews", *(heading(m) for m in measures)]
    return Sheet("Measured, with the promise beneath" + "; ✗ is past a limit" * bool(backtest.limits), header, rows)


def stale(backtest: Backtest) -> str:
    changes = list(backtest.staleness("recall").values())
    if not changes:
        return "Staleness needs two or more periods with a detector and labels."
    ends = [
        f"{points(abs(change))} {'more' if change > 0 else 'less'} of the spam after {days:,.0f} days"
        for days, change in dict.fromkeys([changes[0], changes[-1]])
    ]
    return f"Against a fresh detector, one that is not retrained catches {', and '.join(ends)}."


def staleness(backtest: Backtest, most: int | None = None) -> Sheet:
    def change(measure: Measure, age: int) -> str:
        if (found := backtest.staleness(measure.name).get(age)) is None:
            return "n/a"
        return f"{found[1]:+z.3f}" if unit_of(measure) == "plain" else f"{100 * found[1]:+z.1f} points"

    measures = _measures(backtest)[:most]
    rows = [
        [f"{days:,.0f} days", str(_compared(backtest, age)), *(change(measure, age) for measure in measures)]
        for age, (days, _) in backtest.staleness("flag_rate").items()
    ]
    header = ["Age", "Periods", *(heading(m) for m in measures)]
    return Sheet("An old detector's figures, less a fresh one's on the same reviews", header, rows)


def _compared(backtest: Backtest, age: int) -> int:
    return sum(
        bool(old.model and new.model) for old, new in zip(backtest.periods, backtest.periods[age:], strict=False)
    )


def _measures(backtest: Backtest) -> list[Measure]:
    plugins = [name for period in backtest.chosen for name in period.promised if split_name(name)[0] not in MEASURES]
    names = ["flag_rate", "recall", *backtest.limits, *plugins, "efpr", "auroc"]
    return [measure_of(name) for name in dict.fromkeys(names)]


def _cards(backtest: Backtest) -> list[Card]:
    def card(name: str, miss: str) -> Card:
        got, promised = (
            fmean(known)
            if (known := [v for p in backtest.chosen if (v := getattr(p, side).get(name)) is not None])
            else None
            for side in ("measured", "promised")
        )
        return Card(
            label(name), percent(got), f"for a promise of {percent(promised)}", f"A period is off by {miss} on average."
        )

    if not backtest.chosen:
        return []
    cards = [
        card("flag_rate", f"{percent(backtest.miss('flag_rate', relative=True))} of the promise"),
        card("recall", points(backtest.miss("recall"))),
    ]
    if changes := backtest.staleness("recall"):
        days, change = next(iter(changes.values()))
        detail = f"The change in spam caught by a detector {days:,.0f} days old, against a fresh one."
        cards.append(Card("Going stale", f"{100 * change:+z.1f}", "points", detail))
    return cards


def _promises(backtest: Backtest) -> list[Chart]:
    def over_time(read: Callable[[Period], dict], name: str) -> list[float | None]:
        return [read(period).get(name) for period in backtest.periods]

    labels = [period.start[:10] for period in backtest.periods]
    charts = [
        Chart(
            label(measure),
            "In points" * (unit_of(measure) == "points"),
            labels,
            [
                Series("promised", over_time(lambda p: p.promised, measure.name), promised=True),
                Series("measured", over_time(lambda p: p.measured, measure.name)),
            ],
            unit_of(measure),
            backtest.limits.get(measure.name),
        )
        for measure in _measures(backtest)
    ]
    groups = list(dict.fromkeys(group for period in backtest.periods for group in period.groups))
    rates = {group: [period.groups.get(group, {}).get("fpr") for period in backtest.periods] for group in groups}
    worst = sorted(groups, key=lambda group: -sum(filter(None, rates[group])))[:_GROUPS]
    note = "Measured" + f", for the {_GROUPS} groups that are worst off" * (len(groups) > _GROUPS)
    charts.append(Chart(f"{label('fpr')} of each group", note, labels, [Series(g, rates[g]) for g in worst], "percent"))
    return [chart for chart in charts if not chart.empty]


def _ageing(backtest: Backtest) -> list[Chart]:
    charts = []
    for measure in map(measure_of, ("recall", "efpr")):
        if found := backtest.staleness(measure.name).values():
            series = Series("old, less fresh", [0.0, *(change for _, change in found)])
            labels = ["fresh", *(f"{days:,.0f} days" for days, _ in found)]
            charts.append(Chart(f"{label(measure)}, by age", "The change in points", labels, [series], "points"))
    return charts

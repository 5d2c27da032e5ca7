"""What `audit` shows."""

from pathlib import Path

from fairfront.auditing.result import Audit, Check, Interval, Measured
from fairfront.cli.terminal import caution, pointers, say, table
from fairfront.report.words import amount, label, measure_of, percent, phrase, roles, unit_of

_GROUPS, _PERIODS = 8, 12
_COLUMNS = {
    "flag_rate": "Flagged\n(flag_rate)",
    "di": "Flag-rate\ngap (di)",
    "fpr": "False alarms\n(fpr)",
    "efpr": "False-alarm\ngap (efpr)",
    "recall": "Spam caught\n(recall)",
    "efnr": "Missed-spam\ngap (efnr)",
    "precision": "Right flags\n(precision)",
}
_VERDICTS = {"holds": "holds", "unsure": "within error", "broken": "BROKEN", "unchecked": "not checked"}


def show_audit(audit: Audit, folder: Path) -> None:
    say(f"{audit.source}: {audit.rows:,} rows.")
    say(f"Columns: {roles(audit.columns)}.")
    for note in audit.notes:
        say(note, "dim")
    rows = [
        [label(name), amount(value, measure_of(name)), _range(audit.intervals[name], name)]
        for name, value in audit.measures.items()
        if value is not None or not audit.caveat
    ]
    table("All traffic", ["", "Measured", f"{100 * audit.confidence:g}% interval"], rows)
    _show_groups(audit, "Each group", ["flag_rate"] if audit.caveat else ["flag_rate", "fpr", "recall"])
    if audit.caveat:
        say()
        caution(audit.caveat)
    if audit.labelled_only:
        title = (
            "The labelled rows only, not the traffic" if audit.labels == "selected" else "Under that assumption only"
        )
        _show_groups(audit.labelled_only, title, ["fpr", "recall"])
    names = ["flag_rate", "di"] if audit.caveat else ["flag_rate", "di", "efpr", "recall"]
    if audit.periods:
        _show_periods(audit, names)
    elif audit.budgets:
        names += [] if audit.caveat else ["efnr", "precision"]
        rows = [[amount(row[name], measure_of(name)) for name in names] for row in audit.budgets]
        table("At other budgets", [_COLUMNS[name] for name in names], rows, text=0)
    if audit.promise:
        _show_promise(audit)
    pointers({"Page": folder / "audit.html", "Figures": folder / "audit.json"})


def _show_groups(measured: Measured, title: str, names: list[str]) -> None:
    def cell(group: str, name: str) -> str:
        value = measured.groups[group][name]
        return percent(value) + ("" if value is None else f"\n{_range(measured.group_intervals[group][name], name)}")

    largest = sorted(measured.groups, key=lambda group: -(measured.groups[group]["rows"] or 0))
    rows = [[g, f"{measured.groups[g]['rows']:,}", *(cell(g, name) for name in names)] for g in largest[:_GROUPS]]
    table(title, ["Group", "Rows", *(_COLUMNS[name] for name in names)], rows)
    if len(largest) > _GROUPS:
        say(f"The {len(largest) - _GROUPS} smaller groups are on the page.", "dim")


def _show_periods(audit: Audit, names: list[str]) -> None:
    rows = [
        [
            period.start,
            f"{period.rows:,}",
            *(amount(period.measures[name], measure_of(name)) for name in names),
            "" if period.drift is None else f"{'! ' * period.drifted}{period.drift:.2f}",
        ]
        for period in audit.periods[-_PERIODS:]
    ]
    title = (
        f"Each {audit.by}"
        if len(rows) == len(audit.periods)
        else f"The last {_PERIODS} of {len(audit.periods)} {audit.by}s"
    )
    table(title, ["From", "Rows", *(_COLUMNS[name] for name in names), "Drift"], rows)
    say("Drift is the distance of the scores from all earlier ones, from 0 to 1; ! marks a large one.", "dim")


def _show_promise(audit: Audit) -> None:
    for span in dict.fromkeys(check.span for check in audit.promise):
        rows = [
            [label(c.name), _allowed(c), amount(c.measured, measure_of(c.name)), _VERDICTS[c.verdict]]
            for c in audit.promise
            if c.span == span
        ]
        table(f"The promise of {audit.detector}, on {span}", ["", "Allowed", "Measured", "Verdict"], rows)
    say()
    if broken := dict.fromkeys(phrase(check.name) for check in audit.broken):
        caution(f"The promise is broken, beyond sampling error: {', '.join(broken)}. Search again on recent reviews.")
    elif any(check.verdict == "unchecked" for check in audit.promise):
        say("No break shows in what could be checked. The rest needs a labelled sample, in the detector's groups.")
    else:
        say("The promise holds, within sampling error.", "green")


def _allowed(check: Check) -> str:
    (least, most), measure = check.allowed, measure_of(check.name)
    if least is not None and most is not None:
        return _range(check.allowed, check.name)
    return f"at least {amount(least, measure)}" if most is None else f"at most {amount(most, measure)}"


def _range(interval: Interval, name: str) -> str:
    low, high = interval
    if low is None or high is None:
        return ""
    unit = unit_of(measure_of(name))
    return (
        f"{low:.3f} to {high:.3f}"
        if unit == "plain"
        else f"{100 * low:.1f} to {100 * high:.1f}{'%' * (unit == 'percent')}"
    )

"""What `select` shows."""

import shlex
from pathlib import Path

from fairfront.cli.screens.run import change, show_answer, show_figures
from fairfront.cli.terminal import caution, pointers, say, table
from fairfront.front.run import Entry, Run
from fairfront.front.selection import Description
from fairfront.measures import GAPS, MEASURES
from fairfront.report.answer import PER, Question
from fairfront.report.words import amount, at_worst, heading, label, percent

_BY_GROUP = ("flag_rate", "fpr", "recall")


def show_selection(run: Run, chosen: Description, out: str | Path) -> None:
    data, measures = chosen.data, chosen.measures
    model = Entry(chosen.id, chosen.threshold, chosen.validation, chosen.test, chosen.groups, levels=chosen.levels)
    question = Question(run, run.summary.baseline or chosen.strongest or model, chosen.maximize)
    daily = f", about {_daily(chosen.budget * data.per_day)} a day" if data.per_day else ""
    say(
        f"Chose {chosen.id}. It flags scores above {chosen.threshold:.4f}: "
        f"{100 * chosen.budget:.3g}% of {data.unit}s{daily} (budget)."
    )
    for name, limit in chosen.limits.items():
        measure, bound = measures[name], chosen.bounds[name]
        figure = (
            f"{at_worst(bound, measure)}, {100 * chosen.confidence:g}% sure"
            if chosen.confidence
            else f"{amount(bound, measure)}, with no margin for error"
        )
        say(f"limits.{name}={limit:g} holds: the {measure.title} is {figure}.")
    caution(*data.caveats())
    show_answer(question, model, "chosen", chosen.worst, chosen.confidence)
    names = ["recall", "precision", chosen.maximize, *GAPS, *chosen.limits]
    show_figures(question, model, [measures[name] for name in names if name in chosen.validation])
    models = [model] if model.id == question.before.id else [question.before, model]
    rows = [
        [group, *(change([m.groups["validation"][group][n] for m in models], MEASURES[n]) for n in _BY_GROUP)]
        for group in run.groups
    ]
    table("Each group, on validation", ["", *(heading(MEASURES[n]) for n in _BY_GROUP)], rows)
    if chosen.tiers:
        _show_tiers(chosen)
    if chosen.warnings:
        say()
        caution(*chosen.warnings)
    inputs = (
        "data.path=NEW.csv history=EARLIER.csv"
        if data.unit == "review"
        else "data.nodes=NODES.csv data.edges=EDGES.txt"
    )
    pointers(
        {"Detector": f"{out} (see its MODEL_CARD.md)"},
        next=f"fairfront score {shlex.quote(f'model={out}')} {inputs} out=scores.csv",
    )


def _show_tiers(chosen: Description) -> None:
    tiers, per_day = chosen.tiers.values(), chosen.data.per_day
    rows = [
        ["Scores above", *(f"{tier.threshold:.4f}" for tier in tiers)],
        *(
            [label(name), *(amount(tier.validation.get(name), MEASURES[name]) for tier in tiers)]
            for name in ("flag_rate", "recall", "precision", "efpr")
        ),
        [
            f"False alarms in {PER:,}",
            *(f"{PER * (t.validation['flag_rate'] or 0) * (1 - (t.validation['precision'] or 0)):,.0f}" for t in tiers),
        ],
    ]
    if per_day:
        rows.insert(2, ["A day", *(_daily(per_day * tier.budget) for tier in tiers)])
    header = [{"remove": "remove", "moderate": "send to a moderator"}[name] for name in chosen.tiers]
    table("The two tiers, on validation", ["", *header], rows)
    if chosen.confidence and (bound := chosen.tiers["remove"].bounds.get("precision")) is not None:
        say(f"It is {100 * chosen.confidence:g}% sure that at least {percent(bound)} of removals are spam (precision).")


def _daily(count: float) -> str:
    return f"{count:,.0f}" if count >= 10 else f"{count:.2g}"

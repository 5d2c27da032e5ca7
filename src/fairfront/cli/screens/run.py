"""What `search`, `sweep` and `train` show."""

import shlex
from collections.abc import Mapping, Sequence

from fairfront.certificate import Certificate
from fairfront.cli.screens.certificate import show_certificate
from fairfront.cli.terminal import caution, pointers, say, table
from fairfront.data.profile import Profile
from fairfront.files import read_json
from fairfront.front.findings import levelled_down
from fairfront.front.run import Entry, Run
from fairfront.measures import Figures, Measure
from fairfront.report.answer import Question, promise, spending
from fairfront.report.opening import CONFIDENCE, opening_of
from fairfront.report.parts import columns_by_role
from fairfront.report.sheets import price_list
from fairfront.report.words import amount, counted, label

_LISTED = 12  # names of groups, or of features


def show_profile(profile: Profile) -> None:
    say(f"{profile.source}: {', '.join(f'{count:,} {name}' for name, count in profile.totals.items())}.")
    parts = profile.counts.values()
    sizes = [f"{group} ({sum(sum(part[group].values()) for part in parts):,})" for group in profile.counts["train"]]
    say(f"Groups, with labelled {profile.unit}s: {_some(sizes)}. Split {profile.split}; {profile.view} view.")
    show_columns(profile)
    caution(*profile.notes, *profile.caveats())


def show_columns(profile: Profile) -> None:
    def entry(role: str, names: list[str]) -> str:
        return role if names == [role] else f"{_some(names) if role == 'feature' else ', '.join(names)} ({role})"

    if listed := [entry(role, names) for role, names in columns_by_role(profile.columns).items()]:
        say(f"Columns: {'; '.join(listed)}.", "dim")


def show_run(run: Run) -> None:
    summary, opening = run.summary, opening_of(run)
    question, model = opening.question, opening.model
    show_profile(summary.data)
    caution(*summary.notes)
    for failure in summary.failures:
        caution(f"Job {failure.job} failed: {failure.traceback.strip().splitlines()[-1]} (traceback in front.json)")
    say(
        f"{counted(len(run.models), 'efficient model') if len(run.models) > 1 else 'One model'}, "
        f"in {summary.steps:,} steps and {summary.seconds:.1f} s, {spending(summary)}."
    )
    show_answer(question, model, "suggested", opening.worst(model), CONFIDENCE)
    show_figures(question, model, [summary.measures[name] for name in ("recall", "auroc")])
    caution(*levelled_down(question.before, model))
    if prices := price_list(run):
        table(**vars(prices))
    show_certificate(read_json(run.folder.certificate, Certificate), in_full=False)
    words = [f"run={run.folder.path}", *(f"limits.{name}={limit}" for name, limit in opening.limits.items())]
    pointers({"Report": run.folder.report}, next=shlex.join(["fairfront", "select", *words, "out=detector"]))


def show_answer(question: Question, model: Entry, role: str, worst: Figures, confidence: float | None) -> None:
    answer = question.answer(model, worst, confidence)
    say()
    say(answer.headline, "heading")
    say(" ".join(filter(None, (answer.lead, answer.worst_off))))
    sure = answer.cards[-1]
    say(f"It is {sure.value} {sure.unit} {sure.detail}" if sure.unit else sure.detail)
    ledgers = {name: question.ledger(each) for name, each in _compared(question, model, role).items()}
    rows = [[line, *(ledger[line] for ledger in ledgers.values())] for line in question.ledger(model)]
    table(f"In every {question.scope}", ["", *ledgers], rows)


def show_figures(question: Question, model: Entry, wanted: Sequence[Measure]) -> None:
    """Those that are wanted, and every objective."""
    summary, models = question.summary, _compared(question, model, "").values()
    parts = [part for part in ("validation", "test") if getattr(model, part).get("flag_rate") is not None]
    rows = [
        [label(measure), *(change([getattr(m, part).get(measure.name) for m in models], measure) for part in parts)]
        for measure in {measure.name: measure for measure in (*wanted, *summary.axes)}.values()
    ]
    names = " → ".join("today" if m is summary.baseline else m.id for m in models)
    roles = {"validation": "validation" + " (promise)" * summary.data.certifies, "test": "test (check)"}
    table(f"Figures of {names}", ["", *(roles[part] for part in parts)], rows)
    say(promise(summary.data), "dim")


def change(values: Sequence[float | None], measure: Measure) -> str:
    """One value, or one before and after."""
    *before, after = (amount(value, measure) for value in values)
    return " → ".join([*(words.removesuffix(" points") for words in before), after])


def _compared(question: Question, model: Entry, role: str) -> Mapping[str, Entry]:
    before = question.before
    if model.id == before.id:
        return {model.id: model}
    return {
        "today" if before is question.summary.baseline else f"strongest {before.id}": before,
        f"{role} {model.id}": model,
    }


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:_LISTED]) + f" and {len(names) - _LISTED} more" * (len(names) > _LISTED)

"""What each command shows. Every set of figures names its split, its model and its threshold."""

import shlex
from pathlib import Path

from fairfront.auditing import Audit
from fairfront.certificate import Certificate
from fairfront.cli.terminal import figure, say, table
from fairfront.data.dataset import Profile
from fairfront.detector import Description
from fairfront.files import read_json
from fairfront.front.findings import CLOSED, MEANINGS, levelled_down, prices, suggested_limit
from fairfront.front.run import Entry, Run
from fairfront.front.selection import best
from fairfront.measures import GAPS

_BY_GROUP = {"flag_rate": "flagged", "fpr": "false alarms", "recall": "recall", "ndcg": "ndcg"}


def show_profile(profile: Profile) -> None:
    say(f"{profile.source}: {', '.join(f'{count:,} {name}' for name, count in profile.totals.items())}.")
    parts = profile.counts.values()
    sizes = (f"{group} ({sum(sum(part[group].values()) for part in parts):,})" for group in profile.counts["train"])
    say(f"Groups, with labelled {profile.unit}s: {', '.join(sizes)}. Split {profile.split}.")
    for note in profile.notes:
        say(note, "yellow")


def show_run(run: Run) -> None:
    summary, strongest = run.summary, best(run.models, "recall")
    show_profile(summary.data)
    for failure in summary.failures:
        say(
            f"Job {failure.job} failed: {failure.traceback.strip().splitlines()[-1]} (traceback in front.json)",
            "yellow",
        )
    found = prices(run) if len(run.models) > 1 else []
    rows = [
        ("strongest" if found else "trained", strongest),
        *((f"{p.gap} {'closed' if p.closed else 'least'}", p.model) for p in found),
    ]
    part = "validation" if strongest.test["recall"] is None else "test"
    count = f"{len(run.models)} efficient models" if len(run.models) > 1 else "One model"
    table(
        f"{count}, in {summary.steps:,} steps and {summary.seconds:.1f} s. Figures on the {part} split, "
        f"at a budget of {summary.budget:.1%}:",
        ["", "model", "threshold", "recall", "cost", "auroc", *GAPS],
        [
            [
                label,
                m.id,
                f"{m.threshold:.2f}",
                figure(getattr(m, part)["recall"]),
                _cost(strongest, m, part),
                *(figure(getattr(m, part)[n]) for n in ("auroc", *GAPS)),
            ]
            for label, m in rows
        ],
        text=2,
    )
    if found:
        say(
            f"Closed is within {CLOSED} on validation, and cost is recall lost. "
            "A gap is the difference between groups in:",
            "dim",
        )
        say("; ".join(f"{gap}, {meaning}" for gap, meaning in MEANINGS.items()) + ".", "dim")
    for price in found:
        for sentence in (s for s in levelled_down(strongest, price.model) if s.startswith(f"The {price.gap} ")):
            say(f"{price.model.id}: {sentence}", "yellow")
    show_certificate(read_json(run.folder.certificate, Certificate), in_full=False)
    limits = "".join(f" limits.{name}={limit}" for name, limit in suggested_limit(run).items())
    say(f"\nReport: {run.folder.report}")
    say(f"Next:   fairfront select {shlex.quote(f'run={run.folder.path}')}{limits} out=detector", "bold")


def show_certificate(certificate: Certificate, *, in_full: bool) -> None:
    if in_full:
        rows = [
            [
                " + ".join(v.criteria),
                *("yes" if b else "no" for b in (v.holds_for_all_weights, v.compatible)),
                f"{v.separation_kept:.2f}",
                figure(v.witness_auroc),
            ]
            for v in certificate.sets
        ]
        table(
            f"Certificate for a linear GNN of depth {certificate.layers}",
            ["criteria", "all weights", "compatible", "separation kept", "validation auroc"],
            rows,
        )
    if not certificate.sets:
        return
    say()
    conflicts = certificate.conflicts()
    if not conflicts:
        say(f"All of {', '.join(certificate.sets[-1].criteria)} can hold together: {certificate.sets[-1].reason}.")
    elif in_full:
        for verdict in conflicts:
            say(f"{verdict.headline()}: {verdict.reason}.")
    else:
        say("; ".join(verdict.headline() for verdict in conflicts) + ".")
    say(certificate.caveat, "dim")


def show_selection(run: Run, chosen: Description, out: str | Path) -> None:
    before = best(run.models, chosen.maximize)
    say(
        f"Chose {chosen.id} (threshold {chosen.threshold:.4f}). Before is the strongest model, "
        f"{before.id} (threshold {before.threshold:.4f})."
    )
    for name, limit in chosen.limits.items():
        sure = f"{chosen.confidence:.0%} bound" if chosen.confidence else "validation figure"
        say(f"limits.{name}={limit:g} holds: its {sure} is {chosen.bounds[name]:.4f}.")
    parts = [part for part in ("validation", "test") if getattr(chosen, part)["flag_rate"] is not None]
    rows = [
        [n, *(_change(getattr(before, p)[n], getattr(chosen, p)[n]) for p in parts)]
        for n in ("recall", "precision", "auroc", *GAPS, "di_ratio")
    ]
    table("Before and after", ["", *parts], rows)
    rows = [
        [group, part, *(_change(before.groups[part][group][n], chosen.groups[part][group][n]) for n in _BY_GROUP)]
        for part in parts
        for group in run.groups
    ]
    table("Before and after, for each group", ["group", "split", *_BY_GROUP.values()], rows, text=2)
    for warning in chosen.warnings:
        say(warning, "yellow")
    data = (
        "data.path=NEW.csv history=EARLIER.csv"
        if chosen.data.unit == "review"
        else "data.nodes=NODES.csv data.edges=EDGES.txt"
    )
    say(f"\nDetector: {out} (see its MODEL_CARD.md)")
    say(f"Next:     fairfront score {shlex.quote(f'model={out}')} {data} out=scores.csv", "bold")


def show_audit(audit: Audit) -> None:
    def spanned(value: float | None, interval: tuple[float | None, float | None]) -> str:
        return "n/a" if value is None else f"{value:.3f} ({figure(interval[0])}-{figure(interval[1])})"

    for note in audit.notes:
        say(note)
    how = "the given flags" if audit.threshold is None else f"threshold {audit.threshold:.4f}"
    groups = list(audit.groups)
    rows = [
        [
            name,
            spanned(value, audit.intervals[name]),
            *(
                spanned(audit.groups[g][name], audit.group_intervals[g][name]) if name in audit.groups[g] else ""
                for g in groups[:4]
            ),
        ]
        for name, value in audit.measures.items()
    ]
    rows += [[name, "", *(f"{audit.groups[g][name]:,}" for g in groups[:4])] for name in ("genuine", "spam")]
    table(f"All labelled rows at {how}, with {audit.confidence:.0%} intervals", ["", "everyone", *groups[:4]], rows)
    if len(groups) > 4:
        say(f"The other {len(groups) - 4} groups are in audit.json.", "dim")
    if audit.budgets:
        names = ("budget", "flag_rate", "recall", "precision", "di", "efpr", "efnr")
        table(
            "How the gaps move with the budget",
            names,
            [[figure(row[n]) for n in names] for row in audit.budgets],
            text=0,
        )


def show_comparison(runs: list[Run]) -> None:
    from fairfront.front.comparison import compare

    comparison = compare(runs)
    rows = [
        [
            s.name,
            s.method,
            str(s.models),
            f"{s.seconds:.1f}",
            *("n/a" if s.hypervolume[p] is None else f"{s.hypervolume[p]:.4g}" for p in ("validation", "test")),
            str(s.dominated),
        ]
        for s in comparison.runs
    ]
    header = ["run", "method", "models", "seconds", "validation volume", "test volume", "dominated"]
    table(
        f"Hypervolume on {', '.join(comparison.objectives)}, and models dominated by another run's on "
        f"{comparison.part}",
        header,
        rows,
        text=2,
    )
    if comparison.caution:
        say(comparison.caution, "yellow")


def _change(before: float | None, after: float | None) -> str:
    return f"{figure(before)}>{figure(after)}"


def _cost(strongest: Entry, model: Entry, part: str) -> str:
    return "" if model is strongest else f"{getattr(strongest, part)['recall'] - getattr(model, part)['recall']:.3f}"

"""The report of a run, or of several overlaid."""

from collections.abc import Sequence
from pathlib import Path

from fairfront.certificate import Certificate
from fairfront.files import read_json
from fairfront.front.comparison import compare
from fairfront.front.run import Run
from fairfront.report import sheets
from fairfront.report.answer import cautions, promise, spending
from fairfront.report.opening import CONFIDENCE, opening_of
from fairfront.report.parts import columns_by_role, facts
from fairfront.report.payload import BY_GROUP, payload
from fairfront.report.private import shown_config
from fairfront.report.rendering import write_page

_ASSETS = ("report.css", "selection.js", "state.js", "limits.js", "choice.js", "plots.js", "tables.js", "main.js")


def write_report(path: Path, runs: Sequence[Run]) -> None:
    comparison = compare(runs) if len(runs) > 1 else None
    names, openings = sheets.names_of(runs), [opening_of(run) for run in runs]
    first = openings[0]
    write_page(
        path,
        "report.html",
        _ASSETS,
        {
            "confidence": CONFIDENCE,
            "by_group": BY_GROUP,
            "runs": list(map(payload, runs, names, openings)),
        },
        title=f"report on {', '.join(names)}",
        facts=[] if comparison else facts(runs[0].summary.data),
        names=names,
        answer=first.question.answer(first.model, first.worst(first.model), CONFIDENCE),  # for want of a script
        runs=[_sections(run) for run in runs],
        comparison=comparison and (sheets.leader(comparison, names), sheets.standings(comparison, names), comparison),
    )


def _sections(run: Run) -> dict[str, object]:
    certificate = read_json(run.folder.certificate, Certificate)
    return {
        "summary": run.summary,
        "cautions": cautions(run.summary),
        "promise": promise(run.summary.data),
        "spending": spending(run.summary),
        "prices": sheets.price_list(run),
        "certificate": certificate,
        "verdicts": sheets.verdicts(certificate),
        "counts": sheets.counts(run.summary.data),
        "columns": columns_by_role(run.summary.data.columns),
        "config": shown_config(run.folder.config),
    }

"""The report: one file that holds its own style, script and data."""

import base64
import hashlib
from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from fairfront.certificate import Certificate
from fairfront.files import read_json, write_bytes
from fairfront.front.comparison import compare
from fairfront.front.findings import CLOSED, MEANINGS
from fairfront.front.run import Run
from fairfront.report.labels import decimal, label
from fairfront.report.opening import leader, opening
from fairfront.report.payload import payload

_HERE = Path(__file__).parent
_SCRIPTS = ("selection.js", "elements.js", "plots.js", "tables.js", "limits.js", "main.js")


def write_report(path: Path, runs: Sequence[Run]) -> None:
    """Draw one run, or overlay several."""
    comparison = compare(runs) if len(runs) > 1 else None
    names = [standing.name for standing in comparison.runs] if comparison else [runs[0].folder.path.resolve().name]
    style, script = _assets(["report.css"]), _assets(_SCRIPTS)
    templates = Environment(
        loader=FileSystemLoader(_HERE / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        optimized=False,  # each template is rendered once, so folding its constants only costs time
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(decimal=decimal, label=label, count="{:,}".format, percent="{:.1%}".format)
    page = templates.get_template("page.html").render(
        names=names,
        runs=[_sections(run) for run in runs],
        comparison=comparison,
        leader=comparison and leader(comparison),
        closed=CLOSED,
        meanings=MEANINGS,
        policy=f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)}; "
        "img-src data:; base-uri 'none'; form-action 'none'",
        style=style,
        script=script,
        payload=payload(runs, names),
    )
    write_bytes(path, page.encode())


def _sections(run: Run) -> dict[str, object]:
    config = run.folder.config
    return {
        "summary": run.summary,
        "opening": opening(run),
        "certificate": read_json(run.folder.certificate, Certificate),
        "config": config.read_text("utf-8", "replace") if config.is_file() else f"{config.name} is missing.",
    }


def _assets(names: Sequence[str]) -> str:
    return "\n".join((_HERE / "assets" / name).read_text("utf-8") for name in names)


def _digest(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"

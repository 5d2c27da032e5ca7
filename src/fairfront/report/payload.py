"""What the page's script needs. Whatever decides a choice keeps its full precision."""

import shlex
from collections.abc import Sequence
from statistics import NormalDist
from typing import Any

import msgspec
import numpy as np

from fairfront.front.findings import MEANINGS, levelled_down, suggested_limit
from fairfront.front.run import Entry, Run
from fairfront.front.selection import best, columns
from fairfront.measures import GAPS
from fairfront.report.labels import COLOURS, TITLES, objectives_of, shown_part

CONFIDENCE = 0.95
QUALITIES = ("recall", "precision", "ndcg", "auroc", "ap")


def payload(runs: Sequence[Run], names: Sequence[str]) -> str:
    """JSON that is safe inside a script element. NaN becomes null."""
    objectives = objectives_of(runs)
    content = {
        "objectives": objectives,
        "figures": list(dict.fromkeys([*QUALITIES, *GAPS, "di_ratio", *objectives])),
        "qualities": QUALITIES,
        "gaps": [{"name": gap, "figure": figure, "meaning": MEANINGS[gap]} for gap, figure in GAPS.items()],
        "titles": list(TITLES.items()),
        "colours": COLOURS,
        "part": shown_part(runs),
        "runs": [_run(run, name) for run, name in zip(runs, names, strict=True)],
    }
    return msgspec.json.encode(content, enc_hook=np.ndarray.tolist).decode().replace("<", "\\u003c")


def _run(run: Run, name: str) -> dict[str, Any]:
    table = columns(run, CONFIDENCE)
    strongest = {model.id: model for model in (best(run.models, quality) for quality in QUALITIES)}
    return {
        "name": name,
        "command": shlex.join(["fairfront", "select", f"run={run.folder.path.absolute()}"]),
        "groups": run.groups,
        "columns": table,
        "keys": {key: shlex.quote(f"limits.{key}=") for key in table},
        "suggested": suggested_limit(run),
        "models": [_model(run, model) for model in run.models],
        "cautions": {key: [levelled_down(before, model) for model in run.models] for key, before in strongest.items()},
    }


def _model(run: Run, model: Entry) -> dict[str, Any]:
    def rates(part: str) -> np.ndarray:
        groups = model.groups.get(part, {}).values()
        return np.array([[own[figure] for own in groups] for figure in GAPS.values()], float).round(6)

    covariances = run.grounds[model.id].validation.covariances
    errors = np.sqrt(np.array([covariances[figure].diagonal()[:-1] for figure in GAPS.values()]).clip(0))
    return {
        "id": model.id,
        "threshold": model.threshold,
        "validation": model.validation,
        "test": model.test,
        "rates": {part: rates(part) for part in ("validation", "test")},  # (gaps, groups)
        "margins": (NormalDist().inv_cdf((1 + CONFIDENCE) / 2) * errors).round(5),
    }

"""What the report's script needs of a run. Whatever decides a choice keeps its full precision."""

import shlex
from collections.abc import Sequence
from typing import Any

import numpy as np

from fairfront.front.chance import beats_chance
from fairfront.front.findings import levelled_down
from fairfront.front.limits import best, columns, is_share, margins
from fairfront.front.run import Entry, Run, groups_of
from fairfront.measures import MEASURES, Measure
from fairfront.report.opening import CONFIDENCE, Opening
from fairfront.report.private import shown_folder
from fairfront.report.words import label, phrase, title, unit_of

BY_GROUP = ("fpr", "recall", "flag_rate", "ndcg")


def payload(run: Run, name: str, opening: Opening) -> dict[str, Any]:
    """Names are in lists, as a group may be called anything, `__proto__` included."""
    summary, question, folder = run.summary, opening.question, shown_folder(run.folder.path)
    sure, plain = opening.table, columns(run, None)
    measures = {**summary.measures, **{key: column.measure for key, column in sure.items()}}
    levels, strongest = question.before.levels.get("validation", {}), best(run.models, MEASURES["recall"])
    among = groups_of(summary.data).spans[question.factor]

    def described(model: Entry, ends: np.ndarray | None) -> dict[str, Any]:
        today = model is summary.baseline
        spans = None if ends is None else dict(zip(question.mix, ends[0, among].tolist(), strict=True))
        caught = None if ends is None else ends[1, -1].tolist()
        return {
            "id": model.id,
            "word": shlex.quote(f"id={model.id}"),
            "threshold": model.threshold,
            "validation": model.validation,
            "test": model.test,
            "rates": {part: _rates(model, part) for part in ("validation", "test")},
            "ranges": ends,
            "ledger": list(question.ledger(model, spans, caught).values()),
            "answer": question.answer(model, {} if today else opening.worst(model), CONFIDENCE),
            "cautions": [] if today else [*_chance(run, model), *levelled_down(strongest, model)],
        }

    return {
        "name": name,
        "folder": folder,
        "command": shlex.join(["fairfront", "select", f"run={folder}"]),
        "certifies": summary.data.certifies,
        "scope": question.scope,
        "groups": [
            *({"name": group, "factor": None} for group in run.groups),
            *({"name": level, "factor": factor} for factor, own in levels.items() for level in own),
        ],
        "measures": [_measure(m, share=is_share(key, summary.plugins)) for key, m in measures.items()],
        "figures": list(summary.measures),
        "axes": [axis.name for axis in summary.axes],
        "gap": question.gap.name,
        "columns": [
            {
                "name": key,
                "word": shlex.quote(f"limits.{key}="),
                "sure": {"bound": column.bound, "refusal": column.refusal},
                "plain": {"bound": plain[key].bound, "refusal": plain[key].refusal},
            }
            for key, column in sure.items()
        ],
        "suggested": list(opening.limits.items()),
        "ledger": list(question.ledger(question.before)),
        "models": list(map(described, run.models, _ranges(run))),
        "today": summary.baseline and described(summary.baseline, _ranges(run, baseline=True)[0]),
    }


def _measure(measure: Measure, *, share: bool) -> dict[str, Any]:
    return {
        "name": measure.name,
        "title": title(measure),
        "label": label(measure),
        "phrase": phrase(measure),
        "share": share,  # it lies between 0 and 1
        "meaning": measure.meaning,
        "sign": measure.sign,
        "gap": measure.gap,
        "figure": measure.figure,
        "unit": unit_of(measure),
    }


def _ranges(run: Run, *, baseline: bool = False) -> Sequence[np.ndarray | None]:
    """For each model, (figures, columns of `Groups`, 2). Labels that are not the traffic's give none."""
    if not run.summary.data.certifies:
        return [None] * len(run.models)
    ends = margins(run, CONFIDENCE, baseline=baseline)
    return list(np.array([ends[figure] for figure in BY_GROUP], float).transpose(2, 0, 3, 1).round(5))


def _chance(run: Run, model: Entry) -> list[str]:
    fails = model.test["auroc"] is not None and not beats_chance(model.test, run.evidence.test.totals)
    return ["This detector is no better than chance on the test rows."] * fails


def _rates(model: Entry, part: str) -> np.ndarray:
    """(figures, groups and then each factor's levels)."""
    members = [*model.groups.get(part, {}).values()]
    members += [own for levels in model.levels.get(part, {}).values() for own in levels.values()]
    return np.array([[own.get(figure) for own in members] for figure in BY_GROUP], float).round(6)

"""`score`, from the shell and from Python."""

import math
import warnings
from collections import Counter
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from fairfront.api.outputs import make_folder
from fairfront.data.options import DataOptions
from fairfront.data.reading import locate
from fairfront.data.records import joined
from fairfront.detector import StoredDetector
from fairfront.detector.detector import FILES
from fairfront.detector.history import STATE, is_none, is_state, write_state
from fairfront.detector.scoring import ScoredBatch, Scoring
from fairfront.errors import DataWarning, DriftWarning, FairfrontWarning, HindsightWarning, InputError
from fairfront.options import listed
from fairfront.tables import TableWriter, as_frame, check_output

DRIFT = 1.5  # the factor by which the share flagged must differ from the promise to be worth a warning


@dataclass(frozen=True, kw_only=True)
class ScoreSettings:
    model: str | None
    data: DataOptions
    history: str | None
    save_state: str | None
    explain: bool
    trust: str | list[str] | None
    out: str | None
    overwrite: bool


@dataclass(frozen=True)
class ScoreSummary:
    detector: StoredDetector
    counts: Counter[tuple[str, int]]  # rows by group, and by the number of thresholds that they are above
    warnings: list[FairfrontWarning]
    settings: ScoreSettings


def load_detector(model: str | None) -> StoredDetector:
    if model is None:
        raise InputError("Name the folder of a detector with model=FOLDER. fairfront select exports one.")
    return StoredDetector.load(model)


def run_score(settings: ScoreSettings) -> ScoreSummary:
    detector = load_detector(settings.model)
    if settings.out is not None:
        return _score(detector, settings)
    folder = make_folder(None, "score")
    try:
        return _score(detector, replace(settings, out=str(folder / "scores.csv")))
    finally:
        if not any(folder.iterdir()):
            folder.rmdir()


def score_frame(detector: StoredDetector, settings: ScoreSettings, data: object, history: object = None) -> Any:
    batches: list[ScoredBatch] = []
    scored = _score(detector, settings, data, history, batches.append)
    for warning in scored.warnings:
        warnings.warn(warning, stacklevel=3)
    order = np.argsort(np.concatenate([batch.positions for batch in batches]))
    return as_frame({name: joined([b.columns[name] for b in batches]).take(order) for name in batches[0].columns}, data)


def _score(
    detector: StoredDetector,
    settings: ScoreSettings,
    data: object = None,
    history: object = None,
    each: Callable[[ScoredBatch], None] = lambda _: None,
) -> ScoreSummary:
    history = settings.history if history is None else history
    source = locate(data, replace(settings.data, kind=detector.recipe.kind))  # type: ignore[arg-type]
    if source is None:
        raise InputError("There is nothing to score: set data.path.")
    inputs = [source.table, source.edges, None if is_none(history) else history]
    inputs += [Path(settings.model, name) for name in FILES] if settings.model else []
    out = None if settings.out is None else check_output(settings.out, [s for s in inputs if s is not None])
    state = None if settings.save_state is None else Path(settings.save_state).expanduser()
    if state and not is_state(state):
        raise InputError(f"save_state={state} must end in {STATE}, by which history= knows a state.")
    for key, path in (("out", out), ("save_state", state)):
        if path and path.exists() and (path.is_dir() or not settings.overwrite):
            remedy = "." if path.is_dir() else ", or add overwrite=true."
            raise InputError(f"{path} exists already. Name another file with {key}={remedy}")
    scoring = Scoring(detector, settings.data, explain=settings.explain, trust=listed(settings.trust))
    counts: Counter[tuple[str, int]] = Counter()
    with TableWriter(out) if out else nullcontext() as writer:
        for batch in scoring.batches(source, history, keep=bool(state)):
            if writer:
                writer.add(batch.positions, batch.columns)
            names = ["", *batch.verdicts.group.names]
            cells = np.bincount((batch.verdicts.group.codes + 1) * 3 + batch.verdicts.level).tolist()
            counts.update({(names[cell // 3], cell % 3): count for cell, count in enumerate(cells) if count})
            each(batch)
    if state:
        write_state(state, detector.recipe, scoring.state)
    profile, found = detector.description.data, [*map(DataWarning, scoring.notes), *_drift(detector, counts)]
    if profile.view == "hindsight" and detector.recipe.kind == "reviews":
        found.insert(0, HindsightWarning(profile.caveats()[0]))
    return ScoreSummary(detector, counts, found, settings)


def _drift(detector: StoredDetector, counts: Counter[tuple[str, int]]) -> list[FairfrontWarning]:
    promised, rows = detector.description.promised, counts.total()
    share = sum(count for (_, level), count in counts.items() if level) / rows
    noise = 4 * math.sqrt(promised * (1 - promised) / rows)
    if promised / DRIFT <= share <= promised * DRIFT or abs(share - promised) < noise:
        return []
    return [
        DriftWarning(
            f"The share flagged has drifted: {share:.1%} here, against {promised:.1%} promised. "
            "Check that the history is complete; if it is, audit the detector on fresh labels or search again."
        )
    ]

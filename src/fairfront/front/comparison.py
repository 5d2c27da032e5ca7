"""Several runs side by side."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fairfront.errors import InputError
from fairfront.front.pareto import costs, dominated, hypervolume, referenced
from fairfront.front.run import Run
from fairfront.measures import Figures, Measure


@dataclass(frozen=True)
class Standing:
    method: str
    models: int
    seconds: float
    hypervolume: Figures  # by part
    dominated: int  # its models that a model of another run dominates


@dataclass(frozen=True)
class Comparison:
    objectives: list[str]  # those that all the runs share
    part: str  # on which dominance is counted
    runs: list[Standing]
    caution: str | None


def shared_axes(runs: Sequence[Run]) -> list[Measure]:
    """The objectives that all the runs can measure, with one reference point that suits them all."""
    each = [{axis.name: axis for axis in run.summary.axes} for run in runs]
    shared = [name for name in each[0] if all(name in axes for axes in each)]
    widest = [max((axes[name] for axes in each), key=lambda axis: axis.reference or 0) for name in shared]
    return referenced([figures for run in runs for m in run.models for figures in (m.validation, m.test)], widest)


def compare(runs: Sequence[Run]) -> Comparison:
    axes = shared_axes(runs)
    if not axes:
        raise InputError("These runs share no objective, so they cannot be compared.")
    tested = all(model.test[axis.name] is not None for run in runs for model in run.models for axis in axes)
    part = "test" if tested else "validation"
    points = [costs([getattr(model, part) for model in run.models], axes) for run in runs]
    standings = []
    for i, run in enumerate(runs):
        beaten = np.array([dominated(points[i], other) & (i != j) for j, other in enumerate(points)])
        volumes = {p: hypervolume([getattr(model, p) for model in run.models], axes) for p in ("validation", "test")}
        summary = run.summary
        standings.append(Standing(summary.method, len(run.models), summary.seconds, volumes, int(beaten.any(0).sum())))
    terms = [(s.data.sha256, s.data.view, s.data.counts, s.budget, s.threshold) for s in (r.summary for r in runs)]
    caution = "These runs differ in data, view, split, groups or budget, so their figures are not like for like."
    return Comparison(
        [axis.name for axis in axes], part, standings, None if all(own == terms[0] for own in terms) else caution
    )

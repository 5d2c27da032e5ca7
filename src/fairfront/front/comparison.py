"""Several runs side by side."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fairfront.errors import InputError
from fairfront.front.pareto import costs, dominated, hypervolume
from fairfront.front.run import Run
from fairfront.measures import Figures


@dataclass(frozen=True)
class Standing:
    name: str
    method: str
    models: int
    seconds: float
    hypervolume: Figures  # by part
    dominated: int  # its models that a model of another run dominates
    dominated_by: list[int]  # the same, for each run in turn


@dataclass(frozen=True)
class Comparison:
    objectives: list[str]  # those that all the runs share
    part: str  # on which dominance is counted
    runs: list[Standing]
    caution: str | None


def compare(runs: Sequence[Run]) -> Comparison:
    shared = [name for name in runs[0].summary.objectives if all(name in run.summary.objectives for run in runs)]
    if not shared:
        raise InputError("These runs share no objective, so they cannot be compared.")
    part = (
        "test" if all(m.test[name] is not None for run in runs for m in run.models for name in shared) else "validation"
    )
    points = [costs([getattr(model, part) for model in run.models], shared) for run in runs]
    names = [run.folder.path.resolve().name for run in runs]
    standings = []
    for i, run in enumerate(runs):
        beaten = np.array([dominated(points[i], other) & (i != j) for j, other in enumerate(points)])
        volumes = {p: hypervolume([getattr(model, p) for model in run.models], shared) for p in ("validation", "test")}
        name = names[i] if names.count(names[i]) == 1 else str(run.folder.path)
        standings.append(
            Standing(
                name,
                run.summary.method,
                len(run.models),
                run.summary.seconds,
                volumes,
                int(beaten.any(0).sum()),
                beaten.sum(1).tolist(),
            )
        )
    alike = all(
        (r.summary.data.sha256, r.summary.data.counts, r.summary.budget)
        == (runs[0].summary.data.sha256, runs[0].summary.data.counts, runs[0].summary.budget)
        for r in runs
    )
    return Comparison(
        shared,
        part,
        standings,
        None
        if alike
        else "These runs differ in data, split, groups or budget, so their figures are not like for like.",
    )

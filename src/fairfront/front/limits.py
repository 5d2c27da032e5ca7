"""Limits, and the models that meet them.

A model qualifies when its bound on each limited figure is within the limit. Bounds hold for the whole front at once
and do not depend on the limits, so loosening a limit can only add models. The report's script follows `passing`,
`best` and `relaxations` line for line.
"""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from fairfront.front.budgets import step_of
from fairfront.front.run import Entry, Run, groups_of
from fairfront.measures import MEASURES, Groups, Measure
from fairfront.measures.evidence import Bounds

Limits = Mapping[str, float]
_DRAWN = ("flag_rate", "fpr", "recall", "precision", "ndcg")


@dataclass(frozen=True)
class Limitable:
    """One figure that can be limited, of every model. NaN is undefined, and meets no limit."""

    measure: Measure
    value: np.ndarray  # on validation rows
    bound: np.ndarray  # the worst that it may be
    refusal: str | None = None  # why no limit on it can be met, however loose


def group_floors(groups: Groups) -> dict[str, tuple[Measure, slice]]:
    """Recall in the group that is worst off, and in each group or level by name, with the columns that each covers."""
    recall = replace(MEASURES["recall"], reference=None)
    named: dict[str, tuple[Measure, slice]] = {}
    for factor, span in groups.spans.items():
        for column, level in enumerate(groups.levels(factor), span.start):
            own = replace(recall, name=f"recall_of.{level}", title=f"spam caught among {level}")
            named.setdefault(own.name, (own, slice(column, column + 1)))
    every = replace(recall, name="group_recall", title="spam caught in every group")
    return {every.name: (every, groups.spans[None]), **named}


def is_share(name: str, plugins: Collection[str]) -> bool:
    """Whether a figure lies between 0 and 1."""
    return name not in (*plugins, "cross_entropy")


def tabulate_bounds(
    run: Run, bounds: Bounds, confidence: float | None, names: Sequence[str] | None = None
) -> dict[str, tuple[Measure, np.ndarray]]:
    """For each figure that can be limited, or those of `names`: its definition and its bounds, (models, steps)."""
    found = {
        name: (measure, bounds.of(measure, confidence))
        for name, measure in run.summary.measures.items()
        if measure.sign and name != "ndcg" and bounds.covers(measure) and name in (names or [name])
    }
    floors = {n: own for n, own in group_floors(groups_of(run.summary.data)).items() if n in (names or [n])}
    lowest = bounds.ends("recall", confidence, "group_recall")[0] if floors else np.empty(0)
    return found | {name: (measure, lowest[..., span].min(-1)) for name, (measure, span) in floors.items()}


def columns(run: Run, confidence: float | None, budget: float | None = None) -> dict[str, Limitable]:
    """With no `confidence`, the bounds are the figures themselves."""
    step, table = step_of(run, budget), {}
    bounds = Bounds(run.evidence, groups_of(run.summary.data), [step])
    values = tabulate_bounds(run, bounds, None)
    for name, (measure, bound) in tabulate_bounds(run, bounds, confidence).items():
        value = values[name][1][:, 0]
        if name in run.summary.plugins and step:
            value = value * np.nan
        refusal = _refusal(run, measure, value, bound[:, 0], step, confident=confidence is not None)
        table[name] = Limitable(measure, value, value * np.nan if refusal else bound[:, 0], refusal)
    return table


def _refusal(
    run: Run, measure: Measure, value: np.ndarray, bound: np.ndarray, step: int, *, confident: bool
) -> str | None:
    if confident and measure.needs_labels and not run.summary.data.certifies:
        return (
            "It needs labels, and this run's are no random sample of the traffic, so a bound from them would not "
            "hold. Draw a sample with `fairfront sample`, label it, and search again with data.labels=."
        )
    if measure.name in run.summary.plugins and step:
        return "Only the plug-in can measure it at another budget. Search again with that budget=."
    if np.isnan(value).all():
        cause = next(iter(run.summary.notes), "A group lacks spam or genuine rows in validation.")
        return f"It is undefined. {cause} Merge groups, or add labels."
    if np.isnan(bound).all():
        return "This run holds no error for it. Search again with more labels, or trust it with confidence=null."
    return None


def margins(run: Run, confidence: float, *, baseline: bool = False) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Two-sided intervals of a model taken on its own, (models, columns of `Groups`) twice, for error bars."""
    bounds = Bounds((baseline and run.baseline_evidence) or run.evidence, groups_of(run.summary.data), [0])
    ends = {figure: bounds.ends(figure, (1 + confidence) / 2) for figure in _DRAWN}
    return {figure: (low[:, 0], high[:, 0]) for figure, (low, high) in ends.items()}


def passing(table: Mapping[str, Limitable], limits: Limits) -> list[int]:
    holds = np.ones(len(table["recall"].bound), bool)
    for name, limit in limits.items():
        holds &= table[name].measure.sign * (limit - table[name].bound) >= 0
    return np.flatnonzero(holds).tolist()


def best(models: Sequence[Entry], measure: Measure) -> Entry:
    """The first of the models with the best validation figure."""
    return min(models, key=lambda m: math.inf if (v := m.validation[measure.name]) is None else measure.sign * v)


def relaxations(table: Mapping[str, Limitable], limits: Limits) -> list[dict[str, float]]:
    """Changes that let a model qualify: one for each limit that is enough on its own, or else the least joint one."""
    needs = []
    for i in range(len(table["recall"].bound)):
        own = {name: (table[name].measure.sign, float(table[name].bound[i])) for name in limits}
        if not any(math.isnan(bound) for _, bound in own.values()):
            needs.append({n: _outward(s, bound) for n, (s, bound) in own.items() if s * (limits[n] - bound) < 0})

    def size(need: Limits) -> tuple[int, float]:
        return len(need), sum(abs(limit - limits[name]) for name, limit in need.items())

    alone = [[need for need in needs if list(need) == [name]] for name in limits]
    return [min(own, key=size) for own in [own for own in alone if own] or [needs] * bool(needs)]


def _outward(sign: int, bound: float) -> float:
    """The tightest limit in thousandths that a bound meets."""
    steps = math.ceil(sign * bound * 1000)
    return sign * (steps + (steps / 1000 < sign * bound)) / 1000 + 0.0

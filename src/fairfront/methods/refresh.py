"""Bringing validated models up to date, in the live view.

Figures are measured on reviews that no model has learned from, but the latest labels are the most valuable. So the
warm start goes on with them, the models follow it, and each is calibrated to flag recent traffic as it flagged the
validation traffic.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from fairfront.data.graph import Part
from fairfront.forward import Trunk, calibrate
from fairfront.measures import threshold_at
from fairfront.methods.heads import heads_on
from fairfront.training.dashboard import Phase
from fairfront.training.fitting import Training
from fairfront.training.options import RefreshOptions

_QUANTILES = 1 / (1 + np.exp(-np.linspace(-5, 7.5, 48)))  # of the knots, densest where thresholds lie
_ALIGNED, _RIDGE = 8192, 1e-6  # rows on which a trunk's directions are fitted again, and that fit's damping
_FLATTEST = 0.1  # slope between knots
_FEWEST = 50  # rows of a group, below which it takes everyone's knots


def refresh(
    base: Training, training: Training, weights: Tensor, thresholds: list[float], options: RefreshOptions
) -> tuple[Trunk | None, Tensor, list[np.ndarray]]:
    """The trunk, the weights and each model's knots. `training` is the models' own, and `base` the warm start's."""
    fresh, recent, validation = base.dataset.fresh, base.dataset.recent, base.dataset.validation
    assert fresh is not None
    assert recent is not None
    trunk, moved = training.trunk, weights
    if base.anchor is not None and (steps := round(options.steps * base.anchor_steps)):
        later = base.descend(base.anchor, fresh, steps, options.learning_rate, Phase.REFRESH).population
        if trunk:
            trunk = _realigned(base, trunk, later, recent)
        else:
            moved = torch.stack([_followed(training, own, (later - base.anchor)[0]) for own in weights])
    updated = replace(training, readers=heads_on(base, trunk, [recent])) if trunk else training
    groups = len(base.dataset.groups) if base.dataset.recipe.rule.aware else 1
    then, now = _members(validation, groups), _members(recent, groups)
    budget = base.budget if base.threshold is None else None

    def knots(i: int) -> np.ndarray:
        before, after = training.scores(weights[i], validation), updated.scores(moved[i], recent)
        return matching(
            [np.sort(after[rows]) for rows in now], [np.sort(before[rows]) for rows in then], thresholds[i], budget
        )

    with updated.workers(recent) as workers, ThreadPoolExecutor(workers) as pool:
        return trunk, moved, list(pool.map(knots, range(len(weights))))


@torch.no_grad()
def _realigned(base: Training, trunk: Trunk, later: Tensor, recent: Part) -> Trunk:
    """The trunk with later weights. Its score is the new one, but its directions are fitted to mean what they meant.

    They are whitened, so a small turn of the representation would otherwise hand a trained head large noise.
    """
    assert base.anchor is not None
    runs = list(base.readers(recent.graph, base.device).runs(recent.traffic[:: -(-len(recent.traffic) // _ALIGNED)]))
    old, new = (
        torch.cat([scores[0, :, None], torch.cat(hidden, 1)[0]], 1).double().cpu().numpy()
        for scores, hidden in (base.network(weights, runs) for weights in (base.anchor, later))
    )
    features, mean = (old - trunk.centre) @ trunk.projection, new.mean(0)
    gram = (new - mean).T @ (new - mean)
    projection = np.linalg.solve(gram + _RIDGE * (gram.trace() + 1) * np.eye(len(gram)), (new - mean).T @ features)
    projection[:, 0], means = trunk.projection[:, 0], features.mean(0)
    means[0] = (mean - trunk.centre) @ projection[:, 0]
    centre = mean - np.linalg.lstsq(projection.T, means, rcond=1e-4)[0]
    state = base.network.member(later[0])
    return replace(trunk, state=state, centre=centre.astype(np.float32), projection=projection.astype(np.float32))


def _followed(training: Training, weights: Tensor, change: Tensor) -> Tensor:
    """A model far from the warm start may not gain from its change. It should on validation rows, which taught it."""
    before, after = (training.figures(own)["auroc"] or 0 for own in (weights, weights + change))
    return weights + change if after >= before else weights


def matching(scores: list[np.ndarray], wanted: list[np.ndarray], threshold: float, budget: float | None) -> np.ndarray:
    """(groups, 2, knots) that give each group's sorted `scores` the distribution of its sorted `wanted`.

    The groups' shares of the traffic move too, so one shift then makes the threshold spend the budget.
    """
    pairs = [
        (own, other)
        if min(len(own), len(other)) >= _FEWEST
        else tuple(np.sort(np.concatenate(x)) for x in (scores, wanted))
        for own, other in zip(scores, wanted, strict=True)
    ]
    knots = np.array([_knots(*pair) for pair in pairs])
    if budget is not None:
        mapped = [calibrate(own, np.empty(0), mine[None]) for own, mine in zip(scores, knots, strict=True)]
        knots[:, 1] += threshold - threshold_at(np.concatenate(mapped), budget)
    return knots


def _knots(scores: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    x, y = (own[(_QUANTILES * len(own)).astype(int)].astype(np.float64) for own in (scores, wanted))
    # Tied scores share one knot, as a steep step between two would turn rounding into flags.
    x, first, count = np.unique(x, return_index=True, return_counts=True)
    y = y[first + count // 2]
    # Where the validated scores level off, a flat stretch would erase the ranking, and with it every reason.
    y = y[0] + np.append(0, np.maximum(np.diff(y), _FLATTEST * np.diff(x)).cumsum())
    spare = np.arange(1.0, len(_QUANTILES) - len(x) + 1)
    return np.array([np.append(x, x[-1] + spare), np.append(y, y[-1] + spare)])


def _members(part: Part, groups: int) -> list[np.ndarray | slice]:
    group = part.graph.group[part.traffic]
    return [np.flatnonzero(group == g) for g in range(groups)] if groups > 1 else [slice(None)]

"""Dominance, crowding and hypervolume. Costs are (models, objectives), and lower is better."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fairfront.measures import Figures, Measure

WORST = 1e9  # the cost of an undefined figure
MOST_EXACT = 6  # objectives; the time for an exact hypervolume grows exponentially with their number


def costs(figures: Sequence[Figures], axes: Sequence[Measure]) -> np.ndarray:
    values = np.array([[own[axis.name] for axis in axes] for own in figures], float).reshape(len(figures), len(axes))
    return np.where(np.isnan(values), WORST, values * [axis.sign for axis in axes])


def efficient(points: np.ndarray) -> np.ndarray:
    """The rows that no other dominates. Of equal rows, the first."""
    import moocore

    _, distinct = np.unique(points, axis=0, return_index=True)
    # A constant column changes nothing, and spares moocore a single objective or an empty set.
    kept = moocore.is_nondominated(np.pad(points[distinct], ((0, 0), (0, 1)))) if len(points) else []
    return np.sort(distinct[kept])


def dominated(points: np.ndarray, by: np.ndarray) -> np.ndarray:
    """Whether each of `points` is dominated by a row of `by`."""
    return np.asarray(((by[:, None] <= points).all(2) & (by[:, None] < points).any(2)).any(0))


def thin(points: np.ndarray, most: int) -> np.ndarray:
    """Drop the most crowded row until `most` remain. The best row on each objective goes last."""
    kept = np.arange(len(points))
    while len(kept) > most:
        room = np.zeros(len(kept))
        for column in points[kept].T:
            order = np.argsort(column, kind="stable")
            room[order] += np.gradient(column[order]) / (np.ptp(column) or 1)
            room[order[0]] = np.inf
        kept = np.delete(kept, room.argmin())
    return kept


def referenced(figures: Sequence[Figures], axes: Sequence[Measure]) -> list[Measure]:
    """The axes, each with a reference point. One that has none gets the first of 1, 10, 100... above its figures."""
    worst = (max((value for own in figures if (value := own[axis.name]) is not None), default=0) for axis in axes)
    return [
        replace(axis, reference=10.0 ** (math.floor(math.log10(max(value, 0.1))) + 1))
        if axis.reference is None
        else axis
        for axis, value in zip(axes, worst, strict=True)
    ]


def hypervolume(figures: Sequence[Figures], axes: Sequence[Measure]) -> float | None:
    """The volume that the models dominate, up to each axis's reference. None if no model has all the figures.

    Past `MOST_EXACT` objectives it is a deterministic approximation.
    """
    import moocore

    known = [own for own in figures if all(own.get(axis.name) is not None for axis in axes)]
    if not (axes and known):
        return None
    reference = np.array([axis.sign * (axis.reference or 0) for axis in referenced(known, axes)])
    points = costs(known, axes)
    if len(axes) <= MOST_EXACT:
        return float(moocore.hypervolume(np.pad(points, ((0, 0), (0, 1))), ref=[*reference, 1]))
    inside = points[(points < reference).all(1)]
    if not len(inside):
        return 0.0
    # The approximation samples directions, and does best when all axes have one scale.
    scale = reference - inside.min(0)
    return float(moocore.hv_approx(inside / scale, ref=reference / scale, nsamples=8192) * scale.prod())

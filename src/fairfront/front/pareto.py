"""Dominance, crowding and hypervolume. Costs are (models, objectives), and lower is better."""

from collections.abc import Sequence

import moocore
import numpy as np

from fairfront.measures import GAPS, Figures, cost

REFERENCE: Figures = {"ndcg": 0.8, "recall": 0.0, **dict.fromkeys(GAPS, 0.3)}


def costs(figures: Sequence[Figures], objectives: Sequence[str]) -> np.ndarray:
    return np.array([cost(f, objectives) for f in figures]).reshape(len(figures), len(objectives))


def efficient(points: np.ndarray) -> np.ndarray:
    """The rows that no other dominates. Of equal rows, the first."""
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


def hypervolume(figures: Sequence[Figures], objectives: Sequence[str]) -> float | None:
    """The volume that the models dominate, up to `REFERENCE`, over the built-in objectives. None if undefined."""
    names = [name for name in objectives if name in REFERENCE]
    defined = [f for f in figures if all(f.get(name) is not None for name in names)]
    if not (names and defined):
        return None
    points = np.pad(costs(defined, names), ((0, 0), (0, 1)))
    return float(moocore.hypervolume(points, ref=[*cost(REFERENCE, names), 1]))

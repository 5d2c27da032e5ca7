"""The threshold that spends a budget."""

import numpy as np


def threshold_at(scores: np.ndarray, budget: float, weights: np.ndarray | None = None) -> float:
    """The value above which the share of `scores` is nearest to `budget`. Tied scores stay on one side of it.

    It lies midway between two scores, so that rounding cannot move a review across it.
    """
    if weights is None:
        return float(thresholds_at(np.sort(scores), np.array([budget]))[0])
    order = np.argsort(scores)
    return float(thresholds_at(scores[order], np.array([budget]), weights[order])[0])


def thresholds_at(ordered: np.ndarray, budgets: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """`threshold_at` for each of `budgets`, from ascending scores."""
    count = len(ordered)
    if weights is None:
        wanted = count - np.round(budgets * count).astype(np.int64)
    else:
        wanted = np.searchsorted(np.cumsum(weights) - weights / 2, (1 - budgets) * weights.sum())
    wanted = wanted.clip(0, count - 1)
    low, high = (np.searchsorted(ordered, ordered[wanted], side) for side in ("left", "right"))
    edge = np.where((low > 0) & ((high == count) | (wanted - low <= high - wanted)), low, high)
    under, over = ordered[edge - 1], ordered[edge.clip(max=count - 1)]
    middle = under / 2 + over / 2
    return np.where(middle < over, middle, under)

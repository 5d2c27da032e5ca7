"""The threshold that spends a budget."""

import numpy as np


def threshold_at(scores: np.ndarray, budget: float) -> float:
    """The value above which the share of `scores` is nearest to `budget`. Tied scores stay on one side of it.

    It lies midway between two scores, so that rounding cannot move a review across it.
    """
    ordered = np.sort(scores)
    wanted = len(ordered) - max(1, round(budget * len(ordered)))
    edges = [int(np.searchsorted(ordered, ordered[wanted], side)) for side in ("left", "right")]
    inside = [edge for edge in edges if 0 < edge < len(ordered)]
    if not inside:
        return float(ordered[-1])
    edge = min(inside, key=lambda e: abs(e - wanted))
    middle = ordered[edge - 1] / 2 + ordered[edge] / 2
    return float(middle if middle < ordered[edge] else ordered[edge - 1])

"""Whether a model is better than flagging at random."""

import numpy as np

from fairfront.measures import Figures


def beats_chance(figures: Figures, totals: np.ndarray) -> bool:
    """Its AUROC is above 0.5 with 95% confidence, and it flags spam more often than genuine rows.

    `totals` is `Counts.totals` of the rows on which it was measured.
    """
    auroc, recall, fpr = (figures[name] for name in ("auroc", "recall", "fpr"))
    if auroc is None or recall is None or fpr is None:
        return False
    whole = totals.sum((0, 1), dtype=np.float64)
    genuine, spam = whole[1:3] ** 2 / whole[-2:]  # effective numbers of rows
    error = ((genuine + spam + 1) / (12 * genuine * spam)) ** 0.5  # of AUROC, under chance
    return bool(auroc > 0.5 + 1.645 * error and recall > fpr)

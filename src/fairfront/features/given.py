"""The user's own numbers, as normal scores of their ranks, so that no outlier or heavy tail can flatten a column."""

from statistics import NormalDist

import numpy as np

_KNOTS = 129
_REACH = 3.5  # standard deviations
_LEVELS = np.array([NormalDist().cdf(z) for z in np.linspace(-_REACH, _REACH, _KNOTS)])


def fit_knots(values: np.ndarray) -> np.ndarray | None:
    """(2, knots): values, and their normal scores. None for a column of one or two values, which needs none."""
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    if len(distinct) < 3:
        return None
    upto = np.cumsum(counts) / counts.sum()
    kept = np.unique(np.searchsorted(upto, _LEVELS)) if len(distinct) > _KNOTS else np.arange(len(distinct))
    middle = (upto - counts / counts.sum() / 2)[kept]
    return np.stack([distinct[kept], np.clip([NormalDist().inv_cdf(share) for share in middle], -_REACH, _REACH)])


def ranked(values: np.ndarray, knots: np.ndarray | None) -> np.ndarray:
    return values if knots is None else np.interp(values, *knots)


def scale_of(values: np.ndarray) -> tuple[float, float, float] | None:
    """The least, median and greatest of a rating or date, leaving out codes such as 999. None if it never varies."""
    known = values[~np.isnan(values)]
    if not len(known) or known.min() == known.max():
        return None
    low, middle, high = np.quantile(known[:: 1 + len(known) // 50_000], [0.02, 0.5, 0.98], method="lower")
    if low < high:
        known = known[np.abs(known - (low + high) / 2) <= 4.5 * (high - low)]
    return float(known.min()), float(middle), float(known.max())


def standardiser(values: np.ndarray) -> tuple[float, float]:
    """A feature's centre and scale."""
    known = values[~np.isnan(values)] if np.isnan(values.max()) else values
    if not len(known) or (least := known.min()) == (greatest := known.max()):
        return 0.0, 0.0  # no weight is learned for a constant, so it stays at zero for good
    # A rare 0/1 column would be blown up, noise and all, so each is scaled as a fair coin is.
    binary = least == 0 and greatest == 1 and ((known == 0) | (known == 1)).all()
    return float(known.mean(dtype=np.float64)), 2.0 if binary else 1 / float(known.std(dtype=np.float64))

"""Confidence bounds on figures and on their differences between groups.

A rate has Wilson's bound on its effective number of independent rows. Two bounds are combined into one on a
difference by adding their margins in quadrature (Newcombe's method), and so are the margins for later traffic.
"""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from fairfront.measures.counts import RATES, Confusion, Tally, ratio
from fairfront.measures.definitions import Measure
from fairfront.measures.sample import Sample

PRIOR_EVENTS = 4  # the evidence, in reviewers, for the belief that one reviewer's rows all fare alike
_NORMAL = NormalDist()


def wilson(rate: np.ndarray, count: np.ndarray, z: float) -> tuple[np.ndarray, np.ndarray]:
    """Wilson's interval with a continuity correction, which keeps its level at any count as Clopper-Pearson's does."""

    def end(side: int) -> np.ndarray:
        shifted = (rate + side * 0.5 / count).clip(0, 1)
        reach = z * np.sqrt(shifted * (1 - shifted) / count + (z / count / 2) ** 2)
        return ((shifted + z**2 / count / 2 + side * reach) / (1 + z**2 / count)).clip(0, 1)

    return end(-1), end(1)


def critical(confidence: float, trials: float = 1) -> float:
    """The number of standard errors that none of `trials` independent errors exceeds, with this confidence."""
    return _NORMAL.inv_cdf(min(confidence ** (1 / trials), 1 - 1e-15))


def count_trials(influences: np.ndarray, noise: np.ndarray) -> float:
    """How many independent figures have the same largest standardised error, at its 95th percentile, as these.

    It is a multiplier bootstrap: `influences` is (models, blocks), and `noise` is normal, (at least blocks, draws).
    """
    units = np.nan_to_num(ratio(influences, np.linalg.norm(influences, axis=1, keepdims=True))).astype(np.float32)
    largest = float(np.quantile((units @ noise[: units.shape[1]]).max(0), 0.95))
    return float(np.clip(np.log(0.95) / np.log(_NORMAL.cdf(largest)), 1, len(units)))


def design_effect(sample: Sample, confusion: Confusion, name: str, tally: Tally) -> np.ndarray:
    """(..., columns): the factor by which a rate's variance grows because a reviewer's rows are alike.

    It is measured between blocks. With few events it tends to the worst case, in which a reviewer counts once.
    """
    parts, rate = confusion.errors(name), tally.value
    error = parts[0] + parts[1]
    worst = np.maximum(sum(part * size for part, size in zip(parts, sample.crowding[name], strict=True)) / error, 1)
    measured = ratio(np.diagonal(tally.covariance(), axis1=-2, axis2=-1), rate * (1 - rate) * error)
    events = np.minimum(rate, 1 - rate).clip(0) / (error * worst)
    return (events * np.nan_to_num(measured).clip(1, worst) + PRIOR_EVENTS * worst) / (events + PRIOR_EVENTS)


@dataclass(frozen=True)
class Drift:
    """How a figure moves over time. Arrays are (..., columns)."""

    swings: np.ndarray  # (..., periods, columns): each period's influence on it
    sampling: np.ndarray  # the variance that the swings would show if nothing drifted
    usual: np.ndarray  # its variance in a later stretch as long as this one, if no drift is seen


@dataclass(frozen=True)
class Estimate:
    """A figure in each column, and all that is known of its error. Arrays are (..., columns)."""

    value: np.ndarray
    variance: np.ndarray  # from sampling
    count: np.ndarray | None = None  # for a rate: its effective number of independent rows
    shock: np.ndarray | None = None  # its change when the threshold is one standard error off
    drift: Drift | None = None

    def reach(self, z: float, later_z: float, *, relative: bool = False) -> np.ndarray:
        """(..., columns + 1, columns + 1): upper bounds on one column's figure minus another's. The last column is 0.

        `z` applies to sampling error, and `later_z` to the threshold's noise and to drift. With `relative` the
        differences are between logarithms.
        """
        value, unit = self.value, np.ones(1)
        if self.count is None:
            low, high = value - z * np.sqrt(self.variance), value + z * np.sqrt(self.variance)
        else:
            low, high = wilson(value, self.count, z)
        if relative:
            unit = value.clip(1e-15)
            low, value, high = (np.log(rate.clip(1e-15)) for rate in (low, value, high))
        square = _pad((high - value) ** 2)[..., :, None] + _pad((value - low) ** 2)[..., None, :]
        if self.shock is not None:
            square += later_z**2 * _pairs(self.shock / unit, -1) ** 2
        if drift := self.drift:
            between = (_pairs(drift.swings / unit[..., None, :], -1) ** 2).sum(-3)
            sampling, usual = (_pairs(variance / unit**2, 1) for variance in (drift.sampling, drift.usual))
            square += later_z**2 * (usual + _drift(between, sampling, drift.swings.shape[-2]))
        return _pairs(value, -1) + np.sqrt(square)


def _drift(between: np.ndarray, sampling: np.ndarray, periods: int) -> np.ndarray:
    """The variance between periods, less what sampling error explains. `between` sums their squared influences.

    A later stretch of four periods strays from these four by half that variance. So few periods measure it poorly, so
    it is tripled, a little more than Student's t asks; but it counts only as far as it stands out from sampling error.
    """
    if periods < 2:
        return np.zeros_like(between)
    spread = between * periods / (periods - 1)
    excess = (spread - sampling).clip(0)
    return 1.5 * periods * excess * np.nan_to_num(ratio(excess, spread)) ** 4


def _pad(values: np.ndarray) -> np.ndarray:
    return np.concatenate([values, np.zeros_like(values[..., :1])], -1)


def _pairs(values: np.ndarray, sign: int) -> np.ndarray:
    return _pad(values)[..., :, None] + sign * _pad(values)[..., None, :]


def ends(reach: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From `Estimate.reach`: the lower and upper bound of each column's own figure."""
    return -reach[..., -1, :-1], reach[..., :-1, -1]


def widest(reach: np.ndarray, span: slice, measure: Measure) -> np.ndarray:
    """From `Estimate.reach`: the bound on a gap, or on a ratio, between these columns.

    A limit on a gap holds if it holds for every pair, so each pair is tested at the full level (an intersection-union
    test) and many groups need no correction.
    """
    pairs = reach[..., span, span]
    most = np.where(np.eye(pairs.shape[-1], dtype=bool), 0, pairs).max((-2, -1))
    return most.clip(0, 1) if measure.gap else np.exp(-most.clip(0)).round(10)


def intervals(sample: Sample, flags: np.ndarray, confidence: float) -> dict[str, tuple[float, float]]:
    """Two-sided intervals, from sampling error alone, of each rate, gap and ratio, and of "<rate>.<group>"."""
    groups, level, found = sample.groups, (1 + confidence) / 2, {}
    confusion = Confusion(sample.count(flags), groups)
    for name in RATES:
        tally = confusion.tally(name)
        error = np.add(*confusion.errors(name)) * design_effect(sample, confusion, name, tally)
        estimate = Estimate(tally.value, tally.value * (1 - tally.value) * error, 1 / error)
        low, high = ends(estimate.reach(critical(level), 0))
        found[name] = low[-1], high[-1]
        found |= {f"{name}.{group}": (low[g], high[g]) for g, group in enumerate(groups.names)}
        for measure in (m for m in groups.measures.values() if m.figure == name):
            span, relative = groups.spans[measure.factor], not measure.gap
            most = widest(estimate.reach(critical(level), 0, relative=relative), span, measure)
            # Any one pair can show that there is a gap, so this end is corrected for the number of pairs.
            pairs = max((span.stop - span.start) * (span.stop - span.start - 1) / 2, 1)
            least = (-estimate.reach(critical(level, pairs), 0, relative=relative)[span, span]).max().clip(0)
            found[measure.name] = (least, most) if measure.gap else (most, np.exp(-least))
    # Rounding can leave an end of 0 just below it.
    return {name: (float(np.maximum(low, 0)) + 0.0, float(high)) for name, (low, high) in found.items()}

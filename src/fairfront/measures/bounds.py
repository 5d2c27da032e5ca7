"""One-sided confidence bounds on a detector's figures, from evidence small enough to store with the run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from fairfront.measures.figures import GAPS
from fairfront.measures.tally import RATES, Sample, Tally, tally
from fairfront.measures.threshold import threshold_at


@dataclass(frozen=True)
class Evidence:
    values: dict[str, np.ndarray]  # figure: (groups + 1,), the last for everyone
    covariances: dict[str, np.ndarray]  # figure: (groups + 1, groups + 1)


def gather_evidence(sample: Sample, scores: np.ndarray, tallies: Mapping[str, Tally], budget: float) -> Evidence:
    """Covariances clustered by reviewer, widened for the threshold's noise and for rates near 0 or 1."""
    covariances = {name: tallies[name].covariance() for name in (*RATES, "ndcg")}
    # The threshold spends the budget on this sample only. Elsewhere it is off by the flag rate's own error,
    # and moves each rate by its slope against the budget.
    spent = covariances["flag_rate"][-1, -1]
    reach = min(budget, 1 - budget) / 5
    fewer, more = (tally(sample, None, scores > threshold_at(scores, budget + d)) for d in (-reach, reach))
    moved = max(more["flag_rate"].value[-1] - fewer["flag_rate"].value[-1], reach)
    for name in RATES:
        slope = np.nan_to_num(more[name].value - fewer[name].value) / moved
        # Agresti and Coull's variance is a floor, as no flags among a few reviews do not prove a rate of 0.
        hits, count = tallies[name].totals
        rate, count = (hits + 2) / (count + 4), count + 4
        short = (rate * (1 - rate) / count - np.diag(covariances[name])).clip(0)
        covariances[name] += spent * np.outer(slope, slope) + np.diag(short)
    return Evidence({name: tallies[name].value for name in covariances}, covariances)


def bounds(evidence: Evidence, groups: Sequence[str], confidence: float | None) -> dict[str, np.ndarray]:
    """The worst that each figure may be: upper bounds on gaps, lower bounds on the rest. NaN where undefined.

    A limit on a gap holds if it holds for every pair of groups, so testing each pair at the full level
    (an intersection-union test) needs no correction. With no `confidence` the bounds are the figures themselves.
    The evidence may have a leading axis of models.
    """
    z = NormalDist().inv_cdf(confidence or 0.5)
    values, covariances = evidence.values, evidence.covariances
    worst = {gap: _widest(values[name], covariances[name], z) for gap, name in GAPS.items()}
    rates = values["flag_rate"].clip(1e-12)
    relative = covariances["flag_rate"] / rates[..., None] / rates[..., None, :]
    worst["di_ratio"] = np.exp(-_widest(np.log(rates), relative, z))
    recall, precision = ((values[n] - z * np.sqrt(_variances(covariances[n]))).clip(0) for n in ("recall", "precision"))
    worst |= {"recall": recall[..., -1], "precision": precision[..., -1], "group_recall": recall[..., :-1].min(-1)}
    return worst | {f"recall_of.{group}": recall[..., g] for g, group in enumerate(groups)}


def _widest(values: np.ndarray, covariance: np.ndarray, z: float) -> np.ndarray:
    variance = _variances(covariance)[..., None] + _variances(covariance)[..., None, :] - 2 * covariance
    differences = values[..., None] - values[..., None, :] + z * np.sqrt(variance.clip(0))
    return differences[..., :-1, :-1].max((-2, -1))


def _variances(covariance: np.ndarray) -> np.ndarray:
    return np.diagonal(covariance, axis1=-2, axis2=-1)

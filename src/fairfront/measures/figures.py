"""The figures that are reported: overall, for each group, and the gaps between groups."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from fairfront.measures.tally import Tally

Figures = dict[str, float | None]
GAPS = {
    "di": "flag_rate",
    "efpr": "fpr",
    "efnr": "recall",
    "xndcg": "ndcg",
}  # each gap, and the figure that it compares
_HIGHER_IS_BETTER = ("recall", "precision", "ndcg", "auroc", "ap")


def gaps_of(values: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """From figures of shape (..., groups + 1): the overall ones, the gaps and the disparate-impact ratio (Eq. 5).

    A gap is the largest group's figure minus the smallest's, and is undefined if any group's is.
    """
    measures = {name: value[..., -1] for name, value in values.items()}
    measures |= {gap: np.ptp(values[name][..., :-1], axis=-1) for gap, name in GAPS.items() if name in values}
    rates = values["flag_rate"][..., :-1]
    measures["di_ratio"] = rates.min(-1) / np.where(rates.max(-1) > 0, rates.max(-1), np.nan)
    return measures


def summarise(tallies: Mapping[str, Tally], groups: Sequence[str]) -> tuple[Figures, dict[str, Figures]]:
    """The overall figures with the gaps, and each group's own. An undefined figure is None."""
    values = {name: tally.value for name, tally in tallies.items()}
    by_group = {group: {name: defined(value[g]) for name, value in values.items()} for g, group in enumerate(groups)}
    return {name: defined(value) for name, value in gaps_of(values).items()}, by_group


def cost(figures: Figures, names: Sequence[str]) -> list[float]:
    """The named figures, signed so that lower is better. An undefined one is as bad as can be."""
    signed = [(figures[name], -1 if name in _HIGHER_IS_BETTER else 1) for name in names]
    return [1e9 if value is None else value * sign for value, sign in signed]


def defined(value: float | np.ndarray) -> float | None:
    return None if math.isnan(value) else float(value)

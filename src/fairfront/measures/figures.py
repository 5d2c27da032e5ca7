"""The figures that are reported: overall, for each group, and the gaps between groups."""

import math
from collections.abc import Collection, Mapping

import numpy as np

from fairfront.measures.counts import Confusion, Tally, ratio
from fairfront.measures.definitions import Figures, Groups
from fairfront.measures.ranking import RANKINGS, ascending
from fairfront.measures.sample import Sample


def tally(
    sample: Sample,
    scores: np.ndarray | None,
    flags: np.ndarray,
    errors: Collection[str] = (),
    *,
    only: Collection[str] = RANKINGS,
) -> dict[str, Tally]:
    """The `RATES` of the flags and the figures of the scores that `only` names, by block of reviewers.

    A figure of the scores that is not named in `errors` has a value only: all its resamples are the same.
    """
    tallies = Confusion(sample.count(flags), sample.groups).tallies()
    if scores is None or not only:
        return tallies
    order = ascending(scores)
    values, influences = sample.rank(scores.take(order), order, only, errors)
    size = sample.labelled_weight[: sample.blocks]
    for name, value in values.items():
        change = influences[name][: sample.blocks] * size.sum(0) if name in influences else 0
        tallies[name] = Tally(value * size + change, size)
    return tallies


def gaps_of(values: Mapping[str, np.ndarray], groups: Groups) -> dict[str, np.ndarray]:
    """From figures of shape (..., columns): the overall ones, the gaps and the disparate-impact ratio (Eq. 5).

    A gap is the largest group's figure minus the smallest's, and is undefined if any group's is.
    """
    overall = {name: value[..., -1] for name, value in values.items()}
    for name, measure in groups.measures.items():
        if measure.figure is not None and measure.figure in values:
            compared = values[measure.figure][..., groups.spans[measure.factor]]
            overall[name] = np.ptp(compared, axis=-1) if measure.gap else ratio(compared.min(-1), compared.max(-1))
    return overall


def by_level(values: Mapping[str, np.ndarray], groups: Groups, factor: str | None = None) -> dict[str, Figures]:
    """From figures of shape (columns,): those of each group, or of each level of a factor."""
    own = {name: value[groups.spans[factor]].tolist() for name, value in values.items()}
    return {level: {name: defined(own[name][k]) for name in own} for k, level in enumerate(groups.levels(factor))}


def summarise(tallies: Mapping[str, Tally], groups: Groups) -> tuple[Figures, dict[str, Figures]]:
    """The overall figures with the gaps, and each group's own."""
    values = {name: tally.value for name, tally in tallies.items()}
    return {name: defined(value) for name, value in gaps_of(values, groups).items()}, by_level(values, groups)


def measure(
    sample: Sample, scores: np.ndarray | None, flags: np.ndarray, *, only: Collection[str] = RANKINGS
) -> Figures:
    """The overall figures, with the gaps."""
    return summarise(tally(sample, scores, flags, only=only), sample.groups)[0]


def defined(value: float | np.ndarray) -> float | None:
    return None if math.isnan(value) else float(value)

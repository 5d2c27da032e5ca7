"""The figures of some scored rows, with their intervals."""

import warnings
from dataclasses import replace

import numpy as np

from fairfront.auditing.result import Interval, Measured
from fairfront.auditing.traffic import Traffic
from fairfront.data.groups import FEW
from fairfront.data.labels import labelled_span
from fairfront.measures import RANKINGS, Sample, Tally, defined, intervals, summarise, tally, wilson
from fairfront.measures.bounds import critical


def measure_traffic(traffic: Traffic, confidence: float | None, resamples: int = 0, seed: int = 0) -> Measured:
    """Flag rates on all rows, and the rest on the labels that speak for them.

    Without `confidence` there are no intervals, and without `resamples` no ranking figures.
    """
    whole = _measured(traffic, confidence, resamples, seed)
    span = labelled_span(traffic.day, traffic.labels >= 0)
    if traffic.weights is None or span.all():
        return whole
    # A sample is scaled up to the flags of the days that it was drawn from, and not to those of other days.
    within = _measured(traffic.take(span), confidence, resamples, seed)
    free = [*(name for name, measure in traffic.groups.measures.items() if not measure.needs_labels), "rows"]

    def merged(of_span: dict, of_all: dict) -> dict:
        return of_span | {name: of_all[name] for name in free if name in of_all}

    return Measured(
        measures=merged(within.measures, whole.measures),
        groups={g: merged(figures, whole.groups[g]) for g, figures in within.groups.items()},
        intervals=merged(within.intervals, whole.intervals),
        group_intervals={g: merged(ends, whole.group_intervals[g]) for g, ends in within.group_intervals.items()},
    )


def _measured(traffic: Traffic, confidence: float | None, resamples: int, seed: int) -> Measured:
    names, stratify = traffic.groups.names, traffic.weights is not None
    sample = Sample(traffic.labels, traffic.group, traffic.cluster, traffic.groups, traffic.weights, stratify=stratify)
    tallies = tally(sample, traffic.ranked if resamples else None, traffic.flags, errors=RANKINGS)
    measures, by_group = summarise(tallies, traffic.groups)
    counts = np.bincount(traffic.group * 3 + traffic.labels + 1, minlength=3 * len(names)).reshape(-1, 3).tolist()
    counted = {
        name: by_group[name] | {"genuine": genuine, "spam": spam, "rows": unknown + genuine + spam}
        for name, (unknown, genuine, spam) in zip(names, counts, strict=True)
    }
    result = Measured(measures=measures, groups=counted, intervals={}, group_intervals={name: {} for name in names})
    if confidence is None:
        return result
    ends: dict[str, Interval] = dict(intervals(sample, traffic.flags, confidence))
    if resamples and sample.labelled.any():
        ends |= _bootstrap(traffic, {name: tallies[name] for name in RANKINGS}, confidence, resamples, seed)

    def interval(name: str, value: float | None) -> Interval:
        return (None, None) if value is None else ends.get(name, (None, None))

    return replace(
        result,
        intervals={name: interval(name, value) for name, value in measures.items()},
        group_intervals={g: {n: interval(f"{n}.{g}", value) for n, value in by_group[g].items()} for g in names},
    )


def _bootstrap(
    traffic: Traffic, tallies: dict[str, Tally], confidence: float, resamples: int, seed: int
) -> dict[str, Interval]:
    """Percentiles of the ranking figures, by reviewer, named as `intervals` names those of the rates."""
    blocks, tail, groups = len(tallies["ndcg"].numerator), (1 - confidence) / 2, traffic.groups
    draws = np.random.default_rng(seed).multinomial(blocks, np.full(blocks, 1 / blocks), resamples).astype(np.float64)
    spammers = np.unique((traffic.cluster * len(groups.names) + traffic.group)[traffic.labels == 1])
    spammers = groups.membership @ np.bincount(spammers % len(groups.names), minlength=len(groups.names))
    found: dict[str, Interval] = {}
    for name, figure in tallies.items():
        with warnings.catch_warnings(action="ignore"):  # an undefined figure is NaN in every resample
            low, high = np.nanquantile(figure.resampled(draws), [tail, 1 - tail], axis=0).clip(0, 1)
        # A few spammers cannot show their own spread. A mean of theirs within 0 and 1 varies no more than a rate does.
        least, most = wilson(figure.value, np.where(spammers < FEW, spammers.clip(1), np.nan), critical(1 - tail))
        low, high = np.fmin(low, least), np.fmax(high, most)
        keys = {**{f"{name}.{group}": g for g, group in enumerate(groups.names)}, name: -1}
        found |= {key: (defined(low[column]), defined(high[column])) for key, column in keys.items()}
        for gap in (measure for measure in groups.measures.values() if measure.figure == name):
            value, under, over = (ends[groups.spans[gap.factor]] for ends in (figure.value, low, high))
            # The margins of two groups add in quadrature, as they do for rates.
            difference, margin = value[:, None] - value, np.hypot((over - value)[:, None], value - under)
            np.fill_diagonal(margin, 0)
            found[gap.name] = defined((difference - margin.T).max()), defined((difference + margin).max().clip(max=1))
    return found

"""Measuring any detector from a column of its scores or flags."""

import warnings
from dataclasses import dataclass, replace
from typing import Annotated

import msgspec
import numpy as np

from fairfront.data.groups import assign_groups, fit_groups, too_small
from fairfront.data.options import DataOptions, GroupOptions
from fairfront.data.reading import find_columns, locate, read_records
from fairfront.data.records import IDS, Records
from fairfront.errors import InputError
from fairfront.measures import GAPS, RANKINGS, Figures, Sample, Tally, gaps_of, summarise, tally, threshold_at
from fairfront.measures.figures import defined
from fairfront.options import Confidence, Count, Share, listed
from fairfront.tables import open_table

Interval = tuple[float | None, float | None]
_BUDGETS = (0.25, 0.5, 0.75, 1, 1.5, 2, 3)  # as multiples of the audited one


@dataclass(frozen=True, kw_only=True)
class AuditOptions:
    data: DataOptions
    groups: GroupOptions
    seed: Count
    budget: Share | None
    resamples: Annotated[int, msgspec.Meta(ge=10, le=20_000)]
    confidence: Confidence


@dataclass(frozen=True)
class Audit:
    """`audit.json`. Figures are over all labelled rows; intervals are a bootstrap's percentiles, by reviewer."""

    measures: Figures
    groups: dict[str, Figures]  # with each group's counts of `genuine` and `spam` rows
    intervals: dict[str, Interval]
    group_intervals: dict[str, dict[str, Interval]]
    budgets: list[Figures]
    threshold: float | None  # None if the flags were given
    confidence: float
    resamples: int
    notes: list[str]


def audit_table(data: object, options: AuditOptions) -> Audit:
    """Given flags are audited as they are, unless a budget asks for a threshold on the scores."""
    records, decisions, grouping = _read(data, options.data, options.groups)
    known, rule = records.values["label"] >= 0, fit_groups(grouping, records)
    (group,), names = assign_groups(rule, [records])
    owner = records.ids.get("user_id")
    cluster = owner.codes if owner else np.random.default_rng(options.seed).permutation(records.rows)
    sample = Sample(records.values["label"][known], group[known], cluster[known], len(names))

    if options.budget and "score" not in decisions:
        raise InputError("budget needs a column of scores, as flags cannot be moved: set data.columns.score.")
    # Flags are a ranking too, with two tied levels.
    scores, threshold = decisions["score" if "score" in decisions else "flag"][known], None
    if options.budget or "flag" not in decisions:
        threshold = threshold_at(scores, options.budget or float(sample.spam.mean()))
    flags = decisions["flag"][known] == 1 if threshold is None else scores > threshold
    tallies = tally(sample, scores, flags, errors=RANKINGS)
    measures, by_group = summarise(tallies, names)
    sizes = sample.sizes.sum(0).tolist()
    counts = {name: {"genuine": genuine, "spam": spam} for name, (genuine, spam) in zip(names, sizes, strict=False)}

    shares = [share for k in _BUDGETS if "score" in decisions and 0 < (share := k * float(flags.mean())) < 1]
    curve = [
        {"budget": b, **summarise(tally(sample, None, scores > threshold_at(scores, b)), names)[0]} for b in shares
    ]
    unlabelled = [] if known.all() else [f"{(~known).sum():,} rows have no label, and are not measured."]
    return Audit(
        measures,
        {name: {**by_group[name], **counts[name]} for name in names},
        *_bootstrap(tallies, names, options),
        curve,
        threshold,
        options.confidence,
        options.resamples,
        [f"Groups: {rule.describe()}.", *unlabelled, *too_small(counts)],
    )


def _bootstrap(
    tallies: dict[str, Tally], groups: list[str], options: AuditOptions
) -> tuple[dict[str, Interval], dict[str, dict[str, Interval]]]:
    blocks, tail = len(tallies["recall"].numerator), (1 - options.confidence) / 2
    draws = np.random.default_rng(options.seed).multinomial(blocks, np.full(blocks, 1 / blocks), options.resamples)
    resampled = {name: figure.resampled(draws.astype(np.float64)) for name, figure in tallies.items()}

    def interval(values: np.ndarray) -> Interval:
        with warnings.catch_warnings(action="ignore"):  # an undefined figure is NaN in every resample
            low, high = np.nanquantile(values, [tail, 1 - tail]).clip(0, 1)
        return defined(low), defined(high)

    overall = {name: interval(values) for name, values in gaps_of(resampled).items()}
    for gap, name in GAPS.items():
        # A resampled gap is never negative, so its percentiles would exclude 0 even between groups that are alike.
        figures = tallies[name].value[:-1]
        signed = resampled[name][:, figures.argmax()] - resampled[name][:, figures.argmin()]
        overall[gap] = interval(signed)[0], overall[gap][1]
    return overall, {
        group: {name: interval(v[:, g]) for name, v in resampled.items()} for g, group in enumerate(groups)
    }


def _read(
    data: object, options: DataOptions, grouping: GroupOptions
) -> tuple[Records, dict[str, np.ndarray], GroupOptions]:
    """The records, their "score" or "flag" or both, and the grouping that applies."""
    source = locate(data, options)
    if source is None:
        raise InputError("There is nothing to audit: set data.path.")
    with open_table(source.table, options) as table:
        # A column that the user names is the detector being audited, whatever else the table holds.
        roles = [role for role in ("score", "flag") if getattr(options.columns, role)] or ["score", "flag"]
        columns = find_columns(table, options, [*IDS, "label", *roles], ["label"])
        if not (roles := [role for role in roles if role in columns]):
            table.require("score", "data.columns.score (or data.columns.flag)")
        # `score` writes the groups that it found with the reviewers' history, which this table may not show.
        if (grouping.column, grouping.by, grouping.cut) == (None, None, None) and table.find("group"):
            grouping = replace(grouping, column="group")
        records = read_records(table, source, options, columns, {}, listed(grouping.column))
        known, decisions = records.values["label"] >= 0, {}
        if not known.any():
            raise InputError(f"An audit needs labels, and column {columns['label']!r} is empty.")
        for role in roles:
            column = columns[role]
            values = table.numbers(column) if role == "score" else np.array([0, 1, np.nan])[table.flags(column)]
            if (lost := np.isnan(values) & known).any():
                raise InputError(f"Column {column!r} is empty in {table.where(int(lost.argmax()))}, which has a label.")
            decisions[role] = values
    return records, decisions, grouping

"""Measuring any detector from a column of its scores or flags."""

import warnings
from dataclasses import dataclass

import numpy as np

from fairfront.data.groups import fit_groups
from fairfront.data.options import DataOptions, GroupOptions
from fairfront.data.reading import find_columns, locate, read_records
from fairfront.data.tables import Table, open_table
from fairfront.errors import InputError
from fairfront.measures import GAPS, RANKINGS, Figures, Sample, gaps_of, summarise, tally, threshold_at
from fairfront.measures.figures import defined
from fairfront.options import listed

Intervals = dict[str, tuple[float | None, float | None]]
_BUDGETS = (0.25, 0.5, 0.75, 1, 1.5, 2, 3)  # as multiples of the audited one


@dataclass(frozen=True)
class Audit:
    """`audit.json`. Figures are over all labelled rows; intervals are a bootstrap's percentiles, by reviewer."""

    measures: Figures
    groups: dict[str, Figures]  # with each group's counts of `genuine` and `spam` rows
    intervals: Intervals
    group_intervals: dict[str, Intervals]
    budgets: list[Figures]
    threshold: float | None  # None if the flags were given
    confidence: float
    resamples: int
    notes: list[str]


def audit_table(
    data: object,
    options: DataOptions,
    grouping: GroupOptions,
    budget: float | None,
    resamples: int,
    confidence: float,
    seed: int,
) -> Audit:
    source = locate(data, options)
    if source is None:
        raise InputError("There is nothing to audit: set data.path.")
    with open_table(source.table, options) as table:
        roles = ("user_id", "product_id", "review_id", "node_id", "label", "score", "flag")
        columns = find_columns(table, options, roles, ["label"])
        # A column that the user names is the detector being audited, whatever else the table holds.
        if (options.columns.score is None) != (options.columns.flag is None):
            columns.pop("flag" if options.columns.score else "score", None)
        scores, flags = _read_detector(table, columns)
        # `score` writes the groups that it found with the reviewers' history, which this table may not show.
        if grouping.column is None and grouping.by is None and grouping.cut is None and table.find("group"):
            grouping = GroupOptions(**vars(grouping) | {"column": "group"})
        records = read_records(table, source, options, columns, {}, listed(grouping.column))
        known = records.values["label"] >= 0
        for role, empty in (
            ("score", scores is not None and np.isnan(scores)),
            ("flag", flags is not None and flags < 0),
        ):
            if (empty & known).any():
                raise InputError(
                    f"Column {columns[role]!r} is empty in {table.where(int(np.argmax(empty & known)))}, which has a label."
                )
    if not known.any():
        raise InputError(f"An audit needs labels, and column {columns['label']!r} is empty.")
    rule = fit_groups(grouping, records)
    group, names = rule.assign(records)
    if len(names) < 2:
        raise InputError(f"All rows fall in one group ({rule.describe()}), so there is no gap to measure.")
    owner = records.ids.get("user_id")
    cluster = owner.codes if owner else np.random.default_rng(seed).permutation(records.rows)
    sample = Sample(records.values["label"][known], group[known], cluster[known], len(names))
    notes = [
        f"Groups: {rule.describe()}.",
        *([] if known.all() else [f"{(~known).sum():,} rows have no label, and are not measured."]),
    ]
    return measure(
        sample,
        names,
        None if scores is None else scores[known],
        None if flags is None else flags[known] == 1,
        budget,
        resamples,
        confidence,
        seed,
        notes,
    )


def measure(
    sample: Sample,
    groups: list[str],
    scores: np.ndarray | None,
    flags: np.ndarray | None,
    budget: float | None,
    resamples: int,
    confidence: float,
    seed: int,
    notes: list[str],
) -> Audit:
    """Given flags are audited as they are, unless a budget asks for a threshold on the scores."""
    threshold = None
    if scores is not None and (flags is None or budget is not None):
        threshold = threshold_at(scores, budget or float(sample.spam.mean()))
        flags = scores > threshold
    elif budget is not None:
        raise InputError(
            "budget needs a column of scores: flags cannot be moved. Set data.columns.score, or drop budget."
        )
    assert flags is not None
    # Flags are a ranking too, with two tied levels.
    tallies = tally(sample, flags.astype(np.float32) if scores is None else scores, flags, errors=RANKINGS)
    measures, by_group = summarise(tallies, groups)
    for name, (genuine, spam) in zip(groups, sample.sizes.sum(0).tolist(), strict=False):
        by_group[name] |= {"genuine": genuine, "spam": spam}
        if min(genuine, spam) < 30:
            notes = [*notes, f"Group {name!r} is too small to measure well: {spam} spam and {genuine} genuine rows."]

    draws = np.random.default_rng(seed).multinomial(sample.blocks, np.full(sample.blocks, 1 / sample.blocks), resamples)
    resampled = {name: t.resampled(draws.astype(np.float64)) for name, t in tallies.items()}

    def interval(values: np.ndarray) -> tuple[float | None, float | None]:
        with warnings.catch_warnings(action="ignore"):  # an undefined figure is NaN in every resample
            low, high = np.nanquantile(values, [(1 - confidence) / 2, (1 + confidence) / 2]).clip(0, 1)
        return defined(low), defined(high)

    intervals = {name: interval(values) for name, values in gaps_of(resampled).items()}
    for gap, name in GAPS.items():
        # A resampled gap is never negative, so its percentiles would exclude 0 even between groups that are alike.
        figures = tallies[name].value[:-1]
        signed = resampled[name][:, figures.argmax()] - resampled[name][:, figures.argmin()]
        intervals[gap] = interval(signed)[0], intervals[gap][1]
    curve = []
    for share in (k * float(flags.mean()) for k in _BUDGETS):
        if scores is not None and 0 < share < 1:
            curve.append(
                {"budget": share, **summarise(tally(sample, None, scores > threshold_at(scores, share)), groups)[0]}
            )
    group_intervals = {
        group: {name: interval(values[:, g]) for name, values in resampled.items()} for g, group in enumerate(groups)
    }
    return Audit(measures, by_group, intervals, group_intervals, curve, threshold, confidence, resamples, notes)


def _read_detector(table: Table, columns: dict[str, str]) -> tuple[np.ndarray | None, np.ndarray | None]:
    if "score" not in columns and "flag" not in columns:
        table.require("score", "data.columns.score (or data.columns.flag)")
    scores = table.numbers(columns["score"]) if "score" in columns else None
    return scores, table.flags(columns["flag"]) if "flag" in columns else None

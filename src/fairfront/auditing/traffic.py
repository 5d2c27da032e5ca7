"""A scored table as arrays: its decisions, its groups, and those of its labels that speak for all of it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np

from fairfront.auditing.decisions import TrafficOptions, decide, read_decisions, refuse_backwards
from fairfront.data.groups import COUNTED, assign_groups, fit_groups, levels_of_groups
from fairfront.data.labels import CAVEATS, Kind, is_selective, join_labels, kind_of_labels, labelled_span, read_weights
from fairfront.data.reading import Source, locate, read_records
from fairfront.data.records import IDS, Records
from fairfront.data.roles import find_columns
from fairfront.errors import InputError
from fairfront.measures import Groups
from fairfront.options import listed
from fairfront.tables import Table, open_table


@dataclass(frozen=True)
class Traffic:
    """Arrays are (rows,)."""

    scores: np.ndarray | None  # higher is likelier spam
    flags: np.ndarray
    group: np.ndarray
    cluster: np.ndarray
    day: np.ndarray | None
    labels: np.ndarray  # -1 wherever there is none that may be measured
    weights: np.ndarray | None
    groups: Groups

    @property
    def ranked(self) -> np.ndarray:
        """The scores. Flags are a ranking too, with two tied levels."""
        return self.flags.astype(np.float64) if self.scores is None else self.scores

    @property
    def stands_for(self) -> np.ndarray | None:
        """The weights, if every row has one, and so the table is itself a sample of the traffic."""
        return self.weights if self.weights is not None and (self.weights > 0).all() else None

    def take(self, rows: np.ndarray) -> "Traffic":
        return replace(self, **{name: a[rows] for name, a in vars(self).items() if isinstance(a, np.ndarray)})

    def period(self, rows: np.ndarray, seed: int) -> "Traffic":
        """These rows, without their labels if those are selected, as the latest are when flags get looked at first."""
        part = self.take(rows)
        x = np.column_stack([part.ranked, part.flags, part.group])
        if part.weights is None and is_selective(x, part.labels >= 0, part.cluster, seed):
            return replace(part, labels=np.full_like(part.labels, -1))
        return part


@dataclass(frozen=True)
class Promised:
    """What a detector knows of the table that it scored."""

    columns: Mapping[str, str]  # training's name for each role
    groups: Groups
    name: str | None  # in a server's store


@dataclass(frozen=True)
class ScoredTable:
    table: Table
    rows: np.ndarray  # of the table, for each row of the traffic
    traffic: Traffic
    columns: dict[str, str]
    kind: Kind
    biased_labels: np.ndarray | None  # those that are selected, or that take unmarked rows for genuine
    threshold: float | None
    notes: list[str]


@contextmanager
def open_traffic(
    data: object, options: TrafficOptions, promised: Promised | None = None, *, dated: bool
) -> Iterator[ScoredTable]:
    source = locate(data, options.data)
    if source is None:
        raise InputError("Name the table of scores with data.path.")
    with open_table(source.table, options.data) as table:
        yield _scored(table, source, options, promised, dated)


def _scored(
    table: Table, source: Source, options: TrafficOptions, promised: Promised | None, dated: bool
) -> ScoredTable:
    if not len(table):
        raise InputError(f"{table.name} has no rows.")
    options = _with_usual_columns(table, options, promised)
    columns = _columns(table, options, promised)
    decisions = read_decisions(table, columns, options)
    records, notes = _records(table, source, options, columns, dated)
    columns = {role: name for role, name in columns.items() if role in (*records.ids, *records.values, *decisions)}
    rows = _decided(table, records, decisions, columns)
    if left := len(table) - len(rows):
        notes.append(f"{left:,} rows were not scored, and are left out.")
    rows, others = _by_detector(table, rows, promised)
    notes += others
    if len(kept := _labelled_if_sample(records, rows)) < len(rows):
        notes.append(f"This is a sample, of which {len(rows) - len(kept):,} rows have no label yet and are left out.")
    group, groups, sentence = _groups(records, rows := kept, options, promised)
    if len(rows) < len(table):
        records, decisions = records.take(rows), {role: values[rows] for role, values in decisions.items()}
    # Without reviewers each row is a cluster, shuffled so that blocks of them do not follow the file's order.
    cluster = records.authors() if "user_id" in records.ids else np.random.default_rng(0).permutation(len(rows))
    rating = [records.values["rating"]] if "rating" in records.values else []
    x = np.column_stack([*decisions.values(), *rating, group, np.bincount(cluster)[cluster]])
    kind = kind_of_labels(records, x, cluster, options.seed)

    given = records.values.get("label", np.full(len(rows), -1, np.int8))
    weights = np.where(given >= 0, np.nan_to_num(records.values["weight"]), 0) if kind == "sample" else None
    known = given.clip(0) if kind == "spam_only" else given if weights is None else np.where(weights > 0, given, -1)
    if promised is None:  # a detector that has come to run backwards has broken its promise
        refuse_backwards(decisions, np.full_like(known, -1) if kind == "selected" else known, columns, options)
    usable = np.full_like(known, -1) if kind in CAVEATS else known
    say = known >= 0 if weights is None else weights
    rate = None if kind in ("none", "selected") else float(np.average(known == 1, weights=say))
    whole = weights if weights is not None and weights.all() else None
    flags, threshold, how = decide(decisions, rate, whole, options)
    traffic = Traffic(
        decisions.get("score"), flags, group, cluster, records.values.get("date"), usable, weights, groups
    )
    notes = [how, sentence, *notes, *_on_labels(traffic, kind)]
    if source.kind == "reviews" and not {"user_id", "node_id"} & set(records.ids):
        notes.append("Each row counts as independent. If some share an author, set data.columns.user_id.")
    biased = known if kind in ("selected", "spam_only") else None
    return ScoredTable(table, rows, traffic, columns, kind, biased, threshold, notes)


def _with_usual_columns(table: Table, options: TrafficOptions, promised: Promised | None) -> TrafficOptions:
    """`score` writes ids and dates under training's names, and the groups that it found with the reviewers' history."""
    data, groups = options.data, options.groups
    inherited = {
        role: name
        for role, name in (promised.columns if promised else {}).items()
        if role in (*IDS, "date", "label") and not getattr(data.columns, role) and table.find(name)
    }
    if (groups.column, groups.by, groups.cut) == (None, None, None) and (promised or table.find("group")):
        groups = replace(groups, column=table.require("group", "groups.column"))
    return replace(options, data=replace(data, columns=replace(data.columns, **inherited)), groups=groups)


def _columns(table: Table, options: TrafficOptions, promised: Promised | None) -> dict[str, str]:
    # A column that the user names is the detector being audited, whatever else the table holds.
    decisions = [role for role in ("score", "flag") if getattr(options.data.columns, role)]
    roles = [
        *IDS,
        "date",
        "rating",
        "label",
        "weight",
        *(["score", "flag"] if promised or not decisions else decisions),
    ]
    columns = find_columns(table, options.data, roles, ["flag"] if promised else [])
    ignored = {table.require(name, "data.ignore") for name in listed(options.data.ignore)}
    columns = {role: name for role, name in columns.items() if name not in ignored}
    if not {"score", "flag"} & set(columns):
        raise InputError(
            f"{table.name} has no column of scores or flags: name one with data.columns.score or data.columns.flag. "
            f"It has {', '.join(map(repr, table.columns[:30]))}."
        )
    return columns


def _records(
    table: Table, source: Source, options: TrafficOptions, columns: dict[str, str], dated: bool
) -> tuple[Records, list[str]]:
    """Dates and ratings are read only if they matter, so that an odd one stops no other audit."""
    roles = {role: name for role, name in columns.items() if role in (*IDS, "label")}
    records = read_records(table, source, options.data, roles, {}, listed(options.groups.column))
    labels = options.data.labels
    partial = labels is not None or (records.values.get("label", np.zeros(1)) < 0).any()
    counted = options.view != "hindsight" and (options.groups.by or not options.groups.column)
    readers = {"date": (table.days, partial or dated or counted), "rating": (table.numbers, partial)}
    values = {role: read(columns[role]) for role, (read, matters) in readers.items() if matters and role in columns}
    if "weight" in columns:
        values["weight"] = read_weights(table, columns["weight"])
    records = replace(records, values=records.values | values)
    return (records, []) if labels is None else join_labels(records, labels, options.data)


def _decided(table: Table, records: Records, decisions: dict[str, np.ndarray], columns: dict[str, str]) -> np.ndarray:
    """The rows that were scored. A labelled row must be one, unless it is of the history in a server's store."""
    needed = records.values.get("label", np.full(records.rows, -1)) >= 0
    empty = {role: np.isnan(values) for role, values in decisions.items()}
    unscored = np.any(list(empty.values()), 0)
    if unscored.any() and (by := table.find("detector")):
        needed &= table.text(by).codes >= 0
    for role, cells in empty.items():
        if (lost := cells & needed).any():
            where = table.where(int(lost.argmax()))
            raise InputError(
                f"Column {columns[role]!r} is empty in {where}, which has a label. Score it, or remove it."
            )
    if unscored.all():
        raise InputError(f"No row of {table.name} has been scored: {' or '.join(columns[r] for r in empty)} is empty.")
    return np.flatnonzero(~unscored)


def _by_detector(table: Table, rows: np.ndarray, promised: Promised | None) -> tuple[np.ndarray, list[str]]:
    """A server's store outlives its detectors, and each answers only for the reviews that it scored."""
    if not {"arrival", "counted", "detector"} <= set(table.columns):
        return rows, []
    by = table.text("detector").take(rows)
    if not (promised and promised.name):
        mixed = f"These rows were scored by {len(by.names)} detectors, whose scores are not on one scale."
        return rows, [mixed] * (len(by.names) > 1)
    if not (own := by.values() == promised.name).any():
        raise InputError(
            f"This detector has scored no review in {table.name}. Give the one that was served as model=, "
            "or run fairfront score on the store and audit what it writes."
        )
    return rows[own], [f"{(~own).sum():,} rows were scored by other detectors, and are left out."] * (not own.all())


def _labelled_if_sample(records: Records, rows: np.ndarray) -> np.ndarray:
    """A table in which every row has a weight is a sample, unless its labelled rows stand for just its own size."""
    weights = records.values.get("weight", np.zeros(records.rows))[rows]
    labelled = records.values.get("label", np.full(records.rows, -1))[rows] >= 0
    if not (weights > 0).all() or 0 < weights[labelled].sum() < 1.5 * len(rows):
        return rows
    if not labelled.any():
        raise InputError(
            f"Every row of {records.name} has a weight and none a label, so it is a sample already. Label it, or use "
            "the table that it was drawn from. If the weights mean something else, set data.ignore=weight."
        )
    return rows[labelled]


def _groups(
    records: Records, rows: np.ndarray, options: TrafficOptions, promised: Promised | None
) -> tuple[np.ndarray, Groups, str]:
    """The group of each of `rows`. Rows that were not scored still count as their authors' reviews."""
    live = options.view != "hindsight" and "date" in records.values
    rule = fit_groups(options.groups, records, live=live)
    if options.view == "live" and rule.by and not live:
        raise InputError("view=live needs dates: name their column with data.columns.date, or set view=hindsight.")
    owners = {by: records.authors() if by == "activity" else records.ids[COUNTED[by]].codes for by in rule.bands}
    counts = {
        by: (_so_far(owner, records.values["date"]) if live else np.bincount(owner)[owner])[rows]
        for by, owner in owners.items()
    }
    records = records if len(rows) == records.rows else records.take(rows)
    group, names = rule.assign(records, counts)
    theirs = list(promised.groups.names) if promised else []
    if len(names) == 1 and names[0] in theirs:  # a quiet day has flag rates to check, and no gaps
        names += [name for name in theirs if name != names[0]]
    elif len(names) == 1:
        assign_groups(rule, [records], counts)  # refuses, with advice
    factors = levels_of_groups(rule, records, group, len(names), counts)
    if promised and set(names) <= set(theirs):
        factors = {f: [levels[theirs.index(name)] for name in names] for f, levels in promised.groups.factors.items()}
    when = "" if not rule.by else ", counted up to each review" if live else ", counted in hindsight"
    return group, Groups(names, factors), f"Groups: {rule.describe()}{when}."


def _so_far(owner: np.ndarray, day: np.ndarray) -> np.ndarray:
    """For each review, itself and its owner's strictly earlier ones."""
    first = owner.astype(np.int64) << 32
    keys = first | np.unique(day, return_inverse=True)[1]
    order, counts = np.argsort(keys), np.empty(len(keys), np.int64)
    counts[order] = 1 + np.searchsorted(keys[order], keys[order]) - np.searchsorted(keys[order], first[order])
    return counts


def _on_labels(traffic: Traffic, kind: Kind) -> list[str]:
    labelled, rows = traffic.labels >= 0, len(traffic.labels)
    if kind not in ("random", "sample"):
        return []
    if traffic.weights is not None and labelled.all():
        return [f"Each row counts by its weight: together they stand for {traffic.weights.sum():,.0f}."]
    how = "a weighted sample" if kind == "sample" else "which look like a random sample"
    notes = [f"Flag rates are of all {rows:,} rows. The other figures are from {labelled.sum():,} labels, {how}."]
    span = labelled_span(traffic.day, labelled)
    if traffic.day is not None and span.mean() < 0.95:
        first, last = (np.datetime64(int(end(traffic.day[span]) // 1), "D") for end in (np.nanmin, np.nanmax))
        notes.append(f"The labels run from {first} to {last}, and say nothing of the {(~span).sum():,} rows outside.")
    if traffic.weights is not None and not 0.75 < (cover := traffic.weights.sum() / span.sum()) < 1.33:
        notes.append(
            f"The weights add up to {cover:.0%} of those days' rows. If the sample was drawn from other rows than "
            "these, the figures are not this traffic's."
        )
    return notes

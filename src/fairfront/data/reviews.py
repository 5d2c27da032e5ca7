"""A training table, read and put in order, before it is split."""

from dataclasses import dataclass, replace

import numpy as np

from fairfront.data.labels import join_labels, read_weights
from fairfront.data.options import DatasetOptions
from fairfront.data.reading import Source, locate, read_records
from fairfront.data.records import Records
from fairfront.data.roles import Roles, find_roles
from fairfront.data.splits import EMPTY
from fairfront.data.synthetic import synthetic_reviews
from fairfront.errors import InputError
from fairfront.options import listed
from fairfront.tables import Reading, Table, open_table, stamps_of

_STRAY_DAYS = 3650


@dataclass(frozen=True)
class Reviews:
    """Or the nodes of a plain graph."""

    records: Records  # in time order if `live`, and otherwise in canonical order
    positions: np.ndarray  # each record's row in the input
    size: int  # of the input
    kind: str
    live: bool
    roles: Roles
    reading: Reading
    delay: float  # days until a label with no date of its own is known
    notes: tuple[str, ...]

    def known(self) -> np.ndarray:
        """The stamp after which each label counts."""
        day = self.records.values["date"]
        stated = self.records.values.get("label_date")
        return (
            day + self.delay if stated is None else np.where(np.isnan(stated), day + self.delay, np.fmax(stated, day))
        )

    def before(self, day: float) -> "Reviews":
        """The table as it stood then: no later review, and no label that was not yet known."""
        values = self.records.values
        rows = np.flatnonzero(values["date"] < day)
        labels = np.where(self.known() <= day, values["label"], -1).astype(np.int8)
        records = replace(self.records, values=values | {"label": labels}).take(rows)
        return replace(self, records=records, positions=np.arange(len(rows)), size=len(rows))


def load_reviews(data: object, options: DatasetOptions) -> Reviews:
    """Read `data`, or the file that the keys name, or else synthetic reviews."""
    keys, groups = options.data, listed(options.groups.column)
    located = locate(data, keys)
    source = located or Source("reviews", synthetic_reviews(keys.size, options.seed))
    with open_table(source.table, keys) as table:
        if not len(table):
            raise InputError(f"{table.name} has no rows.")
        if source.kind == "graph" and not groups and (column := table.find("group")):
            groups = [column]
        roles = find_roles(table, source.kind, keys, groups)
        records = read_records(table, source, keys, roles.columns, dict.fromkeys(roles.features), groups, roles.links)
        records = replace(records, values=records.values | _checked(table, records, roles.columns))
        notes, reading = _odd_dates(table, records), table.reading
    if keys.labels is not None:
        records, joined = join_labels(records, keys.labels, keys)
        notes += joined
    if source.kind == "reviews" and "product_id" not in roles.columns:
        notes.append("There is no column product_id, so all reviews count as being of one product.")
    day = records.values.get("date", np.empty(0))
    dated = np.flatnonzero(~np.isnan(day))
    varies = bool(len(dated) and day[dated].min() < day[dated].max())
    if options.view == "live" and not varies:
        raise InputError(
            "view=live needs reviews with dates that differ. Name the column with data.columns.date, or leave view out."
        )
    live = varies and options.view != "hindsight"
    order = records.time_order()[: len(dated)] if live else records.order()
    if undated := records.rows - len(order):
        notes.append(f"{undated:,} reviews have no date, and are left out; view=hindsight would keep them.")
    records = replace(records.take(order), name=records.name if located else "synthetic reviews")
    size = len(order) + undated
    return Reviews(records, order, size, source.kind, live, roles, reading, keys.label_delay, tuple(notes))


def _checked(table: Table, records: Records, columns: dict[str, str]) -> dict[str, np.ndarray]:
    """Refuse empty cells where training needs none, and read what only training reads."""
    values = records.values
    needed = {"score": np.isnan(values.get("score", np.empty(0)))}
    if "split" in values and "label" in values:
        needed["split"] = (values["split"] == EMPTY) & (values["label"] >= 0)
    for role, empty in needed.items():
        if empty.any():
            remedy = "Fill it in" + (", or write unused there" if role == "split" else "")
            raise InputError(f"Column {columns[role]!r} is empty in {table.where(int(empty.argmax()))}. {remedy}.")
    more = {"weight": read_weights(table, columns["weight"])} if "weight" in columns else {}
    return more | ({"flag": table.flags(columns["flag"])} if "flag" in columns else {})


def _odd_dates(table: Table, records: Records) -> list[str]:
    day = records.values.get("date", np.empty(0))
    some = day[:: 1 + len(day) // 10_000]
    if np.isnan(some).all():
        return []
    low, high = np.nanquantile(some, [0.01, 0.99])
    odd = np.flatnonzero((day < low - _STRAY_DAYS) | (day > high + _STRAY_DAYS))
    if not len(odd):
        return []
    first = f"{stamps_of(day[odd[:1]])[0]} in {table.where(int(odd[0]))}"
    return [f"{len(odd):,} dates lie over ten years from the rest, such as {first}. Check them."]

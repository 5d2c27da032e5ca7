"""From the `data` keys, or a frame, to records."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from fairfront.data.geometric import from_geometric, is_geometric
from fairfront.data.ids import read_ids
from fairfront.data.options import DataOptions
from fairfront.data.records import IDS, Levels, Records, in_one_case, read_features, refuse_repeats
from fairfront.data.splits import read_split
from fairfront.errors import InputError
from fairfront.tables import Table, Text, read_edges

if TYPE_CHECKING:  # the features' compiler is slow to load, and an audit needs none
    from fairfront.data.recipe import Recipe

_ENOUGH = 20  # rows; in fewer, a column may well be empty by chance


@dataclass(frozen=True)
class Source:
    """A table of rows (a path, a frame or a dictionary of arrays), and for a plain graph its edges."""

    kind: str
    table: object
    edges: object = None


def locate(data: object, options: DataOptions) -> Source | None:
    """Where the rows are: in `data` (a path, a frame or a PyG `Data`), else where the keys say, else nowhere."""
    if is_geometric(data):
        return Source("graph", *from_geometric(data, options.mask))
    table = data if data is not None else options.nodes or options.path
    if options.kind == "reviews" and (options.nodes or options.edges):
        raise InputError("data.nodes and data.edges describe a plain graph: add data=graph.")
    if table is None and (options.kind == "graph" or options.header or any(asdict(options.columns).values())):
        raise InputError(f"No file is named: set {'data.nodes' if options.kind == 'graph' else 'data.path'}.")
    return None if table is None else Source(options.kind, table, options.edges)


def read_records(
    table: Table,
    source: Source,
    options: DataOptions,
    columns: Mapping[str, str],
    features: Mapping[str, bool | None],
    groups: Sequence[str],
    links: Sequence[str] = (),
    levels: Levels | None = None,
    *,
    as_typed: np.ndarray | None = None,
) -> Records:
    """`columns` names the column of each role, and `levels` says how training spelled categories and groups."""
    readers: dict[str, Callable[[str], np.ndarray]] = {
        "rating": table.numbers,
        "date": table.days,
        "score": table.numbers,
        "weight": table.numbers,
        "label_date": table.days,
    }
    levels = levels or {}
    ids = {role: read_ids(table, columns[role], role, as_typed=as_typed) for role in IDS if role in columns}
    values = {role: read(columns[role]) for role, read in readers.items() if role in columns}
    if "label" in columns:
        values["label"] = table.labels(columns["label"])
    if "split" in columns:
        values["split"] = read_split(table, columns["split"])
    if "review_id" in ids and options.repeats == "refuse":
        remedy = "Remove the repeats, or count each as a review with data.repeats=keep."
        refuse_repeats(table, columns["review_id"], ids["review_id"], remedy)
    if "node_id" in ids:
        refuse_repeats(table, columns["node_id"], ids["node_id"], "Each node needs one row.")
    if source.kind == "reviews" and "user_id" in ids and "product_id" not in ids:
        ids["product_id"] = Text.repeated("the product", len(table))
    records = Records(
        name=table.name,
        ids=ids,
        values=values,
        features=read_features(table, features, levels),
        groups={n: in_one_case(table.text(table.require(n, "groups.column")), levels.get(n) or ()) for n in groups},
        rows=len(table),
        links={name: read_ids(table, table.require(name, "data.links"), "link") for name in links},
        text=table.strings(columns["text"]) if "text" in columns else None,
    )
    if source.edges is None:
        return records
    return replace(records, edges=read_edges(source.edges, ids.get("node_id"), len(table)))


def read_for_scoring(
    table: Table, source: Source, recipe: "Recipe", options: DataOptions
) -> tuple[Records, dict[str, str]]:
    """What a stored recipe needs, and the column of each role. Labels are never read.

    Columns keep the names that they had in training, unless the user renames them or the table lacks them.
    """
    columns = {}
    for role in dict.fromkeys(["review_id" if recipe.kind == "reviews" else "node_id", *recipe.columns]):
        named = getattr(options.columns, role)
        names = [name for name in (named, recipe.columns.get(role), role) if name]
        if column := next(filter(None, map(table.find, names)), None):
            columns[role] = column
        elif named or role not in ("review_id", "node_id"):
            table.require(names[0], f"data.columns.{role}")
    features = {name: levels is None for name, levels in recipe.categories.items()}
    groups = [name for name in recipe.rule.columns if recipe.rule.aware or table.find(name)]
    # Format 1 kept no levels, but with one column they are the groups.
    levels = dict.fromkeys(groups, recipe.groups) | recipe.rule.levels | recipe.categories
    records = read_records(
        table, source, options, columns, features, groups, recipe.links, levels, as_typed=recipe.ids_as_typed
    )
    if "score" in columns and (empty := np.isnan(records.values["score"])).any():
        where = table.where(int(empty.argmax()))
        raise InputError(f"Column {columns['score']!r} is empty in {where}, and this detector builds on that score.")
    return records, columns


def refuse_unusable(records: Records, recipe: "Recipe") -> None:
    """Refuse a table in which a column that the detector reads holds nothing that it knows."""
    if records.rows < _ENOUGH:
        return
    for name, share in recipe.filled(records).items():
        if not share and name not in recipe.sparse:
            raise InputError(
                f"In {records.name}, {name} is empty or holds no value that training saw, and this detector needs it. "
                "Check the export, or search again without that column."
            )

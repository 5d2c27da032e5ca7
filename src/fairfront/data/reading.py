"""From the `data` keys, or a frame, to records: which column plays which role."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from fairfront.data.options import DataOptions
from fairfront.data.records import IDS, Records, read_features, refuse_repeats
from fairfront.data.splits import read_split
from fairfront.errors import InputError
from fairfront.options import listed
from fairfront.tables import Table, open_table, read_edges

ROLES = {
    "reviews": ("user_id", "product_id", "review_id", "rating", "date", "label", "split"),
    "graph": ("node_id", "label", "split"),
}


@dataclass(frozen=True)
class Source:
    """A table of rows (a path, a frame or a dictionary of arrays), and for a plain graph its edges."""

    kind: str
    table: object
    edges: object = None


def locate(data: object, options: DataOptions) -> Source | None:
    """Where the rows are: in `data` (a path, a frame or a PyG `Data`), else where the keys say, else nowhere."""
    if hasattr(data, "edge_index") and hasattr(data, "num_nodes"):
        return _from_geometric(data)
    table = data if data is not None else options.nodes or options.path
    if options.kind == "reviews" and (options.nodes or options.edges):
        raise InputError("data.nodes and data.edges describe a plain graph: add data=graph.")
    if table is None and (options.kind == "graph" or options.header or any(asdict(options.columns).values())):
        raise InputError(f"No file is named: set {'data.nodes' if options.kind == 'graph' else 'data.path'}.")
    return None if table is None else Source(options.kind, table, options.edges)


def find_columns(table: Table, options: DataOptions, roles: Sequence[str], needed: Sequence[str]) -> dict[str, str]:
    """The table's column for each role that it fills.

    A column that is needed, or that the user named, must be there.
    """
    found = {}
    for role in roles:
        named = getattr(options.columns, role)
        column = table.require(named or role, f"data.columns.{role}") if named or role in needed else table.find(role)
        if column is not None:
            found[role] = column
    return found


def read_records(
    table: Table,
    source: Source,
    options: DataOptions,
    columns: Mapping[str, str],
    features: Mapping[str, bool | None],
    groups: Sequence[str],
) -> Records:
    if not len(table):
        raise InputError(f"{table.name} has no rows.")
    readers: dict[str, Callable[[str], np.ndarray]] = {
        "rating": table.numbers,
        "date": table.days,
        "label": table.labels,
    }
    ids = {role: table.text(columns[role], required=role != "review_id") for role in IDS if role in columns}
    values = {role: read(columns[role]) for role, read in readers.items() if role in columns}
    if "split" in columns:
        values["split"] = read_split(table, columns["split"])
    if "review_id" in ids and options.repeats == "refuse":
        remedy = "Remove the repeats, or count each as a review with data.repeats=keep."
        refuse_repeats(table, columns["review_id"], ids["review_id"], remedy)
    if "node_id" in ids:
        refuse_repeats(table, columns["node_id"], ids["node_id"], "Each node needs one row.")
    by_column = {name: table.text(table.require(name, "groups.column")) for name in groups}
    records = Records(table.name, ids, values, read_features(table, features), by_column, len(table))
    if source.edges is None:
        return records
    return replace(records, edges=read_edges(source.edges, ids.get("node_id"), len(table)))


def read_for_training(source: Source, options: DataOptions, groups: Sequence[str]) -> tuple[Records, dict, list[str]]:
    """Return the records, the column of each role, and the columns that are ignored."""
    with open_table(source.table, options) as table:
        needed = ("user_id", "product_id", "label")
        columns = find_columns(table, options, ROLES[source.kind], needed)
        taken = {*columns.values(), *(table.require(name, "groups.column") for name in groups)}
        ignored = {table.require(name, "data.ignore") for name in listed(options.ignore)}
        features = [table.require(name, "data.features") for name in listed(options.features)]
        for name in features:
            if name in taken:
                raise InputError(
                    f"Column {name!r} has a role already, so it cannot be in data.features. "
                    "To let a detector use the group, set groups.aware=true."
                )
        if options.features is None and source.kind == "graph":
            # Row numbers and ids often follow the label, and say nothing of a new node.
            ids = (*table.unnamed, *(table.find(name) for name in ("id", "index", "Unnamed: 0", *IDS)))
            features = [name for name in table.columns if name not in (*taken, *ids)]
        # Sorted, so that the order of the file's columns changes nothing.
        features = sorted(set(features) - ignored)
        columns = {role: name for role, name in columns.items() if name not in ignored or role in needed}
        records = read_records(table, source, options, columns, dict.fromkeys(features), groups)
        used = {*(taken - ignored), *features}
        return records, columns, [name for name in table.columns if name not in used]


def _from_geometric(data: Any) -> Source:
    """Columns x0, x1 and so on from `x`, `label` from `y` (negative is unknown), and `split` from the masks."""
    nodes = data.num_nodes
    arrays = {k: np.asarray(v.detach().cpu() if hasattr(v, "detach") else v) for k, v in data.items()}
    x, y, edges = (arrays.pop(name, None) for name in ("x", "y", "edge_index"))
    if x is None or x.ndim != 2:
        raise InputError("The Data object needs node features `x` of shape (nodes, features).")
    masks = {part: arrays.pop(f"{key}_mask", None) for key, part in _MASKS.items()}
    table = {f"x{i}": column for i, column in enumerate(x.T)}
    table |= {name: array for name, array in arrays.items() if array.shape == (nodes,) and not name.startswith("edge_")}
    if y is not None:
        table["label"] = np.where(y.ravel() < 0, np.nan, y.ravel())
    if given := {part: mask.astype(bool) for part, mask in masks.items() if mask is not None}:
        table["split"] = np.select(list(given.values()), list(given), "").astype(object)
        if y is not None:
            table["label"][table["split"] == ""] = np.nan
    return Source("graph", table, None if edges is None else {"source": edges[0], "target": edges[1]})


_MASKS = {"train": "train", "val": "validation", "test": "test"}

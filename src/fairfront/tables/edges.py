"""Edge lists, as pairs of row numbers of a node table."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fairfront.errors import InputError
from fairfront.tables.cells import Column
from fairfront.tables.delimited import RaggedError
from fairfront.tables.numbers import plain_numbers
from fairfront.tables.reading import Reading, simplified
from fairfront.tables.table import open_cells
from fairfront.tables.text import Text

_NAME = re.compile(r"#?([a-z]|.*(source|src|target|dst|dest|from|to|node|id|user|head|tail|start|end|row|col).*)")


def read_edges(source: Any, node_ids: Text | None, nodes: int) -> NDArray[np.int64]:
    """The (2, edges) row numbers of an edge list that holds `node_ids`, or row numbers if those are None."""
    if isinstance(source, list | tuple) or (hasattr(source, "shape") and not hasattr(source, "columns")):
        source = edge_columns(source)
    try:
        cells, _ = open_cells(source, Reading(header=["source", "target"]))
    except RaggedError as error:
        raise InputError(f"{error.line} is not an edge; give two cells on each line, one for each end.") from None
    with cells:
        if not cells.rows:
            return np.empty((2, 0), dtype=np.int64)
        if len(cells.names) != 2:
            raise InputError(f"{cells.name} has {len(cells.names)} columns; an edge list has two, one for each end.")
        columns = cells.column(0), cells.column(1)
        edges = np.stack([_numbered(end, nodes) if node_ids is None else _named(end, node_ids) for end in columns])
        # Only a delimited file leaves in doubt whether its first line is an edge.
        header = int(cells.separator is not None and (edges[:, 0] < 0).all() and _is_header(columns, node_ids))
        unknown = edges[:, header:] < 0
        if unknown.any():
            row = int(unknown.any(axis=0).argmax())
            if node_ids is None:
                problem = f"which is not a row number from 0 to {nodes - 1} of the node table"
                remedy = "If edges hold node ids, name the column of those ids with data.columns.node_id"
            else:
                problem = "which is the id of no node"
                remedy = "Add the node, or name the column that edges refer to with data.columns.node_id"
            raise columns[int(unknown[:, row].argmax())].refuse(row + header, problem, remedy)
        return np.ascontiguousarray(edges[:, header:])


def edge_columns(edges: Any) -> dict[str, np.ndarray]:
    """The two ends of an array of shape (2, edges) or (edges, 2). Two by two is the first, unless given as tuples."""
    listed = isinstance(edges, list | tuple)
    ends = np.array(edges, object) if listed else np.asarray(edges.cpu() if hasattr(edges, "cpu") else edges)
    if not ends.size:
        ends = np.empty((2, 0), np.int64)
    elif ends.ndim != 2 or 2 not in ends.shape:
        raise InputError(f"The edges have shape {ends.shape}; give (2, edges) or (edges, 2).")
    elif len(ends) != 2 or (listed and isinstance(edges[0], tuple) and ends.shape[1] == 2):
        ends = ends.T
    return {"source": ends[0], "target": ends[1]}


def _numbered(column: Column, nodes: int) -> NDArray[np.int64]:
    values = plain_numbers(column, ".")
    if values is None:
        values = column.select(f"coalesce(try_cast({column.cell} AS DOUBLE), -1)")
    return np.where((values >= 0) & (values < nodes) & (values == np.floor(values)), values, -1).astype(np.int64)


def _named(column: Column, node_ids: Text) -> NDArray[np.int64]:
    ends = column.text()
    rows = np.full(len(node_ids.keys) + 1, -1, dtype=np.int64)
    rows[node_ids.codes] = np.arange(len(node_ids.codes))
    found = np.searchsorted(node_ids.keys, ends.keys)
    known = np.append(node_ids.keys, np.uint64(0))[found] == ends.keys
    return np.append(np.where(known, rows[found], -1), -1)[ends.codes]


def _is_header(columns: tuple[Column, Column], node_ids: Text | None) -> bool:
    """Whether a first line that names no node is a header. Where ids are words, it needs the words of one."""
    names = [simplified(end.select("coalesce(raw, '')", "position = 0")[0]) for end in columns]
    if not all(re.match(r"#?[^\W\d]", name) for name in names):
        return False
    if node_ids is None or all(name.isdigit() for name in node_ids.names[:100]):
        return True
    # An unknown edge such as "user7 user9" has the shape of the ids, which "node1 node2" may also have.
    shapes = {re.sub(r"\d+", "0", simplified(name)) for name in node_ids.names[:100]}
    return all(_NAME.fullmatch(name) and re.sub(r"\d+", "0", name) not in shapes for name in names)

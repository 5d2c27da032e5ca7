"""A PyG `Data` object as a node table and an edge list."""

from typing import Any

import numpy as np

from fairfront.errors import InputError
from fairfront.tables.edges import edge_columns

_MASKS = {"train_mask": "train", "val_mask": "validation", "valid_mask": "validation", "test_mask": "test"}
_STRUCTURE = ("edge_index", "adj_t", "adj")


def is_geometric(data: object) -> bool:
    return any(kind.__module__.startswith("torch_geometric.") for kind in type(data).mro())


def from_geometric(data: Any, mask: int | None) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray] | None]:
    """Columns x0, x1 and so on from `x`, `label` from `y` (negative is unknown), and `split` from the masks.

    Any other attribute with one value a node is a column too. `mask` chooses among masks of shape (nodes, splits).
    """
    if hasattr(data, "node_types") or not hasattr(data, "to_dict"):
        raise InputError(
            f"Give one homogeneous Data object, not a {type(data).__name__}: dataset[0] or to_homogeneous()."
        )
    given = data.to_dict()
    x = _array(given.pop("x", None))
    if x.ndim not in (1, 2):
        raise InputError("The Data object needs node features `x` of shape (nodes, features).")
    nodes, edges = len(x), _edges(given)
    table = {f"x{index}": column for index, column in enumerate(np.ascontiguousarray(np.atleast_2d(x.T)))}
    for name, value in given.items():
        shape = getattr(value, "shape", (len(value),) if isinstance(value, list) else ())
        if name not in (*_MASKS, *_STRUCTURE, "y") and not name.startswith("edge_") and shape in ((nodes,), (nodes, 1)):
            table[name] = np.fromiter(value, object, nodes) if isinstance(value, list) else _array(value).ravel()
    if "y" in given:
        table["label"] = _labels(_array(given["y"]), nodes)
    masks = {part: _mask(name, _array(given[name]), nodes, mask) for name, part in _MASKS.items() if name in given}
    if mask is not None and not any(_array(given[name]).ndim == 2 for name in _MASKS if name in given):
        raise InputError(
            "data.mask chooses among masks of shape (nodes, splits), and this graph has none; leave it out."
        )
    if masks:
        if (shared := sum(part.astype(np.int8) for part in masks.values()) > 1).any():  # type: ignore[union-attr]
            raise InputError(f"Node {np.argmax(shared)} is in two of the masks; a node trains, validates or tests.")
        table["split"] = np.select(list(masks.values()), list(masks), "").astype(object)
        if "label" in table:
            table["label"][table["split"] == ""] = np.nan
    return table, edges


def _array(value: Any) -> np.ndarray:
    if hasattr(value, "to_dense"):
        value = value.to_dense().detach().cpu()
        # NumPy lacks the narrower floats.
        value = value.float() if value.is_floating_point() and value.element_size() < 4 else value
    return np.asarray(value.toarray() if hasattr(value, "toarray") else value)


def _edges(given: dict[str, Any]) -> dict[str, np.ndarray] | None:
    name = next((name for name in _STRUCTURE if name in given), None)
    if name is None:
        return None
    edges = given[name]
    if hasattr(edges, "coo"):
        edges = np.stack([_array(end) for end in edges.coo()[:2]])
    elif name != "edge_index" or "sparse" in str(getattr(edges, "layout", "")):
        matrix = edges.to_sparse_coo().coalesce()
        edges = matrix.indices()[:, matrix.values() != 0]
    ends = edge_columns(edges.as_tensor() if hasattr(edges, "as_tensor") else edges)
    return {"source": ends["target"], "target": ends["source"]} if name == "adj_t" else ends


def _labels(y: np.ndarray, nodes: int) -> np.ndarray:
    if y.shape == (nodes, 2) and np.isin(y, (0, 1)).all() and (y.sum(1) <= 1).all():
        y = np.where(y.any(1), y[:, 1], -1)
    if y.shape not in ((nodes,), (nodes, 1)):
        raise InputError(f"`y` has shape {y.shape}; give one label for each of the {nodes:,} nodes.")
    return np.where(y.ravel() < 0, np.nan, y.ravel())


def _mask(name: str, values: np.ndarray, nodes: int, chosen: int | None) -> np.ndarray:
    """From booleans of shape (nodes,) or (nodes, splits), or from the nodes' numbers."""
    if values.ndim == 2 and len(values) == nodes:
        splits = values.shape[1]
        if splits > 1 and not (chosen is not None and 0 <= chosen < splits):
            raise InputError(f"{name} holds {splits} splits; choose one with data.mask, from 0 to {splits - 1}.")
        values = values[:, chosen if splits > 1 else 0]
    if values.shape == (nodes,) and np.isin(values, (0, 1)).all():
        return values.astype(bool)
    if values.ndim == 1 and values.dtype.kind in "iu" and ((values >= 0) & (values < nodes)).all():
        return np.isin(np.arange(nodes), values)
    raise InputError(f"{name} has shape {values.shape}; give one boolean for each of the {nodes:,} nodes.")

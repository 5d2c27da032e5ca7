"""pandas, Polars and Arrow frames, and dicts of arrays. A column is converted only when it is asked for."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from fairfront.errors import InputError
from fairfront.tables.cells import CellStore
from fairfront.tables.reading import Reading, check_size, shown
from fairfront.tables.text import spelled, whole


def is_a(source: object, library: str, *kinds: str) -> bool:
    """Whether `source` is one of these classes of `library`, without importing it."""
    return any(kind.__module__.split(".")[0] == library and kind.__name__ in kinds for kind in type(source).mro())


def load_frame(cells: CellStore, source: Any, reading: Reading) -> None:
    source = source.collect() if is_a(source, "polars", "LazyFrame") else source
    if isinstance(source, Mapping):
        names, columns = list(source), aligned(source)
    elif is_a(source, "pandas", "DataFrame"):
        names, columns = list(source.columns), [column for _, column in source.items()]
    elif is_a(source, "polars", "DataFrame"):
        names, columns = source.columns, source.get_columns()
    elif is_a(source, "pyarrow", "Table"):
        names, columns = source.column_names, source.columns
    else:
        raise InputError(f"Cannot read a {type(source).__name__} as a table; give a path, or a pandas or Polars frame.")
    for name, column in zip(names, columns, strict=True):
        if (
            len(getattr(column, "shape", [0])) != 1
            or not hasattr(column, "__len__")
            or isinstance(column, str | Mapping)
            or len(column) != len(columns[0])
        ):
            raise InputError(f"Column {shown(name)} does not fit the others; give flat columns of one length.")
    rows = len(columns[0]) if columns else 0
    check_size(cells.name, rows=rows, columns=len(names))
    cells.names, cells.rows = tuple(map(str, names)), max(rows - reading.footer, 0)
    cells.array = lambda index: _storable(_array(columns[index]))


def aligned(source: Mapping[Any, Any]) -> list[Any]:
    """The columns, with pandas Series paired by their index, in the order of the first."""
    columns = dict(source)
    series = {name: column for name, column in source.items() if is_a(column, "pandas", "Series")}
    first = next(iter(series), None)
    for name, column in series.items():
        index = series[first].index
        if column.index.equals(index):
            continue
        if not (index.is_unique and len(column) == len(index) and index.isin(column.index).all()):
            raise InputError(
                f"Columns {shown(first)} and {shown(name)} have different indexes, so their rows cannot be paired. "
                "Join them in a data frame, or pair them by position with .to_numpy()."
            )
        columns[name] = column.reindex(index)
    return list(columns.values())


def _array(column: Any) -> np.ndarray:
    if is_a(column, "pandas", "Series", "Index", "ExtensionArray"):
        if column.dtype.kind == "M" and not str(column.dtype).startswith("date3"):
            return column.to_numpy(dtype="datetime64[us]", na_value=np.datetime64("NaT"))
        if isinstance(column.dtype, np.dtype):
            return column.to_numpy()
        if column.dtype.kind == "f":
            return column.to_numpy(dtype=column.dtype.numpy_dtype, na_value=np.nan)
        return np.asarray(column.astype(object))
    if is_a(column, "polars", "Series"):
        if column.dtype.is_integer() and (column.null_count() or "128" in str(column.dtype)):
            column = column.cast(str)
        column = column.to_list() if column.dtype.is_nested() else column.to_numpy()
    elif is_a(column, "pyarrow", "ChunkedArray", "Array") and column.null_count:
        column = column.to_pylist()
    elif isinstance(column, np.ma.MaskedArray):
        column = column.tolist()
    # NumPy would turn a list of large ids and NaN into floats.
    return np.fromiter(column, object, len(column)) if isinstance(column, list | tuple) else np.asarray(column)


def _storable(values: np.ndarray) -> np.ndarray:
    """Numbers, times or text: DuckDB would guess the type of other objects from a sample."""
    if values.dtype.kind in "biu" or values.dtype in (np.float32, np.float64):
        return np.ascontiguousarray(values, values.dtype.newbyteorder("="))
    if values.dtype.kind in "fM":
        return values.astype(np.float64 if values.dtype.kind == "f" else "datetime64[us]")
    objects = values.astype(object, copy=False)
    kinds = set(map(type, objects)) - {type(None)}
    if kinds == {float}:
        return objects.astype(np.float64)
    if kinds <= {str} and all(map(str.isascii, filter(None, objects))):
        return objects
    return np.array([(text := spelled(value)) and whole(str(text)) for value in objects], object)

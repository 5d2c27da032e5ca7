"""pandas and Polars frames and dicts of arrays. A column is converted only when it is asked for."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from fairfront.errors import InputError
from fairfront.tables.cells import Cells, shown
from fairfront.tables.reading import Reading, check_size


def is_frame(source: object, library: str) -> bool:
    """Whether `source` is a data frame of `library`, without importing it."""
    return any((kind.__module__.split(".")[0], kind.__name__) == (library, "DataFrame") for kind in type(source).mro())


def load_frame(cells: Cells, source: Any, reading: Reading) -> None:
    if not (isinstance(source, Mapping) or is_frame(source, "pandas") or is_frame(source, "polars")):
        raise InputError(f"Cannot read a {type(source).__name__} as a table; give a path, or a pandas or Polars frame.")
    if isinstance(source, Mapping):
        names, arrays = list(source), [_from_sequence(values) for values in source.values()]
        for name, array in zip(names, arrays, strict=True):
            if array.ndim != 1 or array.shape != arrays[0].shape:
                raise InputError(f"Column {shown(name)} has shape {array.shape}; give flat columns of one length.")
        rows = len(arrays[0]) if arrays else 0
    else:
        names, rows = list(source.columns), len(source)
    check_size(cells.name, rows=rows, columns=len(names))
    cells.names, cells.rows = tuple(map(str, names)), max(rows - reading.footer, 0)

    def fetch(index: int) -> None:
        if isinstance(source, Mapping):
            values = arrays[index]
        elif is_frame(source, "pandas"):
            values = _from_pandas(source.iloc[:, index])
        else:
            values = _from_polars(source.to_series(index))
        values = _storable(values)
        cells.database.register("incoming", {"value": values})
        cast = "::VARCHAR" if values.dtype == object else ""
        cells.store(f"late{index}", f"SELECT value{cast} AS c{index} FROM incoming")
        cells.database.unregister("incoming")

    cells.fetch = fetch


def _from_sequence(values: Any) -> np.ndarray:
    # NumPy would turn a list of large ids and NaN into floats.
    return np.array(values, dtype=object) if isinstance(values, list | tuple) else np.asarray(values)


def _from_pandas(series: Any) -> np.ndarray:
    if getattr(series.dtype, "tz", None):
        series = series.dt.tz_localize(None)
    if isinstance(series.dtype, np.dtype) and series.dtype != object:
        return series.to_numpy()
    if series.dtype.kind == "f":
        return series.to_numpy(dtype=series.dtype.numpy_dtype, na_value=np.nan)
    return series.astype(object).to_numpy(na_value=None)


def _from_polars(series: Any) -> np.ndarray:
    if getattr(series.dtype, "time_zone", None):
        series = series.dt.replace_time_zone(None)
    if series.dtype.is_integer() and (series.null_count() or "128" in str(series.dtype)):
        series = series.cast(str)
    if series.dtype.is_nested():
        return np.fromiter(series.to_list(), dtype=object, count=len(series))
    return series.to_numpy()


def _storable(values: np.ndarray) -> np.ndarray:
    """Numbers, times or text: DuckDB would guess the type of other objects from a sample."""
    if values.dtype.kind in "biu" or values.dtype in (np.float32, np.float64):
        return values.astype(values.dtype.newbyteorder("="), copy=False)
    if values.dtype.kind == "f":
        return values.astype(np.float64)
    if values.dtype.kind == "M":
        return values.astype("datetime64[us]")
    objects = values.astype(object, copy=False)
    kinds = set(map(type, objects)) - {type(None)}
    if kinds <= {str}:
        return objects
    if kinds == {float}:
        return objects.astype(np.float64)
    return np.frompyfunc(_as_text, 1, 1)(objects)


def _as_text(value: object) -> str | None:
    if isinstance(value, float | np.floating):
        return None if np.isnan(value) else str(value).removesuffix(".0")
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    if isinstance(value, bytes):
        return value.decode()
    return None if value is None else str(value)

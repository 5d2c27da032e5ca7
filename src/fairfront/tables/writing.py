"""Results, as a file or as a data frame."""

import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from fairfront.errors import FairfrontError, InputError
from fairfront.files import atomic
from fairfront.tables.cells import connect, interruptible
from fairfront.tables.frames import is_frame
from fairfront.tables.text import Text

# Yelp's ids may start with '-', and a spreadsheet can call no function with such characters alone.
_FORMULA = r"^([=@\t\r]|[-+].*[^\pL\pN_.-])"


def _arrays(columns: Mapping[str, Text | np.ndarray]) -> dict[str, np.ndarray]:
    arrays = {}
    for name, values in columns.items():
        array = np.append(values.names, np.array([None]))[values.codes] if isinstance(values, Text) else values
        arrays[name] = array.astype(object) if array.dtype.kind in "UT" else array
    return arrays


def write_table(path: Path, columns: Mapping[str, Text | np.ndarray]) -> None:
    """Write Parquet, JSON Lines, TSV or CSV, as the suffix says; a last suffix .gz compresses text.

    In CSV and TSV, text that a spreadsheet would run as a formula gets a leading apostrophe.
    """
    import duckdb

    path = Path(path).expanduser()
    name = path.name.lower()
    suffix = Path(name.removesuffix(".gz")).suffix
    compression = f"COMPRESSION {'gzip' if name.endswith('.gz') else 'uncompressed'}"
    delimited = suffix not in (".parquet", ".pq", ".jsonl", ".ndjson", ".json")
    if delimited:
        options = f"FORMAT csv, HEADER, DELIMITER '{chr(9) if suffix in ('.tsv', '.tab') else ','}', {compression}"
    else:
        options = f"FORMAT json, {compression}" if "json" in suffix else "FORMAT parquet"
    if path.is_dir():
        raise InputError(f"{path} is a folder; give the path of a file to write.")

    arrays = _arrays(columns)
    with tempfile.TemporaryDirectory(prefix="fairfront-") as folder, connect(folder) as database, interruptible():
        database.register("results", {f"c{index}": array for index, array in enumerate(arrays.values())})
        safe = f"CASE WHEN regexp_matches({{0}}, '(?s){_FORMULA}') THEN '''' || {{0}} ELSE {{0}} END"
        headers = list(arrays)
        if delimited:
            headers = [database.execute(f"SELECT {safe.format('$1')}", [text]).fetchall()[0][0] for text in headers]
        selected = []
        for index, (header, array) in enumerate(zip(headers, arrays.values(), strict=True)):
            value = f"c{index}::VARCHAR" if array.dtype == object else f"c{index}"
            value = safe.format(value) if delimited and array.dtype == object else value
            selected.append(duckdb.SQLExpression(value).alias(header))
        database.table("results").select(*selected).create_view("named")
        try:
            with atomic(path) as scratch:
                database.execute(
                    f"COPY named TO ? ({options}, USE_TMP_FILE false)", [str(scratch.absolute())]
                ).fetchall()
        except (OSError, duckdb.IOException) as error:
            # DuckDB's text ends with the system's reason, at times inside JSON.
            reason = getattr(error, "strerror", None) or str(error).rpartition(": ")[2].partition('"')[0]
            raise FairfrontError(f"Cannot write {path}: {reason}.") from None


def as_frame(columns: Mapping[str, Text | np.ndarray], like: object) -> Any:
    """A Polars frame if `like` is one; otherwise a pandas frame, with the index of `like` if it has one."""
    arrays = _arrays(columns)
    if is_frame(like, "polars"):
        import polars

        return polars.DataFrame(
            [
                polars.Series(name, array.tolist(), polars.String)
                if array.dtype == object
                else polars.Series(name, array)
                for name, array in arrays.items()
            ]
        )
    try:
        import pandas
    except ImportError:
        raise FairfrontError("A data frame of results needs pandas; install it, or pass a Polars frame.") from None
    frame = pandas.DataFrame(arrays)
    if isinstance(like, pandas.DataFrame):
        # Rows left out as a footer are the last ones.
        frame.index = like.index[: len(frame)]
    return frame

"""Results, as a file or as a data frame."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np

from fairfront.errors import FairfrontError, InputError
from fairfront.files import atomic
from fairfront.tables import store
from fairfront.tables.frames import is_a
from fairfront.tables.sources import is_address, redacted, source_files
from fairfront.tables.store import Workspace, located, quoted, ranked
from fairfront.tables.text import FORMULA, Text

Columns = Mapping[str, Text | np.ndarray]
_NOT_WRITTEN = re.compile(
    r"\.(xls[xmb]?|ods|zip|7z|rar|tar|tgz|bz2|xz|zstd?|lz4|arrow|feather|ipc|orc|avro|db|sqlite3?|duckdb|pkl|pickle|np[yz]"
    r"|h5|hdf5?|mat|xml|html?|ya?ml|pdf|(parquet|pq)\.gz)(\.gz)?$"
)


def check_output(path: str | os.PathLike[str], inputs: Iterable[object] = ()) -> Path:
    """The path of a table to write. It must name a format that is written, and be no part of the sources `inputs`."""
    written, file = str(path), Path(path).expanduser()
    formats = "Give a file that ends in .csv, .tsv, .jsonl or .parquet; a further .gz compresses text."
    if is_address(written):
        raise InputError(f"{redacted(written)} is an address. {formats}")
    if written.endswith(("/", os.sep)) or file.is_dir():
        raise InputError(f"{written} is a folder. {formats}")
    if suffix := _NOT_WRITTEN.search(file.name.lower()):
        raise InputError(f"{written} cannot be written, since {suffix[0]} is no output format. {formats}")
    for source in (os.path.expanduser(source) for source in inputs if isinstance(source, str | os.PathLike)):
        same = file.exists() and any(map(file.samefile, source_files(source)))
        if same or Path(source).resolve() in file.resolve().parents or file.absolute().match(os.path.abspath(source)):
            raise InputError(f"{written} would overwrite or join the input {redacted(source)}. Write somewhere else.")
    return file


def _arrays(columns: Columns) -> dict[str, np.ndarray]:
    arrays = {name: values.values() if isinstance(values, Text) else values for name, values in columns.items()}
    return {name: array.astype(object) if array.dtype.kind in "UT" else array for name, array in arrays.items()}


class TableWriter:
    """Takes batches of rows in any order, and writes them in the order of their positions when its `with` block ends.

    The suffix chooses Parquet, JSON Lines, TSV or CSV, and a last .gz compresses text. In CSV and TSV, text that a
    spreadsheet would run as a formula gets a leading apostrophe. The file appears whole or not at all.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._path = check_output(path)
        self._store = Workspace(self._path.name)
        self._types: dict[str, np.dtype] = {}
        self._runs: list[Path] = []
        self._pending = self._end = 0
        self._ordered = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        with self._store:
            if failure is None:
                self._write(self._merged())

    def add(self, positions: np.ndarray, columns: Columns) -> None:
        if self._pending >= store.SORTED_AT_ONCE:
            self._flush()
        arrays = _arrays(columns)
        self._types = {name: np.result_type(array, self._types.get(name, array)) for name, array in arrays.items()}
        held = [array.astype("datetime64[us]") if array.dtype.kind == "M" else array for array in arrays.values()]
        self._store.database.register(
            "batch", {"rank": positions} | {f"c{at}": np.ascontiguousarray(a) for at, a in enumerate(held)}
        )
        values = ", ".join(f"c{at}{'::VARCHAR' * (array.dtype == object)} AS c{at}" for at, array in enumerate(held))
        target = "INSERT INTO pending" if self._pending else "CREATE OR REPLACE TABLE pending AS"
        self._store.run(f"{target} SELECT rank, {values} FROM batch")
        self._store.database.unregister("batch")
        self._ordered &= np.array_equal(positions, np.arange(self._end, self._end + len(positions)))
        self._pending, self._end = self._pending + len(positions), max(self._end, int(positions.max(initial=-1)) + 1)

    def _flush(self) -> None:
        self._runs.append(self._store.spill("FROM pending ORDER BY rank"))
        self._store.run("DROP TABLE pending")
        self._pending = 0

    def _merged(self) -> str:
        if not self._runs:
            return "pending" if self._ordered else "(FROM pending ORDER BY rank)"
        self._flush()
        if not self._ordered:
            starts = range(0, self._end, store.SORTED_AT_ONCE)
            self._runs = [self._store.spill(ranked(self._runs, start, start + starts.step)) for start in starts]
        return f"read_parquet({located(*self._runs)}, hive_partitioning = false)"

    def _write(self, rows: str) -> None:
        import duckdb

        name = self._path.name.lower()
        suffix = Path(name.removesuffix(".gz")).suffix
        compression = f"COMPRESSION {'gzip' if name.endswith('.gz') else 'uncompressed'}"
        delimited = suffix not in (".parquet", ".pq", ".jsonl", ".ndjson", ".json")
        if delimited:
            options = f"FORMAT csv, HEADER, DELIMITER '{chr(9) if suffix in ('.tsv', '.tab') else ','}', {compression}"
        else:
            options = f"FORMAT json, {compression}" if "json" in suffix else "FORMAT parquet"
        selected = []
        for index, (header, kind) in enumerate(self._types.items()):
            value = f"c{index}::DATE" if kind == "datetime64[D]" else f"c{index}"
            if delimited and kind.kind == "O":
                value = f"CASE WHEN regexp_matches({value}, '^(?:{FORMULA})') THEN '''' || {value} ELSE {value} END"
            header = "'" * bool(delimited and re.match(FORMULA, header)) + header
            selected.append(f"{value} AS {quoted(header)}")
        try:
            with atomic(self._path) as scratch:
                self._store.copy(f"SELECT {', '.join(selected)} FROM {rows}", scratch, options)
        except (OSError, duckdb.IOException) as error:
            # DuckDB's text ends with the system's reason, at times inside JSON.
            reason = getattr(error, "strerror", None) or str(error).rpartition(": ")[2].partition('"')[0]
            raise FairfrontError(f"Cannot write {self._path}: {reason}.") from None


def write_table(path: str | os.PathLike[str], columns: Columns) -> None:
    """Write all rows at once, as `TableWriter` does."""
    arrays = _arrays(columns)
    with TableWriter(path) as writer:
        writer.add(np.arange(len(next(iter(arrays.values())))), arrays)


def as_frame(columns: Columns, like: object, rows: np.ndarray | None = None) -> Any:
    """A Polars frame if `like` is one; otherwise a pandas frame, indexed as these `rows` of `like` are."""
    arrays = _arrays(columns)
    if is_a(like, "polars", "DataFrame", "LazyFrame"):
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
    frame = pandas.DataFrame(arrays, index=rows)
    for source in like.values() if isinstance(like, Mapping) else [like]:
        if isinstance(source, pandas.DataFrame | pandas.Series):
            # Rows left out as a footer are the last ones.
            return frame.set_axis(source.index[: len(frame)] if rows is None else source.index[rows])
    return frame

"""A table's cells, held in DuckDB under the names c0, c1, ... so that users' names never become SQL."""

import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fairfront.errors import FairfrontError, InputError

if TYPE_CHECKING:
    import duckdb

# Trimming is slow and seldom needed, so it is tried only where the first or last character may be a space.
_TRIMMED = (
    "nullif(CASE WHEN unicode({0}) BETWEEN 33 AND 159 AND unicode(right({0}, 1)) BETWEEN 33 AND 159 THEN {0} "
    "ELSE trim({0}, ' \t\r\n\u00a0\u202f\u3000' || chr(0)) END, '')"
)
_KEY = "('0x' || left(md5(value), 16))::UBIGINT"
MISSING_WORDS = ("na", "n/a", "#n/a", "<na>", "nan", "-nan", "nat", "none", "null", "\\n")


def connect(folder: str) -> "duckdb.DuckDBPyConnection":
    """An in-memory database that downloads nothing and spills only into `folder`."""
    import duckdb

    config: dict[str, Any] = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    database = duckdb.connect(config={**config, "temp_directory": str(Path(folder, "spill"))})
    database.execute("SET enable_progress_bar = false; SET TimeZone = 'UTC'")
    return database


@contextmanager
def interruptible() -> Iterator[None]:
    """Let Ctrl-C out of a query as itself: DuckDB turns it into a RuntimeError."""
    try:
        yield
    except RuntimeError as error:
        if str(error) == "Query interrupted":
            raise KeyboardInterrupt from None
        raise


def shown(value: object, width: int = 40) -> str:
    text = str(value)
    return repr(text if len(text) <= width else text[:width] + "...")


def simplified(name: str) -> str:
    """A column name without the case, spaces, '_' and '-' that people vary."""
    return "".join(name.casefold().replace("_", " ").replace("-", " ").split())


class Cells:
    """The database behind one table. A reader fills the view `source`, or sets `fetch`."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.names: tuple[str, ...] = ()
        self.rows = 0
        self.separator: str | None = None
        self.folder = tempfile.TemporaryDirectory(prefix="fairfront-")
        self.database = connect(self.folder.name)
        self.fetch: Callable[[int], None] = self._fetch_from_source
        self._stored: dict[int, tuple[str, str]] = {}

    def close(self) -> None:
        self.database.close()
        self.folder.cleanup()

    def run(self, sql: str, *parameters: object) -> list[tuple[Any, ...]]:
        with self._querying():
            return self.database.execute(sql, list(parameters)).fetchall()

    def arrays(self, sql: str) -> Mapping[str, Any]:
        with self._querying():
            return self.database.execute(sql).fetchnumpy()

    @contextmanager
    def _querying(self) -> Iterator[None]:
        import duckdb

        try:
            with interruptible():
                yield
        except duckdb.InterruptException:
            raise KeyboardInterrupt from None
        except duckdb.OutOfMemoryException:
            raise FairfrontError(f"{self.name} does not fit in this machine's memory; take a sample of it.") from None

    def load(self) -> None:
        """Read `source` once. Long text and nested values wait until they are asked for, which is seldom."""
        sizes = self.run("SELECT avg(strlen(COLUMNS(*)::VARCHAR)) FROM (FROM source LIMIT 200)")[0]
        short = [index for index, size in enumerate(sizes) if (size or 0) <= 64] or [0]
        self.store("cells", f"SELECT {', '.join(f'c{index}' for index in short)} FROM source")
        self.rows = self.run("SELECT count(*) FROM cells")[0][0]

    def store(self, table: str, query: str) -> None:
        self.run(f"CREATE TABLE {table} AS {query}")
        for name, kind, *_ in self.run(f"DESCRIBE {table}"):
            self._stored[int(name[1:])] = table, kind

    @property
    def all_stored(self) -> bool:
        return len(self._stored) == len(self.names)

    def _fetch_from_source(self, index: int) -> None:
        self.store(f"late{index}", f"SELECT c{index} FROM source")

    def column(self, index: int) -> "Column":
        import duckdb

        if index not in self._stored:
            try:
                self.fetch(index)
            except (duckdb.Error, UnicodeError):
                raise InputError(
                    f"Column {shown(self.names[index])} of {self.name} is damaged or holds invalid text; save it anew."
                ) from None
        table, kind = self._stored[index]
        query = f"(SELECT rowid AS position, c{index} AS raw FROM {table} WHERE rowid < {self.rows})"
        return Column(self, self.names[index], query, kind)

    def where(self, row: int) -> str:
        return f"row {row + 1} of {self.name}"


@dataclass(frozen=True)
class Distinct:
    """The different values of a column, in the order of their keys."""

    codes: NDArray[np.int32]  # (rows,) index into values; -1 for none
    values: NDArray[np.object_]  # (k,)
    keys: NDArray[np.uint64]  # (k,)
    first: NDArray[np.int64]  # (k,) the first row that holds each


@dataclass(frozen=True)
class Column:
    cells: Cells
    name: str
    query: str  # gives (position, raw)
    kind: str  # the DuckDB type of raw

    @property
    def is_float(self) -> bool:
        return self.kind in ("FLOAT", "DOUBLE") or self.kind.startswith("DECIMAL")

    @property
    def is_number(self) -> bool:
        return self.is_float or self.kind.endswith("INT") or self.kind.endswith("INTEGER") or self.kind == "BOOLEAN"

    @property
    def text(self) -> str:
        """SQL for `raw` as a CSV file would hold it, and NULL if empty."""
        if self.is_float:
            whole = "try_cast(raw AS HUGEINT)::VARCHAR"
            return f"CASE WHEN raw = trunc(raw) AND abs(raw) < 1e38 THEN {whole} ELSE nullif(raw::VARCHAR, 'nan') END"
        if self.kind == "JSON":
            string = _TRIMMED.format("(raw ->> '$')")
            return f"CASE json_type(raw) WHEN 'DOUBLE' THEN regexp_replace(raw, '[.]0$', '') ELSE {string} END"
        return _TRIMMED.format("coalesce(try(decode(raw)), hex(raw))" if self.kind == "BLOB" else "raw::VARCHAR")

    @property
    def spellings(self) -> str:
        """SQL for the rows (raw, first, count, cell), one for each spelling, so that each is parsed once."""
        grouped = f"SELECT raw, min(position) AS first, count(*) AS count FROM {self.query} GROUP BY raw"
        return f"(SELECT *, {self.text} AS cell FROM ({grouped}))"

    def spread(self, query: str, empty: np.generic) -> np.ndarray:
        """One result for each row, from a query that gives (raw, result) for each spelling that has one."""
        found = self.cells.arrays(
            f"SELECT position, result FROM {self.query} JOIN ({query}) USING (raw) WHERE result IS NOT NULL"
        )
        results = np.full(self.cells.rows, empty)
        results[found["position"]] = found["result"]
        return results

    def distinct(self, value: str = "cell", *parameters: object) -> Distinct:
        """Number the results of `value`, which is SQL on the trimmed `cell`."""
        run = self.cells.run
        run(f"CREATE OR REPLACE TABLE mapped AS SELECT raw, first, {value} AS value FROM {self.spellings}", *parameters)
        run(
            f"CREATE OR REPLACE TABLE keyed AS SELECT value, {_KEY} AS key, min(first) AS first FROM mapped "
            "WHERE value IS NOT NULL GROUP BY value ORDER BY key, value"
        )
        codes = self.spread(
            "SELECT raw, keyed.rowid::INTEGER AS result FROM mapped JOIN keyed USING (value)", np.int32(-1)
        )
        run("DROP TABLE mapped")
        found = self.cells.arrays("FROM keyed")
        run("DROP TABLE keyed")
        return Distinct(codes, np.asarray(found["value"], dtype=object), found["key"], found["first"])

    def refuse(self, row: int, problem: str, remedy: str) -> InputError:
        """An error that names this column, a row and what the row holds."""
        cell = self.cells.run(f"SELECT {self.text} FROM {self.query} WHERE position = ?", int(row))[0][0]
        held = "is empty" if cell is None else f"has {shown(cell)}"
        if cell is None and 0 < row == self.cells.rows - 1:
            remedy += ", or leave out a totals row with data.footer=1"
        return InputError(f"Column {shown(self.name)} {held} in {self.cells.where(row)}, {problem}. {remedy}.")

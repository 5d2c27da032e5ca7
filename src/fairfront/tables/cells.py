"""A table's cells, held under the names c0, c1, ... so that users' names never become SQL."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from fairfront.errors import InputError
from fairfront.tables import store
from fairfront.tables.reading import check_size, shown
from fairfront.tables.store import Workspace, literal, located, ranked
from fairfront.tables.text import FORMULA, SPACES, Spellings, Text

IN_MEMORY = 256_000_000  # bytes of text
# Trimming is slow and seldom needed, so it is tried only where the first or last character calls for it.
_TRIMMED = (
    "nullif(CASE WHEN unicode({0}) BETWEEN 40 AND 159 AND unicode(right({0}, 1)) BETWEEN 33 AND 159 THEN {0} ELSE "
    f"regexp_replace(trim({{0}}, {literal(SPACES[1:])} || chr(0)), {literal(f'^{chr(39)}({FORMULA})')}, '\\1') END, '')"
)
_NUMBERS = itertools.count()


class CellStore(Workspace):
    """A reader sets `names`, and either calls `load` or sets `rows` and `array`, which gives a column on request."""

    def __init__(self, name: str, parent: Workspace | None = None) -> None:
        super().__init__(name, parent)
        self.names: tuple[str, ...] = ()
        self.rows = 0
        self.separator: str | None = None
        self.array: Callable[[int], np.ndarray] | None = None
        self.table = f"cells{next(_NUMBERS)}"
        self.where: Callable[[int], str] = lambda row: f"row {row + 1} of {name}"
        self._kinds: dict[int, str] = {}
        self._spilled = False

    def load(self, query: str, size: int = 0) -> None:
        """Run a query that gives c0, c1, ... once. `size` is about how many bytes it reads."""
        check_size(self.name, columns=len(self.names))
        self._spilled = size > IN_MEMORY
        if self._spilled:
            rows = f"read_parquet({located(self.spill(query))}, file_row_number = true, hive_partitioning = false)"
            self._create("VIEW", self.table, f"SELECT * RENAME file_row_number AS rowid FROM {rows}")
        else:
            self._create("TABLE", self.table, query)
        self.rows = self.run(f"SELECT count(*) FROM {self.table}")[0][0]
        check_size(self.name, rows=self.rows)

    def _create(self, kind: str, name: str, query: str) -> None:
        self.run(f"CREATE OR REPLACE {kind} {name} AS {query}")
        self.callback(self.run, f"DROP {kind} IF EXISTS {name}")
        table = self.database.table(name)
        self._kinds |= {int(c[1:]): str(of) for c, of in zip(table.columns, table.types, strict=True) if c != "rowid"}

    def column(self, index: int) -> "Column":
        table = f"{self.table}_{index}" if self.array else self.table
        if self.array and index not in self._kinds:
            values = self.array(index)
            self.database.register("incoming", {"value": values})
            cast = "::VARCHAR" if values.dtype == object else ""
            self._create("TABLE", table, f"SELECT value{cast} AS c{index} FROM incoming")
            self.database.unregister("incoming")
        query = f"(SELECT rowid AS position, c{index} AS raw FROM {table} WHERE rowid < {self.rows})"
        return Column(self, self.names[index], query, self._kinds[index])

    def batches(self, order: np.ndarray, size: int) -> Iterator[tuple[NDArray[np.int64], "CellStore"]]:
        """The rows in `order`, `size` at a time. Many spilled rows are merged from sorted runs."""
        runs = []
        if self._spilled and len(order) > size:
            rank = np.empty(self.rows, np.int32)
            rank[order] = np.arange(self.rows, dtype=np.int32)
            for start in range(0, self.rows, store.SORTED_AT_ONCE):
                stop = min(start + store.SORTED_AT_ONCE, self.rows)
                runs.append(self.spill(self._ranked(np.arange(start, stop), rank[start:stop])))
            del rank
        array = self.array and cache(self.array)
        for start in range(0, max(len(order), 1), size):
            rows = order[start : start + size].astype(np.int64)
            with CellStore(self.name, self) as batch:
                batch.names, batch.separator, batch.rows = self.names, self.separator, len(rows)
                batch.where = lambda row, rows=rows: self.where(int(rows[row]))  # type: ignore[misc]
                if array:
                    batch.array = lambda index, rows=rows: array(index)[rows]
                elif runs:
                    batch.load(ranked(runs, start, start + size))
                else:
                    batch.load(f"SELECT * EXCLUDE rank FROM ({self._ranked(rows, np.arange(len(rows)))})")
                yield rows, batch

    def _ranked(self, rows: np.ndarray, rank: np.ndarray) -> str:
        self.database.register("wanted", {"position": rows, "rank": rank})
        columns = ", ".join(f"c{index}" for index in self._kinds)
        return (
            f"SELECT {columns}, rank FROM {self.table} AS cells JOIN wanted ON cells.rowid = position "
            f"WHERE cells.rowid BETWEEN {rows.min(initial=self.rows)} AND {rows.max(initial=0)} ORDER BY rank"
        )


@dataclass(frozen=True)
class Column:
    cells: CellStore
    name: str
    query: str  # gives (position, raw)
    kind: str  # the DuckDB type of raw

    @property
    def is_number(self) -> bool:
        return self.kind.endswith(("INT", "INTEGER", "BOOLEAN", "FLOAT", "DOUBLE")) or self.kind.startswith("DECIMAL")

    @property
    def is_time(self) -> bool:
        return self.kind.startswith(("DATE", "TIMESTAMP")) and not self.kind.endswith("]")

    @property
    def cell(self) -> str:
        """SQL for `raw` as `name_of` spells it."""
        if self.kind in ("FLOAT", "DOUBLE"):
            return (
                f"CASE WHEN isnan(raw) THEN NULL WHEN abs(raw) >= {2 ** (24 if self.kind == 'FLOAT' else 53)} THEN "
                "printf('%.16e', raw) WHEN raw = trunc(raw) THEN raw::BIGINT::VARCHAR ELSE raw::VARCHAR END"
            )
        if self.kind.startswith("DECIMAL"):
            return "regexp_replace(raw::VARCHAR, '[.]0*$', '')"
        return _TRIMMED.format("coalesce(try(decode(raw)), hex(raw))" if self.kind == "BLOB" else "raw::VARCHAR")

    def select(self, value: str, where: str = "true") -> np.ndarray:
        """The result of SQL on `raw`, for each row in order."""
        return self.cells.arrays(f"SELECT {value} AS value FROM {self.query} WHERE {where}")["value"]

    def __iter__(self) -> Iterator[str | None]:
        with self.cells.querying(), self.cells.database.cursor() as cursor:
            cursor.execute(f"SELECT {self.cell} FROM {self.query}")
            while rows := cursor.fetchmany(10_000):
                yield from (cell for (cell,) in rows)

    def _spelled(self, outputs: str) -> tuple[NDArray[np.int32], dict[str, np.ndarray]]:
        """The spelling of each row, or -1 if it is empty, and `outputs` (SQL on `cell`) for each spelling."""
        grouped = f"SELECT raw, min(position) AS first FROM {self.query} GROUP BY raw"
        filled = f"FROM (SELECT *, {self.cell} AS cell FROM ({grouped})) WHERE cell IS NOT NULL"
        self.cells.run(f"CREATE OR REPLACE TABLE spelled AS {filled}")
        pairs = self.cells.arrays(
            f"SELECT position, spelled.rowid::INTEGER AS code FROM {self.query} JOIN spelled USING (raw)"
        )
        codes = np.full(self.cells.rows, -1, np.int32)
        codes[pairs["position"]] = pairs["code"]
        found = dict(self.cells.arrays(f"SELECT {outputs} FROM spelled"))
        self.cells.run("DROP TABLE spelled")
        return codes, found

    def spellings(self) -> Spellings:
        codes, found = self._spelled("cell, first")
        order = np.argsort(found["first"])
        first = found["first"][order]
        codes = np.append(np.argsort(order), -1)[codes]
        return Spellings(codes, found["cell"][order].tolist(), lambda index, *why: self.refuse(first[index], *why))

    def text(self) -> Text:
        codes, found = self._spelled("cell, ('0x' || left(md5(cell), 16))::UBIGINT AS key")
        return Text.merged(codes, found["cell"], found["key"])

    def refuse(self, row: int, problem: str, remedy: str) -> InputError:
        """An error that names this column, a row and what the row holds."""
        cell = self.cells.run(f"SELECT {self.cell} FROM {self.query} WHERE position = ?", int(row))[0][0]
        held = "is empty" if cell is None else f"has {shown(cell)}"
        if cell is None and 0 < row == self.cells.rows - 1:
            remedy += ", or leave out a totals row with data.footer=1"
        return InputError(f"Column {shown(self.name)} {held} in {self.cells.where(row)}, {problem}. {remedy}.")

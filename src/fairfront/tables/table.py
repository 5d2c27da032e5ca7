"""One table, whatever it was read from, and its columns as arrays."""

import os
import re
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from fairfront.errors import InputError
from fairfront.tables.cells import CellStore, Column
from fairfront.tables.databases import load_postgres
from fairfront.tables.dates import read_days
from fairfront.tables.folders import load_files
from fairfront.tables.formats import load_file
from fairfront.tables.frames import load_frame
from fairfront.tables.labels import read_flags, read_labels
from fairfront.tables.numbers import looks_numeric, plain_numbers, read_numbers
from fairfront.tables.reading import DEFAULT, Reading, check_reading, listing, overlaid, shown, simplified
from fairfront.tables.sources import is_address, redacted, source_files, split_source
from fairfront.tables.text import Spellings, Text

_SAMPLE = 2000


class Table:
    """An open table. Every array has one entry for each row, in input order. Close it, or use it in `with`."""

    def __init__(self, cells: CellStore, reading: Reading, usual: Reading, indexes: list[int]) -> None:
        self.name = cells.name
        self.unnamed = tuple(f"column {index + 1}" for index in indexes if not cells.names[index])
        self.columns = tuple(cells.names[index] or f"column {index + 1}" for index in indexes)
        self._cells, self._given, self._usual, self._indexes = cells, reading, usual, indexes
        self._found = DEFAULT
        # Where semicolons or decimal commas are the custom, a point marks thousands.
        self._doubtful = cells.separator == ";" or (usual.decimal == "," and cells.separator not in (",", None))
        self._matches: dict[str, list[str]] = {}
        for name in self.columns:
            self._matches.setdefault(simplified(name), []).append(name)
        # `numbers` usually follows `is_numeric`, which has done its work.
        self._latest: dict[str, NDArray[np.float64] | None] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __len__(self) -> int:
        return self._cells.rows

    def close(self) -> None:
        self._cells.close()

    @property
    def reading(self) -> Reading:
        """The keys as given, or as the columns read so far showed them, for the `usual` of another table."""
        return overlaid(self._usual, self._found, self._given)

    def find(self, name: str) -> str | None:
        """The column that matches `name`, ignoring case, spaces, '_' and '-'."""
        matches = self._matches.get(simplified(name), [])
        if len(matches) > 1:
            both = f"{shown(matches[0])} and {shown(matches[1])}"
            raise InputError(f"{self.name} has two columns that match {shown(name)}, {both}; rename or remove one.")
        return matches[0] if matches else None

    def require(self, name: str, key: str) -> str:
        """As `find`, but without a match the error tells the user to set `key`."""
        if (found := self.find(name)) is not None:
            return found
        headless = ", or list the names in data.header if the file has no header" if self._cells.separator else ""
        raise InputError(
            f"There is no column {shown(name)} in {self.name}, which has {listing(self.columns)}. "
            f"Name the right one with {key}{headless}."
        )

    def kind_of(self, column: str) -> Literal["number", "category", "text", "id"]:
        """A guess from a sample of the rows. Values that seldom repeat and are no prose, dates among them, are ids."""
        cells = self._column(column)
        if cells.is_number or cells.is_time:
            return "number" if cells.is_number else "id"
        sample = Spellings.of(cells.select(cells.cell, f"position % {len(self) // _SAMPLE + 1} = 0").tolist())
        if looks_numeric(sample):
            return "number"
        if len(sample.names) <= max(min((sample.codes >= 0).sum() // 4, 250), 10):
            return "category"
        # Chinese, Japanese and Thai put no spaces between words.
        words = [len(re.findall("[\u0e00-\u0e7f\u3040-\u9fff]{1,3}|\\S*[^\\W\\d]\\S*", name)) for name in sample.names]
        return "text" if np.mean(words) >= 3 else "id"

    def text(self, column: str, *, required: bool = False) -> Text:
        """Ids or categories as typed, without spaces round them. Only an empty cell is missing."""
        text = self._column(column).text()
        if required and (empty := text.codes < 0).any():
            raise self.refuse(
                column, int(empty.argmax()), "but every row needs a value there", "Fill it in or remove the row"
            )
        return text

    def strings(self, column: str) -> NDArray[np.object_]:
        """Free text, and "" where it is empty."""
        cells = self._column(column)
        return cells.select(f"coalesce({cells.cell}, '')")

    def is_numeric(self, column: str) -> bool:
        """Whether the column is meant as numbers, though `numbers` may still refuse one of its cells."""
        self._latest = {column: self._plain(column)}
        return self._latest[column] is not None or looks_numeric(self._column(column).spellings())

    def numbers(self, column: str) -> NDArray[np.float64]:
        """Finite numbers, and NaN where they are missing."""
        values = self._latest.pop(column) if column in self._latest else self._plain(column)
        if values is None:
            cells = self._column(column)
            given = "." if cells.is_number else self._given.decimal
            values, decimal = read_numbers(cells.spellings(), given, self._usual.decimal, self._doubtful)
            self._found = replace(self._found, decimal=decimal or self._found.decimal)
        return values

    def days(self, column: str) -> NDArray[np.float64]:
        """Days since 1970-01-01 UTC, with their fraction, and NaN where they are missing."""
        days, dates = read_days(self._column(column), self._given.dates, self.reading.dates)
        self._found = replace(self._found, dates=dates or self._found.dates)
        return days

    def labels(self, column: str) -> NDArray[np.int8]:
        """1 for spam, 0 for genuine and -1 for unknown."""
        return read_labels(self._column(column).spellings(), self._given, self._usual)

    def flags(self, column: str) -> NDArray[np.int8]:
        """As `labels`, for a detector's decisions, which data.flagged explains in place of data.spam."""
        return read_flags(self._column(column).spellings(), self._given)

    def rows(self, positions: np.ndarray) -> dict[str, np.ndarray]:
        """The cells of these rows, unchanged: numbers and times of a typed source as such, and all else as text."""
        with closing(self._batches(positions, max(len(positions), 1))) as batches:
            table = next(batches)[1]
            return {
                name: _unchanged(table._cells.column(at)) for name, at in zip(self.columns, self._indexes, strict=True)
            }

    def batches(self, size: int, by: str | None = None) -> Iterator[tuple[NDArray[np.int64], "Table"]]:
        """The rows in the order of the dates in column `by`, missing ones last, with their positions in this table.

        Equal dates keep their order. Each batch is closed when the next is drawn.
        """
        order = np.arange(len(self)) if by is None else np.argsort(self.days(by), kind="stable")
        return self._batches(order.astype(np.int32), size)

    def where(self, row: int) -> str:
        """A row, counted from 0, as a message names it: counted from 1, below the header."""
        return self._cells.where(row)

    def refuse(self, column: str, row: int, problem: str, remedy: str) -> InputError:
        """An error that names a column, a row and what the row holds."""
        return self._column(column).refuse(row, problem, remedy)

    def _batches(self, order: np.ndarray, size: int) -> Generator[tuple[NDArray[np.int64], "Table"], None, None]:
        for positions, cells in self._cells.batches(order, size):
            batch = Table(cells, self._given, self.reading, self._indexes)
            batch._doubtful = self._doubtful
            yield positions, batch
            self._found = overlaid(self._found, batch._found)

    def _plain(self, column: str) -> NDArray[np.float64] | None:
        if self._cells.array:
            values = self._cells.array(self._index(column))[: len(self)]
            if values.dtype.kind in "biuf" and not np.isinf(values).any():
                return values.astype(np.float64)
        return plain_numbers(self._column(column), self._given.decimal, self._doubtful)

    def _index(self, name: str) -> int:
        name = name if self.columns.count(name) == 1 else self.require(name, "data.columns")
        return self._indexes[self.columns.index(name)]

    def _column(self, name: str) -> Column:
        return replace(self._cells.column(self._index(name)), name=name)


def _unchanged(column: Column) -> np.ndarray:
    if column.is_time:
        stamps = np.ma.filled(column.select("raw::TIMESTAMP"), np.datetime64("NaT"))
        return stamps.astype("datetime64[D]") if column.kind == "DATE" else stamps
    if column.is_number and not column.kind.startswith(("DECIMAL", "HUGE", "UHUGE")):
        values = column.select("raw")
        if values.dtype.kind == "f" or not np.ma.is_masked(values):
            return np.ma.filled(values, np.nan) if np.ma.is_masked(values) else np.asarray(values)
    return np.array(column.select(column.cell).tolist(), object)


def _distinct_columns(cells: CellStore) -> list[int]:
    """Every column but spacers, which have no name and no cells, and exact copies of an earlier one."""
    indexes, first = [], dict[str, int]()
    for index, name in enumerate(cells.names):
        twin = first.setdefault(simplified(name), index)
        if not name:
            keep = len(cells.column(index).text().keys) > 0
        else:
            keep = (
                twin == index or (cells.column(index).text().row_keys() != cells.column(twin).text().row_keys()).any()
            )
        indexes += [index] if keep else []
    return indexes


def open_cells(source: object, reading: Reading, usual: Reading = DEFAULT) -> tuple[CellStore, Reading]:
    """The cells of any source, which may have no columns at all, and `reading` with the source's own keys."""
    place = None
    if isinstance(source, str | os.PathLike):
        place, reading = split_source(str(source), reading)
    check_reading(reading)
    with ExitStack() as stack:
        if place is None:
            cells = stack.enter_context(CellStore("the data frame"))
            load_frame(cells, source, reading)
        elif re.match(r"postgres(ql)?(\+\w+)?://", place, re.I):
            cells = stack.enter_context(CellStore(redacted(place).partition("?")[0]))
            load_postgres(cells, place, reading)
        elif is_address(place):
            raise InputError(
                f"{redacted(place)} is neither a local file nor a postgresql:// address; download it first."
            )
        elif not (paths := source_files(place)):
            reason = "the folder holds no table" if os.path.isdir(place) else "no such file or directory"
            raise InputError(f"Cannot open {redacted(place)}: {reason}. Give the path of a table.")
        elif paths == [Path(place)]:
            cells = stack.enter_context(CellStore(paths[0].name))
            load_file(cells, paths[0], reading, usual)
        else:
            cells = stack.enter_context(CellStore(Path(place).name or place))
            load_files(cells, paths, place, reading, usual)
        stack.pop_all()
    return cells, reading


def open_table(source: object, reading: Reading = DEFAULT, usual: Reading | None = None) -> Table:
    """Open a file, a folder, a glob, a database, a data frame or a dict of arrays.

    `reading` is binding. `usual`, the reading of a related table, only settles what this one leaves open.
    """
    cells, reading = open_cells(source, reading, usual or DEFAULT)
    try:
        if not cells.names:
            raise InputError(f"{cells.name} is empty; give a table with a header and at least one row.")
        return Table(cells, reading, usual or DEFAULT, _distinct_columns(cells))
    except BaseException:
        cells.close()
        raise

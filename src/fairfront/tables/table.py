"""One table, whatever it was read from, and its columns as arrays."""

import os
import re
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from fairfront.errors import InputError
from fairfront.tables.cells import Cells, Column, shown, simplified
from fairfront.tables.dates import read_days
from fairfront.tables.frames import load_frame
from fairfront.tables.labels import read_labels
from fairfront.tables.numbers import looks_numeric, plain_numbers, read_numbers
from fairfront.tables.reading import Reading, check_reading, check_size
from fairfront.tables.sources import load_file
from fairfront.tables.strays import check_strays
from fairfront.tables.text import Text, read_text


class Table:
    """An open table. Every array has one entry for each row, in input order. Close it, or use it in `with`."""

    def __init__(self, cells: Cells, reading: Reading) -> None:
        self.name = cells.name
        # A separator at the end of each line, or a spacer column, makes a column with no name and no cells.
        self._indexes = [
            index for index, name in enumerate(cells.names) if name or len(cells.column(index).distinct().values)
        ]
        self.unnamed = tuple(f"column {index + 1}" for index in self._indexes if not cells.names[index])
        cells.names = tuple(name or f"column {index + 1}" for index, name in enumerate(cells.names))
        self.columns = tuple(cells.names[index] for index in self._indexes)
        self._cells = cells
        self._reading = reading
        self._matches: dict[str, list[int]] = {}
        for index, name in enumerate(self.columns):
            self._matches.setdefault(simplified(name), []).append(index)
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

    def find(self, name: str) -> str | None:
        """The column that matches `name`, ignoring case, spaces, '_' and '-'."""
        matches = [self.columns[index] for index in self._matches.get(simplified(name), [])]
        if len(matches) > 1:
            both = f"{shown(matches[0])} and {shown(matches[1])}"
            raise InputError(f"{self.name} has two columns that match {shown(name)}, {both}; rename or remove one.")
        return matches[0] if matches else None

    def require(self, name: str, key: str) -> str:
        """As `find`, but without a match the error tells the user to set `key`."""
        if (found := self.find(name)) is not None:
            return found
        listed = ", ".join(map(shown, self.columns[:30]))
        more = f" and {len(self.columns) - 30} more" if len(self.columns) > 30 else ""
        headless = ", or list the names in data.header if the file has no header" if self._cells.separator else ""
        raise InputError(
            f"There is no column {shown(name)} in {self.name}, which has {listed}{more}. "
            f"Name the right one with {key}{headless}."
        )

    def text(self, column: str, *, required: bool = False) -> Text:
        """Ids or categories as typed, without spaces round them. Only an empty cell is missing."""
        return read_text(self._column(column), required=required)

    def is_numeric(self, column: str) -> bool:
        """Whether the column is meant as numbers, though `numbers` may still refuse one of its cells."""
        values = plain_numbers(self._column(column), self._reading.decimal)
        self._latest = {column: values}
        return values is not None or looks_numeric(self._column(column))

    def numbers(self, column: str) -> NDArray[np.float64]:
        """Finite numbers, and NaN where they are missing."""
        cells, decimal = self._column(column), self._reading.decimal
        values = self._latest.pop(column) if column in self._latest else plain_numbers(cells, decimal)
        return read_numbers(cells, decimal) if values is None else values

    def days(self, column: str) -> NDArray[np.float64]:
        """Whole days since 1970-01-01, and NaN where they are missing."""
        return read_days(self._column(column), self._reading.dates)

    def labels(self, column: str) -> NDArray[np.int8]:
        """1 for spam, 0 for genuine and -1 for unknown."""
        return read_labels(self._column(column), self._reading)

    def flags(self, column: str) -> NDArray[np.int8]:
        """As `labels`, for a detector's decisions, to which data.spam and data.unknown do not apply."""
        return read_labels(self._column(column), Reading())

    def where(self, row: int) -> str:
        """A row, counted from 0, as a message names it: counted from 1, below the header."""
        return self._cells.where(row)

    def _column(self, name: str) -> Column:
        if self.columns.count(name) != 1:
            name = self.require(name, "data.columns")
        return self._cells.column(self._indexes[self.columns.index(name)])


def open_cells(source: object, reading: Reading) -> Cells:
    """The cells of a file or a frame, which may have no columns at all."""
    check_reading(reading)
    path = None
    if isinstance(source, str | os.PathLike):
        if re.match(r"[a-z][a-z0-9]+://", str(source)):
            raise InputError(f"{source} is an address, and only local files are read; download it first.")
        path = Path(os.path.expanduser(source))
    cells = Cells("the data frame" if path is None else path.name)
    try:
        if path is None:
            load_frame(cells, source, reading)
        else:
            load_file(cells, path, reading)
        check_size(cells.name, rows=cells.rows)
    except BaseException:
        cells.close()
        raise
    return cells


def open_table(source: object, reading: Reading = Reading()) -> Table:  # noqa: B008
    """Open a CSV, TSV, JSON Lines or Parquet file, a pandas or Polars frame, or a dict of arrays."""
    cells = open_cells(source, reading)
    try:
        if not cells.names:
            raise InputError(f"{cells.name} is empty; give a table with a header and at least one row.")
        check_strays(cells, reading)
        return Table(cells, reading)
    except BaseException:
        cells.close()
        raise

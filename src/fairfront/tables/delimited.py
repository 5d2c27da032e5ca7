"""CSV, TSV and their relatives. DuckDB reads a regular file in place; Python's csv module tidies any other."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

from fairfront.errors import InputError
from fairfront.tables.cells import CellStore
from fairfront.tables.layout import SAMPLE_LINES, Dialect, find_layout, single_spaced
from fairfront.tables.reading import MAX_ROW_BYTES, WHITESPACE, Reading, check_size, row_too_long, shown
from fairfront.tables.store import literal, located
from fairfront.tables.text import spelled

_TOTAL = re.compile(r"((grand|sub)[ -]?)?(total[se]?|sum|summe|gesamt|average|mean|count)([ :(].*)?", re.I)
_UNCLOSED = 'has a quote that is not closed. Quote the whole cell, and write each " in it as "".'


class RaggedError(InputError):
    """A line with more or fewer cells than there are columns. `line` names and quotes it."""

    line = ""


def lines_of(path: Path, name: str) -> Iterator[str]:
    with path.open(encoding="utf-8-sig") as file:
        while line := file.readline(MAX_ROW_BYTES):
            if len(line) == MAX_ROW_BYTES:
                raise row_too_long(name)
            yield line


def write_rows(cells: CellStore, rows: Iterable[Sequence[object]]) -> Path:
    """Python values as a temporary CSV file."""
    with cells.scratch() as path, path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([v if type(v) in (str, int) else spelled(v) for v in row] for row in rows)
    return path


def load_rows(cells: CellStore, rows: Iterable[Sequence[object]]) -> None:
    load_regular(cells, write_rows(cells, chain([range(len(cells.names))], rows)))


def load_regular(cells: CellStore, path: Path, separator: str = ",", skip: int = 1, quote: str = '"') -> None:
    import duckdb

    columns = [f"c{index}" for index in range(len(cells.names))]
    filled = " OR ".join(f"unicode({c}) > 32 OR trim({c}, ' \t') != ''" for c in columns) if cells.separator else "true"
    try:
        cells.load(
            f"FROM read_csv({located(path)}, columns = {dict.fromkeys(columns, 'VARCHAR')}, auto_detect = false, "
            f"header = false, skip = {skip}, delim = {literal(separator)}, quote = '{quote}', escape = '{quote}', "
            f"compression = 'none', hive_partitioning = false, max_line_size = {MAX_ROW_BYTES}) WHERE {filled}",
            path.stat().st_size,
        )
    except duckdb.Error as error:
        if "Maximum line size" in str(error):
            raise row_too_long(cells.name) from None
        raise


def load_delimited(cells: CellStore, path: Path, quoted: bool, reading: Reading, usual: Reading) -> None:
    """Load a file of UTF-8 text, which is `quoted` if it holds a quotation mark."""
    import duckdb

    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_BYTES))
    head = list(islice(lines_of(path, cells.name), SAMPLE_LINES))
    layout = find_layout(head, reading, usual)
    if not layout.names:
        raise InputError(f"{cells.name} has no header in its first {SAMPLE_LINES} lines; remove what is above it.")
    check_size(cells.name, columns=len(layout.names))
    cells.names, cells.separator = tuple(layout.names), layout.separator
    if layout.separator == WHITESPACE:
        blocks = _blocks(path)
        with cells.scratch() as path, path.open("w", encoding="utf-8") as copy:
            copy.writelines(map(single_spaced, blocks))
        layout = Dialect(" ", layout.names, layout.skip)
    quote = _quote(path, cells.name, layout) if quoted else ""
    try:
        if regular := _is_regular(path, layout, quote):
            load_regular(cells, path, layout.separator, layout.skip, quote)
            cells.rows = max(cells.rows - reading.footer, 0)
    except duckdb.Error:
        regular = False
    if not regular:
        load_rows(cells, _tidied(path, cells.name, layout, quote, reading))
    _check_strays(cells, reading)


def _blocks(path: Path) -> Iterator[str]:
    with path.open(encoding="utf-8") as file:
        while block := file.read(1 << 22) + file.readline():
            yield block


def _quote(path: Path, name: str, layout: Dialect) -> str:
    """The quotation mark, if the file uses one.

    Where every line is a whole row as it stands, a quote that is not closed within its cell is no quote at all. Taken
    for one, it would swallow the rows up to the next.
    """
    mark = re.escape(layout.separator)
    opened = re.compile(f'(?:^|{mark}) *"(?!(?:[^"{mark}]|"")*+" *(?:{mark}|$))')
    stray = None
    for number, line in enumerate(lines_of(path, name), 1):
        if len(layout.names) == 1 or (number == layout.skip and '"' in line):
            return '"'
        if number > layout.skip and line.count(layout.separator) != len(layout.names) - 1 and not line.isspace():
            return '"'
        if number > layout.skip and not stray and '"' in line and opened.search(line):
            stray = f"Line {number} of {name} ({shown(line.strip(), 60)})"
    if stray and layout.separator != "\t":
        raise InputError(f"{stray} {_UNCLOSED}")
    return "" if stray else '"'


def _is_regular(path: Path, layout: Dialect, quote: str) -> bool:
    """Whether the file is free of what DuckDB would misread, where it would refuse any other fault.

    It miscounts the lines to skip if they end in different ways or within quotes, and takes an indented quote for text.
    """
    with path.open(encoding="utf-8", newline="") as file:
        head = list(islice(file, layout.skip + 1))
    ends = {line[len(line.rstrip("\r\n")) :] for line in head} - {""}
    if len(ends) > 1 or any(line.count('"') % 2 for line in head[: layout.skip]):
        return False
    indented = re.compile(f'(?:^|{re.escape(layout.separator)})  +"', re.M)
    return not quote or not any('  "' in block and indented.search(block) for block in _blocks(path))


def _tidied(path: Path, name: str, layout: Dialect, quote: str, reading: Reading) -> Iterator[list[str]]:
    """The rows, without empty ones and the footer, which need not have as many cells as a row."""
    padding = re.compile(f'" +(?={re.escape(layout.separator)}|$)')
    lines = (
        padding.sub('"', line) if '" ' in line else line for line in islice(lines_of(path, name), layout.skip, None)
    )
    reader = csv.reader(lines, delimiter=layout.separator, quotechar=quote or None, skipinitialspace=True, strict=True)
    width, end = len(layout.names), layout.skip
    waiting: deque[tuple[int, list[str]]] = deque()
    try:
        for row in reader:
            if any(map(str.strip, row)) and row != ["```"]:
                waiting.append((end + 1, row))
            end = layout.skip + reader.line_num
            if len(waiting) <= reading.footer:
                continue
            number, row = waiting.popleft()
            if len(row) < width or any(map(str.strip, row[width:])):
                line = f"Line {number} of {name} ({shown(layout.separator.join(row), 60)})"
                error = RaggedError(
                    f"{line} has {'more' if len(row) > width else 'fewer'} cells than the {width} names in "
                    f"{'data.header' if reading.header else 'the header'}. Correct the line, or set data.separator "
                    f"(now {layout.separator!r}); data.footer=1 leaves out a last line that is a total or a note."
                )
                error.line = line
                raise error
            yield row[:width]
    except csv.Error:
        raise InputError(f"Line {end + 1} of {name} {_UNCLOSED}") from None


def _check_strays(cells: CellStore, reading: Reading) -> None:
    """Leave out rows of totals at the end, and refuse the header of a second file."""
    columns = ", ".join(f"c{index}" for index in range(len(cells.names)))
    last = cells.run(
        f"SELECT rowid, {columns} FROM {cells.table} WHERE rowid BETWEEN {cells.rows - 4} AND {cells.rows - 1}"
    )
    rows = cells.rows
    for row, *values in reversed(last[1:]):
        filled = [(index, value) for index, value in enumerate(values) if value and value.strip()]
        if not filled or not _TOTAL.fullmatch(filled[0][1].strip()):
            continue
        index, word = filled[0]
        # A reviewer may be called Total, but then has other rows, or fills this one with more than sums.
        sums_only = not any(re.search(r"[^\W\deE]{2}|\d[-/]\d|^[^\W\d]", value) for _, value in filled[1:])
        if not sums_only or cells.run(f"SELECT count(*) > 1 FROM {cells.table} WHERE c{index} = ?", word)[0][0]:
            continue
        if row == cells.rows - 1 and len(filled) < sum(bool(value and value.strip()) for value in last[0][1:]):
            cells.rows -= 1
        else:
            raise InputError(
                f"Column {shown(cells.names[index])} has {shown(word)} in {cells.where(row)}, which looks like a "
                f"totals row. Leave it out with data.footer={reading.footer + rows - row}, or move it up."
            )
    if len(cells.names) > 1 and not cells.names[0].isdigit():
        query = f"SELECT min(rowid) FROM {cells.table} WHERE c1 = $2 AND coalesce(c0, '') IN ($1, chr(65279) || $1)"
        if (row := cells.run(query, *cells.names[:2])[0][0]) is not None and row < cells.rows:
            raise InputError(
                f"The header is repeated in {cells.where(row)}, as when files are joined; remove that row."
            )

"""CSV, TSV and their relatives."""

import mmap
import os
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from fairfront.errors import InputError
from fairfront.tables.cells import Cells, shown
from fairfront.tables.layout import SAMPLE_LINES, Layout, find_layout, single_spaced
from fairfront.tables.reading import MAX_ROW_BYTES, WHITESPACE, Reading, check_size, row_too_long, separator_of


class RaggedError(InputError):
    """A line with more or fewer cells than there are columns. `line` names and quotes it."""

    line = ""


def load_delimited(cells: Cells, blocks: Iterator[str], copy: Path, reading: Reading) -> None:
    """Load text that comes in blocks of whole lines, by way of a regular `copy` that DuckDB can read strictly."""
    import duckdb

    head = next(blocks)
    lines = [line + "\n" for line in head.split("\n", SAMPLE_LINES)[:SAMPLE_LINES]]
    layout = find_layout(lines, separator_of(reading), reading.header)
    if not layout.names:
        raise InputError(f"{cells.name} has no header in its first {SAMPLE_LINES} lines; remove what is above it.")
    check_size(cells.name, columns=len(layout.names))
    body = head[sum(map(len, lines[: layout.skip])) :]
    _write_rows(chain([body], blocks), copy, layout.separator)
    _cut_footer(copy, reading.footer)

    cells.names, cells.separator = tuple(layout.names), layout.separator
    cells.run("SET VARIABLE separator = ?", " " if layout.separator == WHITESPACE else layout.separator)
    columns = ", ".join(f"c{index}: 'VARCHAR'" for index in range(len(layout.names)))
    # With one column, DuckDB takes a blank line for an empty cell.
    not_blank = "WHERE c0 IS NOT NULL" if len(layout.names) == 1 else ""
    try:
        cells.run(
            f"CREATE VIEW source AS FROM read_csv(getvariable('path'), columns = {{{columns}}}, auto_detect = false, "
            "header = false, delim = getvariable('separator'), quote = '\"', escape = '\"', new_line = '\\n', "
            f"strict_mode = true, hive_partitioning = false, max_line_size = {MAX_ROW_BYTES}) {not_blank}"
        )
        cells.load()
    except duckdb.Error as error:
        raise _explain(str(error), cells.name, layout, reading) from None


def _write_rows(blocks: Iterator[str], copy: Path, separator: str) -> None:
    mark = re.escape(" " if separator == WHITESPACE else separator)
    empty_row = re.compile(f'\n(?:[ \t{mark}]|"")++(?=\n)')
    # After two spaces DuckDB would take a quote as part of the cell.
    indented_quote = re.compile(f'([\n{mark}])  +"')
    with copy.open("w", encoding="utf-8", newline="") as file:
        for block in blocks:
            text = "\n" + (single_spaced(block) if separator == WHITESPACE else block)
            if '"' in text and '  "' in text:
                text = indented_quote.sub(r'\1"', text)
            file.write(empty_row.sub("\n", text)[1:])


def _cut_footer(copy: Path, rows: int) -> None:
    """Footers are cut as lines, since they need not have as many cells as a row."""
    if not rows or not copy.stat().st_size:
        return
    with copy.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text:
        end = len(text)
        while rows and end:
            start = text.rfind(b"\n", 0, end - 1) + 1
            rows, end = rows - (end - start > 1), start
    os.truncate(copy, end)


def _explain(message: str, name: str, layout: Layout, reading: Reading) -> InputError:
    if "Maximum line size" in message:
        return row_too_long(name)
    place = re.search(r"Line: (\d+)\n(?:Original Line: \n*(.*))?", message)
    if not place:
        return InputError(f"{name} cannot be read as a table; check data.separator, and that its quotes are closed.")
    line = f"Line {int(place[1]) + layout.skip} of {name} ({shown(place[2] or '', 60)})"
    width = re.search(r"Expected Number of Columns: (\d+) Found: (\d+)", message)
    if not width:
        return InputError(f'{line} has a quote that is not closed. Quote the whole cell, and write each " in it as "".')
    error = RaggedError(
        f"{line} has {'more' if int(width[2]) > int(width[1]) else 'fewer'} cells than the {width[1]} names in "
        f"{'data.header' if reading.header else 'the header'}. Correct the line, or set data.separator "
        f"(now {layout.separator!r}); data.footer=1 leaves out a last line that is a total or a note."
    )
    error.line = line
    return error

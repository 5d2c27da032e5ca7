"""Finding the separator and the header from the first lines of a file.

DuckDB's sniffer is no help here: it takes title rows for the header, and skips rows above a ragged one.
"""

import csv
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass

from fairfront.tables.reading import WHITESPACE, Reading, simplified

SAMPLE_LINES = 200
_TITLE_ROWS = 50
_MARKS = ("\t", ";", ",", "|")
_VALUE = re.compile(r"[-+]?[.,]?\d[\d.,:/ TZ+-]*([eE][-+]?\d+)?")

Record = tuple[list[str], int]  # its cells, and the lines up to its end


@dataclass(frozen=True)
class Dialect:
    separator: str
    names: list[str]
    skip: int  # lines above the first row


def single_spaced(text: str) -> str:
    """Whole lines, with one space between cells and none round them."""
    text = text.replace("\t", " ")
    while "  " in text:
        text = text.replace("  ", " ")
    return text.replace(" \n", "\n").replace("\n ", "\n").strip(" ")


def _records(lines: list[str], separator: str) -> list[Record]:
    if separator == WHITESPACE:
        lines, separator = [single_spaced(line) for line in lines], " "
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    records: list[Record] = []
    # A cell too long for the csv module only ends the sample early.
    with suppress(csv.Error):
        records.extend((cells, reader.line_num) for row in reader if any(cells := [cell.strip() for cell in row]))
    return records


def _usual_width(records: list[Record]) -> tuple[float, int]:
    """The share of records that have the commonest width of two or more, and that width."""
    widths = Counter(len(cells) for cells, _ in records if len(cells) > 1)
    return max(((count / len(records), width) for width, count in widths.items()), default=(0, 1))


def _has_values(cells: list[str]) -> bool:
    """Whether a record holds a number or a date, as rows do and headers seldom do."""
    return any(map(_VALUE.fullmatch, cells))


def _header(records: list[Record]) -> int:
    """Which record is the header: the first of those most like one, down to the first that is clearly a row."""
    width = _usual_width(records)[1]
    fullest = max((sum(map(bool, cells)) for cells, _ in records if len(cells) == width), default=1)
    likeness = []
    for cells, _ in records[:_TITLE_ROWS]:
        fits = len(cells) >= fullest and sum(map(bool, cells)) <= width
        # pandas leaves the name of its index empty.
        filled = min(1 + sum(map(bool, cells[1:])), fullest)
        likeness.append((2 * filled > fullest and not _has_values(cells), fits, filled))
        if _has_values(cells) and fits and filled == fullest:
            break
    return likeness.index(max(likeness))


def _separator(lines: list[str], width: int | None, usual: str | None) -> str:
    marks = [*([usual] if usual and usual != WHITESPACE else []), *_MARKS]
    fits = {separator: _usual_width(_records(lines, separator)) for separator in (*marks, WHITESPACE)}
    if exact := [separator for separator in fits if fits[separator][1] == width]:
        return max(exact, key=fits.__getitem__)
    best = max(marks, key=fits.__getitem__)
    # Any prose has spaces, so they separate only where nothing else does, or where commas are decimal marks.
    spaced, marked = fits[WHITESPACE][0], fits[best][0]
    decimal_commas = best == "," and spaced == 1 > marked and "," not in "".join(lines[:1])
    return WHITESPACE if spaced > 0.5 >= marked or decimal_commas else best


def find_layout(lines: list[str], reading: Reading, usual: Reading) -> Dialect:
    """The layout of a file that starts with `lines`, with no names if it has no header there."""
    if header := reading.header:
        comments = next((at for at, line in enumerate(lines) if not line.startswith(("# ", "#\n"))), len(lines))
        separator = reading.delimiter or _separator(lines[comments:], len(header), usual.delimiter)
        names, records = [str(name) for name in header], _records(lines[comments:], separator)
        repeated = records and list(map(simplified, records[0][0])) == list(map(simplified, names))
        return Dialect(separator, names, comments + (records[0][1] if repeated else 0))
    separator = reading.delimiter or _separator(lines, None, usual.delimiter)
    if not (records := _records(lines, separator)):
        return Dialect(separator, [], 0)
    index = _header(records)
    names, skip = records[index]
    if usual.header and (_has_values(names) or names[0].startswith("#")):
        return find_layout(lines, Reading(header=usual.header, separator=reading.separator), usual)
    # Separators at the end of the header add no column, unless there is something below them.
    while not names[-1] and len(names) > _usual_width(records[index + 1 :])[1]:
        names.pop()
    return Dialect(separator, names, skip)

"""Finding the separator and the header from the first lines of a file."""

import csv
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass

from fairfront.tables.cells import simplified
from fairfront.tables.reading import WHITESPACE

SAMPLE_LINES = 200
_TITLE_ROWS = 50
_VALUE = re.compile(r"[-+]?[.,]?\d[\d.,:/ TZ+-]*([eE][-+]?\d+)?")


@dataclass(frozen=True)
class Layout:
    separator: str
    names: list[str]
    skip: int  # lines above the first row


@dataclass(frozen=True)
class _Record:
    cells: list[str]
    end: int  # lines up to and including this record

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))

    @property
    def has_values(self) -> bool:
        """Whether it holds a number or a date, as rows do and headers seldom do."""
        return any(map(_VALUE.fullmatch, self.cells))


def single_spaced(text: str) -> str:
    """Whole lines, with one space between cells and none round them."""
    text = text.replace("\t", " ")
    while "  " in text:
        text = text.replace("  ", " ")
    return text.replace(" \n", "\n").replace("\n ", "\n").strip(" ")


def _records(lines: list[str], separator: str) -> list[_Record]:
    if separator == WHITESPACE:
        lines, separator = [single_spaced(line) for line in lines], " "
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    records = []
    # A cell too long for the csv module only ends the sample early.
    with suppress(csv.Error):
        for cells in reader:
            record = _Record([cell.strip() for cell in cells], reader.line_num)
            if record.filled:
                records.append(record)
    return records


def _usual_width(records: list[_Record]) -> tuple[float, int]:
    """The share of records that have the commonest width of two or more, and that width."""
    widths = Counter(len(record.cells) for record in records if len(record.cells) > 1)
    return max(((count / len(records), width) for width, count in widths.items()), default=(0, 1))


def _header(records: list[_Record]) -> int:
    """Which record is the header: the first of those most like one, down to the first that is clearly a row."""
    width = _usual_width(records)[1]
    fullest = max((record.filled for record in records if len(record.cells) == width), default=1)
    likeness = []
    for record in records[:_TITLE_ROWS]:
        # pandas leaves the name of its index empty.
        filled = min(record.filled + (not record.cells[0]), fullest)
        fits = len(record.cells) >= fullest and record.filled <= width
        likeness.append((2 * filled > fullest and not record.has_values, fits, filled))
        if record.has_values and fits and filled == fullest:
            break
    return likeness.index(max(likeness))


def _separator(lines: list[str], width: int | None) -> str:
    fits = {separator: _usual_width(_records(lines, separator)) for separator in ("\t", ";", ",", "|", WHITESPACE)}
    if width and (exact := [separator for separator in fits if fits[separator][1] == width]):
        return max(exact, key=fits.__getitem__)
    best = max(("\t", ";", ",", "|"), key=fits.__getitem__)
    # Any prose has spaces, so they separate only where nothing else does, or where commas are decimal marks.
    spaced, marked = fits[WHITESPACE][0], fits[best][0]
    decimal_commas = best == "," and spaced == 1 > marked and "," not in lines[0]
    return WHITESPACE if spaced > 0.5 >= marked or decimal_commas else best


def find_layout(lines: list[str], separator: str | None, header: list[str] | None) -> Layout:
    """The layout of a file that starts with `lines`, with no names if it has no header there."""
    comments = 0
    while header and comments < len(lines) - 1 and lines[comments].startswith(("# ", "#\n")):
        comments += 1
    separator = separator or _separator(lines[comments:], len(header) if header else None)
    records = _records(lines[comments:], separator)
    if header:
        names = [str(name) for name in header]
        repeated = records and list(map(simplified, records[0].cells)) == list(map(simplified, names))
        return Layout(separator, names, comments + (records[0].end if repeated else 0))
    if not records:
        return Layout(separator, [], 0)
    index = _header(records)
    names = records[index].cells
    # Separators at the end of the header add no column, unless there is something below them.
    width = _usual_width(records[index + 1 :])[1]
    while not names[-1] and len(names) > width:
        names.pop()
    return Layout(separator, names, records[index].end)

"""Finding the separator and the header from the first lines of a file."""

import csv
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from fairfront.data.tables.cells import simplified
from fairfront.data.tables.reading import WHITESPACE

SAMPLE_LINES = 200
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


def _usual_width(records: list[_Record]) -> tuple[int, int]:
    """How many records have the commonest width of two or more, and that width."""
    widths = Counter(len(record.cells) for record in records if len(record.cells) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 1))


def _header(records: list[_Record]) -> int:
    """Which record is the header: the first that is about as full as the rows, unless the next is more like one."""
    width = _usual_width(records)[1]
    fullest = max((record.filled for record in records if len(record.cells) == width), default=1)
    for index, record in enumerate(records):
        if 2 * record.filled <= fullest and not (len(record.cells) == width and _is_sparse_header(records, index)):
            continue
        rivals = (rival for rival in islice(records, index + 1, index + 8) if 2 * rival.filled > fullest)
        for rival in rivals:
            if (
                not rival.has_values
                and rival.filled > record.filled
                and record.filled < fullest - (not record.cells[0])
            ):
                break
            if rival.has_values and rival.filled == fullest:
                return index
        else:
            return index
    return 0


def _is_sparse_header(records: list[_Record], index: int) -> bool:
    """Whether only the first name is missing, as above the index that pandas writes."""
    return all(records[index].cells[1:])


def _separator(lines: list[str], width: int | None) -> str:
    samples = {separator: _records(lines, separator) for separator in ("\t", ";", ",", "|", WHITESPACE)}
    fits = {separator: _usual_width(records) for separator, records in samples.items()}
    if width and (exact := [separator for separator in fits if fits[separator][1] == width]):
        return max(exact, key=fits.__getitem__)
    best = max(("\t", ";", ",", "|"), key=fits.__getitem__)
    # Any prose has spaces, so they separate only where nothing else does, or where commas are decimal marks.
    if fits[WHITESPACE][0] > fits[best][0]:
        records = samples[best]
        if 2 * fits[best][0] <= len(records) and 2 * fits[WHITESPACE][0] > len(records):
            return WHITESPACE
        if best == "," and len(records[0].cells) == 1 and " " in records[_header(records)].cells[0]:
            spaced = samples[WHITESPACE]
            if all(len(record.cells) == fits[WHITESPACE][1] for record in spaced):
                return WHITESPACE
    return best


def find_layout(lines: list[str], separator: str | None, header: list[str] | None) -> Layout:
    """The layout of a file that starts with `lines`, at least one of which is not blank."""
    separator = separator or _separator(lines, len(header) if header else None)
    records = _records(lines, separator)
    if header:
        names = [str(name) for name in header]
        repeated = records and list(map(simplified, records[0].cells)) == list(map(simplified, names))
        return Layout(separator, names, records[0].end if repeated else 0)
    if not records:
        return Layout(separator, [], 0)
    index = _header(records)
    names = records[index].cells
    # Separators at the end of the header add no column, unless there is something below them.
    while not names[-1] and len(names) > _usual_width(records[index + 1 :])[1]:
        names.pop()
    return Layout(separator, names, records[index].end)

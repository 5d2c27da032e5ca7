"""The options and limits of reading a table."""

import io
from dataclasses import dataclass

from fairfront.errors import InputError

MAX_ROWS = 100_000_000
MAX_COLUMNS = 2_048
MAX_ROW_BYTES = 2_000_000

WHITESPACE = "whitespace"
SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "space": WHITESPACE, " ": WHITESPACE}


@dataclass(frozen=True, kw_only=True)
class Reading:
    """What a file cannot say about itself. Each field is the key `data.<field>`.

    Attributes:
        separator: One character, or "whitespace" for runs of spaces and tabs. None finds it from the file.
        encoding: Any text encoding that Python knows.
        decimal: "." or ",". None finds it from each column.
        dates: "day_first", "month_first" or a strptime format.
        header: The column names of a file that has no header line.
        spam: The label value that means spam.
        unknown: A label value that means unlabelled.
        footer: How many last rows to leave out, such as a totals row.
    """

    separator: str | None = None
    encoding: str = "utf-8"
    decimal: str | None = None
    dates: str | None = None
    header: list[str] | None = None
    spam: str | None = None
    unknown: str | None = None
    footer: int = 0


def separator_of(reading: Reading) -> str | None:
    return reading.separator and SEPARATOR_NAMES.get(reading.separator, reading.separator)


def check_reading(reading: Reading) -> None:
    separator = separator_of(reading)
    if separator not in (None, WHITESPACE) and (len(separator or "") != 1 or separator in ('"', "\n", "\r", "\0")):
        raise InputError(f"data.separator is {separator!r}; give one character, tab or whitespace.")
    if reading.decimal not in (None, ".", ","):
        raise InputError(f"data.decimal is {reading.decimal!r}; give '.' or ','.")
    if reading.dates not in (None, "day_first", "month_first") and "%" not in str(reading.dates):
        raise InputError(f"data.dates is {reading.dates!r}; give day_first, month_first or a format such as %d/%m/%Y.")
    if reading.footer < 0:
        raise InputError(f"data.footer is {reading.footer}; give the number of last rows to leave out.")
    if reading.header is not None and not reading.header:
        raise InputError("data.header is empty; list the column names, or set it to null.")
    try:
        io.TextIOWrapper(io.BytesIO(), reading.encoding)
    except LookupError:
        raise InputError(f"data.encoding is {reading.encoding!r}; give one such as utf-8, cp1252 or utf-16.") from None


def check_size(name: str, *, rows: int = 0, columns: int = 0) -> None:
    if rows > MAX_ROWS:
        raise InputError(f"{name} has more than {MAX_ROWS:,} rows, which is the limit; split it or take a sample.")
    if columns > MAX_COLUMNS:
        raise InputError(f"{name} has {columns:,} columns and the limit is {MAX_COLUMNS:,}; leave some out.")


def row_too_long(name: str) -> InputError:
    return InputError(
        f"{name} has a row of more than {MAX_ROW_BYTES:,} bytes, which is the limit; "
        "shorten its longest cell, or close a quote that was left open."
    )

"""The options and limits of reading a table."""

import io
from dataclasses import dataclass, fields

from fairfront.errors import InputError

MAX_ROWS = 100_000_000
MAX_COLUMNS = 2_048
MAX_ROW_BYTES = 2_000_000

WHITESPACE = "whitespace"
_SEPARATORS = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "space": WHITESPACE, " ": WHITESPACE}


@dataclass(frozen=True, kw_only=True)
class Reading:
    """What a table cannot say about itself. Each field is the key `data.<field>`.

    Attributes:
        separator: One character, or "whitespace" for runs of spaces and tabs. None finds it from the file.
        encoding: Any text encoding that Python knows. A byte-order mark overrules it.
        decimal: "." or ",". None finds it from each column.
        dates: "day_first", "month_first" or a strptime format.
        header: The column names of a file that has no header line.
        spam: The label value that means spam.
        unknown: A label value that means unlabelled.
        flagged: The value that means flagged, in a column of a detector's decisions.
        footer: How many last rows to leave out, such as a note.
        table: The table of a database, the sheet of a workbook or the file in a zip archive.
        query: A SELECT statement for a database.
    """

    separator: str | None = None
    encoding: str = "utf-8"
    decimal: str | None = None
    dates: str | None = None
    header: list[str] | None = None
    spam: str | None = None
    unknown: str | None = None
    flagged: str | None = None
    footer: int = 0
    table: str | None = None
    query: str | None = None

    @property
    def delimiter(self) -> str | None:
        return self.separator and _SEPARATORS.get(self.separator, self.separator)


DEFAULT = Reading()
KEYS = tuple(field.name for field in fields(Reading))


def overlaid(*readings: Reading) -> Reading:
    """The keys that could hold for another table too, each from the last of `readings` that sets it."""
    keys = [key for key in KEYS if key not in ("footer", "table", "query")]
    given = [(key, getattr(reading, key)) for reading in readings for key in keys]
    return Reading(**{key: value for key, value in given if value != getattr(DEFAULT, key)})


def check_reading(reading: Reading) -> None:
    separator = reading.delimiter
    if separator not in (None, WHITESPACE) and (len(separator or "") != 1 or separator in ('"', "\n", "\r", "\0")):
        raise InputError(f"data.separator is {separator!r}; give one character, tab or whitespace.")
    if reading.decimal not in (None, ".", ","):
        raise InputError(f"data.decimal is {reading.decimal!r}; give '.' or ','.")
    if reading.dates not in (None, "day_first", "month_first") and "%" not in str(reading.dates):
        raise InputError(f"data.dates is {reading.dates!r}; give day_first, month_first or a format such as %d/%m/%Y.")
    if not isinstance(reading.footer, int) or reading.footer < 0:
        raise InputError(f"data.footer is {reading.footer}; give the number of last rows to leave out.")
    if reading.header is not None and not reading.header:
        raise InputError("data.header is empty; list the column names, or set it to null.")
    if reading.table and reading.query:
        raise InputError("data.table is set, and so is data.query; give one of them.")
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


def shown(value: object, width: int = 40) -> str:
    text = str(value)
    return repr(text if len(text) <= width else text[:width] + "...")


def listing(names: list[str] | tuple[str, ...]) -> str:
    return ", ".join(map(shown, names[:30])) + (f" and {len(names) - 30} more" if len(names) > 30 else "")


def simplified(name: str) -> str:
    """A name without the case, spaces, '_' and '-' that people vary."""
    return "".join(name.casefold().replace("_", " ").replace("-", " ").split())


def choose(name: str, tables: list[str], wanted: str | None) -> str:
    """Among the `tables` of a database, workbook or archive: the one `wanted`, or the only one, or `reviews`."""
    if wanted in tables or (wanted is None and len(tables) == 1):
        return wanted or tables[0]
    matches = [table for table in tables if simplified(table) == simplified(str(wanted or "reviews"))]
    if len(matches) == 1:
        return matches[0]
    if not tables:
        raise InputError(f"{name} holds no table.")
    lacking = f", and no {shown(wanted)}" if wanted else ""
    raise InputError(f"{name} holds {listing(tables)}{lacking}. Name one with data.table, or add ?table=NAME to it.")

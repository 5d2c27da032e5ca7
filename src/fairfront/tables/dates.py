"""Dates, as whole days since 1970-01-01. A time and its zone are left out, so the day is the one written."""

import re
from datetime import date

import numpy as np
from numpy.typing import NDArray

from fairfront.errors import InputError
from fairfront.tables.cells import MISSING_WORDS, Column, shown

_TIME = (
    r"(?i)(T|,?\s+(at\s+)?)(\d{1,2}:\d\d(:\d\d([.,]\d+)?)?(\s*[ap]\.?m\.?)?|\d{6}(\.\d+)?)"
    r"\s*(Z|UTC|GMT|[A-Z]{1,3}T)?\s*([-+]\d\d?(:?\d\d)?)?(\[[\w/]+\])?"
)
# Unix times from 1973 to 2099, in seconds, milli-, micro- or nanoseconds: no two of these ranges overlap.
_UNIX = " ".join(
    f"WHEN try_cast(cell AS DOUBLE) / {unit} BETWEEN 1e8 AND 4.1e9 "
    f"THEN (DATE '1970-01-01' + floor(cell::DOUBLE / {unit} / 86400)::INTEGER)::VARCHAR"
    for unit in ("1", "1e3", "1e6", "1e9")
)
# A spreadsheet's day numbers from 1990 on; as days since 1970 they would be in the 2060s or later.
_SERIAL = (
    "WHEN try_cast(cell AS DOUBLE) BETWEEN 32874 AND 73050 "
    "THEN (DATE '1899-12-30' + floor(cell::DOUBLE)::INTEGER)::VARCHAR"
)
# There are far fewer days than times, so DuckDB drops the times and Python parses only the days.
_DAY = f"CASE {_UNIX} {_SERIAL} ELSE regexp_replace(cell, '{_TIME}', '') END"
_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {name[:size]: month for month, name in enumerate(_MONTH_NAMES.split(), 1) for size in (3, 4, 9)}
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+")
_PARTS = re.compile(r"(\d{1,4}|[a-z]+)([-/., ]+)(\d{1,2}|[a-z]+)[-/., ]+(\d{1,4})\.?", re.ASCII)
_ORDERS = {"day_first": "dmy", "month_first": "mdy"}
_ALL_ORDERS = ("dmy", "mdy", "ymd")
_EPOCH = date(1970, 1, 1).toordinal()


def _day(parts: tuple[str, ...], order: str) -> int | None:
    year, month, day = (parts[order.index(part)] for part in "ymd")
    try:
        century = {4: 0, 2: 1900 if int(year) >= 69 else 2000}[len(year)]
        return date(century + int(year), _MONTHS.get(month) or int(month), int(day)).toordinal() - _EPOCH
    except (KeyError, ValueError):
        return None


def _readings(text: str) -> dict[str, int]:
    """The day that `text` names, for each order of day, month and year that the rest of its column may have."""
    text = re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", _WEEKDAY.sub("", text.lower()))
    if compact := re.fullmatch(r"((?:19|20)\d\d)(\d\d)(\d\d)(?:\d{6}|\.0+)?", text):
        parts, order = compact.groups(), "ymd"
    elif match := _PARTS.fullmatch(text):
        parts = match.group(1, 3, 4)
        if len(parts[0]) == 4 and parts[0].isdigit():
            order = "ymd"
        elif parts[0].isalpha() or parts[1].isalpha():
            order = "mdy" if parts[0].isalpha() else "dmy"
        else:
            orders = _ALL_ORDERS[:2] if "." in match[2] else _ALL_ORDERS
            return {order: day for order in orders if (day := _day(parts, order)) is not None}
    else:
        return {}
    day = _day(parts, order)
    return {} if day is None else dict.fromkeys(_ALL_ORDERS, day)


def read_days(column: Column, dates: str | None) -> NDArray[np.float64]:
    import duckdb

    if dates and "%" in dates and not column.kind.startswith(("DATE", "TIMESTAMP")):
        # The empty text of a failed parse is then refused as any other cell that is no date.
        value = "CASE WHEN cell IS NULL OR list_contains(?, lower(cell)) THEN NULL ELSE "
        value += "coalesce(try_strptime(cell, ?)::DATE::VARCHAR, '') END"
        try:
            found = column.distinct(value, list(MISSING_WORDS), dates)
        except (duckdb.InvalidInputException, duckdb.BinderException, duckdb.NotImplementedException):
            raise InputError(f"data.dates is {shown(dates)}, which is not a format such as %d/%m/%Y.") from None
        not_a_date = f"which does not match data.dates={dates}", "Correct the cell or that key"
    else:
        found = column.distinct(_DAY)
        not_a_date = "which is not a date", "Correct it, or give its format, as in data.dates=%d/%m/%Y"

    orders = {_ORDERS[dates]} if dates in _ORDERS else set(_ALL_ORDERS)
    settled_by = f"data.dates={dates}"
    readings: dict[int, dict[str, int]] = {}
    for index in np.argsort(found.first):
        if found.values[index].lower() in MISSING_WORDS:
            continue
        row = found.first[index]
        readings[index] = days = _readings(found.values[index])
        if not days:
            raise column.refuse(row, *not_a_date)
        if orders.isdisjoint(days):
            problem = f"which has its day and month in another order than {settled_by}"
            raise column.refuse(row, problem, "Write the whole column one way, and check data.dates")
        if not orders <= days.keys():
            orders, settled_by = orders & days.keys(), f"row {row + 1}"

    results = np.full(len(found.values) + 1, np.nan)
    for position, days in readings.items():
        results[position], *others = {days[order] for order in orders}
        if others:
            remedy = "Set data.dates to day_first, month_first or a format such as %y-%m-%d"
            raise column.refuse(found.first[position], "where the order of day, month and year is ambiguous", remedy)
    return results[found.codes]

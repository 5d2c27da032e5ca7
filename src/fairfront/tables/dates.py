"""Stamps, as days since 1970-01-01 UTC. Every path counts whole microseconds, so one instant is one float."""

import re
from array import array
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache, partial

import numpy as np
from numpy.typing import NDArray

from fairfront.errors import InputError
from fairfront.tables.cells import Column
from fairfront.tables.numbers import UNCAST, plain_numbers
from fairfront.tables.reading import DEFAULT, Reading, shown
from fairfront.tables.text import MISSING_WORDS, Refuse, name_of, refusal

_DAY = 86_400_000_000
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_ISO = r"\d{4}-\d\d-\d\d[T ]([01]\d|2[0-3]):\d\d:\d\d(\.\d+)?(Z|[-+]\d\d(:?\d\d)?)?"
_TIME = re.compile(
    r"(?:t|,?\s+(?:at\s+)?|(?<=^\d{8}))(\d\d?(?=:)|\d\d(?=\d{4})):?(\d\d)(?::?(\d\d)(?:[.,](\d+))?)?\s*(?:([ap])\.?m\b\.?)?"
    r"\s*([a-z]{1,4})?\s*(?:([-+])(\d\d?):?(\d\d)?)?(?:\s*\[[\w/]+\]|\s+\([^)]*\)|\s+utc)?(?=\s+\d{4}$|$)"
)
_ZONES = {
    **{"z": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "bst": 1, "cet": 1, "cest": 2, "eet": 2, "eest": 3, "msk": 3},
    **{"ist": 5.5, "sgt": 8, "hkt": 8, "jst": 9, "kst": 9, "aest": 10, "aedt": 11, "nzst": 12, "nzdt": 13, "brt": -3},
    **{"edt": -4, "est": -5, "cdt": -5, "cst": -6, "mdt": -6, "mst": -7, "pdt": -7, "pst": -8, "hst": -10},
}
_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {name[:size]: month for month, name in enumerate(_MONTH_NAMES.split(), 1) for size in (3, 4, 9)}
_FILLER = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+|(?<=\d)(st|nd|rd|th)\b")
_PARTS = re.compile(r"(\d{1,4}|[a-z]+)([-/., ]+)(\d{1,2}|[a-z]+)[-/., ]+(\d{1,4})\.?", re.ASCII)
_ORDERS = {"day_first": "dmy", "month_first": "mdy"}
_ALL_ORDERS = ("dmy", "mdy", "ymd")

Split = Callable[[str], tuple[str, int]]  # a cell -> its day as written, and the microseconds from then to the stamp


def _counted(numbers: np.ndarray) -> np.ndarray:
    """Microseconds for Unix times from 1973 to 2099 and a spreadsheet's days from 1990, whose ranges do not overlap."""
    micros = np.where((numbers >= 32874) & (numbers <= 73050), np.round((numbers - 25569) * 864e5) * 1e3, np.nan)
    for unit in (1, 1e3, 1e6, 1e9):
        fits = (numbers >= 1e8 * unit) & (numbers <= 4.1e9 * unit)
        micros[fits] = np.round(numbers[fits] * 1e6 / unit if unit == 1 else numbers[fits] / (unit / 1e6))
    return micros


@lru_cache(2**14)
def _split(cell: str) -> tuple[str, int]:
    text = cell.lower()
    if re.fullmatch(r"\d+([.,]\d*)?(e\+?\d+)?", text):
        micros = _counted(np.array([min(float(text.replace(",", ".")), 1e30)]))[0]
        if not np.isnan(micros):
            return "1970-01-01", int(micros)
    if not (time := _TIME.search(text)):
        return text, 0
    hour, minute, second, fraction, half, zone, sign, hours, minutes = time.groups()
    if int(hour) > (12 if half else 24) or int(minute) > 59 or int(second or 0) > 60 or (zone or "z") not in _ZONES:
        return "", 0
    offset = int(sign + "1") * (60 * int(hours) + int(minutes or 0)) if sign else int(60 * _ZONES[zone or "z"])
    clock = 60 * (int(hour) % 12 + 12 * (half == "p") if half else int(hour)) + int(minute) - offset
    micros = (60 * clock + int(second or 0)) * 10**6 + int((fraction or "")[:6].ljust(6, "0"))
    return text[: time.start()] + text[time.end() :], micros


def _split_by(form: str, cell: str) -> tuple[str, int]:
    try:
        stamp = datetime.strptime(cell, form.replace("%-", "%").replace("%g", "%f"))
    except (ValueError, re.error) as error:
        if isinstance(error, re.error) or str(error).endswith(f"in format {form!r}"):
            raise InputError(f"data.dates is {shown(form)}, which is not a format such as %d/%m/%Y.") from None
        return "", 0
    return "1970-01-01", (stamp.replace(tzinfo=stamp.tzinfo or UTC) - _EPOCH) // timedelta(microseconds=1)


def _day(parts: tuple[str, ...], order: str) -> int | None:
    year, month, day = (parts[order.index(part)] for part in "ymd")
    try:
        century = {4: 0, 2: 1900 if int(year) >= 69 else 2000}[len(year)]
        return (date(century + int(year), _MONTHS.get(month) or int(month), int(day)) - _EPOCH.date()).days
    except (KeyError, ValueError):
        return None


@lru_cache(2**10)
def _readings(text: str) -> dict[str, int]:
    """The day that `text` names, for each order of day, month and year that the rest of its column may have."""
    text = _FILLER.sub("", text)
    if compact := re.fullmatch(r"((?:19|20)\d\d)(\d\d)(\d\d)(?:\.0+)?", text):
        parts, order = compact.groups(), "ymd"
    elif not (match := _PARTS.fullmatch(text)):
        return {}
    elif len((parts := match.group(1, 3, 4))[0]) == 4 and parts[0].isdigit():
        order = "ymd"
    elif parts[0].isalpha() or parts[1].isalpha():
        order = "mdy" if parts[0].isalpha() else "dmy"
    else:
        orders = _ALL_ORDERS[:2] if "." in match[2] else _ALL_ORDERS
        return {order: day for order in orders if (day := _day(parts, order)) is not None}
    return {} if (day := _day(parts, order)) is None else dict.fromkeys(_ALL_ORDERS, day)


def _parse(
    cells: Iterable[str | None], refuse: Refuse, dates: str | None, usual: str | None
) -> tuple[np.ndarray, str | None]:
    formatted = "%" in (dates or "")
    split: Split = lru_cache(2**14)(partial(_split_by, str(dates))) if formatted else _split
    codes, clock = array("i"), array("q")
    written: dict[str, tuple[int, int]] = {}  # each day's code and first row
    orders, settled_by = {_ORDERS[dates]} if dates in _ORDERS else set(_ALL_ORDERS), f"data.dates={dates}"
    for row, cell in enumerate(cells):
        day, micros = (None, 0) if cell is None or cell.lower() in MISSING_WORDS else split(cell)
        if day is not None and day not in written:
            written[day] = len(written), row
            if not (possible := _readings(day).keys()) and formatted:
                raise refuse(row, f"which does not match data.dates={dates}", "Correct the cell or that key")
            if not possible:
                raise refuse(row, "which is not a date", "Correct it, or give its format, as in data.dates=%d/%m/%Y")
            if orders.isdisjoint(possible):
                problem = f"which has its day and month in another order than {settled_by}"
                raise refuse(row, problem, "Write the whole column one way, and check data.dates")
            if not orders <= possible:
                orders, settled_by = orders & possible, shown(cell)
        codes.append(-1 if day is None else written[day][0])
        clock.append(micros)
    shown_by_cells = {order: key for key, order in _ORDERS.items() if orders == {order}}
    if _ORDERS.get(usual or "") in orders:
        orders = {_ORDERS[str(usual)]}
    days = np.full(len(written) + 1, np.nan)
    for day, (code, row) in written.items():
        days[code], *others = {_readings(day)[order] for order in orders}
        if others:
            remedy = "Set data.dates to day_first, month_first or a format such as %y-%m-%d"
            raise refuse(row, "where the order of day, month and year is ambiguous", remedy)
    return (days[np.asarray(codes)] * _DAY + np.asarray(clock)) / _DAY, next(iter(shown_by_cells.values()), dates)


def read_days(column: Column, dates: str | None, usual: str | None) -> tuple[NDArray[np.float64], str | None]:
    """The stamps, and the value of data.dates that they show."""
    if column.is_time:
        return column.select(f"coalesce(epoch_us(raw) / {_DAY}, 'nan')"), None
    if dates is None and "%" in (usual or ""):
        with suppress(InputError):
            return _parse(column, column.refuse, usual, None)
    if "%" not in (dates or ""):
        if column.kind == "VARCHAR":
            days = column.select(
                "coalesce(CASE WHEN strlen(raw) = 10 AND raw[5] = '-' THEN epoch_us(try_cast(raw AS DATE)) WHEN "
                f"regexp_full_match(raw, '{_ISO}') THEN epoch_us(try_cast(raw AS TIMESTAMPTZ)) END / {_DAY}, {UNCAST})"
            )
            if not np.isinf(days).any():
                return days, None
        if (numbers := plain_numbers(column, ".")) is not None:
            micros = _counted(numbers)
            if np.array_equal(np.isnan(micros), np.isnan(numbers)):
                return micros / _DAY, None
    return _parse(column, column.refuse, dates, usual)


def days_of(values: Sequence[object], reading: Reading = DEFAULT, column: str = "date") -> NDArray[np.float64]:
    """Python values, read as a table's column of them would be. `reading` settles what they leave open."""
    cells = [name_of(value) for value in values]
    if "%" in (reading.dates or ""):
        with suppress(InputError):
            return _parse(cells, refusal(column, cells), reading.dates, None)[0]
    return _parse(cells, refusal(column, cells), None, reading.dates)[0]


def stamps_of(days: np.ndarray) -> NDArray[np.datetime64]:
    """Days as datetime64, in UTC: bare dates if all are whole."""
    whole = np.floor(days)
    dates = whole.astype("datetime64[D]")
    return dates + np.round((days - whole) * _DAY).astype("timedelta64[us]") if (days > whole).any() else dates

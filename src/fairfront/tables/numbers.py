"""Numbers, with a decimal point or a decimal comma."""

import math
import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fairfront.tables.cells import Column
from fairfront.tables.reading import DEFAULT, Reading, shown
from fairfront.tables.store import literal
from fairfront.tables.text import MISSING_WORDS, Spellings

# SQL for what could not be cast: NaN if it is missing, and otherwise infinity, which calls for a closer look.
UNCAST = (
    f"CASE WHEN raw IS NULL OR lower(raw) IN ('', {', '.join(map(literal, sorted(MISSING_WORDS)))}) "
    "THEN 'nan'::DOUBLE ELSE 'inf'::DOUBLE END"
)
_GROUPING = "' \u2019\u00a0\u202f"
_NUMBER = r"[-+\u2212]?((\d+|[1-9]\d{{0,2}}([{1}]\d{{3}})+)([{0}]\d*)?|[{0}]\d+)([eE][-+]?\d+)?"
_FORMS = [
    (re.compile(_NUMBER.format(mark, marks)), str.maketrans(mark + "\u2212", ".-", marks))
    for mark, marks in ((".", "," + _GROUPING), (",", "." + _GROUPING))
]
_BOOLEANS = {"true": 1.0, "false": 0.0}
# Money, percentages and infinity are not read, but a column of them is no list of categories either.
_MONEY = "$\u00a2-\u00a5\u20a0-\u20cf"
_LOOKS_NUMERIC = re.compile(
    rf"[-+(\u2212]?[{_MONEY}]?\s?((\d+([.,{_GROUPING}]\d{{3}})*([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?|inf|infinity)"
    rf"\s?[{_MONEY}%)-]?|true|false",
    re.I,
)


def plain_numbers(column: Column, decimal: str | None, doubtful: bool = False) -> NDArray[np.float64] | None:
    """The column's numbers in one pass, or None if any cell needs a closer look."""
    if column.is_number:
        value = "coalesce(raw::DOUBLE, 'nan')"
    elif column.kind == "VARCHAR":
        # DuckDB's cast is lenient: it takes 1_000 and +-1.
        odd = "contains(raw, '_') OR contains(raw, '+-')"
        if decimal == ",":
            odd += " OR contains(raw, '.')"
        elif decimal is None and doubtful:
            odd += " OR raw LIKE '%.___' OR raw LIKE '%.___ %'"
        value = f"CASE WHEN {odd} THEN 'inf'::DOUBLE ELSE coalesce(try_cast(raw AS DOUBLE), {UNCAST}) END"
    else:
        return None
    values = column.select(value)
    return None if np.isinf(values).any() else values


def looks_numeric(found: Spellings) -> bool:
    """Whether more than half of the cells that are not missing are meant as numbers."""
    votes = [
        0 if name.lower() in MISSING_WORDS else 1 if _LOOKS_NUMERIC.fullmatch(name) else -1 for name in found.names
    ]
    return not any(votes) or bool(np.array([*votes, 0], np.int8)[found.codes].sum() > 0)


def _readings(name: str) -> list[float]:
    """The number with a decimal point and with a decimal comma; infinity where it is none."""
    if name.lower() in MISSING_WORDS or name.lower() in _BOOLEANS:
        return [_BOOLEANS.get(name.lower(), math.nan)] * 2
    return [float(name.translate(plain)) if form.fullmatch(name) else math.inf for form, plain in _FORMS]


def read_numbers(
    found: Spellings, decimal: str | None, usual: str | None, doubtful: bool = False
) -> tuple[NDArray[np.float64], str | None]:
    """The numbers, and the decimal mark if the cells show it. If `doubtful`, even 1.234 may be a thousand and more."""
    point, comma = np.array([*map(_readings, found.names), [math.nan] * 2]).T
    needs_comma, needs_point = np.isinf(point), np.isinf(comma)
    if (junk := needs_comma & needs_point).any():
        raise found.refuse(
            int(junk.argmax()), "which is not a finite number", "Write a plain number there, or leave it empty"
        )
    if decimal and (other := needs_comma if decimal == "." else needs_point).any():
        raise found.refuse(int(other.argmax()), f"but data.decimal is {decimal!r}", "Correct the cell or that key")
    if needs_comma.any() and needs_point.any():
        problem = f"with a decimal comma, but {shown(found.names[needs_point.argmax()])} has a decimal point"
        raise found.refuse(int(needs_comma.argmax()), problem, "Write the whole column one way")
    mark = decimal or ("," if needs_comma.any() else "." if needs_point.any() else None)
    ambiguous = [int(i) for i in np.flatnonzero(abs(point - comma) > 0) if doubtful or "," in found.names[i]]
    if ambiguous and not (mark := mark or usual):
        remedy = "Give the decimal mark with data.decimal=. or \"data.decimal=','\""
        raise found.refuse(ambiguous[0], "where the mark could be for thousands or for decimals", remedy)
    return (comma if mark == "," else point)[found.codes], mark


def numbers_of(values: Sequence[object], reading: Reading = DEFAULT, column: str = "A number") -> NDArray[np.float64]:
    """Python values, read as a table's column of them would be. `reading` settles what they leave open."""
    if all(type(value) in (int, float) and abs(value) < 1e300 for value in values):  # type: ignore[arg-type]
        return np.array(values, np.float64)
    return read_numbers(Spellings.of(values, column), None, reading.decimal)[0]

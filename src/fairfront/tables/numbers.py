"""Numbers, with a decimal point or a decimal comma."""

import numpy as np
from numpy.typing import NDArray

from fairfront.tables.cells import MISSING_WORDS, Column

_MISSING = "cell IS NULL OR lower(cell) IN ({})".format(", ".join(f"'{word}'" for word in MISSING_WORDS))
# Money, percentages and infinity are not read, but a column of them is no list of categories either.
_LOOKS_NUMERIC = (
    r"(?i)[-+(\x{2212}]?\p{Sc}?\pZ?(((\d+([.,'\x{2019}\pZ]\d{3})*([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?)|inf|infinity)"
    r"\pZ?[\p{Sc}%)]?"
)


def _parser(decimal: str) -> str:
    """SQL for the number in `cell` if `decimal` is the decimal mark, and NULL if it is then no number."""
    between = rf"[{',' if decimal == '.' else '.'}'' \x{{2019}}\x{{a0}}\x{{202f}}]"
    whole = rf"(\d+|[1-9]\d{{0,2}}({between}\d{{3}})+)"
    number = rf"[-+\x{{2212}}]?({whole}([{decimal}]\d*)?|[{decimal}]\d+)([eE][-+]?\d+)?"
    plain = f"translate(regexp_replace(cell, '{between}', '', 'g'), ',\u2212', '.-')"
    return (
        f"CASE WHEN regexp_full_match(cell, '{number}') THEN try_cast({plain} AS DOUBLE) "
        "WHEN lower(cell) = 'true' THEN 1 WHEN lower(cell) = 'false' THEN 0 END"
    )


def plain_numbers(column: Column, decimal: str | None) -> NDArray[np.float64] | None:
    """The column's numbers in one pass, or None if any cell needs a closer look."""
    if column.is_number:
        value = "coalesce(raw::DOUBLE, 'nan')"
    elif column.kind in ("VARCHAR", "JSON"):
        # DuckDB's cast is lenient: it takes 1_000 and +-1.
        odd = "contains(raw, '_') OR contains(raw, '+-')"
        if decimal == ",":
            odd += " OR contains(raw, '.')"
        elif decimal is None and column.cells.separator == ";":
            odd += " OR raw LIKE '%.___' OR raw LIKE '%.___ %'"
        number = "coalesce(try_cast(raw::VARCHAR AS DOUBLE), 'inf')"
        value = f"CASE WHEN raw IS NULL THEN 'nan'::DOUBLE WHEN {odd} THEN 'inf'::DOUBLE ELSE {number} END"
    else:
        return None
    values = column.cells.arrays(f"SELECT {value} AS value FROM {column.query}")["value"]
    return None if np.isinf(values).any() else np.asarray(values, dtype=np.float64)


def looks_numeric(column: Column) -> bool:
    """Whether more than half of the cells that are not missing are meant as numbers."""
    numeric, filled = column.cells.run(
        "SELECT sum(count) FILTER (regexp_full_match(cell, ?) OR lower(cell) IN ('true', 'false')), sum(count) "
        f"FROM {column.spellings} WHERE NOT ({_MISSING})",
        _LOOKS_NUMERIC,
    )[0]
    return not filled or 2 * (numeric or 0) > filled


def read_numbers(column: Column, decimal: str | None) -> NDArray[np.float64]:
    if column.is_number:
        decimal = "."
    column.cells.run(
        f"CREATE OR REPLACE TABLE parsed AS SELECT raw, first, cell, {_parser('.')} AS point, {_parser(',')} AS comma "
        f"FROM {column.spellings} WHERE NOT ({_MISSING})"
    )
    # Files with semicolons come from places where a point marks thousands.
    doubtful = "true" if column.cells.separator == ";" else "contains(cell, ',')"
    junk, needs_comma, needs_point, ambiguous = column.cells.run(
        "SELECT min(first) FILTER (NOT isfinite(coalesce(point, comma, 'inf'))), min(first) FILTER (point IS NULL), "
        f"min(first) FILTER (comma IS NULL), min(first) FILTER (point != comma AND {doubtful}) FROM parsed"
    )[0]
    if junk is not None:
        raise column.refuse(junk, "which is not a finite number", "Write a plain number there, or leave it empty")
    if decimal is not None:
        if (other := needs_comma if decimal == "." else needs_point) is not None:
            raise column.refuse(other, f"but data.decimal is {decimal!r}", "Correct the cell or that key")
    elif needs_comma is not None and needs_point is not None:
        problem = f"with a decimal comma, but row {needs_point + 1} has a decimal point"
        raise column.refuse(needs_comma, problem, "Write the whole column one way")
    elif needs_comma is None and needs_point is None and ambiguous is not None:
        remedy = "Give the decimal mark with data.decimal=. or \"data.decimal=','\""
        raise column.refuse(ambiguous, "where the mark could be for thousands or for decimals", remedy)
    result = "comma" if decimal == "," or needs_comma is not None else "point"
    return column.spread(f"SELECT raw, {result} AS result FROM parsed", np.float64("nan"))

"""Rows of a delimited file that are not data: totals, and the header of a second file."""

import re

from fairfront.errors import InputError
from fairfront.tables.cells import Cells, shown
from fairfront.tables.reading import Reading

_TOTAL = re.compile(r"((grand|sub)[ -]?)?(total[se]?|sum|summe|gesamt|average|mean|count)([ :(].*)?", re.I)
_LAST_ROWS = 3


def check_strays(cells: Cells, reading: Reading) -> None:
    if cells.separator is None or not cells.rows:
        return
    last = cells.run(f"SELECT rowid, * FROM cells WHERE rowid >= {cells.rows - _LAST_ROWS}")
    indexes = [int(name[1:]) for name, *_ in cells.run("DESCRIBE cells")]
    for row, *values in last:
        filled = [(index, value) for index, value in zip(indexes, values, strict=True) if value and value.strip()]
        if not row or not filled or not _TOTAL.fullmatch(filled[0][1].strip()):
            continue
        index, word = filled[0]
        # A reviewer may be called Total, but then has other rows, or fills this one with more than sums.
        sums_only = not any(re.search(r"[^\W\deE]{2}|\d[-/]\d", value) for _, value in filled[1:])
        alone = cells.run(f"SELECT count(*) = 1 FROM cells WHERE c{index} = ?", word)[0][0]
        if alone and sums_only:
            raise InputError(
                f"Column {shown(cells.names[index])} has {shown(word)} in {cells.where(row)}, which looks like a "
                f"totals row. Leave it out with data.footer={reading.footer + cells.rows - row}, or move it up if "
                "it is data."
            )
    if len(indexes) > 1:
        first, second = indexes[:2]
        names = cells.names[first], cells.names[second]
        query = f"SELECT min(rowid) FROM cells WHERE c{first} IN ($1, chr(65279) || $1) AND c{second} = $2"
        row = cells.run(query, *names)[0][0]
        if row is not None and not names[0].isdigit():
            raise InputError(
                f"The header is repeated in {cells.where(row)}, as when files are joined; remove that row."
            )

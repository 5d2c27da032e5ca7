"""Ids and categories, kept as exact text."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fairfront.tables.cells import Column

# From these sizes on, neighbouring whole numbers share one float.
_INEXACT = {
    "FLOAT": f"abs(raw) >= {2**24} AND isfinite(raw)",
    "DOUBLE": f"abs(raw) >= {2**53} AND isfinite(raw)",
    "JSON": f"json_type(raw) = 'DOUBLE' AND contains(raw, '.') AND abs(try_cast(raw AS DOUBLE)) >= {2**53}",
}


@dataclass(frozen=True)
class Text:
    """A column of ids or categories.

    Attributes:
        codes: (rows,) index into `names`; -1 is an empty cell.
        names: (k,) the distinct values, in the order of `keys`, which hides row order and the ids' own order.
        keys: (k,) ascending: the first 8 bytes, big-endian, of the MD5 of each name's UTF-8. Detectors store these.
    """

    codes: NDArray[np.int32]
    names: NDArray[np.object_]
    keys: NDArray[np.uint64]


def read_text(column: Column, *, required: bool) -> Text:
    if inexact := _INEXACT.get(column.kind):
        row = column.cells.run(f"SELECT min(position) FROM {column.query} WHERE {inexact}")[0][0]
        if row is not None:
            raise column.refuse(row, "a float too large to be an exact id", "Store the column as text or integers")
    found = column.distinct()
    if required and (empty := found.codes < 0).any():
        raise column.refuse(int(empty.argmax()), "but every row needs a value there", "Fill it in or remove the row")
    return Text(found.codes, found.values, found.keys)

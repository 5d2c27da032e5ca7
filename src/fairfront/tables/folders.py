"""Several files as one table."""

import os
import re
import shutil
from pathlib import Path
from urllib.parse import unquote

from fairfront.errors import InputError
from fairfront.tables.cells import CellStore
from fairfront.tables.delimited import load_regular
from fairfront.tables.formats import PARQUET, load_file, load_parquet, start_of
from fairfront.tables.reading import Reading, listing, simplified
from fairfront.tables.store import literal, located


def load_files(cells: CellStore, paths: list[Path], place: str, reading: Reading, usual: Reading) -> None:
    """Load what a folder or glob holds. A folder in it called `column=value` gives its files that column."""
    root = os.path.dirname(re.split(r"[*?\[]", place)[0]) if not os.path.isdir(place) else place
    names = [Path(os.path.relpath(path, root or ".")) for path in paths]
    partitions = [dict(part.split("=", 1) for part in name.parent.parts if "=" in part) for name in names]
    if reading.footer or reading.query or not all(start_of(path).startswith(PARQUET) for path in paths):
        return _join(cells, paths, names, partitions, reading, usual)
    load_parquet(cells, paths, any(partitions))
    for path, name in zip(paths, names, strict=True):
        own = cells.database.sql(f"FROM read_parquet({located(path)})").columns
        # A column may be added over time, but a file that lacks many is another table.
        if 4 * len(own) < 3 * len(cells.names):
            raise _mismatch(cells, str(name), own)
    return None


def _mismatch(cells: CellStore, name: str, columns: list[str]) -> InputError:
    return InputError(
        f"The files of {cells.name} are not one table: {name} has the columns {listing(columns)}, and others have "
        f"{listing(cells.names)}. Choose the files with a pattern, as in 'folder/reviews*.csv'."
    )


def _join(
    cells: CellStore,
    paths: list[Path],
    names: list[Path],
    partitions: list[dict[str, str]],
    reading: Reading,
    usual: Reading,
) -> None:
    """Read each file on its own terms, and append its rows to one regular file."""
    with cells.scratch() as joined, joined.open("wb") as file:
        file.write(b"rows\n")
        for path, name, partition in zip(paths, names, partitions, strict=True):
            with CellStore(str(name), cells) as part:
                load_file(part, path, reading, usual)
                if not part.names:
                    continue
                columns = {key: literal(unquote(value)) for key, value in partition.items()}
                for index, column in enumerate(part.names):
                    columns[column] = re.sub(r"\braw\b", f"c{index}", part.column(index).cell)
                columns.pop("", None)
                cells.names, cells.separator = cells.names or tuple(columns), cells.separator or part.separator
                found = {simplified(column): value for column, value in columns.items()}
                if found.keys() != set(map(simplified, cells.names)):
                    raise _mismatch(cells, part.name, list(columns))
                values = ", ".join(f"{found[simplified(column)]} AS v{at}" for at, column in enumerate(cells.names))
                with part.scratch() as rows:
                    query = f"SELECT {values} FROM {part.table} WHERE rowid < {part.rows}"
                    part.copy(query, rows, "FORMAT csv, HEADER false")
                with rows.open("rb") as written:
                    shutil.copyfileobj(written, file)
    if cells.names:
        load_regular(cells, joined)

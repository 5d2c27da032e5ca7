"""Files: telling their formats apart, and loading JSON Lines and Parquet."""

import glob
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from fairfront.errors import FairfrontError, InputError
from fairfront.tables.cells import Cells
from fairfront.tables.delimited import load_delimited
from fairfront.tables.layout import SAMPLE_LINES
from fairfront.tables.reading import MAX_ROW_BYTES, Reading, check_size, row_too_long

_BLOCK = 1 << 22
_UNDECODED = re.compile("[\udc80-\udcff]")
_JSON = re.compile(r"""\s*+((#|//|```).*\n\s*+)*+(?P<array>\[\s*)?\{\s*["'}]""")
_FOREIGN = {
    b"PK\x03\x04": "a zip archive or an Excel workbook",
    b"\xd0\xcf\x11\xe0": "an Excel workbook",
    b"\x28\xb5\x2f\xfd": "a zstd archive",
    b"\xfd7zXZ": "an xz archive",
    b"BZh91AY": "a bzip2 archive",
    b"ARROW1": "an Arrow file",
    b"SQLite format": "an SQLite database",
    b"MATLAB ": "a MATLAB file",
    b"\x93NUMPY": "a NumPy file",
    b"\x80\x04\x95": "a pickle",
    b"\x80\x05\x95": "a pickle",
}


def load_file(cells: Cells, path: Path, reading: Reading) -> None:
    """Load a file, known by its content and not by its suffix. A blank file leaves `cells` with no columns."""
    try:
        file = path.open("rb")
    except (OSError, ValueError) as error:
        reason = "it is a folder" if isinstance(error, IsADirectoryError) else getattr(error, "strerror", error)
        raise InputError(f"Cannot open {path}: {str(reason).lower()}. Give the path of a table file.") from None
    with file:
        start = file.peek(16)
        for signature, kind in _FOREIGN.items():
            if start.startswith(signature):
                raise InputError(f"{cells.name} is {kind}; unpack it or save it as CSV, JSON Lines or Parquet.")
        if start.startswith(b"PAR1") and start[4:5] in b"\x00\x15":
            _load_parquet(cells, path, reading)
            return
        unpacked = gzip.GzipFile(fileobj=file) if start.startswith(b"\x1f\x8b") else file
        # Undecodable bytes are kept as surrogates, so that the refusal can name their line.
        with io.TextIOWrapper(unpacked, reading.encoding, "surrogateescape") as text:
            try:
                _load_text(cells, _blocks(text, cells.name, reading.encoding), reading)
            except OSError as error:
                raise FairfrontError(
                    f"Cannot copy {cells.name} into {cells.folder.name}: {error.strerror}. Set TMPDIR to a larger disk."
                ) from None


def _blocks(text: io.TextIOWrapper, name: str, encoding: str) -> Iterator[str]:
    """The text in blocks of whole lines, each ended by a line feed."""
    lines, quoted = 0, False
    remedy = "Save it as UTF-8, or name its encoding, as in data.encoding=cp1252 or data.encoding=utf-16."
    try:
        while block := text.read(_BLOCK):
            rest = text.readline(MAX_ROW_BYTES)
            block = (block if lines else block.lstrip("\ufeff")) + rest
            # One zero may end a cell. Many, or an early one, come from UTF-16, binary data or a crash while saving.
            if "\0" in block and ("\0" * 256 in block or (not lines and "\0" in block[:8])):
                raise InputError(f"{name} holds zero bytes, so it is damaged or not {encoding} text. {remedy}")
            if len(rest) == MAX_ROW_BYTES:
                raise row_too_long(name)
            if not block.isascii() and (stray := _UNDECODED.search(block)):
                line = lines + block.count("\n", 0, stray.start()) + 1
                near = block[max(stray.start() - 30, 0) : stray.start()].rpartition("\n")[2] + "?"
                raise InputError(f"Line {line} of {name} is not {encoding} text, at {near!r}. {remedy}")
            lines += block.count("\n")
            # Lines are rows only while no cell is quoted; other files are counted once they are loaded.
            if not (quoted := quoted or '"' in block):
                check_size(name, rows=lines - SAMPLE_LINES)
            yield block if block.endswith("\n") else block + "\n"
    except UnicodeError:
        raise InputError(f"{name} is not {encoding} text. {remedy}") from None
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise InputError(f"{name} is a truncated or damaged gzip file; copy or download it again.") from None


def _load_text(cells: Cells, blocks: Iterator[str], reading: Reading) -> None:
    head = next(blocks, "\n")
    if head.isspace() and all(block.isspace() for block in blocks):
        return
    copy = Path(cells.folder.name, "copy")
    cells.run("SET VARIABLE path = ?", glob.escape(str(copy)))
    if json := _JSON.match(head):
        with copy.open("w", encoding="utf-8", newline="") as file:
            file.writelines(chain([head], blocks))
        _load_json(cells, "array" if json["array"] else "newline_delimited", reading)
    else:
        load_delimited(cells, chain([head], blocks), copy, reading)
    if cells.all_stored:
        copy.unlink()


def _load_json(cells: Cells, form: str, reading: Reading) -> None:
    import duckdb

    try:
        cells.run(
            f"CREATE VIEW objects AS FROM read_json_objects(getvariable('path'), format = '{form}', "
            f"hive_partitioning = false, maximum_object_size = {MAX_ROW_BYTES})"
        )
        # Every line is searched for keys, since a field may first appear late in the file.
        shapes = cells.run(
            "SELECT keys, kind, count(*) FROM (SELECT json_keys(json) AS keys, json_type(json) AS kind FROM objects) "
            "GROUP BY keys, kind ORDER BY len(keys) DESC, keys"
        )
        if any(kind != "OBJECT" for _, kind, _ in shapes):
            raise InputError(f"{cells.name} has a line that is not a JSON object; write one object for each row.")
        cells.names = tuple(dict.fromkeys(chain.from_iterable(keys for keys, *_ in shapes)))
        check_size(cells.name, rows=sum(count for *_, count in shapes), columns=len(cells.names))
        if not cells.names:
            return
        cells.run("SET VARIABLE keys = ?", ["/" + key.replace("~", "~0").replace("/", "~1") for key in cells.names])
        columns = ", ".join(f"fields[{index + 1}] AS c{index}" for index in range(len(cells.names)))
        fields = "SELECT json_extract(json, getvariable('keys')) AS fields FROM objects"
        cells.run(f"CREATE VIEW source AS SELECT {columns} FROM ({fields})")
        cells.load()
    except duckdb.Error as error:
        if "maximum_object_size" in str(error):
            raise row_too_long(cells.name) from None
        line = re.search(r"in line (\d+)", str(error))
        raise InputError(
            f"{cells.name} is not valid JSON{f' near line {line[1]}' if line else ''}; "
            "write one complete object on each line, with its names in double quotes."
        ) from None
    cells.rows = max(cells.rows - reading.footer, 0)


def _load_parquet(cells: Cells, path: Path, reading: Reading) -> None:
    import duckdb

    cells.run("SET VARIABLE path = ?", glob.escape(str(path.absolute())))
    parquet = "read_parquet(getvariable('path'), hive_partitioning = false)"
    try:
        cells.names = tuple(name for name, *_ in cells.run(f"DESCRIBE FROM {parquet}"))
        rows = cells.run(f"SELECT count(*) FROM {parquet}")[0][0]
        check_size(cells.name, rows=rows, columns=len(cells.names))
        # pandas stores an unnamed index under this name; it would pass for a feature.
        kept = [index for index, name in enumerate(cells.names) if not re.fullmatch(r"__index_level_\d+__", name)]
        cells.names = tuple(cells.names[index] for index in kept)
        columns = ", ".join(f"#{index + 1} AS c{position}" for position, index in enumerate(kept))
        cells.run(f"CREATE VIEW source AS SELECT {columns} FROM {parquet}")
        cells.load()
    except duckdb.Error:
        raise InputError(f"{cells.name} is a truncated or damaged Parquet file; copy or write it again.") from None
    cells.rows = max(cells.rows - reading.footer, 0)

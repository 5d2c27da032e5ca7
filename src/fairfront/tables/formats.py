"""Files, known by their content and not by their suffix, and folders of them."""

import bz2
import codecs
import gzip
import lzma
import re
import shutil
import zipfile
import zlib
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from fairfront.errors import InputError
from fairfront.tables import objects
from fairfront.tables.cells import CellStore
from fairfront.tables.databases import load_sqlite
from fairfront.tables.delimited import load_delimited, write_rows
from fairfront.tables.layout import SAMPLE_LINES
from fairfront.tables.reading import Reading, check_size, choose
from fairfront.tables.store import located

_BLOCK = 1 << 22
_PACKED: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZh91AY": bz2.open, b"\xfd7zXZ": lzma.open}
PARQUET = (b"PAR1\x00", b"PAR1\x15")
_ZIP = b"PK\x03\x04"
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
_FOREIGN = {
    b"\x28\xb5\x2f\xfd": "a zstd archive",
    b"MATLAB ": "a MATLAB file",
    b"\x93NUMPY": "a NumPy file",
    b"\x80\x04\x95": "a pickle",
    b"\x80\x05\x95": "a pickle",
}


def start_of(path: Path, size: int = 16) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(size)
    except OSError as error:
        raise InputError(f"Cannot open {path}: {str(error.strerror).lower()}.") from None


def _copied(cells: CellStore, stream: Any) -> Path:
    with stream, cells.scratch() as path, path.open("wb") as file:
        shutil.copyfileobj(stream, file, _BLOCK)
    return path


def _unpacked(cells: CellStore, path: Path, reading: Reading) -> tuple[Path, Reading]:
    try:
        path = path if path.is_file() else _copied(cells, path.open("rb"))
        for signature, unpack in _PACKED.items():
            if start_of(path).startswith(signature):
                return _copied(cells, unpack(path)), reading
        if start_of(path).startswith(_ZIP):
            with zipfile.ZipFile(path) as archive:
                names = [name for name in archive.namelist() if not re.search(r"(^|/)(\.|__MACOSX|README)|/$", name)]
                if not {"[Content_Types].xml", "mimetype"} & set(names):
                    member = archive.open(choose(cells.name, names, reading.table))
                    return _copied(cells, member), replace(reading, table=None)
    except (EOFError, OSError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        if reason := getattr(error, "strerror", None):
            raise InputError(f"Cannot open {cells.name}: {reason.lower()}.") from None
        raise InputError(f"{cells.name} is a truncated, damaged or locked archive; copy or unpack it again.") from None
    return path, reading


def load_file(cells: CellStore, path: Path, reading: Reading, usual: Reading) -> None:
    """Load one file. A blank one leaves `cells` with no columns."""
    path, reading = _unpacked(cells, path, reading)
    start = start_of(path)
    if foreign := next((kind for signature, kind in _FOREIGN.items() if start.startswith(signature)), None):
        raise InputError(f"{cells.name} is {foreign}; unpack it or save it as CSV, JSON Lines or Parquet.")
    workbook = start.startswith((_ZIP, b"\xd0\xcf\x11\xe0"))
    if start.startswith(b"SQLite format"):
        load_sqlite(cells, path, reading)
    elif reading.query or (reading.table and not workbook):
        raise InputError(f"{cells.name} is no database, so data.table and data.query do not apply; leave them out.")
    elif workbook:
        load_delimited(cells, _sheet(cells, path, reading), True, replace(reading, separator=","), usual)
    elif start.startswith(PARQUET):
        load_parquet(cells, [path], False)
    elif start.startswith((b"ARROW1", b"\xff\xff\xff\xff")):
        _load_arrow(cells, path)
    else:
        path, quoted = _as_utf8(cells, path, reading, usual)
        head = start_of(path, 1 << 16).decode("utf-8-sig", "ignore")
        if objects.START.match(head):
            objects.load_json(cells, path)
        elif head.strip():
            load_delimited(cells, path, quoted, reading, usual)
        elif len(head) == 1 << 16:
            raise InputError(f"{cells.name} starts with thousands of empty lines; remove them.")
    if not cells.separator:
        cells.rows = max(cells.rows - reading.footer, 0)


def _as_utf8(cells: CellStore, path: Path, reading: Reading, usual: Reading) -> tuple[Path, bool]:
    """The file itself if it is UTF-8, or else a copy that is; and whether it holds a quotation mark."""
    marked = next((encoding for mark, encoding in _MARKS.items() if start_of(path).startswith(mark)), None)
    if not marked and reading.encoding == "utf-8" != usual.encoding:
        with suppress(InputError):
            return _as_utf8(cells, path, reading, reading)
        marked = usual.encoding
    encoding = codecs.lookup(marked or reading.encoding).name
    decoder, lines, quoted = codecs.getincrementaldecoder(encoding)(), 0, False
    remedy = (
        "Save it as UTF-8, or name its encoding, as in data.encoding=cp1252 (for another table, FILE?encoding=cp1252)."
    )
    with path.open("rb") as file, ExitStack() as stack:
        copy = None
        if encoding != "utf-8":
            path = stack.enter_context(cells.scratch())
            copy = stack.enter_context(path.open("w", encoding="utf-8", newline=""))
        try:
            while text := decoder.decode(block := file.read(_BLOCK), final=len(block) < _BLOCK):
                # One zero may end a cell. Many, or an early one, come from UTF-16, binary data or a crash while saving.
                if "\0" in text and ("\0" * 256 in text or (not lines and "\0" in text[:8])):
                    raise InputError(
                        f"{cells.name} holds zero bytes, so it is damaged or not {encoding} text. {remedy}"
                    )
                lines, quoted = lines + text.count("\n"), quoted or '"' in text
                # Lines are rows only while no cell is quoted; other files are counted once they are loaded.
                check_size(cells.name, rows=0 if quoted else lines - SAMPLE_LINES)
                if copy:
                    copy.write(text)
        except UnicodeError as error:
            before = (
                error.object[: error.start].decode(encoding, "ignore") if isinstance(error, UnicodeDecodeError) else ""
            )
            line, near = lines + before.count("\n") + 1, before[-30:].rpartition("\n")[2] + "?"
            raise InputError(f"Line {line} of {cells.name} is not {encoding} text, at {near!r}. {remedy}") from None
    return path, quoted


def _sheet(cells: CellStore, path: Path, reading: Reading) -> Path:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names}
    except CalamineError as error:
        raise InputError(f"{cells.name} cannot be read as an Excel workbook ({error}); save it again.") from None
    # Sheets of notes are narrow.
    wide = [name for name, sheet in sheets.items() if sheet.width > 2 and sheet.height > 1 and not reading.table]
    return write_rows(cells, sheets[choose(cells.name, wide or list(sheets), reading.table)].to_python() or [[""]])


def _load_typed(cells: CellStore, rows: str, size: int) -> None:
    names = [name for name, *_ in cells.run(f"DESCRIBE FROM {rows}")]
    count = cells.run(f"SELECT count(*) FROM {rows}")[0][0]
    check_size(cells.name, rows=count)
    # pandas stores an unnamed index under this name; it would pass for a feature.
    kept = [index for index, name in enumerate(names) if not re.fullmatch(r"__index_level_\d+__", name)]
    cells.names = tuple(names[index] for index in kept)
    columns = ", ".join(f"#{index + 1} AS c{position}" for position, index in enumerate(kept))
    cells.load(f"SELECT {columns} FROM {rows}", max(2 * size, 8 * count * len(kept)))


def load_parquet(cells: CellStore, paths: list[Path], partitioned: bool) -> None:
    import duckdb

    options = f"union_by_name = {len(paths) > 1}, hive_partitioning = {partitioned}, hive_types_autocast = false"
    try:
        _load_typed(cells, f"read_parquet({located(*paths)}, {options})", sum(path.stat().st_size for path in paths))
    except duckdb.Error as error:
        reason = str(error).splitlines()[0]
        raise InputError(f"{cells.name} holds truncated or damaged Parquet ({reason}); write it again.") from None


def _load_arrow(cells: CellStore, path: Path) -> None:
    import duckdb

    try:
        import pyarrow
    except ImportError:
        raise InputError(f"{cells.name} is an Arrow file; install pyarrow to read it, or save it as Parquet.") from None
    try:
        with pyarrow.memory_map(str(path)) as file:
            reader = pyarrow.ipc.open_file if start_of(path).startswith(b"ARROW1") else pyarrow.ipc.open_stream
            cells.database.register("arrow", reader(file).read_all())
            _load_typed(cells, "arrow", path.stat().st_size)
            cells.database.unregister("arrow")
    except (pyarrow.ArrowException, OSError, duckdb.Error):
        raise InputError(f"{cells.name} is a truncated or damaged Arrow file; copy or write it again.") from None

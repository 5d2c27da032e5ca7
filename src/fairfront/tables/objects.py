"""JSON. DuckDB reads regular objects in place; Python's json module tidies or explains any other file."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from fairfront.errors import InputError
from fairfront.tables.cells import CellStore
from fairfront.tables.reading import MAX_ROW_BYTES, check_size, row_too_long, shown
from fairfront.tables.store import literal, located
from fairfront.tables.text import whole

_COMMENT = r"(?:#|//|```).*\n?"
START = re.compile(rf"""\s*+(?:{_COMMENT}\s*+)*+(?:\[\s*\]\s*$|(?:\[\s*)?\{{\s*["'}}])""")
_BETWEEN = re.compile(rf"(?:[\s,]+|{_COMMENT})*+")
# A typed 7.0 is the id 7. Larger floats keep their point, which shows that they are not exact.
_CELL = (
    "CASE WHEN prefix({0}, '\"') THEN {0} ->> '$' WHEN suffix({0}, '.0') AND strlen({0}) < 18 "
    "THEN left({0}, -2) WHEN {0}::VARCHAR NOT IN ('null', 'NaN') THEN {0}::VARCHAR END"
)


def load_json(cells: CellStore, path: Path) -> None:
    if _load_regular(cells, path):
        return
    with cells.scratch() as copy, copy.open("w", encoding="utf-8") as file:
        file.writelines(whole(json.dumps(row, ensure_ascii=False)) + "\n" for row in _objects(path, cells.name))
    _load_regular(cells, copy, tidy=True)


def _load_regular(cells: CellStore, path: Path, tidy: bool = False) -> bool:
    import duckdb

    objects = (
        f"read_json_objects({located(path)}, format = 'auto', compression = 'uncompressed', hive_partitioning = false, "
        f"maximum_object_size = {MAX_ROW_BYTES})"
    )
    try:
        # Every line is searched for keys, since a field may first appear late in the file.
        shapes = cells.run(
            f"SELECT *, count(*) FROM (SELECT json_keys(json) AS keys, json_type(json) AS kind FROM {objects}) "
            "GROUP BY keys, kind ORDER BY len(keys) DESC, keys"
        )
        rows = sum(count for *_, count in shapes)
        # A lone object may only wrap the table.
        if not tidy and (rows < 2 or any(kind != "OBJECT" or len(set(keys)) < len(keys) for keys, kind, _ in shapes)):
            return False
        cells.names = tuple(dict.fromkeys(chain.from_iterable(keys for keys, *_ in shapes)))
        check_size(cells.name, rows=rows, columns=len(cells.names))
        if cells.names:
            keys = ", ".join(literal("/" + key.replace("~", "~0").replace("/", "~1")) for key in cells.names)
            fields = ", ".join(f"fields[{index + 1}] AS f{index}" for index in range(len(cells.names)))
            columns = ", ".join(f"{_CELL.format(f'f{index}')} AS c{index}" for index in range(len(cells.names)))
            extracted = f"SELECT {fields} FROM (SELECT json_extract(json, [{keys}]) AS fields FROM {objects})"
            cells.load(f"SELECT {columns} FROM ({extracted})", path.stat().st_size)
    except duckdb.Error as error:
        if tidy:
            raise (
                row_too_long(cells.name)
                if "maximum_object_size" in str(error)
                else InputError(f"{cells.name} cannot be read: {error}")
            ) from None
        return False
    return True


def unrepeated(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """The object that has these pairs. A key that occurs twice raises KeyError."""
    found = dict(pairs)
    if len(found) < len(pairs):
        raise KeyError(Counter(key for key, _ in pairs).most_common(1)[0][0])
    return found


def _values(path: Path, name: str) -> Iterator[tuple[int, Any]]:
    """Each value of the file, and its first line. Only a value that spans lines has the rest read at once."""
    decoder = json.JSONDecoder(object_pairs_hook=unrepeated, strict=False)
    with path.open(encoding="utf-8-sig") as file:
        for line, text in enumerate(file, 1):
            start = counted = 0
            while (start := _BETWEEN.match(text, start).end()) < len(text):  # type: ignore[union-attr]
                line, counted = line + text.count("\n", counted, start), start
                try:
                    value, start = decoder.raw_decode(text, start)
                except KeyError as error:
                    problem = f"has the key {shown(error.args[0])} twice in one object; keep one"
                    raise InputError(f"Line {line} of {name} {problem}.") from None
                except (ValueError, RecursionError) as error:
                    if getattr(error, "pos", 0) >= len(text.rstrip()) and (rest := file.read()):
                        text += rest
                        continue
                    line += text.count("\n", start, min(getattr(error, "pos", 0), len(text.rstrip())))
                    raise InputError(
                        f"{name} is not valid JSON in line {line}: {getattr(error, 'msg', 'a value is too large')}. "
                        "Write one complete object on each line, with its names in double quotes."
                    ) from None
                yield line, value


def _unwrapped(value: Any) -> Any:
    """The list in a document such as {"count": 2, "reviews": [...]}. A review's own list of images is no table."""
    while isinstance(value, dict) and len(value) == 1 and isinstance(inner := next(iter(value.values())), dict):
        value = inner
    if not isinstance(value, dict):
        return value
    lists = [
        rows
        for key, rows in value.items()
        if isinstance(rows, list)
        and all(isinstance(row, dict) for row in rows)
        and (
            key in ("reviews", "data", "results", "items", "rows", "records")
            or (rows and len(rows[0]) >= len(value) - 1)
        )
    ]
    return lists[0] if len(lists) == 1 else value["reviews"] if value.get("reviews") in lists else value


def _objects(path: Path, name: str) -> Iterator[dict[str, Any]]:
    values = _values(path, name)
    first = [value for _, value in zip(range(2), values, strict=False)]
    if len(first) == 1:
        first = [(first[0][0], _unwrapped(first[0][1]))]
    for line, value in chain(first, values):
        for row in value if isinstance(value, list) else [value]:
            if not isinstance(row, dict):
                raise InputError(f"Line {line} of {name} is not a JSON object; write one object for each row.")
            yield row

"""What a source string names: a file, a folder, a glob or a server, and then keys, as in `a.db?table=reviews`."""

import glob
import os
import re
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote, unquote_plus

from fairfront.errors import InputError
from fairfront.tables.reading import KEYS, Reading

# People paste passwords unescaped, so one runs to the last '@' before the parameters.
_AFTER_USER = re.compile(r"(://[^:/\s]*):((?:(?!/[^/@]*\?\w+=).)*)@")
_PARAMETER = re.compile(r"(?<=[?&\s])(?:ssl)?password=('[^']*'|[^&\s]*)&?")
_SUFFIX = re.compile(r"[^.]*|.*\.(csv|tsv|tab|txt|(nd)?jsonl?|parquet|pq|arrow|feather|xlsx?|ods|gz|bz2|xz|zip)", re.I)


def redacted(source: str) -> str:
    """Any text, without the passwords of the addresses in it."""
    if "password=" in source and (cut := _PARAMETER.sub("", source)) != source:
        source = cut.rstrip("?&")
    return _AFTER_USER.sub(r"\1@", source)


def password_of(address: str) -> str | None:
    found = _PARAMETER.search(address) or _AFTER_USER.search(address)
    return found and unquote(found.groups()[-1])


def is_address(source: str) -> bool:
    return re.match(r"[a-z][a-z0-9+]+://", source, re.I) is not None


def split_source(source: str, reading: Reading) -> tuple[str, Reading]:
    """The source without its keys, and `reading` with them. A path that exists is taken literally."""
    source = os.path.expanduser(source.removeprefix("sqlite:///"))
    place, *rest = re.split(r"\?(?=\w+=)", source, maxsplit=1)
    if not rest or os.path.exists(source):
        return source, reading
    keys: dict[str, Any] = {}
    others = []
    for pair in re.split(r"&(?=\w+=)", rest[0]):
        key, _, value = pair.partition("=")
        if key in ("table", "query"):
            keys = {"table": None, "query": None, **keys, key: value if " " in value else unquote_plus(value)}
        elif key in KEYS:
            keys[key] = value.strip("[]").split(",") if key == "header" else value
        elif is_address(place):
            others.append(pair)
        else:
            raise InputError(f"{Path(place).name} is followed by the unknown key {key}; choose from {', '.join(KEYS)}.")
    if keys.get("footer", "").isdecimal():
        keys["footer"] = int(keys["footer"])
    return f"{place}?{'&'.join(others)}" if others else place, replace(reading, **keys)


def source_files(source: object) -> list[Path]:
    """The local files that a source reads, in order. A folder gives its tables, without hidden files and markers."""
    if not isinstance(source, str | os.PathLike) or is_address(place := split_source(str(source), Reading())[0]):
        return []
    if os.path.exists(place) and not os.path.isdir(place):
        return [Path(place)]
    files = []
    for path in map(Path, [place] if os.path.isdir(place) else glob.glob(place, recursive=True)):
        if path.is_file() and path.name != "_SUCCESS":
            files.append(path)
        for file in path.rglob("*"):
            hidden = any(part.startswith((".", "_", "~$")) for part in file.relative_to(path).parts)
            if file.is_file() and not hidden and _SUFFIX.fullmatch(file.name) and file.stem.upper() != "README":
                files.append(file)
    return sorted(set(files), key=lambda file: re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(file)))

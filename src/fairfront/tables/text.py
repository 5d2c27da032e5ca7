"""Ids and categories, kept as exact text."""

import hashlib
import json
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from decimal import Decimal
from typing import Self

import numpy as np
from numpy.typing import NDArray

from fairfront.errors import InputError
from fairfront.tables.reading import shown

SPACES = "\0 \t\r\n\u00a0\u202f\u3000"
MISSING_WORDS = frozenset(("na", "n/a", "#n/a", "<na>", "nan", "-nan", "nat", "none", "null", "\\n"))
# What a spreadsheet would run. Yelp's ids may start with '-', and no function can be called with their characters.
FORMULA = r"[=@\t\r]|[-+][\s\S]*[^A-Za-z0-9_.-]"
_ESCAPE = re.compile(f"^'(?={FORMULA})")

Refuse = Callable[[int, str, str], InputError]  # (index, problem, remedy)


def spelled(value: object) -> str | None:
    """A Python value as a CSV file would hold it. A float too large to be an exact id keeps an exponent."""
    if isinstance(value, str) or value is None:
        return value
    if isinstance(value, float | np.floating):
        return (
            None if value != value else f"{value:.16e}" if abs(float(value)) >= 2**53 else str(value).removesuffix(".0")
        )
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    if isinstance(value, Decimal):
        return re.sub(r"\.0*$", "", f"{value:f}")
    if isinstance(value, bytes):
        try:
            return value.decode()
        except UnicodeError:
            return value.hex().upper()
    if isinstance(value, list | dict):
        return json.dumps(value, separators=(",", ":"), ensure_ascii=False, default=str)
    return None if type(value).__name__ in ("NAType", "NaTType") else str(value)


def whole(text: str) -> str:
    """Text with a replacement for each half of an emoji, which UTF-8 cannot hold."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def name_of(value: object) -> str | None:
    """A value as an id or category: without spaces round it or the apostrophe that guards a formula. None if empty."""
    name = whole((spelled(value) or "").strip(SPACES))
    return (_ESCAPE.sub("", name) if name.startswith("'") else name) or None


def key_of(name: str) -> int:
    """The first 8 bytes, big-endian, of the MD5 of a name's UTF-8. Detectors store these."""
    return int.from_bytes(hashlib.md5(name.encode(), usedforsecurity=False).digest()[:8])


def refusal(column: str, names: list[str | None] | list[str]) -> Refuse:
    return lambda index, problem, remedy: InputError(f"{column} is {shown(names[index])}, {problem}. {remedy}.")


@dataclass(frozen=True)
class Spellings:
    """The different cells of a column in the order in which they first occur, so that each is parsed once."""

    codes: np.ndarray  # (rows,) index into names; -1 is an empty cell
    names: list[str]
    refuse: Refuse  # by index into names

    @classmethod
    def of(cls, values: Iterable[object], column: str = "") -> Self:
        found: dict[str, int] = {}
        codes = [-1 if name is None else found.setdefault(name, len(found)) for name in map(name_of, values)]
        return cls(np.array(codes, np.int32), list(found), refusal(column, list(found)))


@dataclass(frozen=True)
class Text:
    """A column of ids or categories.

    Attributes:
        codes: (rows,) index into `names`; -1 is an empty cell.
        names: (k,) the distinct values, in the order of `keys`, which hides row order and the ids' own order.
        keys: (k,) ascending: the `key_of` each name.
    """

    codes: NDArray[np.int32]
    names: NDArray[np.object_]
    keys: NDArray[np.uint64]

    @classmethod
    def of(cls, values: Iterable[object]) -> Self:
        """Python values, read as a table's column of them would be."""
        found = Spellings.of(values)
        keys = np.array([key_of(name) for name in found.names], np.uint64)
        return cls.merged(found.codes, np.array(found.names, object), keys)

    @classmethod
    def repeated(cls, value: str | None, rows: int) -> "Text":
        return cls.of([value]).take(np.zeros(rows, np.intp))

    @classmethod
    def merged(cls, codes: np.ndarray, names: np.ndarray, keys: np.ndarray) -> Self:
        """From names in any order, some of which may be equal."""
        order = keys.argsort()
        keys = keys[order]
        first = np.ones(len(keys), bool)
        first[1:] = keys[1:] != keys[:-1]
        recoded = np.full(len(keys) + 1, -1, np.int32)
        recoded[order] = first.cumsum() - 1
        return cls(recoded[codes], names[order[first]], keys[first])

    def take(self, rows: np.ndarray | slice) -> "Text":
        """The given rows. Names that no longer occur are forgotten."""
        codes = self.codes[rows]
        used = np.zeros(len(self.keys) + 1, bool)
        used[codes] = True
        if used[:-1].all():
            return Text(codes, self.names, self.keys)
        return Text(codes, self.names, self.keys).without(~used[:-1])

    def without(self, dropped: NDArray[np.bool_]) -> "Text":
        """With empty cells in place of the names that are `dropped`, of shape (k,)."""
        recoded = np.append(np.where(dropped, -1, np.cumsum(~dropped) - 1), -1).astype(np.int32)
        return Text(recoded[self.codes], self.names[~dropped], self.keys[~dropped])

    def followed_by(self, other: "Text") -> "Text":
        codes = np.concatenate([self.codes, np.where(other.codes < 0, -1, other.codes + len(self.keys))])
        return Text.merged(codes, np.concatenate([self.names, other.names]), np.concatenate([self.keys, other.keys]))

    def row_keys(self) -> NDArray[np.uint64]:
        """(rows,) with 0 for an empty cell."""
        return np.append(self.keys, np.uint64(0))[self.codes]

    def values(self) -> NDArray[np.object_]:
        """(rows,) with None for an empty cell."""
        return np.append(self.names, np.array([None]))[self.codes]

"""Ids: those that stand for nobody, those that a spreadsheet has rounded, and those that two tables spell apart."""

import re
from collections.abc import Callable, Iterable

import numpy as np

from fairfront.errors import InputError
from fairfront.tables import Table, Text, key_of
from fairfront.tables.reading import shown
from fairfront.tables.text import MISSING_WORDS, Refuse

_REQUIRED = ("product_id", "node_id")
_NOBODY = (
    *MISSING_WORDS,
    "nil",
    "undefined",
    "unknown",
    "anonymous",
    "guest",
    "deleted",
    "[deleted]",
    "(null)",
    "-",
    "?",
)
_SPELLINGS = {spelling for word in _NOBODY for spelling in (word, word.upper(), word.title())} - {
    "Nan",
    "Na",
    "Nat",
    "Nil",
}
_PLACEHOLDERS = np.array(sorted(map(key_of, {*_SPELLINGS, "NaN", "NaT"})), np.uint64)
_EXPONENT = re.compile(r"^-?(\d([.,]\d+[eE]\+?|[eE]\+)\d\d|\d{16,}\.0)$", re.M)
_SAMPLE = 500


def read_ids(table: Table, column: str, role: str) -> Text:
    """A column of ids. Every row needs a product or node; in other roles a word such as NULL is no id."""
    ids = table.text(column, required=role in _REQUIRED)
    return _checked(ids, role, lambda code, *why: table.refuse(column, int(np.argmax(ids.codes == code)), *why))


def ids_of(values: Iterable[object], column: str, role: str) -> Text:
    """As `read_ids`, for Python values."""
    ids = Text.of(values)
    if role in _REQUIRED and (ids.codes < 0).any():
        raise InputError(f"{column} is empty, but every review needs one.")
    return _checked(
        ids, role, lambda code, *why: InputError("{} is {}, {}. {}.".format(column, shown(ids.names[code]), *why))
    )


def _checked(ids: Text, role: str, refuse: Refuse) -> Text:
    if (rounded := _rounded(ids)) is not None:
        problem = "a rounded number and no exact id, so different ids may have become one"
        raise refuse(ids.names.tolist().index(rounded), problem, "Export the column again, as text")
    if role in _REQUIRED or not len(ids.keys):
        return ids
    places = np.searchsorted(ids.keys, _PLACEHOLDERS).clip(max=len(ids.keys) - 1)
    nobody = np.zeros(len(ids.keys), bool)
    nobody[places[ids.keys[places] == _PLACEHOLDERS]] = True
    return ids.without(nobody) if nobody.any() else ids


def _rounded(ids: Text) -> str | None:
    """An id with an exponent, or one of several long ones that all have zeros after a spreadsheet's 15 digits."""
    names = "\n".join(ids.names.tolist())
    if ("+" in names or "." in names) and (found := _EXPONENT.search(names)) and found[0] in ids.names:
        return found[0]
    long = [name for name in ids.names[:_SAMPLE] if len(name) > 15 and name.isdigit()]
    zeros = sum(len(name) - 15 for name in long)
    return long[0] if len(long) > 2 and zeros > 8 and not any(name[15:].strip("0") for name in long) else None


def _plain(name: str) -> str:
    """An id without what a spreadsheet, a cast or a database's collation would change."""
    number = re.fullmatch(r"\+?0*(\d+?)([.,]0+)?", name)
    return number[1] if number else name.casefold()


def _respellings(name: str) -> list[str]:
    plain = _plain(name)
    if plain.isdigit():
        return [plain, plain + ".0", *(plain.zfill(width) for width in range(len(plain) + 1, 13))]
    return [name.lower(), name.upper(), name.title()]


def refuse_respelled(new: Text, known: Text | Callable[[np.ndarray], np.ndarray], column: str) -> None:
    """Refuse new ids that are known ones in another spelling, such as 7.0, 007 or capitals.

    `known` holds the earlier ids, or tells which keys are among them. Where most ids match as they are, those that
    differ only in case are taken to be different, as short ids in base 62 are.
    """

    def knows(keys: np.ndarray) -> np.ndarray:
        if not isinstance(known, Text):
            return known(keys)
        return np.append(known.keys, np.uint64(0))[np.searchsorted(known.keys, keys)] == keys

    familiar = knows(new.keys)
    # The order of keys is random, so the first are a fair sample.
    strangers = new.names[~familiar][:_SAMPLE]
    pairs = [(name, other) for name in strangers for other in _respellings(name) if other != name]
    keys = np.array([key_of(other) for _, other in pairs], np.uint64)
    pairs = [pair for pair, found in zip(pairs, knows(keys), strict=True) if found]
    cased = [name for name in strangers if name.lower() != name.upper()]
    if isinstance(known, Text) and cased and not familiar.any():
        folded = {name.casefold(): name for name in known.names}
        pairs += [(name, folded[name.casefold()]) for name in cased if name.casefold() in folded]
    recased = [pair for pair in pairs if not _plain(pair[0]).isdigit()]
    if len(recased) * (~familiar).sum() <= familiar.sum() * len(strangers):
        pairs = [pair for pair in pairs if pair not in recased]
    if pairs:
        raise InputError(
            f"Column {shown(column)} has {shown(pairs[0][0])} where earlier reviews have {shown(pairs[0][1])}, so a "
            "known id would count as new. Spell the ids alike in both tables; exporting the column as text keeps them."
        )

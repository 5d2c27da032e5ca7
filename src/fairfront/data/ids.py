"""Ids: those that stand for nobody, those that a spreadsheet has rounded, and those that two tables spell apart."""

import re
from collections.abc import Callable, Iterable

import numpy as np

from fairfront.errors import InputError
from fairfront.tables import Table, Text, key_of
from fairfront.tables.reading import shown
from fairfront.tables.text import Refuse, refusal

_REQUIRED = ("product_id", "node_id")
_NOBODY = r"na n/a #n/a <na> nan none null \N (null) nil undefined unknown anonymous guest deleted [deleted] - ?"
# Na, Nan and Nil are people's names.
_SPELLINGS = {spelled(word) for word in _NOBODY.split() for spelled in (str, str.upper, str.title)} | {"NaN"}
_PLACEHOLDERS = np.array(sorted(map(key_of, _SPELLINGS - {"Na", "Nan", "Nil"})), np.uint64)
_EXPONENT = re.compile(r"-?(\d([.,]\d+[eE]\+?|[eE]\+)\d\d|\d{16,}\.0)")
_WHOLE = re.compile(r"-?\d+\.0")
_SAMPLE = 1000


def read_ids(table: Table, column: str, role: str, *, as_typed: np.ndarray | None = None) -> Text:
    """A column of ids. Every row needs a product or node; in other roles a word such as NULL is no id.

    pandas writes 7 as 7.0 in any column with a gap, so they are one id, unless edges refer to it or its key is
    among `as_typed`. A link, such as an email address, is the same in any case, and no error shows its value.
    """
    ids = table.text(column, required=role in _REQUIRED)

    def refuse(code: int, problem: str, remedy: str) -> InputError:
        row = int(np.argmax(ids.codes == code))
        if role == "link":
            return InputError(f"In {table.where(row)}, {shown(column)} holds {problem}. {remedy}.")
        return table.refuse(column, row, problem, remedy)

    checked = _checked(ids, role, as_typed, refuse)
    if role == "link" and (joined := "".join(checked.names)) != joined.lower():
        return _renamed(checked, map(str.lower, checked.names))
    return checked


def ids_of(values: Iterable[object], column: str, role: str) -> Text:
    """As `read_ids`, for Python values."""
    ids = Text.of(values)
    if role in _REQUIRED and (ids.codes < 0).any():
        raise InputError(f"{column} is empty, but every review needs one.")
    return _checked(ids, role, None, refusal(column, ids.names.tolist()))


def _checked(ids: Text, role: str, as_typed: np.ndarray | None, refuse: Refuse) -> Text:
    names = ids.names.tolist()
    pointed = "." in (joined := "".join(names)) or "+" in joined
    if rounded := next(filter(_EXPONENT.fullmatch, names if pointed else ()), None) or _zeroed(names[:_SAMPLE]):
        problem = "a rounded number and no exact id, so different ids may have become one"
        raise refuse(names.index(rounded), problem, "Export the column again, as text")
    if ".0" in joined and role != "node_id":
        kept = np.isin(ids.keys, [] if as_typed is None else as_typed)
        ids = _renamed(
            ids, (n[:-2] if not keep and _WHOLE.fullmatch(n) else n for n, keep in zip(names, kept, strict=True))
        )
    if role in _REQUIRED or not names:
        return ids
    places = np.searchsorted(ids.keys, _PLACEHOLDERS).clip(max=len(ids.keys) - 1)
    nobody = np.zeros(len(ids.keys), bool)
    nobody[places[ids.keys[places] == _PLACEHOLDERS]] = True
    return ids.without(nobody) if nobody.any() else ids


def _renamed(ids: Text, names: Iterable[str]) -> Text:
    renamed = Text.of(names)
    return Text(np.append(renamed.codes, np.int32(-1))[ids.codes], renamed.names, renamed.keys)


def _zeroed(names: list[str]) -> str | None:
    """One of several long ids that all have nothing but zeros after a spreadsheet's 15 digits."""
    long = [name for name in names if len(name) > 15 and name.isdigit()]
    tails = "".join(name[15:] for name in long)
    return long[0] if len(long) > 2 and len(tails) > 8 and not tails.strip("0") else None


def _plain(name: str) -> str:
    """An id without what a spreadsheet, a cast or a database's collation would change."""
    number = re.fullmatch(r"\+?0*(\d+?)([.,]0+)?", name)
    return number[1] if number else name.casefold()


def _respellings(name: str) -> list[str]:
    plain = _plain(name)
    if plain.isdigit():
        return [plain, plain + ".0", *(plain.zfill(width) for width in range(len(plain) + 1, 13))]
    return [name.lower(), name.upper(), name.title()]


def _case(ids: Text) -> tuple[bool, bool]:
    letters = "".join(ids.names[:_SAMPLE])
    return letters.isupper(), letters.islower()


def refuse_respelled(
    new: Text, known: Text | Callable[[np.ndarray], np.ndarray], column: str, *, private: bool = False
) -> None:
    """Refuse new ids that are known ones in another spelling, such as 7.0, 007 or capitals.

    `known` holds the earlier ids, or tells which keys are among them. Where most ids match as they are, those that
    differ only in case are taken to be different, as short ids in base 62 are. `private` ids are not shown.
    """

    def knows(keys: np.ndarray) -> np.ndarray:
        if not isinstance(known, Text):
            return known(keys)
        return np.append(known.keys, np.uint64(0))[np.searchsorted(known.keys, keys)] == keys

    # The order of keys is random, so the first are a fair sample.
    sample, familiar = new.names[:_SAMPLE], knows(new.keys[:_SAMPLE])
    strangers = sample[~familiar]
    pairs = [(name, other) for name in strangers for other in _respellings(name) if other != name]
    keys = np.array([key_of(other) for _, other in pairs], np.uint64)
    pairs = [pair for pair, found in zip(pairs, knows(keys), strict=True) if found]
    if isinstance(known, Text) and _case(new) not in (_case(known), (False, False)):
        folded = {name.casefold(): name for name in known.names}
        pairs += [(name, folded[name.casefold()]) for name in strangers if name.casefold() in folded]
    recased = [pair for pair in pairs if not _plain(pair[0]).isdigit()]
    if len(recased) <= sum(name.lower() != name.upper() for name in sample[familiar]):
        pairs = [pair for pair in pairs if pair not in recased]
    if pairs:
        mine, theirs = ("a number", "it with other zeros") if private else map(shown, pairs[0])
        raise InputError(
            f"Column {shown(column)} has {mine} where earlier reviews have {theirs}, so a known id would count as "
            "new. Spell the ids alike in both tables; exporting the column as text keeps them."
        )

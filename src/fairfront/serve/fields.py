"""Plain values, from JSON or from the store, behind the methods of a table, so that one reader serves all."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, Self

import numpy as np

from fairfront.errors import InputError
from fairfront.tables import Reading, Text, days_of, labels_of, numbers_of
from fairfront.tables.reading import shown, simplified
from fairfront.tables.text import spelled, whole

LONGEST = 500  # characters of an id or a category
ABSENT = object()


class RequestError(InputError):
    """A request that is refused with a status of its own. Any other `InputError` is a 422."""

    def __init__(self, code: int, message: str) -> None:
        super().__init__(message)
        self.code = code


class Fields:
    """A value that is null is an empty cell. One that is ABSENT is refused, unless its field is `optional`."""

    name = "the request"

    def __init__(
        self,
        cells: Mapping[str, Any],
        rows: int,
        reading: Reading,
        optional: Collection[str] = (),
        longest: int | None = LONGEST,
    ) -> None:
        self._longest = longest
        self._cells, self._rows, self._reading, self._optional = cells, rows, reading, optional
        self._matches: dict[str, list[str]] = {}
        for name in cells:
            self._matches.setdefault(simplified(name), []).append(name)

    @classmethod
    def of(
        cls, items: Sequence[dict[str, Any]], known: Collection[str], optional: Collection[str], reading: Reading
    ) -> Self:
        """The fields of JSON objects whose simplified names are `known`. Others are ignored."""
        names = [name for name in set[str]().union(*items) if simplified(name) in known]
        if len(names) > 2 * len(known):
            raise InputError("The objects spell their fields in many ways. Spell each field alike in all of them.")
        return cls({name: [item.get(name, ABSENT) for item in items] for name in names}, len(items), reading, optional)

    def __len__(self) -> int:
        return self._rows

    def find(self, name: str) -> str | None:
        found = self._matches.get(simplified(name), [])
        if len(found) > 1:
            raise InputError(f"The fields {shown(found[0])} and {shown(found[1])} are both {shown(name)}. Keep one.")
        return found[0] if found else None

    def require(self, name: str, _key: str) -> str:
        if (found := self.find(name)) is None:
            raise InputError(f"The field {shown(name)} is missing. Send it, as null if it is empty.")
        return found

    def text(self, column: str, *, required: bool = False) -> Text:
        values = self._values(column)
        text = Text.of(values)
        if required and (text.codes < 0).any():
            raise self.refuse(column, int(text.codes.argmin()), "but every review needs a value there", "Fill it in")
        for code, name in enumerate(text.names.tolist() if self._longest else ()):
            if len(name) > LONGEST or "\0" in name:
                problem = f"which has more than {LONGEST} characters, or a NUL"
                raise self.refuse(column, int(np.argmax(text.codes == code)), problem, "Send a plain id")
        return text

    def strings(self, column: str) -> np.ndarray:
        return np.array([whole(spelled(value) or "").replace("\0", "") for value in self._values(column)], object)

    def numbers(self, column: str) -> np.ndarray:
        given = self._cells[column]
        return given if isinstance(given, np.ndarray) else numbers_of(self._values(column), self._reading, column)

    def days(self, column: str) -> np.ndarray:
        given = self._cells[column]
        return given if isinstance(given, np.ndarray) else days_of(self._values(column), self._reading, column)

    def labels(self, column: str) -> np.ndarray:
        return labels_of(self._values(column), self._reading, column)

    def where(self, row: int) -> str:
        return f"item {row + 1} of the list" if self._rows > 1 else "the request"

    def refuse(self, column: str, row: int, problem: str, remedy: str) -> InputError:
        value = self._cells[column][row]
        said = "null" if value is None or value is ABSENT else shown(spelled(value))
        return InputError(f"In {self.where(row)}, {shown(column)} is {said}, {problem}. {remedy}.")

    def _values(self, column: str) -> Sequence[Any]:
        values = self._cells[column]
        kinds = set(map(type, values))
        if list in kinds or dict in kinds:
            row = next(row for row, value in enumerate(values) if isinstance(value, list | dict))
            raise InputError(f"In {self.where(row)}, {shown(column)} is a list or an object. Send one value.")
        if object not in kinds:
            return values
        if simplified(column) not in self._optional:
            where = self.where(values.index(ABSENT))
            raise InputError(f"The field {shown(column)} is missing in {where}. Send it, as null if it is empty.")
        return [None if value is ABSENT else value for value in values]

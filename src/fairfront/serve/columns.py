"""The columns that one detector reads, on their way from a request or a history into the store, and back."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, cast

import numpy as np

from fairfront.data.options import Columns, DataOptions
from fairfront.data.reading import Source, read_for_scoring
from fairfront.data.recipe import Recipe
from fairfront.data.records import Column, Records
from fairfront.detector.history import OWN, read_earlier, without_groups
from fairfront.errors import InputError
from fairfront.serve.fields import Fields
from fairfront.serve.store import COLUMNS, LABEL_COLUMNS, Cells
from fairfront.tables import Table, Text, stamps_of
from fairfront.tables.reading import overlaid, simplified

_RESERVED = {*map(simplified, [*COLUMNS, *LABEL_COLUMNS])}
_OF_LABELS = ("review_id", "user_id", "label", *LABEL_COLUMNS)


class ReviewColumns:
    """Requests use the table's names. The store calls a role by its own name, and a user's column by the user's."""

    def __init__(self, recipe: Recipe, options: DataOptions, label: str) -> None:
        self.recipe, self.options = recipe, replace(options, repeats="keep")
        self._reading = overlaid(recipe.reading, options)
        trained = {"review_id": "review_id", "label": label} | recipe.columns
        self.fields = {
            role: getattr(options.columns, role) or trained.get(role, role) for role in (*trained, *_OF_LABELS)
        }
        self._spellings = {role: [name, trained.get(role, role), role] for role, name in self.fields.items()}
        self._optional = {*map(simplified, [*self._spellings["review_id"], *self.optional_groups])}
        own = [*recipe.categories, *recipe.links, *recipe.rule.columns]
        self._known = {*map(simplified, [*own, *(name for names in self._spellings.values() for name in names)])}
        if taken := [name for name in (*recipe.categories, *recipe.links) if simplified(name) in _RESERVED]:
            raise InputError(f"The store has a column {taken[0]!r} of its own. Rename yours, and search again.")
        self._score = _stored(recipe.columns["score"]) if "score" in recipe.columns else None
        # What the state is rebuilt from, besides the stamp and the ids, with its type in the store.
        self.read = (
            {role: kind for role, kind in (("rating", "number"), ("text", "text")) if role in recipe.columns}
            | ({self._score: "number"} if self._score else {})
            | {name: "number" if levels is None else "text" for name, levels in recipe.categories.items()}
            | dict.fromkeys(recipe.links, "text")
        )
        self.stored = self.read | {_stored(name): "text" for name in recipe.rule.columns}

    @property
    def optional_groups(self) -> Sequence[str]:
        return () if self.recipe.rule.aware else self.recipe.rule.columns

    def of_request(self, items: Sequence[dict[str, Any]]) -> tuple[Records, Fields]:
        fields = Fields.of(items, self._known, self._optional, self._reading)
        records, columns = read_for_scoring(
            cast(Table, fields), Source("reviews", items), self.recipe, self._unnamed(fields)
        )
        if (undated := np.isnan(records.values["date"])).any():
            raise fields.refuse(columns["date"], int(undated.argmax()), "but every review needs a date", "Fill it in")
        return records, fields

    def of_verdicts(self, items: Sequence[dict[str, Any]]) -> tuple[Fields, dict[str, str]]:
        """The fields of labels, and the name of each role that they fill."""
        fields = Fields.of(items, self._known, self._known, self._reading)
        return fields, self.find(cast(Table, fields), _OF_LABELS)

    def find(self, table: Table, roles: Sequence[str]) -> dict[str, str]:
        found = {role: next(filter(None, map(table.find, self._spellings[role])), None) for role in roles}
        return {role: name for role, name in found.items() if name}

    def of_store(self, cells: Cells) -> Records:
        """Stored reviews, at the stamps with which they were counted."""
        columns = {n: np.array(cells[n], float) if kind == "number" else cells[n] for n, kind in self.read.items()}
        columns |= {"user_id": cells["user_id"], "product_id": cells["product_id"], "date": np.array(cells["counted"])}
        names = {role: self._score if role == "score" else role for role in self.recipe.columns if role != "review_id"}
        fields = Fields(columns, len(cells["counted"]), self._reading, longest=None)
        records, _ = read_earlier(cast(Table, fields), self.recipe, DataOptions(columns=Columns(**names)))
        return without_groups(records, self.recipe)

    def cells(self, records: Records, counted: np.ndarray, first: int) -> dict[str, Sequence[Any]]:
        """Reviews as the store keeps them, numbered from `first`."""
        columns: dict[str, Column] = {"counted": counted, **records.ids, **records.features, **records.links}
        columns |= {_stored(name): column for name, column in records.groups.items()}
        columns |= {self._score: records.values["score"]} if self._score else {}
        columns |= {"rating": records.values["rating"]} if "rating" in records.values else {}
        cells: dict[str, Sequence[Any]] = {name: plain(column) for name, column in columns.items()}
        cells |= {} if records.text is None else {"text": [text.replace("\0", "") for text in records.text]}
        return cells | {"arrival": range(first, first + records.rows), "date": written(records.values["date"])}

    def _unnamed(self, fields: Fields) -> DataOptions:
        """A review_id stays optional in a request, even if the history's column was named."""
        if self.options.columns.review_id and not fields.find(self.options.columns.review_id):
            return replace(self.options, columns=replace(self.options.columns, review_id=None))
        return self.options


def plain(column: Column) -> list[Any]:
    return (column.values() if isinstance(column, Text) else np.where(np.isnan(column), None, column)).tolist()  # type: ignore[call-overload]


def written(days: np.ndarray) -> list[str | None]:
    """In UTC, and in one form, so that they sort as text."""
    stamps = np.datetime_as_string(stamps_of(days), "us", "UTC")
    return np.where(np.isnan(days), None, stamps).tolist()  # type: ignore[call-overload]


def _stored(name: str) -> str:
    return OWN + name if simplified(name) in _RESERVED else name

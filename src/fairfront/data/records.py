"""A user's table as typed columns, and their one canonical order."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fairfront.errors import InputError
from fairfront.tables import Table, Text

Column = Text | np.ndarray
IDS = ("review_id", "user_id", "product_id", "node_id")


@dataclass(frozen=True)
class Records:
    name: str
    ids: dict[str, Text]  # by role, such as "user_id"
    values: dict[str, np.ndarray]  # "rating", "date", "label", "split": those that the table has
    features: dict[str, Column]  # the user's own, by column name
    groups: dict[str, Text]  # by column name
    rows: int
    edges: np.ndarray = field(default_factory=lambda: np.empty((2, 0), np.int64))

    def take(self, rows: np.ndarray) -> "Records":
        """The given rows, with the edges between them. Ids that no longer occur are forgotten."""
        position = np.full(self.rows, -1)
        position[rows] = np.arange(len(rows))
        edges = position[self.edges]
        ids, values, features, groups = (
            {name: _take(column, rows) for name, column in columns.items()} for columns in self._columns()
        )
        return Records(self.name, ids, values, features, groups, len(rows), edges[:, (edges >= 0).all(0)])

    def followed_by(self, other: "Records") -> "Records":
        """Both tables' rows, in the columns that they share."""
        ids, values, features, groups = (
            {name: _join(mine[name], theirs[name]) for name in mine if name in theirs}
            for mine, theirs in zip(self._columns(), other._columns(), strict=True)
        )
        return Records(self.name, ids, values, features, groups, self.rows + other.rows)

    def order(self) -> np.ndarray:
        """An order that depends on the rows' content alone: by hashed reviewer or node id, then by a hash of the row.

        The label only breaks ties between rows that are otherwise equal, so it cannot move a score.
        """
        owner = self.ids.get("user_id") or self.ids.get("node_id")
        if owner is None:
            return np.arange(self.rows)
        values = [column for role, column in self.values.items() if role not in ("label", "split")]
        shared = [column for role, column in self.ids.items() if role != "review_id"]
        content = mix([*shared, *values, *self.features.values()], self.rows) >> np.uint64(39)
        tie = mix([*self.groups.values(), *self._values("split")], self.rows) >> np.uint64(59)
        label = sum(self._values("label")) + 1
        return np.argsort(owner.codes.astype(np.int64) << 32 | (content << 7 | tie << 2).astype(np.int64) | label)

    def fingerprint(self) -> str:
        """SHA-256 of the content that is used. Call it on records in canonical order."""
        columns = [column for columns in self._columns() for column in columns.values()]
        edges = np.unique(self.edges.min(0) * self.rows + self.edges.max(0))
        return hashlib.sha256(np.sort(mix(columns, self.rows)).tobytes() + edges.tobytes()).hexdigest()

    def _values(self, role: str) -> list[np.ndarray]:
        return [self.values[role]] if role in self.values else []

    def _columns(self) -> tuple[dict, ...]:
        return self.ids, self.values, self.features, self.groups


def mix(columns: Iterable[Column], rows: int) -> np.ndarray:
    """A 64-bit hash of each row."""
    total = np.zeros(rows, np.uint64)
    for column in columns:
        if isinstance(column, Text):
            total += np.append(column.keys, np.uint64(0))[column.codes]
        else:
            total += np.nan_to_num(column + 0.0, nan=-np.pi).view(np.uint64)
        for _ in range(2):
            total ^= total >> np.uint64(32)
            total *= np.uint64(0x9E3779B97F4A7C15)
    return total


def read_features(table: Table, numeric: Mapping[str, bool | None]) -> dict[str, Column]:
    """Read feature columns as numbers (True), as categories (False), or as whichever they hold (None)."""
    features: dict[str, Column] = {}
    for name, known in numeric.items():
        column = table.require(name, "data.features")
        as_numbers = table.is_numeric(column) if known is None else known
        features[name] = table.numbers(column) if as_numbers else table.text(column)
    return features


def refuse_repeats(table: Table, column: str, ids: Text, remedy: str) -> None:
    counts = np.bincount(ids.codes[ids.codes >= 0], minlength=1)
    if counts.max() > 1:
        first, second = np.flatnonzero(ids.codes == counts.argmax())[:2]
        raise InputError(
            f"Column {column!r} repeats the id {ids.names[counts.argmax()]!r} "
            f"({table.where(int(first))} and {table.where(int(second))}). {remedy}"
        )


def _take(column: Column, rows: np.ndarray) -> Any:
    if not isinstance(column, Text):
        return column[rows]
    codes = column.codes[rows]
    used = np.bincount(codes + 1, minlength=len(column.keys) + 1)[1:] > 0
    if used.all():
        return Text(codes, column.names, column.keys)
    return Text(np.append(np.cumsum(used) - 1, -1).astype(np.int32)[codes], column.names[used], column.keys[used])


def _join(first: Any, second: Any) -> Any:
    if not (isinstance(first, Text) and isinstance(second, Text)):
        return np.concatenate([first, second])
    keys, source, code = np.unique(np.concatenate([first.keys, second.keys]), return_index=True, return_inverse=True)
    recoded = [
        np.append(c, -1)[t.codes] for c, t in zip(np.split(code, [len(first.keys)]), (first, second), strict=True)
    ]
    return Text(np.concatenate(recoded).astype(np.int32), np.concatenate([first.names, second.names])[source], keys)

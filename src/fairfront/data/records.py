"""A user's table as typed columns, and their one canonical order."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

import numpy as np

from fairfront.errors import InputError
from fairfront.tables import Table, Text

Column = Text | np.ndarray
Levels = Mapping[str, tuple[str, ...] | None]  # a column: its categories in training
IDS = ("review_id", "user_id", "product_id", "node_id")
_UNSEEN = ("label", "split", "weight", "label_date", "flag")  # values that no detector reads


@dataclass(frozen=True)
class Records:
    name: str
    ids: dict[str, Text]  # by role, such as "user_id"; an anonymous author has the code -1
    values: dict[str, np.ndarray]  # "rating", "date", "score", and those of `_UNSEEN`, if the table has them
    features: dict[str, Column]  # the user's own, by column name
    groups: dict[str, Text]  # by column name
    rows: int
    edges: np.ndarray = field(default_factory=lambda: np.empty((2, 0), np.int64))
    links: dict[str, Text] = field(default_factory=dict)  # by column name
    text: np.ndarray | None = None

    def take(self, rows: np.ndarray) -> "Records":
        """The given rows, with the edges between them. Ids that no longer occur are forgotten."""
        edges = self.edges
        if edges.size:
            position = np.full(self.rows, -1)
            position[rows] = np.arange(len(rows))
            edges = position[edges].compress((position[edges] >= 0).all(0), 1)
        ids, values, features, groups, links = (
            {name: column.take(rows) for name, column in columns.items()} for columns in self._columns()
        )
        text = None if self.text is None else self.text[rows]
        return Records(self.name, ids, values, features, groups, len(rows), edges, links, text)

    def followed_by(self, other: "Records") -> "Records":
        """Both tables' rows, in the columns that they share."""
        ids, values, features, groups, links = (
            {name: joined([mine[name], theirs[name]]) for name in mine if name in theirs}
            for mine, theirs in zip(self._columns(), other._columns(), strict=True)
        )
        text = None if self.text is None or other.text is None else np.concatenate([self.text, other.text])
        return Records(self.name, ids, values, features, groups, self.rows + other.rows, links=links, text=text)

    def authors(self) -> np.ndarray:
        """Each review's author as a code. An anonymous review has one of its own."""
        author = self.ids["user_id"]
        anonymous = author.codes < 0
        return np.where(anonymous, len(author.keys) + np.cumsum(anonymous) - 1, author.codes)

    def content(self) -> np.ndarray:
        """A hash of what a detector reads of each row, its text aside."""
        values = [column for role, column in self.values.items() if role not in _UNSEEN]
        shared = [column for role, column in self.ids.items() if role != "review_id"]
        return mix([*shared, *values, *self.features.values(), *self.links.values()], self.rows)

    def order(self) -> np.ndarray:
        """An order that depends on the rows' content alone: by hashed reviewer or node id, then by a hash of the row.

        The label only breaks ties between rows that are otherwise equal, so it cannot move a score.
        """
        owner = self.ids.get("user_id") or self.ids.get("node_id")
        return np.arange(self.rows) if owner is None else self._sorted_by(owner.codes)

    def time_order(self) -> np.ndarray:
        """By stamp, then as in `order`. Rows with no date come last."""
        day = self.values["date"]
        whole = np.nan_to_num(day, nan=2**30).astype(np.int64)
        return self._sorted_by(whole if (whole == day).all() else np.unique(day, return_inverse=True)[1])

    def fingerprint(self) -> str:
        """SHA-256 of the content that is used. Call it on records in canonical order."""
        columns = [column for columns in self._columns() for column in columns.values()]
        edges = np.unique(self.edges.min(0) * self.rows + self.edges.max(0))
        digest = hashlib.sha256(np.sort(mix(columns, self.rows)).tobytes() + edges.tobytes())
        for text in () if self.text is None else self.text:
            digest.update(text.encode("utf-8", "surrogatepass"))
        return digest.hexdigest()

    def _sorted_by(self, codes: np.ndarray) -> np.ndarray:
        content = self.content() >> np.uint64(39)
        tie = mix([*self.groups.values(), *self._values("split")], self.rows) >> np.uint64(59)
        label = sum(self._values("label")) + 1
        return np.argsort(codes.astype(np.int64) << 32 | (content << 7 | tie << 2).astype(np.int64) | label)

    def _values(self, role: str) -> list[np.ndarray]:
        return [self.values[role]] if role in self.values else []

    def _columns(self) -> tuple[dict, ...]:
        return self.ids, self.values, self.features, self.groups, self.links


def mix(columns: Iterable[Column], rows: int) -> np.ndarray:
    """A 64-bit hash of each row."""
    total = np.zeros(rows, np.uint64)
    for column in columns:
        if isinstance(column, Text):
            total += column.row_keys()
        elif column.dtype == np.uint64:
            total += column
        else:
            total += np.where(np.isnan(column), -np.pi, column + np.float64(0)).view(np.uint64)
        for _ in range(2):
            total ^= total >> np.uint64(32)
            total *= np.uint64(0x9E3779B97F4A7C15)
    return total


def read_features(table: Table, numeric: Mapping[str, bool | None], levels: Levels) -> dict[str, Column]:
    """Read feature columns as numbers (True), as categories (False), or as whichever they hold (None)."""
    features: dict[str, Column] = {}
    for name, known in numeric.items():
        column = table.require(name, "data.features")
        as_numbers = table.is_numeric(column) if known is None else known
        features[name] = (
            table.numbers(column) if as_numbers else in_one_case(table.text(column), levels.get(name) or ())
        )
    return features


def refuse_repeats(table: Table, column: str, ids: Text, remedy: str) -> None:
    counts = np.bincount(ids.codes[ids.codes >= 0], minlength=1)
    if counts.max() > 1:
        first, second = np.flatnonzero(ids.codes == counts.argmax())[:2]
        raise InputError(
            f"Column {column!r} repeats the id {ids.names[counts.argmax()]!r} "
            f"({table.where(int(first))} and {table.where(int(second))}). {remedy}"
        )


def in_one_case(text: Text, known: Iterable[str] = ()) -> Text:
    """Categories that differ only in case as one, spelled as in `known`, or else as most often."""
    known, names = list(known), list(text.names)
    common = np.argsort(np.bincount(text.codes + 1, minlength=len(names) + 1)[1:], kind="stable")
    spelling = {name.casefold(): name for name in (*(names[code] for code in common), *known)}
    spelled = [name if name in known else spelling[name.casefold()] for name in names]
    if spelled == names:
        return text
    merged = Text.of(spelled)
    return Text(np.append(merged.codes, -1).astype(np.int32)[text.codes], merged.names, merged.keys)


def joined(parts: Sequence[Any]) -> Any:
    """Pieces of one column, end to end."""
    return reduce(Text.followed_by, parts) if isinstance(parts[0], Text) else np.concatenate(parts)

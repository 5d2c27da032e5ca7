"""The log of reviews with their answers and labels, and a snapshot of the state that part of the log gave."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import msgspec
import numpy as np
import safetensors.numpy

from fairfront.errors import InputError
from fairfront.serve.databases import Database
from fairfront.serve.fields import RequestError
from fairfront.tables.store import quoted

LAYOUT = 1
PAGE = 100_000  # rows read at a time
_PART = 2**19  # bytes of a snapshot written at a time; a request waits for one part at most
Cells = Mapping[str, Sequence[Any]]  # columns of plain values, with None where a cell is empty

# Reviews are numbered by `arrival`. `counted` is the stamp, in days, at which a review entered the state.
COLUMNS = {
    "arrival": "key",
    "counted": "number",
    "review_id": "text",
    "user_id": "text",
    "product_id": "text",
    "date": "time",
    "group": "text",
    "score": "number",
    "flag": "whole",
    "action": "text",
    "reasons": "text",
    "detector": "text",
    "label": "whole",
}
# These appear with their first value, since a reader takes such a column to mean that labels have weights or dates.
LABEL_COLUMNS = {"label_date": "time", "weight": "number"}


@dataclass(frozen=True)
class Contents:
    """The one row of `fairfront_contents`."""

    layout: int = LAYOUT
    snapshot: int = 0  # the number of the whole snapshot; parts with other numbers are left over
    recipe: str = ""  # the fingerprint of the recipe that made it
    through: int = 0  # the last arrival that it holds
    erased: tuple[int, ...] = ()  # keys of reviewers who have left the log, but not yet the snapshot


class Store:
    def __init__(self, database: Database) -> None:
        self.name, self._database = database.name, database

    def close(self) -> None:
        self._database.close()

    def exists(self) -> bool:
        with self._database.transaction():
            if not self._database.columns("fairfront_contents"):
                if self._database.columns("reviews"):
                    raise InputError(
                        f"{self.name} has a table of reviews that no server made. Choose a new store=, "
                        "and give that table as history=."
                    )
                return False
            if (layout := self._contents().layout) != LAYOUT:
                raise InputError(f"{self.name} has layout {layout}, which this version cannot read. Upgrade fairfront.")
            return True

    def create(self, columns: Mapping[str, str], history: Iterable[Cells]) -> None:
        """Make the tables, with the whole history in them or not at all."""
        run, types = self._database.run, self._database.TYPES
        with self._database.transaction():
            run("CREATE TABLE fairfront_contents (json TEXT NOT NULL)")
            run("INSERT INTO fairfront_contents VALUES (?)", msgspec.json.encode(Contents()).decode())
            run(f"CREATE TABLE fairfront_snapshots (snapshot BIGINT, part BIGINT, bytes {types['bytes']})")
            run("CREATE UNIQUE INDEX fairfront_parts ON fairfront_snapshots (snapshot, part)")
            run(f"CREATE TABLE reviews ({', '.join(f'{quoted(n)} {types[t]}' for n, t in COLUMNS.items())})")
            self._widen(columns)
            for cells in history:
                self._widen({name: kind for name, kind in LABEL_COLUMNS.items() if name in cells})
                self._insert(cells)
            run("CREATE INDEX fairfront_review_ids ON reviews (review_id)")

    def columns(self) -> list[str]:
        with self._database.transaction():
            return self._database.columns("reviews")

    def widen(self, columns: Mapping[str, str]) -> None:
        """Add those of the columns that are new. Earlier reviews have them empty."""
        with self._database.transaction():
            self._widen(columns)

    def append(self, cells: Cells) -> None:
        with self._database.transaction():
            self._insert(cells)

    def find(self, review_ids: list[str], columns: Sequence[str]) -> dict[str, dict[str, Any]]:
        condition, values = self._database.among("review_id", review_ids)
        with self._database.transaction():
            rows = self._database.run(f"SELECT review_id, {quoted(*columns)} FROM reviews WHERE {condition}", values)
        return {row[0]: dict(zip(columns, row[1:], strict=True)) for row in rows}

    def after(self, arrival: int, columns: Sequence[str]) -> Iterator[Cells]:
        """The log's tail, a page at a time."""
        names = ["arrival", *columns]
        query = f"SELECT {quoted(*names)} FROM reviews WHERE arrival > ? ORDER BY arrival LIMIT {PAGE}"
        while True:
            with self._database.transaction():
                rows = self._database.run(query, arrival)
            if not rows:
                return
            yield dict(zip(names, zip(*rows, strict=True), strict=True))
            arrival = rows[-1][0]

    def label(self, verdicts: Sequence[tuple[str, str, dict[str, Any]]]) -> int:
        """Set values on the reviews whose column holds an id, for every verdict or for none. Count those reviews."""
        run, labelled = self._database.run, set()
        with self._database.transaction():
            self._widen({name: kind for name, kind in LABEL_COLUMNS.items() if any(name in v for *_, v in verdicts)})
            arrivals: dict[tuple[str, str], list[int]] = {}
            for column in {column for column, _, _ in verdicts}:
                condition, ids = self._database.among(column, [name for by, name, _ in verdicts if by == column])
                for name, arrival in run(f"SELECT {column}, arrival FROM reviews WHERE {condition}", ids):
                    arrivals.setdefault((column, name), []).append(arrival)
            for column, name, values in verdicts:
                if (column, name) not in arrivals:
                    raise RequestError(404, f"No stored review has the {column} {name!r}, so no label was stored.")
                update = f"UPDATE reviews SET {', '.join(f'{key} = ?' for key in values)} WHERE arrival = ?"
                for arrival in arrivals[column, name]:
                    run(update, *values.values(), arrival)
                    labelled.add(arrival)
        return len(labelled)

    def erase(self, user_id: str, key: int) -> int:
        """Delete a reviewer's reviews and count them. The next snapshot completes the erasure."""
        with self._database.transaction():
            deleted = self._database.run("DELETE FROM reviews WHERE user_id = ? RETURNING arrival", user_id)
            if deleted:
                self._note(erased=(*self._contents().erased, key))
        return len(deleted)

    def scrub(self) -> None:
        self._database.scrub(["reviews", "fairfront_snapshots", "fairfront_contents"])

    def contents(self) -> Contents:
        with self._database.transaction():
            return self._contents()

    def read_snapshot(self) -> dict[str, np.ndarray]:
        with self._database.transaction():
            query = "SELECT bytes FROM fairfront_snapshots WHERE snapshot = ? ORDER BY part"
            content = b"".join(part for (part,) in self._database.run(query, self._contents().snapshot))
        return safetensors.numpy.load(content)

    def write_snapshot(self, arrays: dict[str, np.ndarray], recipe: str, through: int, erased: Sequence[int]) -> None:
        """In many short transactions, so that requests pass between them. The old snapshot holds until the last.

        `erased` lists the reviewers whom the arrays have forgotten.
        """
        content = memoryview(safetensors.numpy.save({name: np.ascontiguousarray(a) for name, a in arrays.items()}))
        number = self.contents().snapshot + 1
        self._drop_parts(keep=number - 1)
        for part, start in enumerate(range(0, len(content), _PART)):
            with self._database.transaction():
                values = number, part, content[start : start + _PART]
                self._database.run("INSERT INTO fairfront_snapshots VALUES (?, ?, ?)", *values)
        with self._database.transaction():
            self._note(snapshot=number, recipe=recipe, through=through)
        self._drop_parts(keep=number)
        with self._database.transaction():
            self._note(erased=tuple(key for key in self._contents().erased if key not in erased))

    def _drop_parts(self, keep: int) -> None:
        with self._database.transaction():
            parts = self._database.run("SELECT snapshot, part FROM fairfront_snapshots WHERE snapshot <> ?", keep)
        for part in parts:
            with self._database.transaction():
                self._database.run("DELETE FROM fairfront_snapshots WHERE snapshot = ? AND part = ?", *part)

    def _contents(self) -> Contents:
        return msgspec.json.decode(self._database.run("SELECT json FROM fairfront_contents")[0][0], type=Contents)

    def _note(self, **changes: Any) -> None:
        text = msgspec.json.encode(replace(self._contents(), **changes)).decode()
        self._database.run("UPDATE fairfront_contents SET json = ?", text)

    def _insert(self, cells: Cells) -> None:
        self._database.insert("reviews", list(cells), zip(*cells.values(), strict=True))

    def _widen(self, columns: Mapping[str, str]) -> None:
        present = self._database.columns("reviews")
        for name, kind in columns.items():
            if name not in present:
                self._database.run(f"ALTER TABLE reviews ADD COLUMN {quoted(name)} {self._database.TYPES[kind]}")

"""A stream and the store that it can be rebuilt from, kept in step. It is not safe for two threads at once."""

import logging
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import numpy as np

from fairfront.data.options import DataOptions
from fairfront.data.stream import Stream
from fairfront.detector import history as past
from fairfront.errors import InputError
from fairfront.serve.columns import ReviewColumns, plain, written
from fairfront.serve.store import Cells, Store
from fairfront.tables import Table, key_of, open_table

TAIL = 200_000  # reviews between snapshots: the most that a restart reads again
_log = logging.getLogger(__name__)


class Journal:
    def __init__(self, store: Store, columns: ReviewColumns, history: str | None) -> None:
        self.store, self._columns, self._recipe = store, columns, past.fingerprint(columns.recipe)
        self.notes: list[str] = []
        self.arrived = self._saved = 0  # the last review in the stream, and in a snapshot
        self._stream: Stream | None = None
        self._writer = ThreadPoolExecutor(1)
        if store.exists():
            self._reopen(history)
        else:
            self._create(history)
        contents = store.contents()
        if contents.recipe != self._recipe or contents.erased:
            self.snapshot().result()
        if contents.erased:
            store.scrub()

    @property
    def stream(self) -> Stream:
        if self._stream is None:
            self._stream = self._rebuilt()
        return self._stream

    @contextmanager
    def changing(self) -> Iterator[Stream]:
        """If the block fails, the stream and the store may differ. The store is right, and the stream is rebuilt."""
        stream, self._stream = self.stream, None
        yield stream
        self._stream = stream

    def append(self, cells: Cells) -> None:
        """Call it while `changing`, once the stream has these reviews."""
        self.store.append(cells)
        self.arrived = cells["arrival"][-1]

    def erase(self, user_id: str) -> int:
        with self.changing() as stream:
            erased = self.store.erase(user_id, key_of(user_id))
            stream.forget(key_of(user_id))
        return erased

    def snapshot(self) -> Future[None]:
        """Copy the state now, and write it while requests go on."""
        arrays, self._saved = self.stream.arrays(), self.arrived
        erased = self.store.contents().erased
        return self._writer.submit(self.store.write_snapshot, arrays, self._recipe, self.arrived, erased)

    def keep_tail_short(self) -> None:
        if self.arrived - self._saved >= TAIL:
            self._saved = self.arrived
            self._writer.submit(self._log_failure, self.snapshot())

    def close(self) -> None:
        self._writer.shutdown()
        self.store.close()

    @staticmethod
    def _log_failure(snapshot: Future[None]) -> None:
        if error := snapshot.exception():
            _log.warning("A snapshot was not written, so a restart takes longer. %s", error)

    def _reopen(self, history: str | None) -> None:
        if lacking := [name for name in self._columns.read if name not in self.store.columns()]:
            raise InputError(
                f"This detector reads the column {lacking[0]!r}, which {self.store.name} has not kept. "
                "Start a new store=, with a history= that has it."
            )
        self.store.widen(self._columns.stored)
        if history is not None and not past.is_none(history):
            self.notes.append("The store has its history already, so history= was not read.")
        if self.store.contents().recipe not in ("", self._recipe):
            self.notes.append("The detector is of another search, so the state was rebuilt from the stored reviews.")
        self._stream = self._rebuilt()

    def _rebuilt(self) -> Stream:
        contents = self.store.contents()
        usable = contents.recipe == self._recipe
        stream = Stream(self._columns.recipe, self.store.read_snapshot() if usable else None)
        for key in contents.erased:
            stream.forget(key)
        self.arrived = self._saved = contents.through if usable else 0
        for cells in self.store.after(self.arrived, ["counted", "user_id", "product_id", *self._columns.read]):
            stream.absorb(self._columns.of_store(cells))
            self.arrived = cells["arrival"][-1]
        return stream

    def _create(self, history: str | None) -> None:
        if history is None or past.is_state(history):
            raise InputError(
                f"The store {self.store.name} is new, and a live detector scores each review by what came before it. "
                f"Give the earlier reviews as history=TABLE, or set history={past.NO_HISTORY} if there are none."
            )
        self._stream = Stream(self._columns.recipe)
        if past.is_none(history):
            self.store.create(self._columns.stored, [])
            return
        with open_table(history, self._columns.options, usual=self._columns.recipe.reading) as table:
            options = past.options_for(table, self._columns.recipe, self._columns.options)
            with past.batches(table, self._columns.recipe, options) as batches:
                self.store.create(self._columns.stored, self._imported((batch for _, batch in batches), options))

    def _imported(self, batches: Iterator[Table], options: DataOptions) -> Iterator[Cells]:
        """The history's reviews, which also pass through the stream, with their labels for the next search."""
        recipe, undated = self._columns.recipe, 0
        for batch in batches:
            records, _ = past.read_earlier(batch, recipe, options)
            days = records.values["date"]
            if words := past.in_the_future(batch, days):
                raise InputError(f"{words} Every real review would come too late after it. Correct the date.")
            dated = np.flatnonzero(~np.isnan(days))
            records, undated = records.take(dated), undated + len(days) - len(dated)
            self.stream.absorb(past.without_groups(records, recipe))
            cells = self._columns.cells(records, days[dated], self.arrived + 1)
            self.arrived += records.rows
            yield cells | self._labels(batch, dated)
        if undated:
            self.notes.append(f"{undated:,} reviews of the history have no date, and were left out.")

    def _labels(self, table: Table, rows: np.ndarray) -> dict[str, Any]:
        names, cells = self._columns.find(table, ["label", "label_date", "weight"]), {}
        if "label" in names:
            cells["label"] = [None if label < 0 else label for label in table.labels(names["label"])[rows].tolist()]
            if "label_date" in names:
                cells["label_date"] = written(table.days(names["label_date"])[rows])
            if "weight" in names:
                cells["weight"] = plain(table.numbers(names["weight"])[rows])
        return cells

"""Scoring a table, or records in memory, after a history. Labels are never read."""

from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path

import numpy as np

from fairfront.data.options import DataOptions
from fairfront.data.reading import Source, read_for_scoring, refuse_unusable
from fairfront.data.records import IDS, Records
from fairfront.data.stream import Stream
from fairfront.detector import history as past
from fairfront.detector.detector import StoredDetector
from fairfront.detector.hindsight import refuse_missing_history, refuse_pasted, score_whole
from fairfront.detector.live import Merge, compile_now
from fairfront.detector.verdicts import Flagger, Verdicts
from fairfront.errors import InputError
from fairfront.tables import Reading, Table, Text, open_table, stamps_of

Columns = dict[str, Text | np.ndarray]


@dataclass(frozen=True)
class ScoredBatch:
    positions: np.ndarray  # of its rows in the input
    columns: Columns  # as they are written
    verdicts: Verdicts


def score_records(
    detector: StoredDetector, new: Records, history: Records | None, *, trust: Sequence[str] | None = ()
) -> Verdicts:
    """Records may be in any order, and the verdicts are in that of `new`. In the live view all need a date."""
    flagger = Flagger(detector, trust)
    if not detector.recipe.live:
        return score_whole(flagger, new, history, explain=False)
    order, earlier = new.time_order(), [history.take(history.time_order())] if history else []
    return (
        Merge(flagger, Stream(detector.recipe), earlier, explain=False).score(new.take(order)).take(np.argsort(order))
    )


class Scoring:
    """One pass over a table. Once `batches` has ended, `notes` says what was odd in it."""

    def __init__(self, detector: StoredDetector, options: DataOptions, *, explain: bool, trust: Sequence[str]) -> None:
        self._flagger, self._recipe, self._tiers = Flagger(detector, trust), detector.recipe, detector.description.tiers
        self._options, self._explain = options, explain
        self._counts: Counter[str] = Counter()
        self._notes: list[str] = []
        self._open = ExitStack()
        self.state: dict[str, np.ndarray] = {}  # of the history and the input together, if `keep` asked for it

    @property
    def notes(self) -> list[str]:
        return [*self._notes, *(f"{count:,} {words}" for words, count in self._counts.items() if count)]

    def batches(self, source: Source, history: object, *, keep: bool = False) -> Iterator[ScoredBatch]:
        self._check(source, history, keep)
        with self._open:
            table = self._open.enter_context(open_table(source.table, self._options, usual=self._recipe.reading))
            if not len(table):
                raise InputError(f"{table.name} has no rows.")
            earlier = None if past.is_none(history) else history
            if self._recipe.live:
                yield from self._in_order(table, earlier, keep)
            else:
                yield self._whole(table, source, earlier, check_history=history is None)

    def _check(self, source: Source, history: object, keep: bool) -> None:
        recipe = self._recipe
        if recipe.kind == "graph" and source.edges is None and recipe.linked:
            raise InputError("This detector was trained with edges: set data.edges (an empty file, if there are none).")
        if recipe.kind == "graph" and not (history is None or past.is_none(history)):
            raise InputError("history applies to reviews. For a plain graph, score the whole node table.")
        if not recipe.live and (keep or past.is_state(history)):
            raise InputError("Only a live detector has a state. Give this one the earlier reviews as history=FILE.")
        if recipe.live and history is None:
            raise InputError(
                "A live detector scores each review by what came before it. Give the earlier reviews, a store or a "
                f"saved state as history=FILE, or set history={past.NO_HISTORY} if the table starts at the beginning."
            )

    def _whole(self, table: Table, source: Source, earlier: object, *, check_history: bool) -> ScoredBatch:
        recipe, options, history = self._recipe, self._options, None
        new, columns = self._read(table, source, first=True)
        if recipe.kind == "reviews" and options.repeats == "refuse":
            refuse_pasted(new)
        if check_history:
            refuse_missing_history(new, recipe)
        if earlier is not None:
            with open_table(earlier, usual=table.reading) as old:
                history, _ = past.read_earlier(old, recipe, past.options_for(old, recipe, options))
        if "date" in new.values:
            self._note_future(table, new.values["date"], keep=False)
        verdicts = score_whole(self._flagger, new, history, explain=self._explain)
        self._notes += verdicts.notes
        stamps = stamps_of(new.values["date"]) if "date" in new.values else None
        return ScoredBatch(np.arange(new.rows), self._written(table, columns, stamps, verdicts), verdicts)

    def _in_order(self, table: Table, earlier: object, keep: bool) -> Iterator[ScoredBatch]:
        days = table.days(past.date_column(table, self._recipe, self._options))
        state = Path(str(earlier)).expanduser() if past.is_state(earlier) else None
        history = self._open.enter_context(closing(self._earlier(None if state else earlier, table.reading, keep)))
        first = self._open.enter_context(ThreadPoolExecutor(1)).submit(lambda: list(islice(history, 1)))
        stream = Stream(self._recipe, past.read_state(state, self._recipe) if state else None)
        if not (state or earlier is None):
            compile_now()  # while DuckDB reads the history
        merge = Merge(self._flagger, stream, chain(first.result(), history), explain=self._explain)
        del first  # it would keep that part of the history in memory
        if (late := days < stream.clock).any():
            raise InputError(
                f"The review in {table.where(int(late.argmax()))} is older than the latest one in {state}, "
                f"of {stamps_of(np.array([stream.clock]))[0]}, and would see its own future. Give the reviews "
                "themselves as history=, or an earlier state."
            )
        if np.isnan(days).all():
            raise InputError(f"The date column of {table.name} is empty, and this detector needs it.")
        self._note_future(table, days, keep)
        self._counts["reviews have no date, and are scored as of the table's last one."] = int(np.isnan(days).sum())
        unit, last = stamps_of(days).dtype, np.nanmax(days)
        batches = self._open.enter_context(past.batches(table, self._recipe, self._options))
        for number, (positions, batch) in enumerate(batches):
            new, columns = self._read(batch, Source("reviews", batch), first=not number)
            if state and not number:
                past.check_spelling(new, stream)
            verdicts = merge.score(replace(new, values=new.values | {"date": np.fmin(days[positions], last)}))
            stamps = stamps_of(days[positions]).astype(unit)
            yield ScoredBatch(positions, self._written(batch, columns, stamps, verdicts), verdicts)
        if keep:
            merge.finish()
            self.state = stream.arrays()

    def _earlier(self, source: object, usual: Reading, keep: bool) -> Generator[Records, None, None]:
        if source is None:
            return
        with open_table(source, usual=usual) as table:
            options = past.options_for(table, self._recipe, self._options)
            with past.batches(table, self._recipe, options, sort=False) as batches:
                for _, batch in batches:
                    records, _ = past.read_earlier(batch, self._recipe, options)
                    self._note_future(batch, days := records.values["date"], keep)
                    undated = int(np.isnan(days).sum())
                    self._counts["reviews of the history have no date, and are left out."] += undated
                    yield records.take(np.argsort(days, kind="stable")[: len(days) - undated])

    def _read(self, table: Table, source: Source, *, first: bool) -> tuple[Records, dict[str, str]]:
        """Also note values of a kind that training never saw."""
        recipe = self._recipe
        new, columns = read_for_scoring(table, source, recipe, self._options)
        if first:
            refuse_unusable(new, recipe)
        for name, column in (new.values | new.features).items():
            if isinstance(column, np.ndarray) and name not in recipe.gaps and not (name == "date" and recipe.live):
                words = f"empty cells in {name} count as a typical value; it had none in training."
                self._counts[words] += int(np.isnan(column).sum())
        if "rating" in recipe.ranges:
            least, _, greatest = recipe.ranges["rating"]
            words = f"ratings lie outside training's {least:g} to {greatest:g}, and count as its nearer end."
            self._counts[words] += int(((new.values["rating"] < least) | (new.values["rating"] > greatest)).sum())
        return new, columns

    def _note_future(self, table: Table, days: np.ndarray, keep: bool) -> None:
        if words := past.in_the_future(table, days):
            if keep:
                raise InputError(f"{words} A state with it would come after every real review. Correct the date.")
            self._notes.append(f"{words} Check the date.")

    def _written(self, table: Table, names: dict[str, str], stamps: np.ndarray | None, verdicts: Verdicts) -> Columns:
        ids = [names[role] for role in IDS if role in names]
        columns: Columns = {name: table.text(name) for name in ids}
        columns |= {} if stamps is None else {names["date"]: stamps}
        results: Columns = {"group": verdicts.group, "score": verdicts.score, "flag": verdicts.flag.astype(np.int8)}
        if self._tiers:
            results["action"] = verdicts.action
        if self._explain:
            results["reasons"] = Text.of([said and said.replace("\n", " ") for said in verdicts.reasons])
        for name in filter(None, map(table.find, self._recipe.rule.columns)):
            columns[past.OWN * (name.lower() in results) + name] = table.text(name)
        return columns | results

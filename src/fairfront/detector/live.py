"""Scoring in the live view: the history and the new reviews pass through one stream, merged in time order."""

from collections.abc import Iterable
from typing import Literal

import numpy as np

from fairfront.data.records import Records
from fairfront.data.stream import Stream
from fairfront.detector.history import check_spelling, same_reviews, without_groups
from fairfront.detector.reasons import live_wording
from fairfront.detector.verdicts import Flagger, Verdicts
from fairfront.features.kernels import always_compile
from fairfront.features.tracker import Slots, earlier

_RUN = 2**17  # rows whose features are held at once


class Merge:
    """`history` yields dated records in time order, and is drawn on only as far as the new reviews reach."""

    def __init__(self, flagger: Flagger, stream: Stream, history: Iterable[Records], *, explain: bool) -> None:
        self._flagger, self._stream, self._explain = flagger, stream, explain
        self._history = (without_groups(part, flagger.recipe) for part in history if part.rows)
        self._waiting: Records | None = None  # of the history: drawn, and not yet in the stream

    def score(self, new: Records) -> Verdicts:
        """Score dated reviews that are in time order, and no earlier than those of the last call."""
        day, parts, start = new.values["date"], [], 0
        while start < new.rows:
            if before := self._history_until(day[start], "right", new):
                self._stream.absorb(before)
                continue
            # Reviews after the history's drawn part must wait for its next part.
            reach = self._waiting.values["date"][-1] if self._waiting else np.inf
            stop = max(start + 1, min(start + _RUN, int(np.searchsorted(day, reach, "right"))))
            run = new if stop - start == new.rows else new.take(np.arange(start, stop))
            parts.append(self._advance(run, self._history_until(day[stop - 1], "left", new)))
            start = stop
        return Verdicts.joined(parts)

    def finish(self) -> None:
        """Take in the rest of the history."""
        while rest := self._history_until(np.inf, "right", None):
            self._stream.absorb(rest)

    def _advance(self, new: Records, between: Records | None) -> Verdicts:
        if not between:
            return advance(self._flagger, self._stream, new, np.arange(new.rows), explain=self._explain)
        both = new.followed_by(between)
        order = np.argsort(both.values["date"], kind="stable")
        rows = np.flatnonzero(order < new.rows)
        return advance(self._flagger, self._stream, both.take(order), rows, explain=self._explain)

    def _history_until(self, stamp: float, side: Literal["left", "right"], new: Records | None) -> Records | None:
        """The start of the history's drawn part, or None if nothing of the history comes before the stamp."""
        if not self._waiting:
            self._waiting = next(self._history, None)
            if self._waiting and new:
                check_spelling(new, self._waiting)
        waiting = self._waiting
        if not waiting or not (count := int(np.searchsorted(waiting.values["date"], stamp, side))):
            return None
        whole = count == waiting.rows
        self._waiting = None if whole else waiting.take(np.arange(count, waiting.rows))
        part = waiting if whole else waiting.take(np.arange(count))
        # The stream knows a copy by its content. This finds one whose date or values were exported differently.
        return part.take(np.flatnonzero(~again)) if new and (again := same_reviews(part, new)).any() else part


def compile_now() -> None:
    """Load the stream's compiled loops, which the first large batch would otherwise stop to do."""
    always_compile()
    earlier(Slots().of(np.ones(1, np.uint64)), np.zeros(1))


def advance(flagger: Flagger, stream: Stream, records: Records, rows: np.ndarray, *, explain: bool) -> Verdicts:
    """Pass records through the stream, and decide on some of them."""
    graph = stream.advance(records, raw=explain)
    assert flagger.recipe.live
    assert graph.named
    wording = live_wording(flagger.recipe.live, graph) if explain else None
    return flagger.decide(graph, rows, graph.named.take(rows), wording)

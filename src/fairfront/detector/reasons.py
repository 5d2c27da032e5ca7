"""Why a review was flagged: the inputs whose replacement by the usual value lowers its score most."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from fairfront.data.graph import Graph
from fairfront.data.live import Live
from fairfront.data.recipe import Recipe
from fairfront.data.records import Records
from fairfront.detector.facts import facts
from fairfront.forward import Scorer

MOST = 3
NO_REASON = "No single fact of its own raises the score, which comes from several together or from its surroundings."
_LEAST = 0.01  # a smaller fall, in log-odds, is no reason
_CELLS = 2**22  # of the changed lines that are scored at once


@dataclass(frozen=True)
class Wording:
    """The columns of a graph's lines that may be reasons."""

    columns: np.ndarray
    usual: np.ndarray  # for each of them, as the model reads it
    sentence: Callable[[int, int], str | None]  # from a row and a column; None if nothing true and unusual can be said


def live_wording(live: Live, graph: Graph) -> Wording:
    def sentence(row: int, column: int) -> str | None:
        assert graph.raw is not None
        # A mean over few reviews is shrunk for the model, so it can differ from the usual one and yet read the same.
        return None if graph.raw[row, column] == live.medians[column] else live.sentence(column, graph.raw[row])

    columns = np.array(live.sayable, np.intp)
    return Wording(columns, live.usual[columns], sentence)


def hindsight_wording(recipe: Recipe, records: Records, graph: Graph) -> Wording:
    known, names = facts(recipe, records, graph), graph.names
    values = [(block, i) for block in graph.blocks for i in range(len(block.names))]
    columns = [column for column, name in enumerate(names) if name in known]
    usual = [
        np.quantile(block.x[slice(None) if block.of_row is None else block.of_row, i], 0.5, method="lower")
        for block, i in (values[column] for column in columns)
    ]
    return Wording(np.array(columns, np.intp), np.array(usual), lambda row, column: known[names[column]](row))


def reasons(scorer: Scorer, graph: Graph, rows: np.ndarray, scores: np.ndarray, wording: Wording) -> list[str]:
    """For each row, its sentences, one on a line, the weightiest first."""

    def sentences(row: int, fall: np.ndarray) -> Iterator[str]:
        order = np.argsort(-fall, kind="stable")
        for column in wording.columns[order[fall[order] >= _LEAST]].tolist():
            if sentence := wording.sentence(row, column):
                yield " ".join(sentence.split())

    said, step = [], 1 + _CELLS // (1 + len(wording.columns) * len(graph.names))
    for run in (slice(start, start + step) for start in range(0, len(rows), step)):
        falls = _falls(scorer, graph, rows[run], scores[run], wording)
        said += ["\n".join(islice(sentences(*pair), MOST)) or NO_REASON for pair in zip(rows[run], falls, strict=True)]
    return said


def _falls(scorer: Scorer, graph: Graph, rows: np.ndarray, scores: np.ndarray, wording: Wording) -> np.ndarray:
    """(rows, columns): how far each score falls when that column alone is usual."""
    lines = graph.lines(rows)
    falls = np.zeros((len(rows), len(wording.columns)), np.float32)
    row, column = np.nonzero(lines[:, wording.columns] != wording.usual)
    if len(row):
        changed = lines[row]
        changed[np.arange(len(row)), wording.columns[column]] = wording.usual[column]
        falls[row, column] = scores[row] - scorer.rescore(graph, rows[row], changed)
    return falls

"""From a graph to scores, flags and reasons: the step that `score`, `backtest` and `serve` share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from fairfront.data.graph import Graph
from fairfront.data.records import joined
from fairfront.detector.detector import StoredDetector
from fairfront.detector.reasons import Wording, reasons
from fairfront.scorer import load_scorer
from fairfront.tables import Text

ACTIONS = (None, "moderate", "remove")


@dataclass(frozen=True)
class Verdicts:
    score: np.ndarray  # (rows,) float32
    level: np.ndarray  # (rows,) int8: how many of the detector's thresholds the score is above
    group: Text
    reasons: np.ndarray  # (rows,) a flagged row's sentences, one on a line, if they were asked for; else None
    notes: tuple[str, ...] = ()  # on the table as a whole

    @property
    def flag(self) -> np.ndarray:
        return self.level > 0

    @property
    def action(self) -> Text:
        """It means something only for a detector with two thresholds."""
        return Text.of(list(ACTIONS)).take(self.level)

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(self.score[rows], self.level[rows], self.group.take(rows), self.reasons[rows])

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(*(joined([getattr(p, name) for p in parts]) for name in ("score", "level", "group", "reasons")))


class Flagger:
    """A detector with its model opened."""

    def __init__(self, detector: StoredDetector, trust: Sequence[str] | None = ()) -> None:
        self.recipe, description = detector.recipe, detector.description
        self.scorer = load_scorer(detector.blueprint.architecture, detector.member, trust)
        strict = [description.tiers["remove"].threshold] if description.tiers else []
        self._thresholds = np.array([description.threshold, *strict])

    def decide(self, graph: Graph, rows: np.ndarray, group: Text, wording: Wording | None) -> Verdicts:
        """`group` names the group of each of `rows`. With a `wording`, flagged rows get reasons."""
        score = self.scorer.scores(graph, rows)
        level, said = (score[:, None] > self._thresholds).sum(1, dtype=np.int8), np.full(len(rows), None)
        if wording and level.any():
            said[level > 0] = reasons(self.scorer, graph, rows[level > 0], score[level > 0], wording)
        return Verdicts(score, level, group, said)

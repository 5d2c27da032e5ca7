"""The choice with which a run's screen and its page both open."""

from dataclasses import dataclass

from fairfront.front.findings import suggested_limit
from fairfront.front.limits import Limitable, best, columns, passing
from fairfront.front.run import Entry, Run
from fairfront.measures import MEASURES, Figures, defined
from fairfront.report.answer import Question

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Opening:
    question: Question
    table: dict[str, Limitable]  # at `CONFIDENCE`
    limits: dict[str, float]
    model: Entry

    def worst(self, model: Entry) -> Figures:
        index = next(i for i, each in enumerate(self.question.summary.models) if each is model)
        return {name: defined(column.bound[index]) for name, column in self.table.items()}


def opening_of(run: Run) -> Opening:
    table, limits = columns(run, CONFIDENCE), suggested_limit(run)
    model = best([run.models[i] for i in passing(table, limits)], MEASURES["recall"])
    return Opening(Question(run, run.summary.baseline or best(run.models, MEASURES["recall"])), table, limits, model)

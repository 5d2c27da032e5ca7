"""One loaded dataset, on which a paper's experiment runs fairfront's strategies and methods again and again."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

import numpy as np
from torch import Tensor

from experiments.records import Cost, Found, Points
from experiments.results import Config
from fairfront.api.config import settings_of
from fairfront.api.searching import Progress, SearchSettings, read
from fairfront.errors import InputError
from fairfront.files import read_json
from fairfront.front.evaluation import sample_of
from fairfront.front.pareto import efficient
from fairfront.front.run import Folder
from fairfront.measures import Figures, measure
from fairfront.methods import Method
from fairfront.methods.search import Search
from fairfront.methods.stochastic import State, state_path
from fairfront.strategies import MultiGradient, Problem, Step
from fairfront.training.callbacks import Observer
from fairfront.training.fitting import Training

S = TypeVar("S", bound=MultiGradient)


def held_out(training: Training, weights: Tensor) -> list[Figures]:
    """Each model's exact test figures, at the threshold that validation rows set."""
    test, sample = training.dataset.test, sample_of(training.dataset.test, training.dataset)
    entries = training.evaluator.validate([""] * len(weights), lambda i, part: training.scores(weights[i], part))
    scored = zip((training.scores(own, test) for own in weights), entries, strict=True)
    return [measure(sample, scores, scores > entry.threshold) for scores, entry in scored]


@dataclass(kw_only=True)
class _Metered(Training):
    """Starts every method from `start`, and counts what its steps cost."""

    start: Tensor
    cost: Cost = field(default_factory=Cost)

    def warm_start(self, steps: int | None) -> Tensor:
        return self.start

    def trace(self, weights: Tensor, strategy: MultiGradient, steps: int, **options: Any) -> tuple[Tensor, list]:
        def count(problem: Problem, step: Step, now: Tensor) -> None:
            self.cost.gradient_steps += len(now)
            if step.exact and not step.settled:  # a predictor step
                self.cost.hessian_products += len(now) * getattr(strategy, "iterations", 0)

        before = time.process_time()
        traced = super().trace(weights, strategy, steps, **options | {"title": None, "observe": count})
        self.cost.cpu_seconds += time.process_time() - before
        return traced


class Trials:
    """`quality` is the first objective, and `gaps` are the rest. Building one checks the keys and writes nothing."""

    def __init__(self, config: Config, progress: Progress) -> None:
        self.settings = settings = settings_of(SearchSettings, config)
        if settings.logger.kinds:
            raise InputError("An experiment writes tables and figures, and no logs. Leave logger= out.")
        self._search = search = Search(settings, read(settings, None, progress), progress=progress)
        self.training, self.strategy, self.names = search.training, search.strategy, search.names
        self.quality, *self.gaps = self.names
        if settings.method["dominance"] != "training":
            raise InputError("An experiment compares training losses. Leave method.dominance out.")
        if (
            not self.gaps
            or [name for name, objective in self.training.objectives.items() if objective.is_gap] != self.gaps
        ):
            raise InputError("An experiment needs ndcg or recall, then one gap or more, as in objectives=[ndcg,efpr].")
        dataset = self.training.dataset
        if not all(part.counts(len(dataset.groups)).all() for part in (dataset.validation, dataset.test)):
            raise InputError("An experiment needs held-out spam and genuine rows in every group. Add labelled rows.")
        self.start = self.training.warm_start(settings.warm_start)  # (1, size): untrained, unless the keys say more

    def train(
        self,
        names: Sequence[str],
        strategy: MultiGradient,
        steps: int,
        observe: Observer | None = None,
        models: int = 1,
    ) -> Tensor:
        return self._on(names).fit(self.start.expand(models, -1), strategy, steps, title=None, observe=observe)

    def baseline(self, kind: type[S], **options: Any) -> S:
        """Another strategy, by default with Algorithm 1's optimiser."""
        shared = ("learning_rate", "optimizer", "anneal", "weight_decay")
        return kind(**{name: getattr(self.strategy, name) for name in shared} | options)

    def losses(self, weights: Tensor, names: Sequence[str], part: str = "train") -> Points:
        return self.training.values(weights, self._on(names).objectives, part).tolist()

    def exact(self, weights: Tensor) -> list[Figures]:
        return held_out(self.training, weights)

    def search(
        self,
        names: Sequence[str],
        start: Tensor | None = None,
        method: Method | None = None,
        *,
        test: bool = True,
        **changes: Any,
    ) -> Found:
        """Run Algorithm 2, or another method. `changes` replace fields of the plan that the keys give."""
        training = _Metered(**vars(self._on(names)), start=self.start if start is None else start)
        with TemporaryDirectory(prefix="fairfront-") as scratch:
            folder = Folder(Path(scratch))
            found = (method or self._search.method).search(training, replace(self._search.plan(folder), **changes))
            survivors = [] if method else read_json(state_path(folder), State).survivors
        generations = [[result.losses for result in results] for results in survivors]
        points = np.array(generations[-1] if generations else self.losses(found.weights, names))
        kept = efficient(points)
        exact = self.exact(found.weights[kept]) if test else []
        return Found(points[kept].tolist(), exact, training.cost, generations, len(found.failures))

    def _on(self, names: Sequence[str]) -> Training:
        return replace(self.training, objectives={name: self.training.objectives[name] for name in names})

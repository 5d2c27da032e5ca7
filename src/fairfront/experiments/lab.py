"""One loaded dataset, on which an experiment runs the product's own strategies and methods again and again."""

import copy
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

import numpy as np
from torch import Tensor

from fairfront.api.engine import Engine
from fairfront.errors import InputError
from fairfront.experiments.records import Cost, Found, Points
from fairfront.files import read_json
from fairfront.front.judge import Judge
from fairfront.front.pareto import efficient
from fairfront.front.run import Folder
from fairfront.measures import Figures
from fairfront.methods import Method, Plan, Stochastic
from fairfront.methods.stochastic import State, state_path
from fairfront.strategies import Mgd, MultiGradient, Problem, Step
from fairfront.training.module import Observer
from fairfront.training.workbench import Workbench

S = TypeVar("S", bound=MultiGradient)


class _Metered(Workbench):
    """A view of a workbench that shares its prepared inputs, and counts what its own training costs."""

    def __init__(self, bench: Workbench, names: Sequence[str], start: Tensor | None) -> None:
        vars(self).update(vars(bench))
        self.objectives = {name: bench.objectives[name] for name in names}
        self.cost = Cost()
        if start is not None:
            self.network = copy.copy(bench.network)
            self.network.initial = start

    def fit(
        self, weights: Tensor, strategy: MultiGradient, steps: int, *, observe: Observer | None = None, **keys: Any
    ) -> Tensor:
        def count(problem: Problem, step: Step, now: Tensor) -> None:
            self.cost.gradient_steps += len(now)
            if step.exact and not step.settled:  # a predictor step
                self.cost.hessian_products += len(now) * getattr(strategy, "iterations", 0)
            if observe:
                observe(problem, step, now)

        keys["title"], before = None, time.process_time()
        weights = super().fit(weights, strategy, steps, observe=count, **keys)
        self.cost.cpu_seconds += time.process_time() - before
        return weights


class Lab:
    """`quality` is the first objective, and `gaps` are the rest."""

    def __init__(self, engine: Engine) -> None:
        assert isinstance(engine.method, Stochastic)
        assert isinstance(engine.strategy, Mgd)
        if engine.method.dominance != "training":
            raise InputError("An experiment compares training losses. Leave method.dominance out.")
        self.settings, self.bench = engine.settings, engine.bench
        self.method, self.strategy = engine.method, engine.strategy
        self.names = self.settings.objectives
        self.quality, *self.gaps = self.names
        if not self.gaps or [name for name in self.names if self.bench.objectives[name].is_gap] != self.gaps:
            raise InputError("An experiment needs ndcg or recall, then one gap or more, as in objectives=[ndcg,efpr].")
        if not self.bench.dataset.test.counts(len(self.bench.dataset.groups)).all():
            raise InputError("An experiment needs spam and genuine test rows in every group. Add labelled rows.")
        self._judge = Judge(self.bench)

    @property
    def start(self) -> Tensor:
        """(1, size): an untrained model, unless `warm_start` asks for more."""
        return self.bench.warm_start(self.settings.warm_start)

    def train(
        self, names: Sequence[str], strategy: MultiGradient, steps: int, observe: Observer | None = None
    ) -> Tensor:
        return _Metered(self.bench, names, None).fit(self.start, strategy, steps, observe=observe)

    def baseline(self, kind: type[S], **options: Any) -> S:
        """Another strategy, with Algorithm 1's optimiser."""
        shared = ("learning_rate", "optimizer", "anneal", "weight_decay")
        return kind(**{name: getattr(self.strategy, name) for name in shared}, **options)

    def losses(self, weights: Tensor, names: Sequence[str], part: str = "train") -> Points:
        return self.bench.values(weights, {name: self.bench.objectives[name] for name in names}, part).tolist()

    def exact(self, weights: Tensor) -> list[Figures]:
        """Exact test figures, at the threshold that spends the budget on validation rows."""
        entries = self._judge.validate([""] * len(weights), weights)
        return [entry.test for entry in self._judge.test(entries, weights)]

    def search(
        self, names: Sequence[str], start: Tensor | None = None, method: Method | None = None, **changes: Any
    ) -> Found:
        """Run Algorithm 2, or another method. `changes` replace fields of the plan that the settings give."""
        bench = _Metered(self.bench, names, self.start if start is None else start)
        with TemporaryDirectory(prefix="fairfront-") as scratch:
            folder = Folder(Path(scratch))
            plan = replace(Plan(self.strategy, self.settings.steps, 0, self.settings.generations, folder), **changes)
            found = (method or self.method).search(bench, plan)
            survivors = [] if method else read_json(state_path(folder), State).survivors
        generations = [[result.losses for result in results] for results in survivors]
        points = np.array(generations[-1] if generations else self.losses(found.weights, names))
        kept = efficient(points)
        test = self.exact(found.weights[kept])
        return Found(points[kept].tolist(), test, bench.cost, generations, len(found.failures))

"""One dataset and one model, ready to be trained and scored as often as a method needs."""

import copy
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor

from fairfront.data.dataset import Dataset
from fairfront.data.graph import Graph, Part
from fairfront.errors import InputError
from fairfront.measures.ranking import Ranking, discounts
from fairfront.models import Model, Network, Reader
from fairfront.objectives import Adversary, Covariance, Logistic, Objective
from fairfront.strategies import MultiGradient, Problem, Step, Weighted
from fairfront.strategies.mgd import stationarity
from fairfront.training import trainer
from fairfront.training.batches import Batches
from fairfront.training.dashboard import Dashboard, step_metrics
from fairfront.training.losses import Losses
from fairfront.training.module import Learner, Observer

EXTRAS: dict[str, Objective] = {"logistic": Logistic(), "covariance": Covariance(), "adversary": Adversary()}
PROBE = 4096  # rows on which logged losses and stationarity are taken
MOST_DECAY = 7.0
WARM_START = "warm start"


@dataclass
class Meter:
    """Counts the optimisation alone: its steps, and its seconds less those spent on imports and logging."""

    steps: int = 0
    _origin: float = field(default_factory=time.perf_counter)

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self._origin

    def reset(self, steps: int = 0, seconds: float = 0.0) -> None:
        self.steps, self._origin = steps, time.perf_counter() - seconds

    @contextmanager
    def paused(self) -> Iterator[None]:
        seconds = self.seconds
        yield
        self.reset(self.steps, seconds)


@dataclass
class Workbench:
    dataset: Dataset
    model: Model
    objectives: dict[str, Objective]  # those being optimised
    watched: dict[str, Objective]  # those being logged
    budget: float
    seed: int
    batch_size: int | None
    device: torch.device
    capture: bool = True
    log_every: int = 10
    dashboard: Dashboard = field(default_factory=Dashboard)
    progress: Callable[[str, int, int], None] = lambda *_: None
    meter: Meter = field(default_factory=Meter)
    logged: int = 0  # steps on the dashboard that came before the meter's

    def __post_init__(self) -> None:
        self.network = Network(self.model, self.dataset.train.graph, self.seed)
        self._readers: dict[int, Reader] = {}
        self._batches: dict[tuple[str, int | None, int], Batches] = {}
        for name in ("train", "validation"):
            counts = self.dataset.parts[name].counts(len(self.dataset.groups))
            _refuse_undefined(self.objectives, counts, self.dataset.groups, name)
            self.watched = {n: o for n, o in self.watched.items() if counts[:, list(o.needs())].all()}
            self.reader(self.dataset.parts[name].graph)

    def reader(self, graph: Graph) -> Reader:
        """Parts that share a graph share its reader."""
        if id(graph.own.x) not in self._readers:
            self._readers[id(graph.own.x)] = self.model.reader(graph, self.device)
        return self._readers[id(graph.own.x)]

    def losses(
        self, objectives: Mapping[str, Objective], size: int | None, part: str = "train", seed: int = 0
    ) -> Losses:
        rows = self.dataset.parts[part]
        key = (part, size, self.seed + seed) if size and size < len(rows.rows) else (part, None, 0)
        if key not in self._batches:
            self._batches[key] = Batches(rows, self.reader(rows.graph), len(self.dataset.groups), self.budget, *key[1:])
        return Losses(self.network, objectives, self._batches[key])

    def warm_start(self, steps: int | None) -> Tensor:
        """(1, size): an unconstrained model, trained on log loss.

        An untrained one has no gaps, so Algorithm 1 would take it for stationary.
        """
        rows, model = len(self.dataset.train.rows), self.model
        if steps is None:
            steps = int(np.clip(1.7 * rows**0.5, 20, 4000)) if model.batch_size else 100
        part = _tempered(self.dataset.train)
        batches = Batches(
            part, self.reader(part.graph), len(self.dataset.groups), self.budget, model.batch_size, self.seed
        )
        losses = Losses(self.network, {"logistic": EXTRAS["logistic"]}, batches)

        def fit(decay: float) -> Tensor:
            strategy = Weighted(fairness=0, weights={}, learning_rate=model.learning_rate, weight_decay=decay)
            return self._fit(self.network.initial.to(self.device), strategy, steps, losses, WARM_START, None)

        decay = min(model.decay / rows, MOST_DECAY)
        cautious = fit(decay)
        if decay < MOST_DECAY / 2:
            return cautious
        # Small tables differ too much for one decay. A weaker one is taken if it wins by about a standard error.
        bold, labels = fit(decay / 5), self.dataset.validation.labels
        gain = self._validation_auroc(bold) - self._validation_auroc(cautious)
        return bold if gain > 0.2 / np.bincount(labels).min() ** 0.5 else cautious

    def _validation_auroc(self, weights: Tensor) -> float:
        part = self.dataset.validation
        scores = self.network.scores(weights[0], self.reader(part.graph).runs(part.rows))
        return Ranking(scores, part.labels == 1, discounts(len(scores))).value("auroc")

    def fit(
        self,
        weights: Tensor,
        strategy: MultiGradient,
        steps: int,
        *,
        title: str | None = "training",
        seed: int = 0,
        observe: Observer | None = None,
    ) -> Tensor:
        """Improve a population (P, size) with a strategy. `seed` picks the mini-batches."""
        objectives = {name: EXTRAS[name] for name in strategy.extras} or self.objectives
        return self._fit(
            weights, strategy, steps, self.losses(objectives, self.batch_size, seed=1 + seed), title, observe
        )

    def values(
        self, weights: Tensor, objectives: Mapping[str, Objective], part: str, size: int | None = None
    ) -> np.ndarray:
        """(P, objectives): the surrogates on a part, or on a fixed sample of it."""
        losses = self.losses(objectives, size, part)
        with torch.no_grad():
            return torch.cat([losses.problem(some).values for some in self.in_turns(weights, size)]).cpu().numpy()

    def stationarity(self, weights: Tensor) -> list[float]:
        losses = self.losses(self.objectives, PROBE)
        problems = (losses.problem(some) for some in self.in_turns(weights, PROBE))
        return [value for problem in problems for value in stationarity(problem).tolist()]

    def in_turns(self, weights: Tensor, size: int | None) -> tuple[Tensor, ...]:
        """Divide a population into as few turns as fit the cache, or the GPU's memory, at this batch size."""
        rows = len(self.dataset.train.rows)
        rows = min(size or rows, rows) if self.reader(self.dataset.train.graph).static else rows
        return weights.split(max(1, (2**17 if self.device.type == "cpu" else 2**25) // rows))

    def _fit(
        self,
        weights: Tensor,
        strategy: MultiGradient,
        steps: int,
        losses: Losses,
        title: str | None,
        observe: Observer | None,
    ) -> Tensor:
        if not steps:
            return weights
        strategy, size = copy.copy(strategy), self.network.size
        every = max(self.log_every, steps // 8) if title == WARM_START else self.log_every
        with self.meter.paused():
            strategy.start(tuple(losses.objectives))
            probes = {p: self.losses(self.watched, PROBE, p) for p in ("train", "validation") if self.dashboard.loggers}

        def after(problem: Problem, step: Step, now: Tensor) -> None:
            self.meter.steps += 1
            if title:
                self.progress(title, problem.step + 1, steps)
            if observe:
                observe(problem, step, now[:, :size])
            if probes and (steps - 1 - problem.step) % every == 0:
                with self.meter.paused():
                    self._log(problem, step, now[:, :size], probes)

        learner = Learner(losses, strategy, weights, steps, after, capture=self.capture)
        trainer.run(learner)
        return learner.weights.detach()[:, :size].to(self.device)

    def _log(self, problem: Problem, step: Step, weights: Tensor, probes: Mapping[str, Losses]) -> None:
        metrics = step_metrics(problem, step)
        with torch.no_grad():
            for part, losses in probes.items():
                values = losses.problem(weights).values.mean(0).tolist()
                metrics |= {f"{part}/{name}": value for name, value in zip(losses.objectives, values, strict=True)}
        self.dashboard.log(metrics, self.logged + self.meter.steps)


def _tempered(part: Part) -> Part:
    """Repeat the reviews of those who wrote few.

    One reviewer's labels mostly agree, so a prolific one is overfitted.
    """
    sizes = np.bincount(part.graph.cluster)[part.clusters]
    repeats = np.rint(4 * sizes**-0.3).astype(np.intp).clip(1) if sizes.max() > 1 else 1
    return Part(part.graph, np.repeat(part.rows, repeats), np.repeat(part.labels, repeats))


def _refuse_undefined(
    objectives: Mapping[str, Objective], counts: np.ndarray, groups: tuple[str, ...], part: str
) -> None:
    for group, (genuine, spam) in zip(groups, counts, strict=True):
        lacking = {label for label, count in enumerate((genuine, spam)) if not count}
        undefined = [n for n, o in objectives.items() if lacking & set(o.needs()) or (o.is_gap and len(lacking) == 2)]
        if undefined:
            raise InputError(
                f"Group {group!r} has {spam} spam and {genuine} genuine rows in the {part} part, so "
                f"{' and '.join(undefined)} cannot be measured: "
                f"take {'them' if len(undefined) > 1 else 'it'} out of objectives, or merge the group with another."
            )

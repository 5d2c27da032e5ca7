"""One dataset and one network, to be trained and scored as often as a method needs."""

import copy
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import torch
from pytorch_lightning import Callback
from torch import Tensor

from fairfront.data.dataset import Dataset
from fairfront.data.graph import Part
from fairfront.forward import Trunk
from fairfront.front.evaluation import Evaluator
from fairfront.measures import MEASURES, Figures
from fairfront.models import Network, Variant, build_network
from fairfront.models.network import Batched
from fairfront.objectives import Adversary, Covariance, Logistic, Objective
from fairfront.strategies import MultiGradient, Summed
from fairfront.strategies.mgd import stationarity
from fairfront.training import callbacks as hooks
from fairfront.training.batches import Batches, BatchModule, Readers
from fairfront.training.dashboard import Dashboard, FitLogger, Phase
from fairfront.training.losses import Losses
from fairfront.training.module import Learner
from fairfront.training.trainer import Launcher, threads

EXTRAS: dict[str, Objective] = {"logistic": Logistic(), "covariance": Covariance(), "adversary": Adversary()}
PROBE = 2048  # rows on which validation losses and stationarity are taken
_LOG_LOSS = {"cross_entropy": Logistic()}
_WARM_POINTS = 3  # on the warm start's curve, where nothing else asks for validation
_QUALITY = {f"validation/{name}" for name, measure in MEASURES.items() if measure.sign and not measure.figure}


@dataclass
class Training:
    dataset: Dataset
    variants: Sequence[Variant]
    readers: Readers  # of the network that is being trained
    objectives: Mapping[str, Objective]
    levels: Mapping[str, np.ndarray]  # each group's level, for the objectives that have groups of their own
    evaluator: Evaluator
    budget: float
    threshold: float | None  # a fixed logit, in place of the budget
    seed: int
    batch_size: int | None
    launcher: Launcher
    progress: Callable[[str, int, int], None] = lambda *_: None
    dashboard: Dashboard = field(default_factory=Dashboard)
    meter: hooks.Meter = field(default_factory=hooks.Meter)
    variant: int = 0  # the one that the network was built from
    anchor: Tensor | None = None  # (1, size): the warm start, if there was one
    anchor_steps: int = 0
    trunk: Trunk | None = None  # if the network is a head

    @property
    def network(self) -> Network:
        return self.readers.network

    @property
    def device(self) -> torch.device:
        return self.launcher.device

    def use(self, variant: int) -> None:
        """Train this variant's network from here on."""
        if self.variants[variant].node != self.variants[self.variant].node:
            self.readers = Readers(build_network(self.variants[variant], self.dataset.train, self.seed))
        self.variant = variant

    def warm_start(self, steps: int | None) -> Tensor:
        """(1, size): an unconstrained model, the best of the model's variants on validation rows.

        An untrained one has no gaps, so Algorithm 1 would take it for stationary.
        """
        if steps == 0:
            return self.network.initial.to(self.device)
        tried = []
        for index, variant in enumerate(self.variants):
            self.use(index)
            count = steps or variant.steps
            learner = self.descend(self.network.initial, self.dataset.train, count, 1.0, Phase.WARM_START)
            auroc = len(self.variants) > 1 and self.figures(learner.population[0])["auroc"]
            tried.append(((auroc or 0) - variant.handicap, index, self.readers, learner))
        _, self.variant, self.readers, learner = max(tried, key=lambda trial: trial[0])
        if len(self.variants) > 1:
            self.dashboard.extend(learner.curve, learner.taken)
        self.anchor, self.anchor_steps = learner.population, learner.taken
        return self.anchor

    def descend(self, weights: Tensor, part: Part, steps: int, rate: float, phase: Phase) -> Learner:
        """Minimise log loss on a part as the variant says, at `rate` times its learning rate."""
        variant, warm = self.variants[self.variant], phase is Phase.WARM_START
        stress = [factor for factor in (part.weights, part.emphasis) if factor is not None]
        part = replace(part, weights=np.prod(stress, 0) if stress else None, traffic=part.rows, periods=None)
        losses = Losses(_LOG_LOSS, {}, self.batches(part, variant.batch_size, phase))
        strategy = Summed(learning_rate=rate * variant.learning_rate, weight_decay=variant.weight_decay)
        # A monitor of a gap, or of the strategy, has nothing to say of the warm start.
        users = [c for c in self.launcher.callbacks if warm and getattr(c, "monitor", None) in (None, *_QUALITY)]
        checks = variant.checks * warm
        every = -(-steps // checks) if checks else max(self.launcher.keys.log_every, -(-steps // _WARM_POINTS))
        every = self.launcher.keys.log_every if users and not checks else every
        return self._run(
            weights,
            strategy,
            losses,
            steps,
            title=variant.title if warm else "refreshing",
            phase=phase,
            every=every,
            callbacks=[hooks.KeepBest()] * bool(checks) + users,
            held=warm and len(self.variants) > 1,
        )

    def fit(self, weights: Tensor, strategy: MultiGradient, steps: int, **options: Any) -> Tensor:
        """Improve a population (P, size) with a strategy. The options are those of `trace`."""
        return self.trace(weights, strategy, steps, **options)[0]

    def trace(
        self,
        weights: Tensor,
        strategy: MultiGradient,
        steps: int,
        *,
        title: str | None = "training",
        seed: int = 0,
        observe: hooks.Observer | None = None,
        names: Sequence[str] = (),
        trail: bool = False,
    ) -> tuple[Tensor, list[Tensor]]:
        """The last weights and, with `trail`, those after each step that settled.

        `seed` picks the mini-batches and random draws. Models that have `names` get curves of their own.
        """
        if not steps:
            return weights, []
        objectives = {name: {**EXTRAS, **self.objectives}[name] for name in strategy.trains_on(list(self.objectives))}
        learner = self._run(
            weights,
            strategy,
            self.losses(objectives, self.batch_size, seed=3 + seed),
            steps,
            title=title,
            phase=Phase.STRATEGY,
            every=self.launcher.keys.log_every,
            callbacks=[hooks.Trail()] * trail + self.launcher.callbacks,
            seed=seed,
            observe=observe,
            names=names,
        )
        return learner.population, [point.to(self.device) for point in learner.trail]

    def batches(self, part: Part, size: int | None, seed: int = 0) -> Batches:
        groups = len(self.dataset.groups)
        return Batches(
            part, self.readers, self.device, groups, self.budget, self.threshold, size, 2**32 * seed + self.seed
        )

    def losses(
        self, objectives: Mapping[str, Objective], size: int | None, part: str = "train", seed: int = 0
    ) -> Losses:
        return Losses(objectives, self.levels, self.batches(self.dataset.parts[part], size, seed))

    def values(
        self, weights: Tensor, objectives: Mapping[str, Objective], part: str, size: int | None = None
    ) -> np.ndarray:
        """(P, objectives): the surrogates on a part, or on a fixed sample of it."""
        losses = self.losses(objectives, size, part)
        turns = weights.split(self.turn(losses))
        with torch.no_grad():
            return torch.cat([losses.problem(losses.extend(some)).values for some in turns]).cpu().numpy()

    def stationarity(self, weights: Tensor) -> list[float]:
        losses = self.losses(self.objectives, PROBE)
        problems = (losses.problem(losses.extend(some)) for some in weights.split(self.turn(losses)))
        with self._threads():
            return [value for problem in problems for value in stationarity(problem).tolist()]

    def scores(self, weights: Tensor, part: Part) -> np.ndarray:
        """One model's scores on a part's traffic, from its (size,) weights."""
        return self.readers.scores(weights, part)

    def figures(self, weights: Tensor) -> Figures:
        """One model's exact validation figures."""
        return _figures(self.evaluator, self.scores(weights, self.dataset.validation))

    @contextmanager
    def workers(self, *parts: Part) -> Iterator[int]:
        """How many threads may score models on these parts side by side, each on one core."""
        for part in parts:
            self.scores(self.network.initial[0].to(self.device), part)  # gathers the inputs that they share
        # A user's module is not safe to share, and one that reads a whole graph needs much memory for each model.
        shares = isinstance(self.network.module, Batched) and self.readers(parts[0].graph, self.device).local
        count = min(8, torch.get_num_threads()) if shares else 1
        with threads(1 if count > 1 else None):
            yield count

    def turn(self, losses: Losses) -> int:
        """How many models to train together: as many as fit the processor's cache, or a quarter of the GPU."""
        if self.device.type == "cuda":
            room = torch.cuda.get_device_properties(self.device).total_memory // 4
            return max(1, room // losses.footprint(self.network.initial.to(self.device)))
        rows = losses.batches.length if losses.batches.reader.local else len(self.dataset.train.graph)
        return max(1, 2**17 // rows)

    def _threads(self) -> AbstractContextManager[None]:
        """Heads take many small operations. On a busy machine, waiting for more threads slows those tenfold."""
        return threads(1 if self.trunk else None)

    def _run(
        self,
        weights: Tensor,
        strategy: MultiGradient,
        losses: Losses,
        steps: int,
        *,
        title: str | None,
        phase: Phase,
        every: int,
        callbacks: Sequence[Callback],
        seed: int = 0,
        observe: hooks.Observer | None = None,
        names: Sequence[str] = (),
        held: bool = False,
    ) -> Learner:
        keys, validation = self.launcher.keys, self.dataset.validation
        processes = 1 if observe else self.launcher.processes  # an observer's notes would stay in its process
        learner = Learner(
            losses,
            copy.copy(strategy),
            weights.to(self.device),
            (self.seed, int(phase), seed),
            capture=keys.capture and self.device.type == "cuda",
            clip=keys.gradient_clip_val,
            trunk=self.trunk,
        )
        logged = bool(self.dashboard.loggers) or any(not isinstance(c, hooks.Trail) for c in callbacks)
        validated = logged and phase is not Phase.REFRESH  # which trains on the validation rows
        ours: list[Callback] = [hooks.Stopping(), *([hooks.Observe(observe)] if observe else [])]
        ours += [hooks.Diagnostics(names, self.meter)] * logged
        ours += [hooks.Validation(validation, partial(_figures, self.evaluator), names, self.meter)] * validated
        if title:
            self.progress(title, 0, steps)
            ours += [hooks.Progress(self.progress, title, steps)] * (processes == 1)
        data = BatchModule(losses.batches, self.batches(validation, PROBE) if validated else None, steps)
        logger = FitLogger(learner, phase, None if held or processes > 1 else self.dashboard)
        with self._threads():
            self.launcher.fit(learner, data, [*ours, *callbacks], logger, processes, every)
        self.meter.steps += learner.taken
        if not held:
            self.dashboard.extend(learner.curve, learner.taken)
        if title:
            self.progress(title, steps, steps)
        return learner.to(self.device)


def _figures(evaluator: Evaluator, scores: np.ndarray) -> Figures:
    return evaluator.validate([""], lambda *_: scores)[0].validation

"""Stopping, logging, validation and progress, as Lightning callbacks."""

import math
import signal
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

import numpy as np
import torch
from pytorch_lightning import Callback, Trainer
from pytorch_lightning.utilities.seed import isolate_rng
from torch import Tensor

from fairfront.data.graph import Part
from fairfront.measures import Figures
from fairfront.strategies import Problem, Step
from fairfront.strategies.base import STOPPING

Observer = Callable[[Problem, Step, Tensor], None]  # the problem before a step, the step, and the weights after it
AUROC = "validation/auroc"
_PATIENCE = 4


@dataclass
class Meter:
    """Counts the optimisation alone: its steps, and its seconds less those spent on logging."""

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


class Stopping(Callback):
    """Holds each model still once its residual is below the strategy's tolerance, and ends the fit when all are."""

    _stopped: Tensor | bool = False

    def on_train_batch_end(self, trainer: Trainer, learner: Any, outputs: Any, *_: Any) -> None:
        if learner.strategy.tolerance:
            self._stopped = stopped = (outputs["step"].stopping < learner.strategy.tolerance) | self._stopped
            learner.weights.data.copy_(torch.where(stopped[:, None], outputs["problem"].point, learner.weights.data))
            trainer.should_stop |= bool(stopped.all())
        trainer.should_stop |= learner.taken >= learner.steps  # which makes Lightning log and validate the last step


class Trail(Callback):
    """Keeps the weights after each step that ends at a point worth keeping."""

    def on_train_batch_end(self, trainer: Trainer, learner: Any, outputs: Any, *_: Any) -> None:
        if outputs["step"].settled:
            learner.trail.append(learner.population.cpu().clone())


class Observe(Callback):
    def __init__(self, observer: Observer) -> None:
        self._observer = observer

    def on_train_batch_end(self, trainer: Trainer, learner: Any, outputs: Any, *_: Any) -> None:
        self._observer(outputs["problem"], outputs["step"], learner.population)


class Progress(Callback):
    def __init__(self, report: Callable[[str, int, int], None], title: str, steps: int) -> None:
        self._report, self._title, self._steps = report, title, steps

    def on_train_batch_end(self, trainer: Trainer, learner: Any, *_: Any) -> None:
        if learner.taken < self._steps:
            self._report(self._title, learner.taken, self._steps)


class _Curves(Callback):
    """No curve is a mean. The plain tags follow the first model, and each of `names` adds tags for one model."""

    def __init__(self, names: Sequence[str], meter: Meter) -> None:
        self._names, self._meter = names, meter

    def _log(self, learner: Any, figures: Sequence[Mapping[str, float | None]], **options: Any) -> None:
        tags = dict(figures[0])
        tags |= {f"{tag}/{name}": x for name, own in zip(self._names, figures, strict=False) for tag, x in own.items()}
        learner.log_dict({tag: x for tag, x in tags.items() if x is not None and math.isfinite(x)}, **options)


class Diagnostics(_Curves):
    """The batch's losses, and what the strategy made of them."""

    def on_train_batch_end(self, trainer: Trainer, learner: Any, outputs: Any, *_: Any) -> None:
        if learner.taken % trainer.log_every_n_steps and not trainer.should_stop:  # type: ignore[attr-defined]
            return
        with self._meter.paused():
            columns = {tag: x.tolist() for tag, x in _diagnose(outputs["problem"], outputs["step"]).items()}
            models = range(len(self._names) or 1)
            self._log(learner, [{tag: column[i] for tag, column in columns.items()} for i in models])


class Validation(_Curves):
    """Exact figures on all validation rows, under the measures' names, and the losses on a sample of them."""

    def __init__(self, part: Part, measure: Callable[[np.ndarray], Figures], names: Sequence[str], meter: Meter):
        super().__init__(names, meter)
        self._part, self._measure = part, measure

    def on_validation_start(self, trainer: Trainer, learner: Any) -> None:
        self._seconds = self._meter.seconds

    def on_validation_batch_end(self, trainer: Trainer, learner: Any, outputs: Any, *_: Any) -> None:
        batches, figures = learner.losses.batches, []
        with isolate_rng(include_cuda=False):
            for weights, losses in zip(learner.population[: len(self._names) or 1], outputs.tolist(), strict=False):
                exact = self._measure(batches.readers.scores(weights, self._part))
                figures.append({f"validation/{name}": value for name, value in exact.items()})
                figures[-1] |= {
                    f"loss/validation/{n}": x for n, x in zip(learner.losses.objectives, losses, strict=True)
                }
        self._log(learner, figures, batch_size=1)

    def on_validation_end(self, trainer: Trainer, learner: Any) -> None:
        if not any(isinstance(callback, KeepBest) for callback in trainer.callbacks):  # type: ignore[attr-defined]
            self._meter.reset(self._meter.steps, self._seconds)


class KeepBest(Callback):
    """Ends with the weights that had the best validation AUROC, and stops after a few checks without a gain."""

    _best, _waited = -math.inf, 0

    def on_validation_end(self, trainer: Trainer, learner: Any) -> None:
        self._waited += 1
        if (auroc := float(trainer.callback_metrics.get(AUROC, 0))) > self._best:
            self._best, self._waited, self._weights = auroc, 0, learner.weights.detach().clone()
        trainer.should_stop |= self._waited >= _PATIENCE

    def on_train_end(self, trainer: Trainer, learner: Any) -> None:
        if self._best > -math.inf:
            learner.weights.data.copy_(self._weights)


class KeepSigterm(Callback):
    """Undoes Lightning's handler, which exits with status 0 and so defeats a scheduler's requeueing."""

    def __init__(self) -> None:
        self._handler = signal.getsignal(signal.SIGTERM)

    def on_train_start(self, trainer: Trainer, learner: Any) -> None:
        if self._handler is not None and threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, self._handler)


class OneThread(Callback):
    """OpenMP's threads do not survive a fork, and a process that waits for them hangs."""

    def setup(self, trainer: Trainer, learner: Any, stage: str) -> None:
        torch.set_num_threads(1)


def _diagnose(problem: Problem, step: Step) -> dict[str, Tensor]:
    """Each tag's value for each model."""
    names = problem.names
    figures = {f"loss/train/{name}": value for name, value in zip(names, problem.values.T, strict=True)}
    figures |= {STOPPING: step.stopping, **step.figures}
    if step.mix is not None:
        figures |= {f"weight/{name}": weight for name, weight in zip(names, step.mix.T, strict=True)}
    if len(names) > 1:
        norms, unit = problem.jacobian().norm(dim=2), torch.nn.functional.normalize(problem.jacobian(), dim=2)
        cosines = unit @ unit.mT
        figures |= {f"gradient_norm/{name}": norm for name, norm in zip(names, norms.T, strict=True)}
        figures |= {f"cosine/{names[i]}_{names[j]}": cosines[:, i, j] for i, j in combinations(range(len(names)), 2)}
    return figures

"""The LightningModule through which every method trains."""

import math
import random
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import torch
from pytorch_lightning import LightningModule
from pytorch_lightning.utilities.seed import isolate_rng
from pytorch_lightning.utilities.types import OptimizerLRScheduler
from torch import Tensor

from fairfront.forward import Trunk
from fairfront.strategies import MultiGradient, Step
from fairfront.training.batches import Batch
from fairfront.training.capture import Captured, can_capture
from fairfront.training.losses import Losses

Row = tuple[int, dict[str, float]]  # a step, and what was logged at it


def seed_all(*seeds: int) -> int:
    """Seed the global generators of torch, NumPy and `random`, from which plug-ins draw."""
    seed = int(np.random.SeedSequence(seeds).generate_state(1)[0])
    random.seed(seed)
    np.random.seed(seed)
    torch.default_generator.manual_seed(seed)
    if torch.cuda.is_initialized():
        torch.cuda.manual_seed_all(seed)
    return seed


@contextmanager
def seeded(*seeds: int) -> Iterator[None]:
    """Seed them inside the block, and leave the caller's draws as they would have been."""
    with isolate_rng(include_cuda=torch.cuda.is_initialized()):
        seed_all(*seeds)
        yield


class Learner(LightningModule):
    """Holds the GNN and a population of its weights, hands the strategy each objective's gradient on demand, and
    applies its step. `module` has the first model's weights whenever it is validated or saved.
    """

    def __init__(
        self,
        losses: Losses,
        strategy: MultiGradient,
        weights: Tensor,
        seeds: tuple[int, ...],
        *,
        capture: bool = False,
        clip: float | None = None,
        trunk: Trunk | None = None,
    ) -> None:
        super().__init__()
        self.automatic_optimization = False
        self.module = losses.network.module
        self.weights = torch.nn.Parameter(losses.extend(weights).clone())
        self.losses, self.strategy, self.taken = losses, strategy, 0
        self.trail: list[Tensor] = []  # weights that a callback keeps on the way
        self.curve: list[Row] = []
        self._seeds, self._capture, self._clip, self._trunk = seeds, capture, clip, trunk
        self._captured: Captured | None = None

    @property
    def population(self) -> Tensor:
        """(P, size): the network's weights, without the objectives' own."""
        return self.weights.detach()[:, : self.losses.network.size]

    def setup(self, stage: str) -> None:
        data = self.trainer.datamodule  # type: ignore[attr-defined]
        if data.train is not self.losses.batches:
            self.losses = replace(self.losses, batches=data.train)
        self.validation_losses = data.validation and replace(self.losses, batches=data.validation)
        self._noise = seed_all(*self._seeds)
        self.strategy.start(tuple(self.losses.objectives))

    def configure_optimizers(self) -> OptimizerLRScheduler:
        strategy, self.steps = self.strategy, self.trainer.estimated_stepping_batches
        kind = torch.optim.AdamW if strategy.optimizer == "adam" else torch.optim.SGD
        optimizer = kind([self.weights], strategy.learning_rate, weight_decay=strategy.weight_decay, fused=True)
        schedule = partial(_ramp, self.steps if strategy.anneal else math.inf)
        return [optimizer], [torch.optim.lr_scheduler.LambdaLR(optimizer, schedule)]

    def training_step(self, batch: Batch) -> dict[str, Any]:
        problem = self.losses.problem(self.weights.detach().clone(), batch, self._noise + batch.step)
        if self._captured:
            self._captured.fill(problem, batch)
        step = self.strategy.step(problem)
        # Only a strategy that asks for every gradient gains from having them all replayed.
        if self._capture and not self._captured and "unchecked_jacobian" in vars(problem) and can_capture(self.losses):
            self._captured = Captured(self.losses, self.weights, batch)
        self._apply_step(step)
        self.taken += 1
        return {"problem": problem, "step": step}

    def validation_step(self, batch: Batch) -> Tensor:
        """(P, M): the losses on a fixed sample."""
        self.losses.network.load(self.population[0])
        return self.validation_losses.problem(self.weights.detach(), batch).values

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        """As in a run's own checkpoints, `state_dict` loads into the bare module, which for heads is the trunk."""
        state = self._trunk.state if self._trunk else self.losses.network.member(self.population[0])
        checkpoint["state_dict"] = {name: torch.from_numpy(array.copy()) for name, array in state.items()}
        checkpoint["population"] = self.population.cpu().clone()

    def get_extra_state(self) -> dict[str, Any]:
        """Lightning brings this back from DDP's processes, with the weights."""
        return {"taken": self.taken, "trail": self.trail, "curve": self.curve}

    def set_extra_state(self, state: dict[str, Any]) -> None:
        self.taken, self.trail, self.curve = state["taken"], state["trail"], state["curve"]

    def _apply_step(self, step: Step) -> None:
        direction = step.direction.detach().to(self.weights.dtype)
        if self._clip:
            direction = direction.renorm(2, 0, self._clip)
        if step.exact:
            self.weights.data -= direction
        # With no gradient the optimizer changes nothing, but Lightning counts the step.
        self.weights.grad = None if step.exact else direction.contiguous()
        self.optimizers().step()  # type: ignore[union-attr]
        self.lr_schedulers().step()  # type: ignore[union-attr]


def _ramp(steps: float, step: int) -> float:
    """The learning rate's factor: up over the first tenth of the steps, then down to zero."""
    return 1.0 if math.isinf(steps) else min(1, (step + 1) / (0.1 * steps), (steps - step) / (0.9 * steps))

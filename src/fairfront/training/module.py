"""The LightningModule through which every method trains."""

from collections.abc import Callable

import torch
from pytorch_lightning import LightningModule
from torch import Tensor

from fairfront.strategies import MultiGradient, Problem, Step
from fairfront.training.batches import Batch
from fairfront.training.capture import Captured
from fairfront.training.losses import Losses

Observer = Callable[[Problem, Step, Tensor], None]  # the problem before a step, the step, and the weights after it


class Learner(LightningModule):
    """Holds a population's weights, hands the strategy each objective's gradient on demand, and applies its step."""

    def __init__(
        self, losses: Losses, strategy: MultiGradient, weights: Tensor, steps: int, observe: Observer, *, capture: bool
    ) -> None:
        super().__init__()
        self.automatic_optimization = False
        self.losses, self.strategy, self.steps, self.observe = losses, strategy, steps, observe
        self.weights = torch.nn.Parameter(losses.extend(weights).clone())
        self.taken = 0
        self._stopped = torch.zeros(len(weights), dtype=torch.bool, device=weights.device)
        self._capture = capture and weights.is_cuda and (losses.batches.reader.static or not losses.batches.sampled)
        self._captured: Captured | None = None

    def configure_optimizers(self) -> torch.optim.Optimizer:
        kind = torch.optim.AdamW if self.strategy.optimizer == "adam" else torch.optim.SGD
        return kind([self.weights], self.strategy.learning_rate, weight_decay=self.strategy.weight_decay, fused=True)

    def training_step(self, batch: Batch) -> None:
        problem = self.losses.problem(self.weights.detach().clone(), batch)
        if self._captured:
            self._captured.fill(problem, batch)
        step = self.strategy.step(problem)
        # Only a strategy that asks for every gradient gains from having them all replayed.
        if self._capture and not self._captured and "unchecked_jacobian" in vars(problem):
            self._captured = Captured(self.losses, self.weights, batch)
        self._apply_step(step, batch.step)
        if self.strategy.tolerance:
            residual = step.direction.square().sum(1) if step.residual is None else step.residual
            self._stopped |= residual < self.strategy.tolerance
            self.weights.data.copy_(torch.where(self._stopped[:, None], problem.point, self.weights.data))
            self.trainer.should_stop = bool(self._stopped.all())
        self.taken += 1
        self.observe(problem, step, self.weights.detach())

    def _apply_step(self, step: Step, number: int) -> None:
        if step.exact:
            self.weights.data -= step.direction
            return
        optimizer = self.optimizers()
        assert not isinstance(optimizer, list)
        if self.strategy.anneal:
            share = min(1, (number + 1) / (0.1 * self.steps), (self.steps - number) / (0.9 * self.steps))
            optimizer.param_groups[0]["lr"] = self.strategy.learning_rate * share
        self.weights.grad = step.direction.to(self.weights.dtype).contiguous()
        optimizer.step()

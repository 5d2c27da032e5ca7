"""A step's gradients as one CUDA graph. On a GPU a step is bound by launches, and a replay is a single launch."""

import torch
from torch import Tensor

from fairfront.models.network import Batched
from fairfront.strategies import Problem
from fairfront.training.batches import Batch
from fairfront.training.losses import Losses

_WARM_UP = 3  # runs that build cuFFT's plans and cuBLAS's workspaces, which cannot happen during capture


def can_capture(losses: Losses) -> bool:
    """A replay repeats its shapes and random draws, and PyG's layers read sizes back to the host."""
    module, batches = losses.network.module, losses.batches
    fixed = isinstance(module, Batched) and not module.random and batches.reader.static
    return fixed and batches.shard[1] == 1


def first_order(losses: Losses, weights: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
    """The values and the Jacobian. This is all that is captured, so it must not read from the device."""
    if batch.rows is not None:
        batch = batch._replace(inputs=[losses.batches.reader.take(batch.rows)])  # so that a replay gathers anew
    problem = losses.problem(weights, batch)
    return problem.values, problem.unchecked_jacobian


class Captured:
    def __init__(self, losses: Losses, weights: Tensor, batch: Batch) -> None:
        self._weights = weights.detach().clone()
        self._batch = batch if batch.rows is None else batch._replace(rows=batch.rows.clone())
        side = torch.cuda.Stream()
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            for _ in range(_WARM_UP):
                first_order(losses, self._weights, self._batch)
        torch.cuda.current_stream().wait_stream(side)
        self._graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(self._graph):
            self._values, self._jacobian = first_order(losses, self._weights, self._batch)

    def fill(self, problem: Problem, batch: Batch) -> None:
        """Give the problem its values and Jacobian. Trial points and Hessian products still run eagerly."""
        self._weights.copy_(problem.point)
        if self._batch.rows is not None and batch.rows is not None:
            self._batch.rows.copy_(batch.rows)
        self._graph.replay()
        problem.values, problem.unchecked_jacobian = self._values.clone(), self._jacobian.clone()

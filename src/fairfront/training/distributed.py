"""Exact gradients under DDP.

A gap is no sum over rows, so the mean of each process's own gradient would be wrong. Instead each process scores its
shard of the batch, all see all the scores, and each objective's gradient is summed over the shards before a strategy
combines them. The two functions here are each other's derivative, so Hessian products are exact too.
"""

from typing import Any

import torch
from torch import Tensor


class Shared(torch.autograd.Function):
    """A tensor that every process holds, on its way into work on a shard."""

    @staticmethod
    def forward(context: Any, x: Tensor) -> Tensor:
        return x.view_as(x)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> Tensor:
        return AllReduce.apply(gradients[0])


class AllReduce(torch.autograd.Function):
    """The sum of the processes' tensors."""

    @staticmethod
    def forward(context: Any, x: Tensor) -> Tensor:
        total = x.clone(memory_format=torch.contiguous_format)
        torch.distributed.all_reduce(total)
        return total

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> Tensor:
        return Shared.apply(gradients[0])


def gathered(shard: Tensor, mine: slice, rows: int) -> Tensor:
    """(population, rows, ...) from each process's run of rows."""
    padding = (0, 0) * (shard.ndim - 2) + (mine.start, rows - mine.stop)
    return AllReduce.apply(torch.nn.functional.pad(shard, padding))

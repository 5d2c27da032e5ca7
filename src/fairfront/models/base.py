"""What a model is: first weights, a reader of inputs, and a pure function of both."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from fairfront.data.graph import Block, Graph
from fairfront.options import Amount, Positive, Size

Weights = dict[str, Tensor]


class Inputs(NamedTuple):
    x: Tensor  # (nodes, features); in a local reader, one line for each row asked for
    rest: Any = None  # whatever else the model's forward pass needs


class Output(NamedTuple):
    scores: Tensor  # (population, rows)
    hidden: Tensor  # (population, rows, width): the representation


class Reader:
    """Gives a model the inputs of any rows of one graph. This one joins blocks of features side by side."""

    static = True  # `take` has fixed shapes and stays on the device
    local = True  # a row's score depends on its own line of `Inputs.x` and on no other

    def __init__(self, blocks: Sequence[Block], device: torch.device) -> None:
        self.device = device
        self.names = [name for block in blocks for name in block.names]
        self._blocks = [(self.tensor(b.x), None if b.of_row is None else self.tensor(b.of_row)) for b in blocks]

    def take(self, rows: Tensor) -> Inputs:
        """The inputs of a mini-batch."""
        return Inputs(torch.cat([x.index_select(0, rows if at is None else at[rows]) for x, at in self._blocks], 1))

    def runs(self, rows: np.ndarray) -> Iterator[Inputs]:
        """The inputs of many rows, in runs small enough to stay in the processor's cache."""
        return (self.take(self.tensor(run)) for run in self.divide(rows, 8192))

    def divide(self, rows: np.ndarray, size: int) -> list[np.ndarray]:
        return np.split(rows, range(size, len(rows), size)) if self.device.type == "cpu" else [rows]

    def tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.device)


@dataclass(kw_only=True)
class Model(ABC):
    """The fields here set the warm start: Adam on log loss, with a weight decay of `decay` / training rows."""

    learning_rate: Positive = 0.01
    decay: Amount = 0.0
    batch_size: Size | None = 1024

    @abstractmethod
    def initial(self, graph: Graph, random: torch.Generator) -> Weights:
        """One model's first weights, without the population axis."""

    def reader(self, graph: Graph, device: torch.device) -> Reader:
        return Reader(all_blocks(graph), device)

    @abstractmethod
    def forward(self, weights: Weights, inputs: Inputs) -> Output:
        """Score the inputs with each model of a population."""


def all_blocks(graph: Graph) -> tuple[Block, ...]:
    return graph.own, *graph.hubs, *graph.context


def dense_weights(name: str, inputs: int, outputs: int, random: torch.Generator) -> Weights:
    weight = (2 * torch.rand(inputs, outputs, generator=random) - 1) / inputs**0.5
    return {f"{name}.weight": weight, f"{name}.bias": torch.zeros(1, outputs)}


def dense(weights: Weights, name: str, x: Tensor) -> Tensor:
    """Apply each model's layer to (rows, inputs) or (population, rows, inputs)."""
    weight = weights[f"{name}.weight"]
    return torch.baddbmm(weights[f"{name}.bias"], x.expand(len(weight), -1, -1), weight)


def readout(weights: Weights, hidden: Tensor) -> Output:
    return Output(dense(weights, "readout", hidden).squeeze(2), hidden)

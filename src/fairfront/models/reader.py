"""What a model is given: the inputs of any rows of one graph."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from fairfront.data.graph import Graph


class Inputs(NamedTuple):
    x: Tensor  # (nodes, features)
    rest: Any = None  # whatever else the forward pass needs


class Reader:
    """Reads the rows' lines. Every method is a pure function of its arguments."""

    static = True  # `take` has fixed shapes and stays on the device
    local = True  # rows can be scored a few at a time at no extra cost
    run = 8192  # rows that stay in the processor's cache

    def __init__(self, graph: Graph, device: torch.device) -> None:
        self.device = device
        blocks = (graph.own, *graph.hubs, *graph.context) if graph.table is None else (graph.table,)
        self._blocks = [(self.tensor(b.x), None if b.of_row is None else self.tensor(b.of_row)) for b in blocks]

    def lines(self, rows: Tensor) -> Tensor:
        parts = [x.index_select(0, rows if at is None else at[rows]) for x, at in self._blocks]
        return parts[0] if len(parts) == 1 else torch.cat(parts, 1)

    def take(self, rows: Tensor) -> Inputs:
        """The inputs of a mini-batch."""
        return self.altered(rows, self.lines(rows))

    def altered(self, rows: Tensor, lines: Tensor) -> Inputs:
        """The inputs of rows, which may repeat, if they read these lines and their neighbours stayed as they are."""
        return Inputs(lines)

    def runs(self, rows: np.ndarray) -> Iterator[Inputs]:
        """The inputs of many rows, exactly as they are scored."""
        return (self.take(self.tensor(run)) for run in self.divide(rows, self.run))

    def divide(self, rows: np.ndarray, size: int) -> list[np.ndarray]:
        return np.split(rows, range(size, len(rows), size)) if self.device.type == "cpu" else [rows]

    def tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.device)

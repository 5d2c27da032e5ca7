"""GCN, GraphSAGE and GAT, as PyTorch Geometric defines them. Every step computes the whole graph."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import silu

from fairfront.data.graph import Graph
from fairfront.models.base import Inputs, Model, Output, Reader, Weights, dense_weights, readout
from fairfront.options import Size


@dataclass(kw_only=True)
class Geometric(Model):
    architecture: Literal["GCN", "GraphSAGE", "GAT"]
    layers: Size
    hidden: Size

    def initial(self, graph: Graph, random: torch.Generator) -> Weights:
        from torch_geometric.nn import models

        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(int(torch.randint(2**31, (), generator=random)))
            self._module = getattr(models, self.architecture)(graph.width, self.hidden, self.layers, act="silu")
        weights = {name: value.detach() for name, value in self._module.named_parameters()}
        return weights | dense_weights("readout", self.hidden, 1, random)

    def reader(self, graph: Graph, device: torch.device) -> Reader:
        return _WholeGraph(graph, device)

    def forward(self, weights: Weights, inputs: Inputs) -> Output:
        edges, rows = inputs.rest
        names = [name for name in weights if not name.startswith("readout")]
        members = (dict(zip(names, values, strict=True)) for values in zip(*(weights[n] for n in names), strict=True))
        hidden = [torch.func.functional_call(self._module, member, (inputs.x, edges))[rows] for member in members]
        return readout(weights, silu(torch.stack(hidden)))


class _WholeGraph(Reader):
    static = local = False

    def __init__(self, graph: Graph, device: torch.device) -> None:
        super().__init__((), device)
        self._x, self._edges = self.tensor(graph.features()), self.tensor(graph.edge_index())

    def take(self, rows: Tensor) -> Inputs:
        return Inputs(self._x, (self._edges, rows))

    def runs(self, rows: np.ndarray) -> Iterator[Inputs]:
        yield self.take(self.tensor(rows))

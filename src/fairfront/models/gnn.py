"""The papers' K-layer GNN (Eqs. 1 and 2, with mean aggregation), on a cheap step.

Inputs are fixed, so the first layer's aggregation is done once. Later layers project before they gather,
and only the nodes that the batch depends on are computed.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

import msgspec
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import silu

from fairfront.data.graph import Graph
from fairfront.forward import Layout
from fairfront.models.adjacency import Adjacency, affordable
from fairfront.models.feeds import widened
from fairfront.models.network import Batched, Dense, Output, Weights, dense
from fairfront.models.reader import Inputs, Reader
from fairfront.models.sparse import Sparse
from fairfront.options import Size

_EDGES = 250_000  # in a graph with more, a mini-batch reads a sample of each node's neighbours


class Gnn(Batched):
    """Each layer is PyG's SAGEConv, then SiLU. With no `hidden`, the width that comes nearest to `parameters`."""

    def __init__(
        self,
        in_channels: Size,
        layers: Annotated[int, msgspec.Meta(ge=1, le=16)] = 2,
        hidden: Size | None = None,
        parameters: Size = 1200,
    ) -> None:
        def size(h: int) -> int:
            return (2 * in_channels + 1) * h + (layers - 1) * (2 * h + 1) * h + h + 1

        super().__init__()
        self.in_channels, self.layers = in_channels, layers
        width = hidden or min(range(1, 4096), key=lambda h: abs(size(h) - parameters))
        self.add_module("0", Dense(2 * in_channels, width))
        for number in range(1, layers):
            self.add_module(str(number), layer := Dense(width, width))
            layer.register_parameter("neighbours", nn.Parameter(Dense(width, width).weight.detach()))
        self.readout = Dense(width, 1)

    def reader(self, graph: Graph, device: torch.device) -> Reader:
        return (_Neighbourhoods if graph.table is None else _Snapshots)(graph, device, self)

    def forward(self, x: Tensor, edge_index: Tensor) -> Tensor:
        mean = Sparse.mean(edge_index.cpu().numpy(), (len(x), len(x)), x.device)
        first = torch.cat([x, (mean @ x[None])[0]], 1)
        return self.alone(Inputs(first, (first, [_Hop(mean, mean)] * (self.layers - 1))))

    def population(self, weights: Weights, inputs: Inputs, training: bool) -> Output:
        hidden = silu(dense(weights, "0", inputs.x))
        if self.layers > 1:
            beyond, hops = inputs.rest
            others = silu(dense(weights, "0", beyond))
            for layer, hop in enumerate(hops, 1):
                projected = others @ weights[f"{layer}.neighbours"]
                if layer < len(hops):
                    own = others if hop.own is None else others[:, hop.own]
                    others = silu(dense(weights, str(layer), own) + hop.others @ projected)
                hidden = silu(dense(weights, str(layer), hidden).add_(hop.rows @ projected))
        return Output(dense(weights, "readout", hidden).squeeze(2), hidden)


@dataclass(frozen=True)
class _Hop:
    """One layer's aggregation, over the nodes that the layer before it computed."""

    rows: "Sparse | _MeanOfRuns"  # for the rows being scored
    others: "Sparse | _OtherHalf | None" = None  # for the nodes that the next layer reads
    own: Tensor | None = None  # where those nodes' own values are, if they are not all


@dataclass(frozen=True)
class _MeanOfRuns:
    """The mean of the first few runs of nodes: the authors of a batch, then its products."""

    runs: int
    rows: int

    def __matmul__(self, x: Tensor) -> Tensor:
        return x[:, : self.runs * self.rows].unflatten(1, (self.runs, self.rows)).sum(1) / self.runs


class _OtherHalf:
    """Hubs come first and the means of their reviews second, and each hears from its counterpart."""

    def __matmul__(self, x: Tensor) -> Tensor:
        return x.roll(x.shape[1] // 2, 1)


class _Snapshots(Reader):
    """The live form: a row hears from snapshots of its hubs, and each of those from the mean of its earlier reviews."""

    def __init__(self, graph: Graph, device: torch.device, module: Gnn) -> None:
        super().__init__(graph, device)
        self._layers, self._width, self._hubs = module.layers, module.in_channels, len(graph.hubs)
        self._spans = Layout.of(graph).spans[: 2 * self._hubs + 1]

    def altered(self, rows: Tensor, lines: Tensor) -> Inputs:
        own, *others = (widened(lines[:, span], self._width) for span in self._spans)
        hubs, means = torch.cat(others[: self._hubs]), torch.cat(others[self._hubs :])
        mean, beyond = _MeanOfRuns(self._hubs, len(lines)), torch.cat([hubs, means], 1)
        if self._layers > 2:
            beyond = torch.cat([beyond, torch.cat([means, hubs], 1)])
        hops = [_Hop(mean, _OtherHalf())] * (self._layers - 1)
        return Inputs(torch.cat([own, (mean @ hubs[None])[0]], 1), (beyond, hops))


class _Neighbourhoods(Reader):
    run = 32768

    def __init__(self, graph: Graph, device: torch.device, module: Gnn) -> None:
        super().__init__(graph, device)
        self._layers, self._width = module.layers, module.in_channels
        self._spans = Layout.of(graph).spans[: len(graph.hubs) + 1]
        x, operator = graph.features(), graph.mean_operator()
        self._first, self._links = self.tensor(np.hstack([x, operator @ x])), self.tensor(graph.links())
        self.static = self.local = self._layers == 1 or (self._layers == 2 and bool(graph.hubs))
        self._whole = self._sampled = Adjacency(operator.indptr, operator.indices)
        if not self.static and operator.nnz > _EDGES:
            self._sampled = Adjacency.of(graph, affordable(graph, _EDGES))

    def take(self, rows: Tensor) -> Inputs:
        if not self.static:
            return self._around(rows.cpu().numpy(), self._sampled)
        beyond = self._first.index_select(0, self._links[:, rows].flatten())
        return Inputs(self._first.index_select(0, rows), (beyond, [_Hop(_MeanOfRuns(len(self._links), len(rows)))]))

    def runs(self, rows: np.ndarray) -> Iterator[Inputs]:
        # Deeper neighbourhoods overlap so much that runs would repeat each other's work.
        return (self._around(run, self._whole) for run in (self.divide(rows, self.run) if self.local else [rows]))

    def altered(self, rows: Tensor, lines: Tensor) -> Inputs:
        x, rest = self._around(rows.cpu().numpy(), self._whole)
        own, *hubs = (widened(lines[:, span], self._width) for span in self._spans)
        return Inputs(torch.cat([own, torch.stack(hubs).mean(0) if hubs else x[:, self._width :]], 1), rest)

    def _around(self, rows: np.ndarray, adjacency: Adjacency) -> Inputs:
        """Each node that the rows depend on, once."""
        (near, row), hops, later = adjacency.into(rows), list[_Hop](), np.empty(0, np.int64)
        for _ in range(self._layers - 1):
            far, node = adjacency.into(later)
            needed, place = np.unique(np.concatenate([near, far, later]), return_inverse=True)
            of_near, of_far, own = np.split(place, np.cumsum([len(near), len(far)]))
            for_rows = Sparse.mean(np.stack([of_near, row]), (len(rows), len(needed)), self.device)
            for_later = Sparse.mean(np.stack([of_far, node]), (len(later), len(needed)), self.device)
            hops.insert(0, _Hop(for_rows, for_later, self.tensor(own)))
            later = needed
        x, beyond = (self._first.index_select(0, self.tensor(nodes)) for nodes in (rows, later))
        return Inputs(x, (beyond, hops))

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
from torch import Tensor
from torch.nn.functional import silu

from fairfront.data.graph import Graph
from fairfront.models.base import Inputs, Model, Output, Reader, Weights, dense, dense_weights, readout
from fairfront.models.sparse import Sparse
from fairfront.options import Size


@dataclass(kw_only=True)
class Gnn(Model):
    """Each layer is PyG's SAGEConv, then SiLU. With no `hidden`, the width that comes nearest to `parameters`."""

    layers: Annotated[int, msgspec.Meta(ge=1, le=16)]
    hidden: Size | None
    parameters: Size

    def initial(self, graph: Graph, random: torch.Generator) -> Weights:
        def size(h: int) -> int:
            return (2 * graph.width + 1) * h + (self.layers - 1) * (2 * h + 1) * h + h + 1

        width = self.hidden or min(range(1, 4096), key=lambda h: abs(size(h) - self.parameters))
        weights = dense_weights("0", 2 * graph.width, width, random)
        for layer in range(1, self.layers):
            weights |= dense_weights(str(layer), width, width, random)
            weights[f"{layer}.neighbours"] = dense_weights("", width, width, random)[".weight"]
        return weights | dense_weights("readout", width, 1, random)

    def reader(self, graph: Graph, device: torch.device) -> Reader:
        return _Neighbourhoods(graph, self.layers, device)

    def forward(self, weights: Weights, inputs: Inputs) -> Output:
        hidden = silu(dense(weights, "0", inputs.x))
        if self.layers == 1:
            return readout(weights, hidden)
        beyond, hops = inputs.rest
        others = silu(dense(weights, "0", beyond))
        for layer, hop in enumerate(hops, 1):
            projected = others @ weights[f"{layer}.neighbours"]
            if layer < len(hops):
                own, mean = others[:, hop.own], hop.others @ projected
                others = silu(dense(weights, str(layer), own) + mean)
            hidden = silu(dense(weights, str(layer), hidden).add_(hop.rows @ projected))
        return readout(weights, hidden)


@dataclass(frozen=True)
class _Hop:
    """One layer's aggregation, over the nodes that the layer before it computed."""

    rows: "Sparse | _MeanOfRuns"  # for the rows being scored
    others: Sparse | None = None  # for the nodes that the next layer reads
    own: Tensor | None = None  # where those nodes' own values are


@dataclass(frozen=True)
class _MeanOfRuns:
    """The mean of equal runs of nodes: the authors of a batch, then its products."""

    runs: int

    def __matmul__(self, x: Tensor) -> Tensor:
        return x.unflatten(1, (self.runs, -1)).sum(1) / self.runs


class _Neighbourhoods(Reader):
    def __init__(self, graph: Graph, layers: int, device: torch.device) -> None:
        super().__init__((), device)
        self._layers, self._operator = layers, graph.mean_operator()
        x = graph.features()
        self._first = self.tensor(np.hstack([x, self._operator @ x]))
        self._links = self.tensor(graph.links())
        self.static = self.local = layers == 1 or (layers == 2 and bool(graph.hubs))
        self.names = graph.column_names([graph.own]) + graph.column_names(graph.hubs or graph.context)

    def take(self, rows: Tensor) -> Inputs:
        if not self.static:
            return self._exact(rows.cpu().numpy())
        beyond = self._first.index_select(0, self._links[:, rows].flatten())
        return Inputs(self._first.index_select(0, rows), (beyond, [_Hop(_MeanOfRuns(len(self._links)))]))

    def runs(self, rows: np.ndarray) -> Iterator[Inputs]:
        # Deeper neighbourhoods overlap so much that runs would repeat each other's work.
        return map(self._exact, self.divide(rows, 32768) if self.local else [rows])

    def _exact(self, rows: np.ndarray) -> Inputs:
        """Each node that the rows depend on, once."""
        of_rows, hops, later = self._operator[rows], list[_Hop](), np.empty(0, np.int64)
        for _ in range(self._layers - 1):
            of_later = self._operator[later]
            needed, place = np.unique(np.concatenate([of_rows.indices, of_later.indices, later]), return_inverse=True)
            *columns, own = np.split(place, np.cumsum([of_rows.nnz, of_later.nnz]))
            for_rows, for_later = (
                Sparse(type(m)((m.data, at, m.indptr), shape=(m.shape[0], len(needed))), self.device)
                for m, at in zip((of_rows, of_later), columns, strict=True)
            )
            hops.insert(0, _Hop(for_rows, for_later, self.tensor(own)))
            later = needed
        x, beyond = (self._first.index_select(0, self.tensor(nodes)) for nodes in (rows, later))
        return Inputs(x, (beyond, hops))

"""The default on plain graphs: a small ensemble of residual GNNs, on summaries of each node's neighbourhood."""

from collections.abc import Iterator
from typing import Annotated

import msgspec
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import layer_norm, one_hot

from fairfront.data.graph import Graph
from fairfront.models.adjacency import Adjacency
from fairfront.models.network import Batched, Output, Weights, affine, dense
from fairfront.models.reader import Inputs, Reader
from fairfront.models.sparse import Sparse
from fairfront.options import Count, Size

Rate = Annotated[float, msgspec.Meta(ge=0, lt=1)]
_LAST = 32  # the width of the last layer
_FORGOTTEN = 0.15  # the share of rows that train without their neighbours' labels, as in a graph never seen


class ResidualGnn(Batched):
    """It reads the first `in_channels` columns of a line, of which `own` are the node's, and the last `known`.

    Each of the first is cut into `bins` linear pieces at its quantiles, and has a gate. Each layer keeps a node apart
    from its neighbours' mean. The known columns come from labels, so they join after the last message is passed.
    In training each row is scored by one of the `members`, drawn at random; otherwise by their mean.
    """

    random = True
    knots: Tensor
    slopes: Tensor
    centres: Tensor

    def __init__(
        self,
        in_channels: Size,
        own: Count,
        known: Size,
        layers: Count = 0,
        hidden: Size = 64,
        members: Size = 1,
        bins: Count = 0,
        dropout: Rate = 0.2,
    ) -> None:
        super().__init__()
        self.in_channels, self.own, self.known, self.layers = in_channels, own, known, layers
        self.members, self.bins, self.dropout = members, bins, dropout
        for name in ("knots", "slopes", "centres"):
            self.register_buffer(name, torch.zeros(in_channels, bins))
        self.gate = nn.Parameter(torch.ones(members, in_channels, 1))
        shapes = {"first": (in_channels * max(bins, 1), hidden), "labels": (known, hidden)}
        for layer in range(layers):
            shapes |= {f"hear{layer}": (2 * hidden, hidden), f"add{layer}": (hidden, hidden)}
        for name, (inputs, outputs) in (shapes | {"last": (hidden, _LAST), "readout": (_LAST, 1)}).items():
            weight = (2 * torch.rand(members, inputs, outputs) - 1) / inputs**0.5
            self.add_module(name, nn.ParameterDict({"weight": weight, "bias": torch.zeros(members, 1, outputs)}))

    def adapt(self, graph: Graph, rows: np.ndarray) -> None:
        if self.bins:
            x = torch.from_numpy(graph.lines(rows[:: 1 + len(rows) // 20_000])[:, : self.in_channels])
            ends = torch.from_numpy(np.quantile(x, np.linspace(0, 1, self.bins + 1), 0, method="lower").T)
            self.knots.copy_(ends[:, :-1])
            self.slopes.copy_(torch.where(ends.diff() > 1e-4, 1 / ends.diff(), 0))
            self.centres.copy_(self._pieces(x).mean(0))

    def reader(self, graph: Graph, device: torch.device) -> Reader:
        return (_WholeGraph if self.layers else Reader)(graph, device)

    def forward(self, x: Tensor, edge_index: Tensor) -> Tensor:
        mean = Sparse.mean(edge_index.cpu().numpy(), (len(x), len(x)), x.device)
        return self.alone(Inputs(x, (mean, torch.arange(len(x), device=x.device))))

    def population(self, weights: Weights, inputs: Inputs, training: bool) -> Output:
        x, size = inputs.x, len(weights["gate"])
        weights = {name: weight.flatten(0, 1) for name, weight in weights.items()}  # population by members
        count = len(inputs.rest[1] if self.layers else x)
        # The member that scores each row is `place // share`.
        share = -(-count // self.members)
        order = torch.randperm(share * self.members, device=x.device) if training else None
        if order is not None and not self.layers:
            x = x[order % count].unflatten(0, (self.members, share)).repeat(size, 1, 1)
        hidden = self._members(weights, x, inputs.rest, self.dropout if training else 0.0, size)
        scores, hidden = (a.unflatten(0, (size, self.members)) for a in (dense(weights, "readout", hidden), hidden))
        if order is None:
            return Output(scores.mean(1)[..., 0], hidden.transpose(1, 2).flatten(2))
        place = order.argsort()[:count]
        member = place // share
        at = member * count + torch.arange(count, device=x.device) if self.layers else place
        scores, hidden = (a.flatten(1, 2).index_select(1, at) for a in (scores, hidden))
        return Output(scores[..., 0], (hidden[:, :, None] * one_hot(member, self.members)[..., None]).flatten(2))

    def _members(self, weights: Weights, x: Tensor, graph: tuple[Sparse, Tensor], rate: float, size: int) -> Tensor:
        """(population * members, rows, width): each member's last layer."""

        def drop(values: Tensor, rate: float = rate, whole: bool = False) -> Tensor:
            """A population shares its draws, so that its models differ by their weights alone."""
            if not rate:
                return values
            shape = (self.members, values.shape[-2], 1 if whole else values.shape[-1])
            kept = (torch.rand(shape, device=x.device) >= rate).to(x.dtype).mul_(1 if whole else 1 / (1 - rate))
            return values * (kept.repeat(size, 1, 1) if size > 1 else kept)

        read, known = x[..., : self.in_channels], x[..., -self.known :]
        # A node's own columns are few among the summaries, and usually tell more.
        gate = weights["gate"] * torch.where(torch.arange(self.in_channels, device=x.device)[:, None] < self.own, 2, 1)
        if self.bins:
            read, gate = drop((self._pieces(read) - self.centres).flatten(-2), 0.75 * rate), 2 * gate
        first = (weights["first.weight"].unflatten(1, (self.in_channels, -1)) * gate[..., None]).flatten(1, 2)
        hidden = affine(read, first, weights["first.bias"])
        if self.layers:
            mean, rows = graph
            hidden = drop(hidden.relu())
            for layer in range(self.layers):
                own = layer_norm(hidden, hidden.shape[2:])
                heard = dense(weights, f"hear{layer}", torch.cat([own, mean @ own], 2)).relu()
                hidden = hidden + dense(weights, f"add{layer}", drop(heard))
            hidden, known = layer_norm(hidden.index_select(1, rows), hidden.shape[2:]), known[rows]
        hidden = hidden + dense(weights, "labels", drop(known, _FORGOTTEN if rate else 0.0, whole=True))
        return drop(dense(weights, "last", hidden if self.layers else drop(hidden.relu())).relu())

    def _pieces(self, x: Tensor) -> Tensor:
        return (x[..., None] - self.knots).mul_(self.slopes).clamp_(0, 1)


class _WholeGraph(Reader):
    """Several hops from a mini-batch reach nearly every node, so layers are offered on small graphs only."""

    static = local = False

    def __init__(self, graph: Graph, device: torch.device) -> None:
        super().__init__(graph, device)
        self._adjacency, nodes = Adjacency.of(graph), np.arange(len(graph))
        self._x, self._edges = self.lines(self.tensor(nodes)), np.stack(self._adjacency.into(nodes))
        self._mean = Sparse.mean(self._edges, (len(graph), len(graph)), device)

    def take(self, rows: Tensor) -> Inputs:
        return Inputs(self._x, (self._mean, rows))

    def runs(self, rows: np.ndarray) -> Iterator[Inputs]:
        yield self.take(self.tensor(rows))

    def altered(self, rows: Tensor, lines: Tensor) -> Inputs:
        """Each row gets a twin, which hears from the row's neighbours and is heard by none."""
        x, (source, twin) = torch.cat([self._x, lines]), self._adjacency.into(rows.cpu().numpy())
        edges = np.hstack([self._edges, np.stack([source, len(self._x) + twin])])
        twins = torch.arange(len(self._x), len(x), device=self.device)
        return Inputs(x, (Sparse.mean(edges, (len(x), len(x)), self.device), twins))

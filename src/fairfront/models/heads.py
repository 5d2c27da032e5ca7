"""Many cheap heads on one frozen trunk."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from fairfront.data.graph import Block, Graph
from fairfront.forward import HEAD, Trunk, directions
from fairfront.models.network import Batched, Network, Output, Weights
from fairfront.models.reader import Inputs, Reader


@torch.no_grad()
def fit_trunk(network: Network, weights: Tensor, runs: Iterable[Inputs], most: int, given: int | None = None) -> Trunk:
    """Whiten the leading directions of what the representation holds beyond the score."""
    scores, hidden = network(weights, runs)
    joined = torch.cat([scores[0, :, None], torch.cat(hidden, 1)[0]], 1).double().cpu()
    covariance = joined.T.cov(correction=0)
    variance = covariance[0, 0].clamp(min=1e-24)
    score = torch.eye(len(covariance), dtype=torch.float64)[:, :1]
    residual = torch.eye(len(covariance), dtype=torch.float64) - score * covariance[0] / variance
    values, vectors = torch.linalg.eigh(residual.T @ covariance @ residual)
    kept = torch.argsort(-values)[: min(most, int((values > 1e-6 * covariance.trace()).sum()))]
    projection = torch.cat([score / variance.sqrt(), residual @ vectors[:, kept] / values[kept].sqrt()], 1)
    return Trunk(network.member(weights[0]), joined.mean(0).float().numpy(), projection.float().numpy(), given)


@torch.no_grad()
def through_trunk(
    network: Network, trunk: Trunk, graph: Graph, reader: Reader, rows: np.ndarray | None = None
) -> Graph:
    """The graph that heads read: the trunk's score and directions, its given column, and a constant.

    If `rows` are named, the others' features are zero.
    """
    rows = np.arange(len(graph)) if rows is None else rows
    weights = network.named(network.flat(trunk.state).to(reader.device)[None])
    centre, projection = reader.tensor(trunk.centre), reader.tensor(trunk.projection)
    outputs = network.outputs(weights, reader.runs(rows))
    features = torch.cat([directions(scores[0], hidden[0], centre, projection) for scores, hidden in outputs])
    x = np.zeros((len(graph), features.shape[1] + 1 + (trunk.given is not None)), np.float32)
    x[rows, : features.shape[1]], x[:, -1] = features.cpu().numpy(), 1
    if trunk.given is not None:
        x[rows, -2] = np.concatenate([graph.lines(run)[:, trunk.given] for run in np.array_split(rows, 64)])
    return replace(graph, own=Block(("",) * x.shape[1], x), hubs=(), context=(), table=None)


class Head(Batched):
    """For each group, a linear function of the trunk's features. It starts as the trunk's own score.

    With one group it is blind.
    """

    def __init__(self, width: int, groups: int) -> None:
        super().__init__()
        self.groups = groups
        self.register_parameter(HEAD, nn.Parameter(torch.eye(1, width).repeat(groups, 1)))

    def reader(self, graph: Graph, device: torch.device) -> Reader:
        return _ByGroup(graph, device, aware=self.groups > 1)

    def forward(self, x: Tensor, group: Tensor) -> Tensor:
        return self.alone(Inputs(x, group))

    def population(self, weights: Weights, inputs: Inputs, training: bool) -> Output:
        by_group = weights[HEAD] @ inputs.x.T
        return Output(by_group.gather(1, inputs.rest.expand(len(by_group), 1, -1)).squeeze(1), inputs.x[None])


class _ByGroup(Reader):
    run = 65536

    def __init__(self, graph: Graph, device: torch.device, *, aware: bool) -> None:
        super().__init__(graph, device)
        self._group = self.tensor(graph.group.astype(np.int64) * aware)

    def altered(self, rows: Tensor, lines: Tensor) -> Inputs:
        return Inputs(lines, self._group[rows])

"""Many cheap heads on one frozen trunk."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from fairfront.data.graph import Block, Graph
from fairfront.models.base import Inputs, Model, Output, Reader, Weights
from fairfront.models.network import Network


@dataclass(frozen=True)
class Trunk:
    """A trained model, and the few directions of its representation that heads read beside its score."""

    weights: np.ndarray  # (size,)
    centre: np.ndarray  # (hidden + 1,)
    projection: np.ndarray  # (hidden + 1, features); the first feature is the score, and all have unit variance

    def features(self, output: Output) -> Tensor:
        """(rows, features + 1), the last a constant."""
        centre, projection = (torch.from_numpy(a).to(output.scores.device) for a in (self.centre, self.projection))
        joined = torch.cat([output.scores[0, :, None], output.hidden[0]], 1)
        return torch.nn.functional.pad((joined - centre) @ projection, (0, 1), value=1.0)


@torch.no_grad()
def fit_trunk(network: Network, weights: Tensor, runs: Iterator[Inputs], directions: int) -> Trunk:
    """Whiten the leading directions of what the representation holds beyond the score."""
    scores, hidden = network(weights, runs)
    joined = torch.cat([scores[0, :, None], torch.cat(hidden, 1)[0]], 1).double().cpu()
    covariance = joined.T.cov(correction=0)
    variance = covariance[0, 0].clamp(min=1e-24)
    score = torch.eye(len(covariance), dtype=torch.float64)[:, :1]
    residual = torch.eye(len(covariance), dtype=torch.float64) - score * covariance[0] / variance
    values, vectors = torch.linalg.eigh(residual.T @ covariance @ residual)
    kept = torch.argsort(-values)[: min(directions, int((values > 1e-6 * covariance.trace()).sum()))]
    projection = torch.cat([score / variance.sqrt(), residual @ vectors[:, kept] / values[kept].sqrt()], 1)
    return Trunk(weights[0].cpu().numpy(), joined.mean(0).float().numpy(), projection.float().numpy())


@dataclass(kw_only=True)
class Head(Model):
    """For each group, a linear function of the trunk's features. It starts as the trunk's own score."""

    groups: int  # that have a function of their own; 1 for a head that is blind to the group

    def initial(self, graph: Graph, random: torch.Generator) -> Weights:
        weight = torch.zeros(self.groups, graph.width)
        weight[:, 0] = 1
        return {"weight": weight}

    def reader(self, graph: Graph, device: torch.device) -> Reader:
        return _ByGroup(graph, device, aware=self.groups > 1)

    def forward(self, weights: Weights, inputs: Inputs) -> Output:
        by_group = weights["weight"] @ inputs.x.T
        return Output(by_group.gather(1, inputs.rest.expand(len(by_group), 1, -1)).squeeze(1), inputs.x[None])


class _ByGroup(Reader):
    def __init__(self, graph: Graph, device: torch.device, *, aware: bool) -> None:
        super().__init__([graph.own], device)
        self._group = self.tensor(graph.group * aware)

    def take(self, rows: Tensor) -> Inputs:
        return Inputs(super().take(rows).x, self._group[rows])

    def runs(self, rows: np.ndarray) -> Iterator[Inputs]:
        return (self.take(self.tensor(run)) for run in self.divide(rows, 65536))


@torch.no_grad()
def through_trunk(network: Network, trunk: Trunk, graph: Graph, reader: Reader) -> Graph:
    """The graph that heads read: each row's features are the trunk's."""
    named = network.named(reader.tensor(trunk.weights)[None])
    x = torch.cat([trunk.features(network.model.forward(named, run)) for run in reader.runs(np.arange(len(graph)))])
    return replace(graph, own=Block(("",) * x.shape[1], x.cpu().numpy()), hubs=(), context=())

"""A module whose weights are one flat vector for each member of a population."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from fairfront.data.graph import Graph
from fairfront.forward import Architecture, Layout, Member, Trunk
from fairfront.models.reader import Inputs, Reader

Weights = dict[str, Tensor]


class Output(NamedTuple):
    scores: Tensor  # (population, rows)
    hidden: Tensor  # (population or 1, rows, width): the representation


class Dense(nn.Module):
    """A linear layer whose weight is (inputs, outputs), so that a population's is one batched product."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.weight = nn.Parameter((2 * torch.rand(inputs, outputs) - 1) / inputs**0.5)
        self.bias = nn.Parameter(torch.zeros(1, outputs))

    def forward(self, x: Tensor) -> Tensor:
        return torch.addmm(self.bias, x, self.weight)


def affine(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """Apply each model's layer to (rows, inputs) or (population, rows, inputs)."""
    return torch.baddbmm(bias, x.expand(len(weight), -1, -1), weight)


def dense(weights: Weights, name: str, x: Tensor) -> Tensor:
    return affine(x, weights[f"{name}.weight"], weights[f"{name}.bias"])


class Batched(nn.Module):
    """A module of ours, which scores with a whole population's weights at once and has a reader of its own."""

    random = False  # whether training draws random numbers

    def population(self, weights: Weights, inputs: Inputs, training: bool) -> Output:
        raise NotImplementedError

    def reader(self, graph: Graph, device: torch.device) -> Reader:
        return Reader(graph, device)

    def adapt(self, graph: Graph, rows: np.ndarray) -> None:
        """Set any buffers from the training rows."""

    def alone(self, inputs: Inputs) -> Tensor:
        """(rows,): the scores with the module's own weights."""
        weights = {name: weight[None] for name, weight in self.named_parameters()}
        return self.population(weights, inputs, self.training).scores[0]


class Network:
    """`node` and `layout` say how to build the module again."""

    def __init__(self, module: nn.Module, node: dict[str, Any] | None = None, layout: Layout | None = None) -> None:
        self.module, self.node, self.layout = module, node or {}, layout
        first = {name: weight.detach() for name, weight in module.named_parameters() if weight.requires_grad}
        self.initial = torch.cat([weight.flatten() for weight in first.values()])[None]  # (1, size)
        self._shapes = {name: weight.shape for name, weight in first.items()}
        self._random = not isinstance(module, Batched) or module.random

    @property
    def size(self) -> int:
        return self.initial.shape[1]

    def named(self, weights: Tensor) -> Weights:
        """Views of (population, size) weights in the module's own shapes."""
        parts = weights.split([shape.numel() for shape in self._shapes.values()], 1)
        return {name: p.view(len(p), *shape) for (name, shape), p in zip(self._shapes.items(), parts, strict=True)}

    def reader(self, graph: Graph, device: torch.device) -> Reader:
        assert isinstance(self.module, Batched)
        return self.module.reader(graph, device)

    def outputs(self, weights: Weights, runs: Iterable[Inputs], training: bool = False) -> Iterator[Output]:
        assert isinstance(self.module, Batched)
        return (self.module.population(weights, inputs, training) for inputs in runs)

    def __call__(
        self, weights: Tensor, runs: Iterable[Inputs], noise: int | None = None
    ) -> tuple[Tensor, tuple[Tensor, ...]]:
        """The scores (population, rows), and the representation of each run.

        With `noise` the module is in training mode, and that number fixes its random draws.
        """
        with seeded(noise, weights.device) if noise is not None and self._random else nullcontext():
            scores, hidden = zip(*self.outputs(self.named(weights), runs, noise is not None), strict=True)
        return scores[0] if len(scores) == 1 else torch.cat(scores, 1), hidden

    @torch.no_grad()
    def scores(self, weights: Tensor, runs: Iterable[Inputs]) -> np.ndarray:
        """(rows,): the scores of one model, from its (size,) weights."""
        return torch.cat([output.scores[0] for output in self.outputs(self.named(weights[None]), runs)]).cpu().numpy()

    def state(self, weights: Tensor) -> Weights:
        """The module's state dict at (size,) weights."""
        named = {name: weight[0] for name, weight in self.named(weights.detach()[None]).items()}
        return dict(self.module.named_buffers()) | named

    def load(self, weights: Tensor) -> None:
        self.module.load_state_dict(self.state(weights))

    def member(self, weights: Tensor) -> Member:
        return {name: value.cpu().numpy().copy() for name, value in self.state(weights).items()}

    def flat(self, member: Member) -> Tensor:
        """(size,): the inverse of `member`."""
        return torch.from_numpy(np.concatenate([member[name].ravel() for name in self._shapes]))

    def architecture(self, trunk: Trunk | None = None) -> Architecture:
        return Architecture(self.node, self.layout, trunk)


@contextmanager
def seeded(seed: int, device: torch.device | None = None) -> Iterator[None]:
    """Fix torch's random draws inside the block, and leave those after it as they were."""
    cards = [device.index or 0] if device is not None and device.type == "cuda" else []
    with torch.random.fork_rng(devices=cards):
        for generator in (torch.default_generator, *(torch.cuda.default_generators[card] for card in cards)):
            generator.manual_seed(seed)
        yield

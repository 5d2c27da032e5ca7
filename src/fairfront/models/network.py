"""A model whose weights are one flat vector for each member of a population."""

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor

from fairfront.data.graph import Graph
from fairfront.models.base import Inputs, Model, Weights


class Network:
    def __init__(self, model: Model, graph: Graph, seed: int = 0) -> None:
        first = model.initial(graph, torch.Generator().manual_seed(seed))
        self.model = model
        self.initial = torch.cat([weight.flatten() for weight in first.values()])[None]  # (1, size)
        self._shapes = {name: weight.shape for name, weight in first.items()}

    @property
    def size(self) -> int:
        return self.initial.shape[1]

    def named(self, weights: Tensor) -> Weights:
        """Views of (population, size) weights in the model's own shapes."""
        parts = weights.split([shape.numel() for shape in self._shapes.values()], 1)
        return {name: part.unflatten(1, shape) for (name, shape), part in zip(self._shapes.items(), parts, strict=True)}

    def __call__(self, weights: Tensor, runs: Iterable[Inputs]) -> tuple[Tensor, tuple[Tensor, ...]]:
        """The scores (population, rows), and the representation of each run."""
        named = self.named(weights)
        scores, hidden = zip(*(self.model.forward(named, inputs) for inputs in runs), strict=True)
        return scores[0] if len(scores) == 1 else torch.cat(scores, 1), hidden

    @torch.no_grad()
    def scores(self, weights: Tensor, runs: Iterable[Inputs]) -> np.ndarray:
        """(rows,): the scores of one model, from its (size,) weights."""
        named = self.named(weights[None])
        return torch.cat([self.model.forward(named, inputs).scores[0] for inputs in runs]).cpu().numpy()

"""A stored model on one graph: its scores, and the features that weighed most in them."""

import numpy as np
import torch
from torch import Tensor

from fairfront.data.graph import Graph
from fairfront.errors import InputError
from fairfront.front.run import Blueprint
from fairfront.models import Inputs, Model, Network
from fairfront.models.heads import Head, Trunk, through_trunk
from fairfront.options import build
from fairfront.tables import Text

REASONS = 3
_PATH_STEPS = 8


class Scorer:
    """It runs on the CPU, by the same route as the search measured the model, so that the scores are the same."""

    def __init__(self, blueprint: Blueprint, weights: np.ndarray, graph: Graph) -> None:
        self._graph, self._weights, self._device = graph, torch.from_numpy(weights), torch.device("cpu")
        self._network = Network(build(Model, blueprint.model, "model."), graph)
        self._reader = self._network.model.reader(graph, self._device)
        self._trunk = Trunk(**blueprint.trunk) if blueprint.trunk else None
        self._head = Head(groups=len(blueprint.recipe.groups) if blueprint.recipe.rule.aware else 1)
        if len(weights) != (
            self._head.groups * (self._trunk.projection.shape[1] + 1) if self._trunk else self._network.size
        ):
            raise InputError("The detector's weights.ckpt does not belong to its model.safetensors. Export it again.")

    def scores(self, rows: np.ndarray) -> np.ndarray:
        network, reader, order = self._network, self._reader, np.argsort(rows)
        if self._trunk:
            graph = through_trunk(network, self._trunk, self._graph, reader)
            network, reader = Network(self._head, graph), self._head.reader(graph, self._device)
        scores = np.empty(len(rows), np.float32)
        scores[order] = network.scores(self._weights, reader.runs(rows[order]))
        return scores

    def reasons(self, rows: np.ndarray, flags: np.ndarray) -> Text:
        """The features that raised each flagged row's score most above an average row's (integrated gradients)."""
        if not self._reader.local:
            raise InputError(
                "explain=true needs a model that scores each row from its own inputs, as the default does."
            )
        names = self._reader.names
        words = np.array([*(f"{name} ({side})" for name in names for side in ("low", "high")), ""], object)
        picks = [np.empty((0, min(REASONS, len(names))), np.int64)]
        for run in self._reader.divide(rows[flags], 8192) if flags.any() else []:
            inputs, group = self._reader.take(torch.from_numpy(run)), torch.from_numpy(self._graph.group[run])
            slope = torch.zeros_like(inputs.x)
            for step in range(_PATH_STEPS):
                x = (inputs.x * (step + 0.5) / _PATH_STEPS).requires_grad_()
                slope += torch.autograd.grad(self._forward(inputs._replace(x=x), group).sum(), x)[0]
            weight, feature = (slope * inputs.x).topk(picks[0].shape[1])
            picks.append(torch.where(weight > 0, 2 * feature + (inputs.x.gather(1, feature) > 0), -1).numpy())
        distinct, code = np.unique(np.concatenate(picks), axis=0, return_inverse=True)
        codes = np.full(len(rows), -1, np.int32)
        codes[flags] = code.ravel()
        sentences = np.array(["; ".join(filter(None, words[pick])) for pick in distinct], object)
        return Text(codes, sentences, np.arange(len(sentences), dtype=np.uint64))

    def _forward(self, inputs: Inputs, group: Tensor) -> Tensor:
        if not self._trunk:
            return self._network(self._weights[None], [inputs])[0]
        output = self._network.model.forward(self._network.named(torch.from_numpy(self._trunk.weights)[None]), inputs)
        head = {"weight": self._weights.view(1, self._head.groups, -1)}
        return self._head.forward(head, Inputs(self._trunk.features(output), group)).scores

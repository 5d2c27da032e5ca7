"""The default detector: a small network on neighbourhood summaries that are computed once."""

from dataclasses import dataclass
from itertools import pairwise

import torch

from fairfront.data.graph import Graph
from fairfront.models.base import Inputs, Model, Output, Weights, all_blocks, dense, dense_weights, readout
from fairfront.options import Size


@dataclass(kw_only=True)
class Mlp(Model):
    """Each input has a gate. Weight decay on both gate and weight favours few inputs, as a lasso does."""

    hidden: list[Size]

    def initial(self, graph: Graph, random: torch.Generator) -> Weights:
        widths = [sum(len(block.names) for block in all_blocks(graph)), *self.hidden]
        weights = {"gate": torch.ones(widths[0], 1)}
        for layer, (inputs, outputs) in enumerate(pairwise(widths)):
            weights |= dense_weights(str(layer), inputs, outputs, random)
        return weights | dense_weights("readout", widths[-1], 1, random)

    def forward(self, weights: Weights, inputs: Inputs) -> Output:
        first = "0.weight" if self.hidden else "readout.weight"
        weights = weights | {first: weights[first] * weights["gate"]}
        layers = [inputs.x.expand(len(weights[first]), -1, -1)]
        for layer in range(len(self.hidden)):
            layers.append(dense(weights, str(layer), layers[-1]).relu_())
        # The first layer stands as the representation: the last holds little but the score itself.
        return Output(readout(weights, layers[-1]).scores, layers[:2][-1])

"""The default on reviews: a small network on neighbourhood summaries that are computed once."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from fairfront.forward import Ops, mlp
from fairfront.models.network import Batched, Dense, Output, Weights, affine
from fairfront.models.reader import Inputs
from fairfront.options import Fraction, Size

TORCH = Ops(affine, nn.functional.leaky_relu_)


class Mlp(Batched):
    """It reads the first `in_channels` columns of each line, each through a gate.

    Weight decay on both gate and weight favours few inputs, as a lasso does. With no `leak` below zero, the
    clearest spam can switch every unit off, and so share one score that no input explains.
    """

    def __init__(self, in_channels: Size, hidden: list[Size], leak: Fraction = 0.0) -> None:
        super().__init__()
        self.in_channels, self.leak, self.gate = in_channels, leak, nn.Parameter(torch.ones(in_channels, 1))
        for name, shape in zip([*range(len(hidden)), "readout"], pairwise([in_channels, *hidden, 1]), strict=True):
            self.add_module(str(name), Dense(*shape))

    def forward(self, x: Tensor, edge_index: Tensor | None = None) -> Tensor:
        return self.alone(Inputs(x))

    def population(self, weights: Weights, inputs: Inputs, training: bool) -> Output:
        x = inputs.x[:, : self.in_channels].expand(len(weights["gate"]), -1, -1)
        return Output(*mlp(weights, x, self.leak, TORCH))

"""Small synthetic graphs, and modules written as a user would write them."""

import numpy as np
import torch
from torch import nn

from fairfront.data.graph import Block, Graph, Part

ROWS = 40
NO_EDGES = np.empty((2, 0), np.int64)


def block(random, nodes, width, rows=None, prefix="column "):
    x = random.normal(size=(nodes, width)).astype(np.float32)
    return Block(tuple(f"{prefix}{i}" for i in range(width)), x, rows and random.integers(nodes, size=rows))


def graph_of(kind, rows=ROWS):
    """A review graph, a live one, a plain graph whose last nodes are isolated, or one with no edges."""
    random, edges, group = np.random.default_rng(0), NO_EDGES, np.arange(rows) % 2
    if kind == "live":
        table = block(random, rows, 20)
        own, *rest = (Block(table.names[: x.shape[1]], x) for x in np.split(table.x, [4, 7, 12, 16], 1))
        return Graph(own, tuple(rest[:2]), edges, tuple(rest[2:]), group, np.arange(rows), table)
    hubs = (block(random, rows * 3 // 8, 3, rows), block(random, 4, 5, rows)) if kind == "reviews" else ()
    if kind == "plain":
        edges = np.unique(np.sort(random.integers(rows - 5, size=(2, 2 * rows)), 0), axis=1)
        edges = edges[:, edges[0] != edges[1]]
    last = block(random, rows, 2, prefix="known spam ")
    return Graph(block(random, rows, 4), hubs, edges, (block(random, rows, 4), last), group, np.arange(rows))


def part_of(graph):
    return Part(graph, np.arange(len(graph)), np.arange(len(graph)) // 2 % 2)


class Backwards(nn.Module):
    """Its messages go from the second row of `edge_index` to the first, and it gives two logits."""

    def __init__(self, in_channels, width=6, act=torch.tanh):
        super().__init__()
        self.first, self.norm, self.last = nn.Linear(in_channels, width), nn.BatchNorm1d(width), nn.LazyLinear(2)
        self.act, self.scale = act, torch.full((width,), 0.5)
        self.first.bias.requires_grad_(False)

    def forward(self, x, edge_index):
        row, column = edge_index
        hidden = self.act(self.norm(self.first(x))) * self.scale
        return self.last(hidden.index_add(0, row, hidden[column]))


class Rewritten(nn.Module):
    """What was a format-1 model with `dense_weights("0", ...)` and `dense_weights("readout", ...)`."""

    format1 = ("first.weight.T", "first.bias", "last.weight.T", "last.bias")

    def __init__(self, in_channels, hidden):
        super().__init__()
        self.first, self.last = nn.Linear(in_channels, hidden), nn.Linear(hidden, 1)

    def forward(self, x, edge_index):
        return self.last(self.first(x).tanh())

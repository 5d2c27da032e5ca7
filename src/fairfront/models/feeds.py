"""How a module with `forward(x, edge_index)` is fed: snapshot trees in the live view, neighbourhoods otherwise."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from fairfront.data.graph import Graph
from fairfront.forward import Layout
from fairfront.models.adjacency import NODES_A_ROW, Adjacency
from fairfront.models.reader import Inputs, Reader

WHOLE = 2**20  # the nodes that are scored in one pass


@dataclass(frozen=True)
class Feed:
    """With `inputs="lines"` a row's node holds its whole line, and each other node its own columns of that line.

    With "own" each node holds its own features, from the first column on.
    """

    inputs: Literal["own", "lines"]
    width: int  # the first columns of that, which the module takes
    neighbours: int | None  # the most that a node keeps
    hops: int | None = None  # how far the module looks; None if no neighbourhood is enough
    flipped: bool = False  # whether its messages go from the second row of `edge_index` to the first
    mixes: bool = False  # whether a node's output depends on nodes that have no path to it
    layer: str | None = None  # the submodule whose input stands as the representation


class Edges(NamedTuple):
    pairs: Tensor  # (2, edges)
    rows: Tensor  # the nodes to be scored


class Trees(Reader):
    """Each row is the root of a tree of its own: row - hub - that hub's earlier reviews, for each hub."""

    run = 2048

    def __init__(self, graph: Graph, device: torch.device, feed: Feed) -> None:
        super().__init__(graph, device)
        layout, self._feed = Layout.of(graph), feed
        hubs = np.arange(1, len(layout.hubs) + 1)
        self._spans = layout.spans[: 2 * len(hubs) + 1]
        self._mask = torch.zeros(len(self._spans), layout.columns, device=device)
        for node, span in enumerate([slice(None), *self._spans[1:]]):
            self._mask[node, span] = 1
        pairs = np.stack([np.r_[0 * hubs, hubs], np.r_[hubs, hubs + len(hubs)]])
        self._tree = self.tensor(np.hstack([pairs, pairs[::-1]]))

    def altered(self, rows: Tensor, lines: Tensor) -> Inputs:
        """`x` is (rows, nodes, width), and the edges are those of one tree."""
        if self._feed.inputs == "lines":
            x = lines[:, None] * self._mask
        else:
            x = torch.stack([widened(lines[:, span], self._feed.width) for span in self._spans], 1)
        return Inputs(x[..., : self._feed.width], Edges(self._tree, self._tree.new_zeros(1)))


class Neighbourhoods(Reader):
    """A mini-batch reads the nodes around its rows. Scoring reads the whole graph, unless it is too large."""

    static = local = False

    def __init__(self, graph: Graph, device: torch.device, feed: Feed) -> None:
        super().__init__(graph, device)
        self._feed, self._adjacency = feed, Adjacency.of(graph, feed.neighbours)
        self._hops = 3 if feed.hops is None else feed.hops
        self._starts = np.cumsum([0, *(len(block.x) for block in (graph.own, *graph.hubs))])
        self._spans = Layout.of(graph).spans

    def take(self, rows: Tensor) -> Inputs:
        return self._around(rows.cpu().numpy(), NODES_A_ROW * len(rows))

    def runs(self, rows: np.ndarray) -> Iterator[Inputs]:
        if len(self._adjacency) > WHOLE and self._feed.hops is not None:
            yield from map(self._around, np.split(rows, range(WHOLE // 8, len(rows), WHOLE // 8)))
        else:
            nodes = np.arange(len(self._adjacency))
            yield self._inputs(self._features(nodes), np.stack(self._adjacency.into(nodes)), rows)

    def altered(self, rows: Tensor, lines: Tensor) -> Inputs:
        """Each row gets a twin, which hears from the row's neighbours and is heard by none."""
        wanted = rows.cpu().numpy()
        nodes, edges = self._adjacency.around(wanted, max(self._hops, 1))
        source, twin = self._adjacency.into(wanted)
        edges = np.hstack([edges, np.stack([np.searchsorted(nodes, source), len(nodes) + twin])])
        twins = widened(lines if self._feed.inputs == "lines" else lines[:, self._spans[0]], self._feed.width)
        return self._inputs(torch.cat([self._features(nodes), twins]), edges, len(nodes) + np.arange(len(wanted)))

    def _around(self, rows: np.ndarray, most: float = np.inf) -> Inputs:
        nodes, edges = self._adjacency.around(rows, self._hops, most)
        return self._inputs(self._features(nodes), edges, np.searchsorted(nodes, rows))

    def _inputs(self, x: Tensor, edges: np.ndarray, rows: np.ndarray) -> Inputs:
        index = self.tensor(edges)
        return Inputs(x, Edges(index.flip(0) if self._feed.flipped else index, self.tensor(rows)))

    def _features(self, nodes: np.ndarray) -> Tensor:
        """Of ascending nodes, so that those of each kind lie together."""
        parts, whole = [], self._feed.inputs == "lines"
        for kind, some in enumerate(np.split(nodes, np.searchsorted(nodes, self._starts[1:-1]))):
            at = self.tensor(some - self._starts[kind])
            x = self.lines(at) if whole and not kind else self._blocks[kind][0].index_select(0, at)
            parts.append(widened(x, self._feed.width, self._spans[kind].start if whole else 0))
        return torch.cat(parts)


def widened(x: Tensor, width: int, start: int = 0) -> Tensor:
    """`x` from column `start` on, among zeros, cut to `width`."""
    return x if x.shape[1] == width and not start else pad(x, (start, max(0, width - start - x.shape[1])))[:, :width]

"""Neighbourhoods of a few rows, at a cost that does not grow with the graph."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from fairfront.data.graph import Graph

FEWEST = 10  # neighbours that a node keeps, however large the graph
NODES_A_ROW = 128  # past this, a mini-batch's neighbourhood takes no further hop


@dataclass(frozen=True)
class Adjacency:
    """The nodes that each node hears from."""

    starts: np.ndarray  # (nodes + 1,)
    sources: np.ndarray  # (edges,)

    @classmethod
    def of(cls, graph: Graph, most: int | None = None) -> Self:
        """With `most`, a node that has more neighbours keeps a sample of that many.

        The sample is fixed, so training and scoring see one graph. It is spread evenly over the neighbours in the
        order of their features, so it is stratified, and does not follow the nodes' names.
        """
        target, source = graph.edge_index()
        blocks = (graph.own, *graph.hubs)
        key = np.concatenate([block.x @ np.cos(np.arange(block.x.shape[1], dtype=np.float32)) for block in blocks])
        order = np.argsort(key, kind="stable")
        sources = order[np.sort(target * len(key) + np.argsort(order)[source]) % len(key)]
        degree = np.bincount(target, minlength=len(key))
        kept = degree if most is None else degree.clip(max=most)
        node, place = _runs(kept)
        picks = (np.cumsum(degree) - degree)[node] + (2 * place + 1) * degree[node] // (2 * kept[node])
        return cls(np.concatenate([[0], np.cumsum(kept)]), sources[picks])

    def __len__(self) -> int:
        return len(self.starts) - 1

    def into(self, nodes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The edges into nodes: their sources, and their targets' places in `nodes`."""
        first = self.starts[nodes]
        target, place = _runs(self.starts[nodes + 1] - first)
        return self.sources[first[target] + place], target

    def around(self, rows: np.ndarray, hops: int, most: float = np.inf) -> tuple[np.ndarray, np.ndarray]:
        """The nodes within `hops` of the rows, ascending, and the (2, edges) that lead to the rows, by place in those.

        No further hop is taken once there are `most` nodes.
        """
        nodes = frontier = np.unique(rows)
        edges = [np.empty((2, 0), np.int64)]
        for _ in range(hops):
            source, target = self.into(frontier)
            edges.append(np.stack([source, frontier[target]]))
            frontier = np.setdiff1d(source, nodes)
            nodes = np.sort(np.concatenate([nodes, frontier]))
            if len(nodes) > most:
                break
        return nodes, np.searchsorted(nodes, np.hstack(edges))


def affordable(graph: Graph, edges: int) -> int | None:
    """The most neighbours that each node can keep within about that many edges; None if it can keep all."""
    if graph.hubs:
        return max(FEWEST, len(graph.hubs))
    degree = np.bincount(graph.edges.ravel(), minlength=1)
    totals = np.cumsum(np.cumsum(np.bincount(degree)[::-1])[::-1][1:])  # with 1, 2, ... neighbours each
    return None if degree.sum() <= edges else max(FEWEST, int(np.searchsorted(totals, edges)))


def _runs(sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each item of consecutive runs, its run and its place in that run."""
    run = np.repeat(np.arange(len(sizes)), sizes)
    return run, np.arange(len(run)) - (np.cumsum(sizes) - sizes)[run]

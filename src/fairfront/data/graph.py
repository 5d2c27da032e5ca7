"""The graph that models read. Reviews are one kind of graph, not the only one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@dataclass(frozen=True)
class Block:
    """Named, standardised features, of the scored nodes or of nodes to which each of them has one link."""

    names: tuple[str, ...]
    x: np.ndarray  # (nodes, features), float32
    of_row: np.ndarray | None = None  # (rows,) the node of each scored row; None if the nodes are the rows


@dataclass(frozen=True)
class Graph:
    """Scored nodes ("rows"), and what they are linked to.

    In node numbers the rows come first, then each hub's nodes.
    """

    own: Block
    hubs: tuple[Block, ...]  # reviewers and products; none in a plain graph
    edges: np.ndarray  # (2, edges) between rows, each undirected edge once
    context: tuple[Block, ...]  # neighbourhood summaries, for a model that passes no messages of its own
    group: np.ndarray  # (rows,) int
    cluster: np.ndarray  # (rows,) int; rows of one cluster (a reviewer) are not independent

    def __len__(self) -> int:
        return len(self.own.x)

    @property
    def width(self) -> int:
        return max(len(block.names) for block in (self.own, *self.hubs))

    def features(self) -> np.ndarray:
        """(nodes, width): every node's features, padded with zeros to one width."""
        return np.vstack([np.pad(b.x, ((0, 0), (0, self.width - b.x.shape[1]))) for b in (self.own, *self.hubs)])

    def column_names(self, blocks: Sequence[Block]) -> list[str]:
        """What each column of `features` holds for nodes of these blocks; padding has no name."""
        return [" / ".join(block.names[i] for block in blocks if i < len(block.names)) for i in range(self.width)]

    def links(self) -> np.ndarray:
        """(hubs, rows): the node number of each row's reviewer and product."""
        starts = np.cumsum([len(block.x) for block in (self.own, *self.hubs)])
        links = [start + hub.of_row for start, hub in zip(starts, self.hubs, strict=False)]
        return np.array(links, dtype=np.int64).reshape(len(self.hubs), len(self))

    def edge_index(self) -> np.ndarray:
        """(2, 2 * edges): every edge in both directions."""
        rows = np.tile(np.arange(len(self)), len(self.hubs))
        pairs = np.hstack([self.edges, np.stack([rows, self.links().ravel()])])
        return np.hstack([pairs, pairs[::-1]])

    def mean_operator(self) -> "csr_array":
        """The papers' D^-1 W, with no self-loops. An isolated node has an empty row."""
        from scipy.sparse import csr_array

        target, source = self.edge_index()
        nodes = sum(len(block.x) for block in (self.own, *self.hubs))
        weights = (1 / np.bincount(target, minlength=nodes).clip(1)).astype(np.float32)
        return csr_array((weights[target], (target, source)), shape=(nodes, nodes))


@dataclass(frozen=True)
class Part:
    """The labelled rows of one part of the split, with the graph that this stage may see."""

    graph: Graph
    rows: np.ndarray  # (count,) ascending
    labels: np.ndarray  # (count,) 0 or 1

    @property
    def groups(self) -> np.ndarray:
        return self.graph.group[self.rows]

    @property
    def clusters(self) -> np.ndarray:
        return self.graph.cluster[self.rows]

    def counts(self, groups: int) -> np.ndarray:
        """(groups, 2): genuine and spam rows in each group."""
        return np.bincount(self.groups * 2 + self.labels, minlength=2 * groups).reshape(groups, 2)

"""The graph that models read. Reviews are one kind of graph, not the only one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from fairfront.tables import Text

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@dataclass(frozen=True)
class Block:
    """Named, standardised features, of the scored nodes or of nodes to which each of them has one link."""

    names: tuple[str, ...]
    x: np.ndarray  # (nodes, features), float32
    of_row: np.ndarray | None = None  # (rows,) the node of each scored row; None if there is one node for each row


@dataclass(frozen=True)
class Graph:
    """Scored nodes ("rows"), and what they are linked to.

    In node numbers the rows come first, then each hub's nodes. In the live view every row has hubs of its own, which
    are snapshots from just before it, and `context[h]` holds the running means of hub h's earlier reviews.
    """

    own: Block
    hubs: tuple[Block, ...]  # reviewers, products and links; none in a plain graph
    edges: np.ndarray  # (2, edges) between rows, each undirected edge once
    context: tuple[Block, ...]  # neighbourhood summaries
    group: np.ndarray  # (rows,) int
    cluster: np.ndarray  # (rows,) int; rows of one cluster (a reviewer) are not independent
    table: Block | None = None  # in the live view, all the blocks side by side; they are views of it
    raw: np.ndarray | None = None  # `table` as people count it, if it was asked for
    named: Text | None = None  # in the live view, each row's group by name, even one that training never saw

    def __len__(self) -> int:
        return len(self.own.x)

    @property
    def blocks(self) -> tuple[Block, ...]:
        return self.own, *self.hubs, *self.context

    @property
    def names(self) -> list[str]:
        """What each column of `lines` holds."""
        return [name for block in self.blocks for name in block.names]

    @property
    def width(self) -> int:
        return max(len(block.names) for block in (self.own, *self.hubs))

    def lines(self, rows: np.ndarray) -> np.ndarray:
        """(rows, columns): the blocks side by side."""
        if self.table:
            return self.table.x.take(rows, 0)
        return np.hstack([b.x[rows if b.of_row is None else b.of_row[rows]] for b in self.blocks])

    def propagate(self, layers: int, rows: np.ndarray | None = None) -> tuple[np.ndarray, list[str]]:
        """The papers' W^K X for some rows or all, and what its columns hold; padding has no name.

        A live neighbourhood is a tree of depth two, so there any further hops lead back and forth along it.
        """
        rows = np.arange(len(self)) if rows is None else rows
        if self.table:
            blocks = [self.own] if not layers else self.hubs if layers % 2 else self.context
            return np.hstack([block.x[rows] for block in blocks]), [name for block in blocks for name in block.names]
        x, operator = self.features(), self.mean_operator()
        for hop in range(layers):
            x = (operator if hop < layers - 1 else operator[rows]) @ x
        return x if layers else x[rows], self.column_names(self.hubs if self.hubs and layers % 2 else [self.own])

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
        """(2, 2 * edges): every edge in both directions. For hindsight and plain graphs."""
        rows = np.tile(np.arange(len(self)), len(self.hubs))
        pairs = np.hstack([self.edges, np.stack([rows, self.links().ravel()])])
        return np.hstack([pairs, pairs[::-1]])

    def mean_operator(self) -> "csr_array":
        """The papers' D^-1 W, with no self-loops. An isolated node has an empty row."""
        nodes = sum(len(block.x) for block in (self.own, *self.hubs))
        return mean_matrix(self.edge_index()[::-1], (nodes, nodes))


def mean_matrix(edges: np.ndarray, shape: tuple[int, int]) -> "csr_array":
    """The mean over the (source, target) edges into each target; zero where there are none."""
    from scipy.sparse import csr_array

    source, target = edges
    weights = (1 / np.bincount(target, minlength=shape[0]).clip(1)).astype(np.float32)
    return csr_array((weights[target], (target, source)), shape=shape)


@dataclass(frozen=True)
class Part:
    """One part of the split, with the graph that this stage may see."""

    graph: Graph
    rows: np.ndarray  # (count,) ascending: the labelled rows that train, or that measure
    labels: np.ndarray  # (count,) 0 or 1
    weights: np.ndarray | None = None  # (count,) the inverse of each row's chance of being labelled
    traffic: np.ndarray = None  # type: ignore[assignment]  # ascending: all the part's rows, by default `rows`
    periods: np.ndarray | None = None  # for each of `traffic`, its slice of time
    emphasis: np.ndarray | None = None  # (count,) how often the warm start draws each row, relative to the others

    def __post_init__(self) -> None:
        if self.traffic is None:
            object.__setattr__(self, "traffic", self.rows)

    @property
    def groups(self) -> np.ndarray:
        return self.graph.group[self.rows]

    @property
    def clusters(self) -> np.ndarray:
        return self.graph.cluster[self.rows]

    def counts(self, groups: int) -> np.ndarray:
        """(groups, 2): genuine and spam rows in each group."""
        return np.bincount(self.groups * 2 + self.labels, minlength=2 * groups).reshape(groups, 2)

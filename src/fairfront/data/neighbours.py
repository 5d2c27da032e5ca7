"""What the neighbours of a plain graph's nodes look like, and what their training labels say. Computed once."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from fairfront.data.graph import Block
from fairfront.data.live import CLIP

if TYPE_CHECKING:
    from scipy.sparse import csr_array

KNOWN = "known spam "  # how the names of the label block start
FOLDS = 16
_NARROW = 48  # with more columns than this, only means are taken
_ODD = np.uint64(0x9E3779B97F4A7C15)


def neighbour_blocks(own: Block, edges: np.ndarray, scaling: dict[str, tuple[float, float]]) -> tuple[Block, ...]:
    """The neighbours' means, then further summaries. The first call notes those summaries' `scaling`."""
    links = _links(edges, len(own.x))
    mean = _averaging(links)
    near = mean @ own.x
    names, columns = [], []
    for title, values in _summaries(own.x, near, links, mean):
        titles = [f"{title}: {name}" for name in own.names]
        for name, column in zip(titles, values.T, strict=True):
            if name not in scaling:
                spread = float(column.std(dtype=np.float64))
                scaling[name] = float(column.mean(dtype=np.float64)), 1 / spread if spread > 1e-5 else 0.0
        centre, scale = np.array([scaling[name] for name in titles], np.float32).T
        names += titles
        columns.append(((values - centre) * scale).clip(-CLIP, CLIP))
    # Means over many neighbours vary little, and are left so: rescaling them would blow up their noise.
    means = Block(tuple(f"neighbours' average: {name}" for name in own.names), near)
    return means, Block(tuple(names), np.hstack(columns))


def _summaries(
    x: np.ndarray, near: np.ndarray, links: "csr_array", mean: "csr_array"
) -> Iterator[tuple[str, np.ndarray]]:
    yield "average two steps away", (far := mean @ near)
    for _ in range(4):
        far = (far + mean @ far) / 2
    yield "average of the surroundings", far
    if x.shape[1] > _NARROW:
        return
    exact = x.astype(np.float64)
    yield "neighbours' spread", np.sqrt((mean @ exact**2 - (mean @ exact) ** 2 - 1e-6).clip(0)).astype(np.float32)
    linked = np.diff(links.indptr) > 0
    for title, extreme in (("neighbours' least", np.minimum), ("neighbours' greatest", np.maximum)):
        values = np.zeros_like(x)
        for place, column in enumerate(np.ascontiguousarray(x.T)):
            values[linked, place] = extreme.reduceat(column[links.indices], links.indptr[:-1][linked])
        yield title, values


@dataclass(frozen=True)
class Known:
    """The training labels, by the hashes of their nodes' names."""

    keys: np.ndarray  # ascending
    labels: np.ndarray
    marks: np.ndarray  # a projection of each node's features, to tell it from a namesake in another graph

    def recognises(self, keys: np.ndarray, own: Block) -> bool:
        """Whether these are the nodes that were labelled: most of those with known names have kept their features."""
        place, found = self.find(keys)
        return bool(found.any() and np.isclose(self.marks[place], _marks(own), atol=1e-4)[found].mean() >= 0.8)

    def find(self, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        place = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        return place, self.keys[place] == keys


def fit_known(keys: np.ndarray, own: Block, labels: np.ndarray) -> Known:
    """`labels` are -1 outside training."""
    rows = np.flatnonzero(labels >= 0)
    rows = rows[np.argsort(keys[rows])]
    return Known(keys[rows].astype(np.uint64), labels[rows].astype(np.int8), _marks(own)[rows])


def label_block(known: Known, keys: np.ndarray, own: Block, edges: np.ndarray) -> Block:
    """How far the spam rate around each node is above the usual one; zero where nothing is known.

    Over two steps or more a node's own label would come back to it, so there it hears only of other folds than its
    own. For the same reason no model may pass these columns on to a neighbour.
    """
    keys, rows = keys.astype(np.uint64), np.arange(len(keys))
    place, found = known.find(keys)
    found &= known.recognises(keys, own)
    spam, fold = found & (known.labels[place] == 1), _fold(keys)
    others = _fold(known.keys)[:, None] != np.arange(FOLDS)
    usual = ((known.labels.astype(np.float64) @ others + 0.5) / (others.sum(0) + 1))[fold]

    def excess(spams: np.ndarray, labelled: np.ndarray, doubt: np.ndarray | float) -> np.ndarray:
        return (spams - usual * labelled) / (labelled + doubt) / np.sqrt(usual * (1 - usual))

    links = _links(edges, len(keys))
    mean, degree = _averaging(links), np.diff(links.indptr).clip(1)
    spams, labelled = links @ spam.astype(np.float64), links @ found.astype(np.float64)
    columns = {"among neighbours": excess(spams, labelled, 1), "count among neighbours": np.log1p(spams) / 2}
    heard = fold[:, None] != np.arange(FOLDS)
    walk = mean @ np.hstack([heard & spam[:, None], heard & found[:, None]]).astype(np.float32)
    for steps in range(2, 17):
        walk = mean @ walk if steps <= 3 else (walk + mean @ walk) / 2
        if title := {2: "two steps away", 3: "three steps away", 7: "nearby", 16: "in the surroundings"}.get(steps):
            columns[title] = excess(walk[rows, fold], walk[rows, FOLDS + fold], 0.25 / degree)
    x = 2 * np.column_stack(list(columns.values())).clip(-CLIP, CLIP)
    return Block(tuple(KNOWN + title for title in columns), x.astype(np.float32))


def _fold(keys: np.ndarray) -> np.ndarray:
    mixed = keys * _ODD
    return (((mixed ^ mixed >> np.uint64(29)) * _ODD >> np.uint64(40)) % np.uint64(FOLDS)).astype(np.intp)


def _marks(own: Block) -> np.ndarray:
    """The count of neighbours is left out unless it is all that there is, since a graph grows."""
    x = own.x[:, :-1] if own.x.shape[1] > 1 else own.x
    return (x @ np.cos(np.arange(x.shape[1]))).astype(np.float32)


def _links(edges: np.ndarray, nodes: int) -> "csr_array":
    from scipy.sparse import csr_array

    target, source = np.hstack([edges, edges[::-1]])
    return csr_array((np.ones(len(target), np.float32), (target, source)), shape=(nodes, nodes))


def _averaging(links: "csr_array") -> "csr_array":
    degree = np.diff(links.indptr)
    weights = np.repeat(1 / degree.clip(1), degree).astype(np.float32)
    return type(links)((weights, links.indices, links.indptr), shape=links.shape)

from dataclasses import replace

import numpy as np
import pytest

from fairfront.data.graph import Block
from fairfront.data.neighbours import fit_known, label_block, neighbour_blocks

NODES = 200
KEYS = np.arange(NODES, dtype=np.uint64)


@pytest.fixture
def graph():
    """Synthetic nodes, the last of them isolated, with their edges and some labels."""
    random = np.random.default_rng(0)
    edges = np.stack(np.nonzero(np.triu(random.random((NODES - 1, NODES - 1)) < 0.03, 1)))
    own = Block(("a", "b", "c"), random.normal(size=(NODES, 3)).astype(np.float32))
    return own, edges, random.integers(-1, 2, NODES)


def test_summaries_are_those_of_each_nodes_neighbours(graph):
    own, edges, _ = graph
    means, more = neighbour_blocks(own, edges, scaling := {})
    near = own.x[np.r_[edges[1][edges[0] == 7], edges[0][edges[1] == 7]], 1]
    assert means.x[7, 1] == pytest.approx(near.mean(), abs=1e-5)
    for title, value in {"spread": near.std(), "least": near.min(), "greatest": near.max()}.items():
        centre, scale = scaling[name := f"neighbours' {title}: b"]
        assert more.x[7, more.names.index(name)] / scale + centre == pytest.approx(value, abs=1e-4)
    assert not means.x[-1].any()
    assert np.isfinite(neighbour_blocks(own, edges[:, :0], {})[1].x).all()


def test_no_node_hears_of_its_own_label_and_its_neighbours_do(graph):
    own, edges, labels = graph
    before = label_block(fit_known(KEYS, own, labels), KEYS, own, edges).x
    for node in np.intersect1d(np.flatnonzero(labels >= 0), edges[0])[:12]:
        flipped = np.where(np.arange(NODES) == node, 1 - labels, labels)
        after = label_block(fit_known(KEYS, own, flipped), KEYS, own, edges).x
        np.testing.assert_array_equal(after[node], before[node])
        near = edges[1][edges[0] == node]
        assert ((after[near, 0] > before[near, 0]) == flipped[node]).all()


def test_labels_follow_their_nodes_and_not_namesakes_in_another_graph(graph):
    own, edges, labels = graph
    known, order = fit_known(KEYS, own, labels), np.random.default_rng(1).permutation(NODES)
    shuffled = replace(own, x=own.x[order])
    moved = label_block(known, KEYS[order], shuffled, np.argsort(order)[edges])
    np.testing.assert_allclose(moved.x, label_block(known, KEYS, own, edges).x[order], atol=1e-5)
    assert not known.recognises(KEYS, shuffled)
    assert not label_block(known, KEYS, shuffled, edges).x.any()

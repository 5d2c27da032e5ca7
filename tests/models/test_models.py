import pickle
from dataclasses import replace

import numpy as np
import pytest
import torch
from models.toys import NO_EDGES, ROWS, Backwards, block, graph_of, part_of
from torch.nn.functional import silu
from torch_geometric.nn import GCN, GraphSAGE, SAGEConv

from fairfront.errors import InputError
from fairfront.models import Gnn, Network
from fairfront.models.adjacency import Adjacency, affordable

CPU, SOME = torch.device("cpu"), np.array([1, 2, 7, 20, 39])


def population(network, size=2):
    return network.initial + 0.3 * torch.randn(size, network.size, generator=torch.Generator().manual_seed(1))


def derivatives(function, weights):
    weights = weights.clone().requires_grad_()
    (gradient,) = torch.autograd.grad(function(weights).sin().sum(), weights, create_graph=True)
    return gradient, torch.autograd.grad(gradient, weights, weights.detach().cos())[0]


def spelled_out(graph):
    """The nodes and edges of a graph; for a live one, those of every row's tree."""
    if graph.table is None:
        return torch.from_numpy(graph.features()), torch.from_numpy(graph.edge_index())
    x = np.vstack([np.pad(b.x, ((0, 0), (0, 5 - b.x.shape[1]))) for b in graph.blocks])
    heard = [(1, 0), (2, 0), (3, 1), (4, 2), (1, 3), (2, 4)]
    return torch.from_numpy(x), torch.cat(
        [torch.tensor(pair)[:, None] * ROWS + torch.arange(ROWS) for pair in heard], 1
    )


@pytest.mark.parametrize("layers", [1, 2, 3, 4])
@pytest.mark.parametrize("kind", ["reviews", "live", "plain", "edgeless"])
def test_the_cheap_step_equals_pygs_layers_to_the_second_derivative(kind, layers):
    graph = graph_of(kind)
    network, (x, edges) = Network(Gnn(graph.width, layers, hidden=6)), spelled_out(graph)
    reader = network.reader(graph, CPU)

    def stock(weights):
        named, hidden = {name: value[0] for name, value in network.named(weights).items()}, x
        named["0.weight"], named["0.neighbours"] = named["0.weight"].chunk(2)
        for k in range(layers):
            theirs = {"lin_r.weight": named[f"{k}.weight"].T, "lin_l.weight": named[f"{k}.neighbours"].T}
            theirs["lin_l.bias"] = named[f"{k}.bias"][0]
            hidden = silu(torch.func.functional_call(SAGEConv(hidden.shape[1], 6), theirs, (hidden, edges)))
        return (hidden @ named["readout.weight"] + named["readout.bias"])[SOME].T

    def reference(weights):
        return torch.cat([stock(member[None]) for member in weights])

    weights = population(network)
    for runs in (list(reader.runs(SOME)), [reader.take(torch.from_numpy(SOME))]):
        torch.testing.assert_close(network(weights, runs)[0], reference(weights))
        ours = derivatives(lambda w, runs=runs: network(w, runs)[0], weights)
        torch.testing.assert_close(ours, derivatives(reference, weights), atol=1e-4, rtol=1e-4)
    torch.testing.assert_close(network.module(x, edges)[SOME], stock(network.initial)[0])


@pytest.mark.parametrize(
    ("name", "kind", "variant"),
    [(name, kind, 0) for name in ("default", "paper", "gcn", "sage", "gat") for kind in ("reviews", "live")]
    + [("default", "plain", -3), ("default", "plain", -2)],
)
def test_every_models_derivatives_match_finite_differences(network_of, name, kind, variant):
    graph = graph_of(kind)
    network = network_of(name, part_of(graph), variant)
    x, rest = pickle.loads(pickle.dumps(network.reader(graph, CPU))).take(torch.from_numpy(SOME))
    runs = [type(next(network.reader(graph, CPU).runs(SOME)))(x.double(), rest)]
    if name == "paper":
        runs = [runs[0]._replace(rest=(rest[0].double(), rest[1]))]
    weights = population(network).double().requires_grad_()

    def scores(w):
        return network(w, runs, noise=3)[0]

    assert scores(weights).isfinite().all()
    torch.testing.assert_close(scores(weights)[1:], scores(weights[1:]))
    assert torch.autograd.gradcheck(scores, weights, fast_mode=True)
    assert torch.autograd.gradgradcheck(scores, weights, fast_mode=True)


@pytest.mark.parametrize("width", [1, 4, 19, 30, 96])
def test_the_papers_model_has_about_the_papers_size(network_of, width):
    graph = replace(graph_of("edgeless"), own=block(np.random.default_rng(0), ROWS, width))
    assert 1100 <= network_of("paper", part_of(graph)).size <= 1400


@pytest.mark.parametrize("kind", ["reviews", "plain", "edgeless"])
@pytest.mark.parametrize("make", [lambda: GraphSAGE(-1, 8, 3, 1), lambda: GCN(-1, 8, 2, 1, cached=True), "backwards"])
def test_a_mini_batch_gets_the_scores_of_the_whole_graph(network_of, make, kind):
    graph = graph_of(kind)
    keys = {"network": {"_target_": "models.toys.Backwards"}} if make == "backwards" else {}
    network = network_of("module" if keys else make(), part_of(graph), **keys)
    reader, weights = network.reader(graph, CPU), population(network)
    whole = network(weights, reader.runs(SOME))
    torch.testing.assert_close(network(weights, [reader.take(torch.from_numpy(SOME))]), whole)
    assert whole[1][0].shape == (2, len(SOME), 6 if keys else 8)


def test_a_mini_batchs_size_does_not_follow_the_graphs(network_of):
    for rows in (2000, 50_000):
        graph = graph_of("reviews", rows)
        reader = network_of("sage", part_of(graph)).reader(graph, CPU)
        assert len(reader.take(torch.arange(8)).x) <= 8 * (1 + 2 + 2 * 10)


def test_thinning_keeps_true_neighbours_whatever_the_nodes_are_called():
    graph = graph_of("plain")
    order = np.random.default_rng(1).permutation(ROWS)
    renamed = replace(graph, own=replace(graph.own, x=graph.own.x[order]), edges=np.argsort(order)[graph.edges])
    kept, again = (np.stack(Adjacency.of(g, 2).into(np.arange(ROWS))) for g in (graph, renamed))
    assert set(map(tuple, kept.T)) == set(map(tuple, order[again].T)) <= set(map(tuple, graph.edge_index().T))
    assert (np.bincount(kept[1], minlength=ROWS) == np.bincount(graph.edges.ravel(), minlength=ROWS).clip(0, 2)).all()
    clique = replace(graph, edges=np.stack(np.triu_indices(ROWS, 1)))
    assert [affordable(clique, edges) for edges in (1, 20 * ROWS, 39 * ROWS)] == [10, 19, None]
    assert affordable(replace(graph, edges=NO_EDGES), 1) is None


@pytest.mark.parametrize("norm", [None, "batch_norm", "layer_norm", "graph_norm"])
def test_a_live_score_depends_on_no_other_row(network_of, norm):
    graph = graph_of("live")
    network = network_of(GraphSAGE(-1, 8, 2, 1, dropout=0.5, norm=norm), part_of(graph))
    reader, weights = network.reader(graph, CPU), population(network)[0]
    alone = [network.scores(weights, reader.runs(np.array([row])))[0] for row in SOME]
    np.testing.assert_allclose(network.scores(weights, reader.runs(np.arange(ROWS)))[SOME], alone, atol=1e-5)


def test_noise_fixes_dropout_and_spares_the_instance_and_the_generator(network_of):
    graph, instance = graph_of("plain"), GraphSAGE(-1, 8, 2, 1, dropout=0.5, norm="batch_norm")
    before = torch.get_rng_state()
    network = network_of(instance, part_of(graph))
    runs = list(network.reader(graph, CPU).runs(SOME))
    calm, one, again, other, after = (network(network.initial, runs, noise)[0] for noise in (None, 1, 1, 2, None))
    assert torch.equal(one, again)
    assert torch.equal(calm, after)
    assert not torch.equal(one, other)
    assert torch.equal(before, torch.get_rng_state())
    assert instance.training
    assert isinstance(instance.convs[0].lin_l.weight, torch.nn.UninitializedParameter)
    assert network.member(network.initial[0])["norms.0.module.running_mean"].any()


def test_an_instance_may_take_the_users_columns_alone(network_of):
    graph = graph_of("plain")
    graph = replace(graph, own=replace(graph.own, names=(*graph.own.names[:3], "number of neighbours")))
    assert network_of(Backwards(3), part_of(graph)).feed.width == 3


@pytest.mark.parametrize("kind", ["reviews", "plain"])
def test_columns_that_come_from_labels_are_never_passed_on(network_of, kind):
    graph = graph_of(kind)
    last = graph.context[-1]
    x = last.x.copy()
    x[SOME] += 1
    changed, rest = replace(graph, context=(graph.context[0], replace(last, x=x))), np.setdiff1d(range(ROWS), SOME)
    for network in (network_of("sage", part_of(graph), inputs="lines"), network_of("default", part_of(graph), -1)):
        before, after = (
            network.scores(network.initial[0], network.reader(g, CPU).runs(rest)) for g in (graph, changed)
        )
        np.testing.assert_array_equal(before, after)


@pytest.mark.parametrize(
    ("model", "keys", "message"),
    [
        (GraphSAGE(99, 8, 2, 1), {}, "in_channels=4"),
        (GraphSAGE(-1, 8, 2, 5), {}, "not one score or two logits"),
        (torch.nn.Linear(4, 1), {}, r"forward\(x, edge_index\)"),
        (Backwards(4, act=torch.nn.functional.dropout), {}, "training=self.training"),
        ("module", {}, "needs a class"),
        ("module", {"network": {"_target_": "nowhere.Net"}}, "cannot be imported"),
        ("module", {"network": {"_target_": "torch_geometric.nn.GCN"}}, "hidden_channels"),
        ("module", {"network": {"_target_": "collections.Counter"}}, "torch.nn.Module"),
        ("paper", {"layers": 0}, "model.layers=0"),
        ("default", {"hiden": [3]}, "Did you mean model.hidden"),
        ("gcn", {"neighbours": 0}, "model.neighbours=0"),
    ],
)
def test_a_model_that_cannot_work_is_refused_with_the_cause(network_of, model, keys, message):
    with pytest.raises(InputError, match=message):
        network_of(model, part_of(graph_of("plain")), **keys)

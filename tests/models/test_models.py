import numpy as np
import pytest
import torch
from torch.nn.functional import silu
from torch_geometric.nn import SAGEConv

from fairfront.api.config import Request
from fairfront.data.graph import Block, Graph
from fairfront.models import Gnn, Model, Network
from fairfront.options import build

CPU, ROWS = torch.device("cpu"), 40


def block(random, nodes, width, linked=False):
    x = random.normal(size=(nodes, width)).astype(np.float32)
    return Block(tuple(f"f{i}" for i in range(width)), x, random.integers(nodes, size=ROWS) if linked else None)


def graph_of(kind):
    """A review graph, a plain graph whose last nodes are isolated, or one with no edges."""
    random, edges = np.random.default_rng(0), np.empty((2, 0), np.int64)
    hubs = (block(random, 15, 3, True), block(random, 4, 5, True)) if kind == "reviews" else ()
    if kind == "plain":
        edges = np.stack(np.nonzero(np.triu(random.random((35, 35)) < 0.1, 1)))
    return Graph(block(random, ROWS, 4), hubs, edges, (block(random, ROWS, 4),), np.zeros(ROWS, int), np.arange(ROWS))


def population(network, size=2):
    return network.initial + 0.3 * torch.randn(size, network.size, generator=torch.Generator().manual_seed(1))


def derivatives(function, weights):
    weights = weights.clone().requires_grad_()
    (gradient,) = torch.autograd.grad(function(weights).sin().sum(), weights, create_graph=True)
    return gradient, torch.autograd.grad(gradient, weights, weights.detach().cos())[0]


def model_named(name):
    return build(Model, Request("train", {"model": name}).compose()["model"], "model.")


@pytest.mark.parametrize("layers", [1, 2, 3, 4])
@pytest.mark.parametrize("kind", ["reviews", "plain", "edgeless"])
def test_the_cheap_step_equals_pygs_layers_to_the_second_derivative(kind, layers):
    graph, rows = graph_of(kind), np.array([1, 2, 7, 20, 39])
    network = Network(Gnn(layers=layers, hidden=6, parameters=1), graph)
    reader = network.model.reader(graph, CPU)

    def stock(weights):
        named = {name: value[0] for name, value in network.named(weights).items()}
        named["0.weight"], named["0.neighbours"] = named["0.weight"].chunk(2)
        hidden, edges = torch.from_numpy(graph.features()), torch.from_numpy(graph.edge_index())
        for k in range(layers):
            theirs = {"lin_r.weight": named[f"{k}.weight"].T, "lin_l.weight": named[f"{k}.neighbours"].T}
            conv = SAGEConv(hidden.shape[1], 6)
            hidden = silu(
                torch.func.functional_call(conv, theirs | {"lin_l.bias": named[f"{k}.bias"][0]}, (hidden, edges))
            )
        return (hidden @ named["readout.weight"] + named["readout.bias"])[rows].T

    def reference(weights):
        return torch.cat([stock(member[None]) for member in weights])

    weights = population(network)
    for runs in (list(reader.runs(rows)), [reader.take(torch.from_numpy(rows))]):
        torch.testing.assert_close(network(weights, runs)[0], reference(weights))
        ours = derivatives(lambda w, runs=runs: network(w, runs)[0], weights)
        torch.testing.assert_close(ours, derivatives(reference, weights), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("name", ["default", "paper", "gcn", "sage", "gat"])
@pytest.mark.parametrize("kind", ["reviews", "edgeless"])
def test_every_models_derivatives_match_finite_differences(kind, name):
    graph = graph_of(kind)
    network = Network(model_named(name), graph)
    runs = [run._replace(x=run.x.double()) for run in network.model.reader(graph, CPU).runs(np.arange(ROWS))]
    if name == "paper":
        runs = [run._replace(rest=(run.rest[0].double(), run.rest[1])) for run in runs]
    weights = population(network).double().requires_grad_()

    def scores(w):
        return network(w, runs)[0]

    assert scores(weights).isfinite().all()
    torch.testing.assert_close(scores(weights)[1:], scores(weights[1:]))
    assert torch.autograd.gradcheck(scores, weights, fast_mode=True)
    assert torch.autograd.gradgradcheck(scores, weights, fast_mode=True)


@pytest.mark.parametrize("width", [1, 4, 19, 30, 96])
def test_the_papers_model_has_about_the_papers_size(width):
    graph = graph_of("edgeless")
    graph = Graph(block(np.random.default_rng(0), ROWS, width), (), graph.edges, (), graph.group, graph.cluster)
    assert 1100 <= Network(model_named("paper"), graph).size <= 1400

import json
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from models.toys import ROWS, Backwards, Rewritten, graph_of, part_of
from torch import nn
from torch_geometric import nn as pyg

from fairfront.errors import InputError
from fairfront.files import read_arrays, write_arrays
from fairfront.forward import HEAD, KNOTS, Architecture, calibrate, from_format1
from fairfront.models import Network, code, write_checkpoint
from fairfront.models.heads import Head, fit_trunk, through_trunk
from fairfront.scorer import load_scorer

CPU, ALL = torch.device("cpu"), np.arange(ROWS)
FORMAT1 = json.loads(Path(__file__).with_name("format1.json").read_text())  # every fifth score, by release 0.1


@pytest.fixture
def stored(monkeypatch):
    """An architecture as another process finds it."""

    def store(architecture):
        write_arrays(Path("architecture"), architecture)
        monkeypatch.setattr(code, "_HANDED", {})
        return read_arrays(Path("architecture"), Architecture)

    return store


def trained(network):
    return network.initial + 0.2 * torch.randn(1, network.size, generator=torch.Generator().manual_seed(1))


@pytest.mark.parametrize(
    ("name", "kind", "variant"),
    [(name, kind, 0) for name in ("default", "paper", "gcn", "gat") for kind in ("reviews", "live", "plain")]
    + [("default", "plain", -3), ("default", "plain", -1)],
)
def test_a_stored_head_scores_as_it_was_trained_and_can_be_explained(network_of, stored, name, kind, variant):
    graph = graph_of(kind)
    network = network_of(name, part_of(graph), variant)
    reader = network.reader(graph, CPU)
    trunk = fit_trunk(network, trained(network), reader.runs(ALL), 3, given=1)
    features = through_trunk(network, trunk, graph, reader)
    head = Network(Head(features.width, 2))
    knots = np.array([[[-1, 0, 1], [-3, 0, 1]], [[0, 1, 2], [1, 2, 5]]], np.float32)
    expected = calibrate(head.scores(trained(head)[0], head.reader(features, CPU).runs(ALL)), graph.group, knots)

    scorer = load_scorer(stored(network.architecture(trunk)), head.member(trained(head)[0]) | {KNOTS: knots})
    np.testing.assert_allclose(scorer.scores(graph, ALL[::-1]), expected[::-1], atol=2e-4)
    assert len(scorer.scores(graph, ALL[:0])) == 0
    rows = np.array([3, 3, 39, 5])
    lines = graph.lines(rows)
    lines[1, 0] += 2
    again = scorer.rescore(graph, rows, lines)
    np.testing.assert_allclose(again[[0, 2, 3]], expected[[3, 39, 5]], atol=2e-4)
    assert abs(again[1] - again[0]) > 1e-3
    if kind == "live":  # a row's own line is all that its score depends on
        strangers = [np.flatnonzero(graph.group == group)[-1] for group in graph.group[rows]]
        np.testing.assert_allclose(scorer.rescore(graph, np.array(strangers), lines), again, atol=1e-5)


def test_the_default_gives_a_row_the_same_score_in_any_batch(network_of):
    graph = graph_of("live", 3000)
    network = network_of("default", part_of(graph))
    scorer = load_scorer(network.architecture(), network.member(trained(network)[0]))
    alone = [scorer.of_lines(line[None], graph.group[:1])[0] for line in graph.table.x]
    np.testing.assert_array_equal(scorer.of_lines(graph.table.x, graph.group), alone)


def test_a_calibration_keeps_the_order_beyond_its_knots():
    knots = np.array([[[0, 1], [10, 12]]], np.float32)
    np.testing.assert_array_equal(calibrate(np.array([-2, 0.5, 4]), np.array([0, 1, 0]), knots), [8, 11, 15])


def tied():
    shared = nn.Linear(4, 4)
    steps = [(pyg.GINConv(shared), "x, edges -> x"), torch.relu, shared, nn.GELU(), nn.Linear(4, 1)]
    return pyg.Sequential("x, edges", steps)


@pytest.mark.parametrize(
    "make",
    [
        lambda: pyg.GraphSAGE(-1, 8, 2, 1, dropout=0.2, norm="batch_norm", jk="cat", aggr=["mean", "max"]),
        lambda: pyg.GAT(-1, 8, 2, 2, heads=2, v2=True, act=torch.nn.functional.elu),
        lambda: pyg.GIN(4, 8, 2, 1),
        lambda: Backwards(4),
        tied,
    ],
)
def test_an_instance_is_stored_as_data_and_its_checkpoint_loads_into_a_bare_one(network_of, stored, make):
    graph = graph_of("plain")
    network = network_of(make(), part_of(graph))
    expected = network.scores(trained(network)[0], network.reader(graph, CPU).runs(ALL))
    architecture, member = stored(network.architecture()), network.member(trained(network)[0])
    if isinstance(network.module, Backwards):
        with pytest.raises(InputError, match=r"trust=models\.toys"):
            load_scorer(architecture, member)
    trust = ["models.toys"] * isinstance(network.module, Backwards)
    np.testing.assert_allclose(load_scorer(architecture, member, trust).scores(graph, ALL), expected, atol=1e-5)

    write_checkpoint(Path("m.ckpt"), architecture, member)
    bare = make().eval()
    bare.load_state_dict(torch.load("m.ckpt", weights_only=True)["state_dict"])
    output = bare(torch.from_numpy(graph.own.x), torch.from_numpy(graph.edge_index())).detach()
    np.testing.assert_allclose(output.diff()[:, 0] if output.shape[1] == 2 else output[:, 0], expected, atol=1e-5)


def test_code_that_only_this_process_has_is_usable_here_with_a_warning(network_of):
    graph, instance = graph_of("plain"), Backwards(4)
    instance.act = lambda x: x.sin()
    with pytest.warns(code.UnportableWarning, match="lambda"):
        network = network_of(instance, part_of(graph))
    scores = load_scorer(network.architecture(), network.member(network.initial[0])).scores(graph, ALL)
    np.testing.assert_allclose(scores, network.scores(network.initial[0], network.reader(graph, CPU).runs(ALL)), 1e-5)


@pytest.mark.parametrize(
    "named",
    [
        {"_target_": "os.mkdir", "_args_": ["made"]},
        {"_target_": "torch.save", "_args_": [1, "made"]},
        {"_target_": "models.toys.torch.save", "_args_": [1, "made"]},
        {"_target_": "models.toys.Part"},
        {"_target_": "torch_geometric.nn.Sequential", "_args_": ["x", []]},
        {"_target_": "torch_geometric.nn.GCN", "act": {"_target_": "os.mkdir", "_args_": ["made"]}},
        {"class": "torch.nn:Identity", "state": {"forward": {"code": "os:mkdir"}}},
        {"class": "torch.nn:Identity", "state": {"forward": {"code": "torch.nn.functional:torch.save"}}},
        {"class": "pathlib:PosixPath", "state": {}},
    ],
)
def test_a_stored_model_can_name_no_code_that_is_not_trusted(network_of, stored, named):
    network = network_of("sage", part_of(graph_of("plain")))
    architecture = stored(replace(network.architecture(), node=network.node | {"network": named}))
    with pytest.raises(InputError, match=r"trust=|cannot be imported"):
        load_scorer(architecture, network.member(network.initial[0]), ["models.toys"])
    assert not Path("made").exists()


@pytest.mark.parametrize("name", ["default", "paper", "sage"])
def test_weights_of_another_model_are_refused(network_of, name):
    network = network_of(name, part_of(graph_of("live")))
    member = {key: value[:1] for key, value in network.member(network.initial[0]).items()}
    with pytest.raises(InputError, match="do not belong"):
        load_scorer(network.architecture(), member)


@pytest.mark.parametrize("case", FORMAT1)
def test_flat_weights_of_format_1_keep_their_scores(case):
    old = {key: value if key == "node" else np.array(value, np.float32) for key, value in FORMAT1[case].items()}
    graph, recipe = graph_of(case.partition("-")[2]), SimpleNamespace(groups="ab", rule=SimpleNamespace(aware=True))
    scorer = load_scorer(*from_format1(old["node"], None, old["weights"], recipe), trust=["models.toys"])
    np.testing.assert_allclose(scorer.scores(graph, ALL[::5]), old["scores"], atol=1e-5)
    if HEAD in old:
        trunk = old | {"projection": old["projection"].reshape(len(old["centre"]), -1)}
        scorer = load_scorer(*from_format1(old["node"], trunk, old[HEAD], recipe))
        np.testing.assert_allclose(scorer.scores(graph, ALL[::5]), old["head_scores"], atol=1e-4)


def test_a_rewritten_module_must_say_how_its_flat_weights_lie(monkeypatch):
    old = FORMAT1["own-plain"]
    monkeypatch.delattr(Rewritten, "format1")
    scorer = load_scorer(*from_format1(old["node"], None, np.array(old["weights"], np.float32), None), ["models.toys"])
    with pytest.raises(InputError, match="attribute `format1`"):
        scorer.scores(graph_of("plain"), ALL)

"""From a search to scores, through the public interface."""

import numpy as np
import pandas as pd
import pytest
import torch
from torch_geometric.nn import GraphSAGE

import fairfront
from fairfront.models import code

QUICK = {"warm_start": 8, "steps": 2, "logger": "none", "objectives": ["ndcg", "efpr"]}


def sage():
    return GraphSAGE(-1, 8, num_layers=2, out_channels=1, dropout=0.2, norm="batch_norm")


@pytest.mark.parametrize("view", ["live", "hindsight"])
def test_an_instance_goes_from_a_search_to_explained_scores(reviews, monkeypatch, view):
    front = fairfront.search(reviews, model=sage(), view=view, out="run", **QUICK | {"warm_start": 30})
    chosen = front.select(out="detector")
    monkeypatch.setattr(code, "_HANDED", {})
    scored = fairfront.Detector.load("detector").score(reviews, history="none", explain=True)
    assert scored.score[reviews.label == 1].mean() > scored.score[reviews.label == 0].mean()
    assert scored.reasons[scored.flag == 1].str.len().gt(0).mean() > 0.5
    sage().load_state_dict(torch.load(f"run/weights/{chosen.id}.ckpt", weights_only=True)["state_dict"])


@pytest.mark.parametrize("strategy", ["mgd", "weighted", "constrained", "adversarial", "predictor_corrector"])
def test_dropout_and_batch_norm_train_the_same_way_twice_under_every_strategy(reviews, strategy):
    keys = {"model": sage(), "strategy": strategy, "batch_size": 256, **QUICK}
    one, two = (fairfront.train(reviews.head(2500), out=out, **keys).models[0].validation for out in "ab")
    assert one == two


def test_the_default_finds_a_signal_that_lies_two_hops_away():
    random, count = np.random.default_rng(0), 1500
    x, ring = random.normal(size=(count, 2)), np.arange(count)
    signal = sum(np.roll(x[:, 0] * x[:, 1], shift) for shift in (-2, 2))
    nodes = pd.DataFrame({"a": x[:, 0], "b": x[:, 1], "label": (signal > 0.7) * 1, "side": ring % 2})
    pd.DataFrame({"source": ring, "target": np.roll(ring, 1)}).to_csv("edges.csv", index=False)
    keys = {"data.edges": "edges.csv", "groups.column": "side", "model.depths": [0, 2], "steps": 2, "logger": "none"}
    front = fairfront.search(nodes, data="graph", out="run", **keys)
    detector = front.select(maximize="auroc")
    assert detector.test["auroc"] > 0.8
    scored = detector.score(nodes.drop(columns="label"), **{"data.edges": "edges.csv"})
    assert scored.flag[nodes.label == 1].mean() > 2 * scored.flag[nodes.label == 0].mean()

import json

import numpy as np
import pandas as pd
import pytest

import fairfront
from fairfront.data.synthetic import synthetic_reviews
from fairfront.front.pareto import costs, dominated, efficient, hypervolume, thin

QUICK = {"warm_start": 40, "steps": 3, "logger": "none", "objectives": ["recall", "efpr"]}
MEASURES = {"recall", "precision", "ndcg", "auroc", "ap", "di", "efpr", "efnr", "xndcg"}


def with_split(reviews):
    return reviews.assign(split=np.array(["train"] * 5 + ["validation"] * 2 + ["test"] * 3)[reviews.user_id % 10])


def scores(front, table):
    return front.select().score(table).score.to_numpy()


def test_the_front_file_lists_efficient_useful_models(front):
    stored = json.loads(front.folder.summary.read_text())
    assert stored["format"] == 1
    assert stored["steps"] > 0 < stored["seconds"]
    assert len(stored["models"]) >= 30
    assert all(set(model[part]) >= MEASURES for model in stored["models"] for part in ("validation", "test"))
    points = costs([model["validation"] for model in stored["models"]], stored["objectives"])
    assert not dominated(points, points).any()
    assert min(model["validation"]["auroc"] for model in stored["models"]) > 0.5
    assert {path.stem for path in front.path.rglob("*.ckpt")} == {model["id"] for model in stored["models"]}


def test_synthetic_reviews_hold_a_real_trade_off(front):
    strongest, fair = front.select(), front.select(efpr=0.02, confidence=None)
    assert strongest.validation["efpr"] > 0.1
    assert strongest.validation["recall"] > fair.validation["recall"] > 2 * front.summary.budget


@pytest.mark.parametrize(
    ("method", "steps"), [("stochastic", 15), ("predictor_corrector", 70), ("weighted", 30), ("adversarial", 30)]
)
def test_every_method_finds_a_trade_off(reviews, method, steps):
    keys = {"model": "paper", "objectives": ["ndcg", "efpr"], "generations": 3, "batch_size": 1000, "logger": "none"}
    gaps = [model.validation["efpr"] for model in fairfront.search(reviews, method=method, steps=steps, **keys).models]
    assert min(gaps) < max(gaps) / 2


@pytest.mark.parametrize("model", ["paper", "gcn", "sage", "gat"])
def test_every_model_is_searched_exported_and_scored(reviews, model):
    detector = fairfront.search(reviews, model=model, **QUICK).select()
    assert detector.test["auroc"] > 0.65
    assert detector.score(reviews).flag.mean() == pytest.approx(detector.description.budget, abs=0.05)


def test_row_and_column_order_change_nothing_and_the_seed_does(reviews):
    shuffled = reviews.sample(frac=1, random_state=0).iloc[:, ::-1]
    first, second, other = (
        fairfront.search(t, seed=s, **QUICK) for t, s in ((reviews, 0), (shuffled, 0), (reviews, 1))
    )
    assert first.models == second.models != other.models
    assert first.summary.data.sha256 == second.summary.data.sha256


@pytest.mark.parametrize("by_review", [False, True])
def test_test_labels_change_no_score(reviews, by_review):
    table = with_split(reviews)
    if by_review:
        table["split"] = table.split.sample(frac=1, random_state=0).to_numpy()
    held = table.split == "test"
    flipped, removed = table.assign(label=table.label ^ held), table.assign(label=table.label.mask(held))
    fronts = [fairfront.search(t, **QUICK) for t in (table, flipped, removed)]
    for other in fronts[1:]:
        np.testing.assert_array_equal(scores(other, table), scores(fronts[0], table))
        assert [m.validation for m in other.models] == [m.validation for m in fronts[0].models]
    assert set(fronts[2].models[0].test.values()) == {None}
    assert pd.read_csv(fronts[0].path / "split.csv").split.tolist() == table.split.tolist()


def test_a_rare_planted_signal_is_learned():
    table, random = pd.DataFrame(synthetic_reviews(6000)), np.random.default_rng(0)
    table["label"] = random.random(len(table)) < 0.05
    table["signal"] = 1e9 + random.normal(2 * table.label)
    front = fairfront.search(table.assign(constant=3.0), data={"features": ["signal", "constant"]}, logger="none")
    assert front.select(maximize="auroc").test["auroc"] > 0.85
    assert min(model.validation["precision"] for model in front.models) > 0.05


def test_random_labels_give_no_front(reviews):
    with pytest.raises(fairfront.InputError, match="No model beat chance"):
        fairfront.search(reviews.assign(label=np.random.default_rng(3).random(len(reviews)) < 0.2), **QUICK)


def test_blind_heads_close_a_gap_without_the_group(reviews):
    front = fairfront.search(reviews, groups={"aware": False}, objectives=["recall", "efpr"], logger="none")
    assert not front.summary.data.aware
    assert front.select(efpr=0.05, confidence=None).validation["recall"] > 1.5 * front.summary.budget


def test_dominance_thinning_and_hypervolume():
    points = np.array([[0, 10], [1, 9], [1.1, 8.9], [5, 5], [10, 0], [6, 6], [5, 5]])
    assert efficient(points).tolist() == [0, 1, 2, 3, 4]
    assert efficient(points[:, :1]).tolist() == [0]
    assert thin(points[:5], 3).tolist() == [0, 3, 4]
    figures = [{"ndcg": 0.9, "efpr": 0.2}, {"ndcg": 0.85, "efpr": 0.0}, {"ndcg": 0.7, "efpr": 0.0}]
    assert hypervolume(figures, ["ndcg", "efpr"]) == pytest.approx(0.1 * 0.1 + 0.05 * 0.2)

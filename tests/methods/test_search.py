import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fairfront
from fairfront.data.synthetic import synthetic_reviews
from fairfront.front.pareto import costs, dominated

QUICK = {"warm_start": 40, "steps": 3, "logger": "none", "objectives": ["recall", "efpr"]}
HINDSIGHT = QUICK | {"view": "hindsight"}
MEASURES = {"recall", "precision", "ndcg", "auroc", "ap", "di", "efpr", "efnr", "xndcg"}
TWICE = """
from dataclasses import dataclass
import torch
from fairfront.front.finish import Candidates
from fairfront.front.methods import Method

@dataclass(kw_only=True)
class Twice(Method):
    def search(self, bench, plan):
        start = bench.warm_start(plan.warm_start)
        return Candidates(bench, torch.cat([start, bench.fit(start, plan.strategy, plan.steps)]))
"""


def with_split(reviews):
    return reviews.assign(split=np.array(["train"] * 5 + ["validation"] * 2 + ["test"] * 3)[reviews.user_id % 10])


def scores(front, table):
    return front.select().score(table).score.to_numpy()


def test_the_front_file_lists_efficient_useful_models(front):
    stored = json.loads(front.folder.summary.read_text())
    assert stored["format"] == 2
    assert stored["steps"] > 0 < stored["seconds"]
    assert len(stored["models"]) >= 30
    assert all(set(model[part]) >= MEASURES for model in stored["models"] for part in ("validation", "test"))
    points = costs([model["validation"] for model in stored["models"]], front.summary.axes)
    assert not dominated(points, points).any()
    assert min(model["validation"]["auroc"] for model in stored["models"]) > 0.5
    assert {path.stem for path in front.path.rglob("*.ckpt")} == {model["id"] for model in stored["models"]}


def test_synthetic_reviews_hold_a_real_trade_off(front):
    strongest, fair = front.select(), front.select(efpr=0.02, confidence=None)
    assert strongest.validation["efpr"] > 0.04
    assert strongest.validation["recall"] > fair.validation["recall"] > 2 * front.summary.budget


@pytest.mark.parametrize(
    ("method", "steps"), [("stochastic", 15), ("predictor_corrector", 70), ("weighted", 30), ("adversarial", 30)]
)
def test_every_method_finds_a_trade_off(reviews, method, steps):
    keys = {"model": "paper", "objectives": ["ndcg", "efpr"], "generations": 3, "batch_size": 1000, "logger": "none"}
    keys |= {"view": "hindsight", "warm_start": 60}
    gaps = [model.validation["efpr"] for model in fairfront.search(reviews, method=method, steps=steps, **keys).models]
    assert min(gaps) < max(gaps) / 2


def test_row_and_column_order_change_nothing_and_the_seed_does(reviews):
    shuffled = reviews.sample(frac=1, random_state=0).iloc[:, ::-1]
    first, second, other = (
        fairfront.search(t, seed=s, **QUICK) for t, s in ((reviews, 0), (shuffled, 0), (reviews, 1))
    )
    assert first.models == second.models != other.models
    assert first.summary.data.sha256 == second.summary.data.sha256


@pytest.mark.filterwarnings("ignore::fairfront.errors.FairfrontWarning")
@pytest.mark.parametrize("by_review", [False, True])
def test_test_labels_change_no_score(reviews, by_review):
    table = with_split(reviews)
    if by_review:
        table["split"] = table.split.sample(frac=1, random_state=0).to_numpy()
    held = table.split == "test"
    flipped, removed = table.assign(label=table.label ^ held), table.assign(label=table.label.mask(held))
    fronts = [fairfront.search(t, **HINDSIGHT) for t in (table, flipped, removed)]
    for other in fronts[1:]:
        np.testing.assert_array_equal(scores(other, table), scores(fronts[0], table))
        assert [m.validation for m in other.models] == [m.validation for m in fronts[0].models]
    assert fronts[2].models[0].test["recall"] is None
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


@pytest.mark.parametrize("aware", [False, True])
def test_heads_close_a_gap_at_a_fixed_threshold(reviews, aware):
    keys = HINDSIGHT | {"objectives": ["cross_entropy", "di"], "steps": 20}
    front = fairfront.search(reviews, threshold=0.2, groups={"aware": aware}, **keys)
    assert [model.threshold for model in front.models] == pytest.approx([np.log(0.2 / 0.8)] * len(front))
    gaps = [model.validation["di"] for model in front.models]
    assert min(gaps) < max(gaps) / 2


def test_one_detector_meets_limits_by_two_factors():
    table = pd.DataFrame(synthetic_reviews(20_000))
    front = fairfront.search(table, groups={"by": ["activity", "popularity"]}, steps=5, warm_start=60, logger="none")
    assert {"efpr_by_activity", "di_by_popularity"} < set(front.summary.objectives)
    limits = {"efpr_by_activity": 0.005, "efpr_by_popularity": 0.005}
    strongest, fair = front.select(), front.select(confidence=None, **limits)
    assert all(fair.validation[name] <= limit < strongest.validation[name] for name, limit in limits.items())
    assert fair.validation["recall"] > 0.6 * strongest.validation["recall"]


def test_the_front_is_as_good_as_thresholds_on_a_given_score(reviews):
    table, held = with_split(reviews), with_split(reviews).split == "validation"
    table["tier"] = np.where(table.groupby("user_id").label.transform("size") > 1, "old", "new")
    table["risk"] = np.random.default_rng(0).normal(3 * table.label + (table.tier == "new"))
    keys = {"groups": {"column": "tier", "aware": True}, "data": {"columns": {"score": "risk"}}, "view": "hindsight"}
    front = fairfront.search(table, **keys, **QUICK | {"warm_start": 1})
    risk, spam, new = (
        table.risk[held].to_numpy(),
        table.label[held].to_numpy() == 1,
        (table.tier == "new")[held].to_numpy(),
    )
    moved = risk - np.linspace(-1, 3, 161)[:, None] * new
    flags = moved > np.quantile(moved, 1 - front.summary.budget, axis=1, keepdims=True)
    gaps = np.abs(flags[:, ~spam & new].mean(1) - flags[:, ~spam & ~new].mean(1))
    for limit in (0.01, 0.02, 0.05, 0.2):
        theirs = flags[gaps <= limit][:, spam].mean(1).max()
        assert front.select(efpr=limit, confidence=None).validation["recall"] >= theirs - 1.01 / spam.sum()


@pytest.mark.parametrize("method", ["heads", "weighted"])
def test_a_live_model_learns_from_the_latest_labels_and_keeps_its_figures(reviews, method):
    """The sign of spam shows only in the last fifth of the reviews, on which no candidate trains."""
    table = reviews.sort_values("date", kind="stable")
    late = np.arange(len(table)) >= 0.8 * len(table)
    table["sign"] = np.random.default_rng(0).normal(3 * table.label * late)
    keys = {"method": method, "data": {"features": ["sign"]}, **QUICK}
    stale, fresh = (fairfront.search(table, refresh={"steps": share, "learning_rate": 1}, **keys) for share in (0, 2))
    assert stale.models == fresh.models
    recalls, recent = [], slice(-len(table) // 10, None)
    for front in (stale, fresh):
        flags = front.select().score(table, history="none").flag.to_numpy()[recent]
        assert flags.mean() == pytest.approx(front.summary.budget, abs=0.02)
        recalls.append(flags[table.label.to_numpy()[recent] == 1].mean())
    assert recalls[1] > recalls[0] + 0.1


def test_a_method_from_outside_works_under_its_first_names(reviews):
    Path("mine/method").mkdir(parents=True)
    Path("mine/method/twice.yaml").write_text("_target_: twice.Twice\nname: twice")
    Path("mine/twice.py").write_text(TWICE)
    front = fairfront.search(reviews, config_dir="mine", method="twice", strategy="weighted", **QUICK)
    assert (front.summary.method, len(front) in (1, 2)) == ("twice", True)

import random
from dataclasses import dataclass, replace

import numpy as np
import pytest
import torch
from torch_geometric.nn import GraphSAGE

from fairfront.api.config import CONF
from fairfront.errors import InputError
from fairfront.measures import threshold_at
from fairfront.objectives import Logistic
from fairfront.strategies import MultiGradient, Step
from fairfront.training.batches import Sampler
from fairfront.training.capture import can_capture, first_order
from fairfront.training.losses import Losses

STRATEGIES = sorted(path.stem for path in (CONF / "strategy").glob("*.yaml"))
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")


@dataclass(kw_only=True)
class Dice(MultiGradient):
    def step(self, problem):
        mix = torch.rand(problem.values.shape) + torch.tensor(np.random.rand(*problem.values.shape))
        return Step(problem.gradient(mix) * random.random())


@pytest.mark.parametrize("batch_size", [None, 256])
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_every_strategy_moves_the_weights_through_a_trainer_and_stores_them(search, strategy, batch_size):
    made = search(strategy=strategy, steps=4, batch_size=batch_size)
    summary, network = made.go(), made.training.network
    state = torch.load(made.folder.weights("m000"), weights_only=True)["state_dict"]
    after = network.flat({name: weight.numpy() for name, weight in state.items()})
    assert after.isfinite().all()
    assert not torch.allclose(after, made.training.anchor[0])
    assert summary.steps == 4
    assert 0 <= summary.models[0].stationarity <= 1


@pytest.mark.parametrize(("tolerance", "steps"), [(0, 5), (10, 1)])
def test_tolerance_stops_early_unless_it_is_zero(search, tolerance, steps):
    keys = {"strategy.tolerance": tolerance, "strategy.solver": "scipy"}
    assert search(strategy="mgd", steps=5, **keys).go().steps == steps


def test_train_lists_its_model_however_poor(search):
    assert len(search(steps=0, warm_start=0).go().models) == 1


@pytest.mark.parametrize("weighted", [False, True])
def test_a_sampler_visits_rows_as_often_as_they_weigh(weighted):
    generator = np.random.default_rng(0)
    cell, weights = (
        generator.choice([0, 1, 3], 900, p=[0.9, 0.08, 0.02]),
        1 + weighted * generator.integers(3, size=900),
    )
    sampler, seen = Sampler(np.arange(900), cell, weights, 100, 0), np.zeros(900)
    for step in range(3000):
        assert (cell[sampler.rows(step)] == sampler.cell).all()
        np.add.at(seen, sampler.rows(step), sampler.weights / 3000)
    np.testing.assert_allclose(seen, weights, atol=0.7 if weighted else 0.01)
    np.testing.assert_allclose([seen[weights == w].mean() for w in set(weights)], list(set(weights)), rtol=0.03)


def test_mini_batches_estimate_the_full_batch(search):
    training = search().training
    weights = training.warm_start(50)
    full = training.values(weights, training.objectives, "train")
    losses = training.losses(training.objectives, 600)
    sampled = torch.cat([losses.problem(weights, losses.batches.batch(step)).values for step in range(40)]).mean(0)
    np.testing.assert_allclose(sampled, full[0], atol=0.02)


def test_surrogates_spend_the_budget_on_all_traffic_and_honour_weights(search):
    training = search(objectives=["recall", "di", "efpr"], **{"data.size": 12000}).training
    weights, part = training.warm_start(50), training.dataset.train
    scores = training.scores(weights[0], part)
    chance = np.where(scores > np.median(scores), 0.9, 0.15)
    drawn = np.random.default_rng(0).random(len(scores)) < chance
    sample = replace(part, rows=part.rows[drawn], labels=part.labels[drawn], weights=1 / chance[drawn], emphasis=None)
    whole, got = (
        Losses(training.objectives, {}, training.batches(p, None)).problem(weights).values for p in (part, sample)
    )
    assert abs(got[0, 1] - whole[0, 1]) < 1e-5
    torch.testing.assert_close(got, whole, atol=0.025, rtol=0)


def test_a_gap_by_a_factor_is_near_its_exact_measure(search):
    names = [f"{gap}_by_{factor}" for gap in ("di", "efpr", "xndcg") for factor in ("activity", "popularity")]
    training = search(objectives=names, **{"groups.by": ["activity", "popularity"], "data.size": 12000}).training
    weights = training.warm_start(50)
    exact, values = training.figures(weights[0]), training.values(weights, training.objectives, "validation")[0]
    for name, value in zip(names, values, strict=True):
        assert value == pytest.approx(exact[name], abs=0.06 if "ndcg" in name else 0.03)  # soft ranks blur the top
    assert abs(exact["di_by_activity"] - exact["di_by_popularity"]) > 0.1


def test_a_fixed_threshold_replaces_the_budget(search):
    made = search(threshold=0.3, objectives=["cross_entropy", "di"], steps=0, warm_start=50)
    (model,), training = made.go().models, made.training
    scores = training.scores(training.anchor[0], training.dataset.validation)
    assert model.validation["flag_rate"] == pytest.approx((scores > np.log(0.3 / 0.7)).mean())
    assert abs(threshold_at(scores, training.budget) - model.threshold) > 0.05
    loss, gap = training.values(training.anchor, training.objectives, "validation")[0]
    assert loss == pytest.approx(model.validation["cross_entropy"], abs=1e-5)
    assert gap == pytest.approx(model.validation["di"], abs=0.04)
    with pytest.raises(InputError, match="only one"):
        search(threshold=0.3, budget=0.1)


def test_a_group_with_no_spam_is_left_out_where_spam_is_needed(search, reviews):
    tier = np.array(["a", "b", "c"])[reviews.user_id % 3]
    table = reviews.assign(tier=tier, label=reviews.label * (tier != "c"))
    made = search(table=table, **{"groups.column": "tier"})
    assert any("'c'" in note and "efnr, xndcg" in note for note in made.go().notes)
    training, part = made.training, made.training.dataset.train
    scores = training.scores(training.anchor[0], part)
    flags = scores > threshold_at(scores, training.budget)
    recalls = [flags[(part.groups == g) & (part.labels == 1)].mean() for g in (0, 1)]
    values = dict(
        zip(training.objectives, training.values(training.anchor, training.objectives, "train")[0], strict=True)
    )
    assert np.isfinite(list(values.values())).all()
    assert values["efnr"] == pytest.approx(np.ptp(recalls), abs=0.03)


@pytest.mark.parametrize("strategy", ["weighted", "mgd"])
def test_a_population_trains_as_its_members_would_alone(search, strategy):
    made = search(strategy=strategy, batch_size=500)
    noise = torch.randn(2, made.training.network.size, generator=torch.Generator().manual_seed(0))
    start = made.training.warm_start(20) + 0.1 * noise
    alone = torch.cat([made.training.fit(member[None], made.strategy, 3) for member in start])
    torch.testing.assert_close(made.training.fit(start, made.strategy, 3), alone, atol=1e-3, rtol=0)


def test_the_constrained_strategy_holds_its_limit(search):
    made = search(strategy="constrained", objectives=["ndcg", "efpr"], **{"strategy.limit": 0.03})
    training, start = made.training, made.training.warm_start(100)
    before, after = (
        training.values(w, training.objectives, "train")[0] for w in (start, training.fit(start, made.strategy, 60))
    )
    assert before[1] > 0.07
    assert after[1] == pytest.approx(0.03, abs=0.01)


def test_the_seed_reaches_plug_ins_and_dropout_and_leaves_the_callers_generators(search):
    def trained(seed, **keys):
        training = search(seed=seed, **keys).training
        return training.fit(torch.full((1, training.network.size), 0.1), Dice(), 2)

    def states():
        return random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()

    for keys in ({"batch_size": None}, {"model": "module", "module": GraphSAGE(-1, 4, 2, 1, dropout=0.5)}):
        before = states()
        first = trained(1, **keys)
        assert states() == before
        random.random(), np.random.rand(), torch.rand(1)
        assert torch.equal(first, trained(1, **keys))
        assert not torch.equal(first, trained(2, **keys))


def test_a_warm_start_with_checks_keeps_its_best_weights_and_stops_early(search):
    keys = {"model.learning_rate": 0.3, "model.decay": 0, "model.batch_size": 64, "data.size": 600}
    checked, plain = search(**keys, **{"model.checks": 40}).training, search(**keys).training
    aurocs = [training.figures(training.warm_start(200)[0])["auroc"] for training in (checked, plain)]
    assert checked.meter.steps < plain.meter.steps == 200
    assert aurocs[0] > aurocs[1]


def test_the_memory_of_a_step_is_measured_and_grows_with_the_batch(search):
    training = search(model="default").training
    small, large = (
        training.losses({"x": Logistic()}, size).footprint(training.network.initial) for size in (500, 1500)
    )
    width = training.dataset.train.graph.lines(np.arange(1)).shape[1] + 64 + 32
    assert (large - small) / 1000 == pytest.approx(4 * width, rel=0.2)


@pytest.mark.parametrize("model", ["default", "paper"])
@pytest.mark.parametrize("batch_size", [None, 256])
def test_the_captured_step_never_reads_from_the_device(search, model, batch_size):
    """Tensors on the meta device hold no data, so any read, or any shape that depends on data, raises."""
    training = search(model=model).training
    training.launcher.device = torch.device("meta")
    losses = training.losses(training.objectives, batch_size)
    assert can_capture(losses)
    values, jacobian = first_order(losses, training.network.initial.expand(3, -1).to("meta"), losses.batches.batch())
    assert (values.shape, jacobian.shape) == ((3, 6), (3, 6, training.network.size))


@pytest.mark.parametrize("view", ["live", "hindsight"])
def test_capture_is_off_by_default_and_never_applies_to_pyg(search, view):
    training = search(model="gat", view=view).training
    assert not training.launcher.keys.capture
    assert not can_capture(training.losses(training.objectives, 256))


@needs_gpu
@pytest.mark.parametrize("capture", [False, True])
@pytest.mark.parametrize("batch_size", [None, 256])
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_a_gpu_gives_the_cpus_weights(search, strategy, batch_size, capture):
    results = []
    for accelerator in ("cpu", "gpu"):
        keys = {"trainer.accelerator": accelerator, "trainer.capture": capture}
        made = search(strategy=strategy, batch_size=batch_size, **keys)
        results.append(made.training.fit(made.training.warm_start(5), made.strategy, 4).cpu())
    torch.testing.assert_close(*results, atol=5e-3, rtol=0)


@needs_gpu
@pytest.mark.parametrize("method", ["heads", "stochastic", "predictor_corrector", "weighted", "adversarial"])
def test_every_method_runs_on_a_gpu(search, method):
    keys = {"trainer.accelerator": "gpu", "view": "live", "warm_start": 60}
    summary = search("search", method=method, strategy=None, generations=1, steps=8, **keys).go()
    assert max(model.validation["auroc"] for model in summary.models) > 0.65

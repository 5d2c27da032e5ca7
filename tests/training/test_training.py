import json
from dataclasses import replace

import numpy as np
import pytest
import torch

import fairfront
from fairfront.api.config import CONF, Request
from fairfront.api.engine import Engine
from fairfront.api.settings import SearchSettings
from fairfront.data.dataset import load_dataset
from fairfront.options import typed
from fairfront.training.capture import first_order

STRATEGIES = sorted(path.stem for path in (CONF / "strategy").glob("[a-z]*.yaml"))
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")


def engine(**keys):
    settings = typed(SearchSettings, Request("train").updated({"data.size": 3000, "model": "paper", **keys}).compose())
    return Engine(settings, load_dataset(None, settings.data, settings.groups, settings.split, settings.seed))


@pytest.mark.parametrize("batch_size", [None, 256])
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_every_strategy_moves_the_weights_through_a_trainer_and_stores_them(reviews, strategy, batch_size):
    keys = {"model": "paper", "warm_start": 20, "batch_size": batch_size, "logger": "none"}
    front = fairfront.train(reviews, strategy=strategy, steps=4, **keys)
    before = fairfront.train(reviews, steps=0, strategy="weighted", **keys).folder.read_weights("m000")
    after = front.folder.read_weights(front.models[0].id)
    assert np.isfinite(after).all()
    assert not np.allclose(after, before)
    assert json.loads(front.folder.summary.read_text())["steps"] == 4
    assert 0 <= front.models[0].stationarity <= 1


@pytest.mark.parametrize(("tolerance", "steps"), [(0, 5), (10, 1)])
def test_tolerance_stops_early_unless_it_is_zero(reviews, tolerance, steps):
    keys = {"strategy.tolerance": tolerance, "strategy.solver": "scipy"}
    assert fairfront.train(reviews, steps=5, warm_start=5, **keys).summary.steps == steps


def test_train_lists_its_model_however_poor(reviews):
    front = fairfront.train(
        reviews.assign(label=np.arange(len(reviews)) % 2), steps=0, warm_start=0, strategy="weighted"
    )
    assert len(front) == 1


def test_mini_batches_estimate_the_full_batch():
    bench = engine(strategy="weighted").bench
    weights = bench.warm_start(50)
    full = bench.values(weights, bench.objectives, "train")
    losses = bench.losses(bench.objectives, 600)
    sampled = torch.cat([losses.problem(weights, losses.batches.batch(step)).values for step in range(40)]).mean(0)
    np.testing.assert_allclose(sampled, full[0], atol=0.02)


@pytest.mark.parametrize("strategy", ["weighted", "mgd"])
def test_a_population_trains_as_its_members_would_alone(strategy):
    made = engine(strategy=strategy, batch_size=500)
    start = made.bench.warm_start(20) + 0.1 * torch.randn(
        2, made.bench.network.size, generator=torch.Generator().manual_seed(0)
    )
    alone = torch.cat([made.bench.fit(member[None], made.strategy, 3) for member in start])
    torch.testing.assert_close(made.bench.fit(start, made.strategy, 3), alone, atol=1e-3, rtol=0)


def test_the_constrained_strategy_holds_its_limit():
    made = engine(strategy="constrained", objectives=["ndcg", "efpr"], **{"strategy.limit": 0.05})
    start = made.bench.warm_start(100)
    before, after = (
        made.bench.values(w, made.bench.objectives, "train")[0]
        for w in (start, made.bench.fit(start, made.strategy, 120))
    )
    assert before[1] > 0.15
    assert after[1] == pytest.approx(0.05, abs=0.015)


@pytest.mark.parametrize("model", ["default", "paper"])
@pytest.mark.parametrize("batch_size", [None, 256])
def test_the_captured_step_never_reads_from_the_device(model, batch_size):
    """Tensors on the meta device hold no data, so any read, or any shape that depends on data, raises."""
    bench = replace(engine(model=model, strategy="weighted").bench, device=torch.device("meta"))
    losses = bench.losses(bench.objectives, batch_size)
    values, jacobian = first_order(losses, bench.network.initial.expand(3, -1).to("meta"), losses.batches.batch())
    assert (values.shape, jacobian.shape) == ((3, 6), (3, 6, bench.network.size))


@needs_gpu
@pytest.mark.parametrize("batch_size", [None, 256])
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_a_gpu_gives_the_cpus_weights(strategy, batch_size):
    results = []
    for accelerator in ("cpu", "gpu"):
        made = engine(strategy=strategy, batch_size=batch_size, **{"trainer.accelerator": accelerator})
        results.append(made.bench.fit(made.bench.warm_start(5), made.strategy, 4).cpu())
    torch.testing.assert_close(*results, atol=5e-3, rtol=0)


@needs_gpu
@pytest.mark.parametrize("method", ["heads", "stochastic", "predictor_corrector", "weighted", "adversarial"])
def test_every_method_runs_on_a_gpu(reviews, method):
    front = fairfront.search(reviews, method=method, generations=1, steps=8, trainer={"accelerator": "gpu"})
    assert max(model.test["auroc"] for model in front.models) > 0.7

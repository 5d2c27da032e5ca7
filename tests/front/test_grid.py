import shutil

import numpy as np
import pytest
import yaml

from fairfront.errors import InputError
from fairfront.front.comparison import compare
from fairfront.front.grid import find_runs, tabulate


def test_a_grid_gives_means_and_spreads_over_seeds_by_the_settings_that_differ(make, dataset, tmp_path):
    strategies = [
        {"_target_": "a.MGD", "rate": 0.1},
        {"_target_": "a.MGD", "rate": 0.2},
        {"_target_": "b.Mine", "k": 1},
    ]
    for job in range(6):
        folder = shutil.copytree(make(dataset, seed=job).store().path, tmp_path / "grid" / str(5 * job))
        config = {"seed": job, "out": str(folder), "steps": 5, "strategy": strategies[job // 2]}
        (folder / "config.yaml").write_text(yaml.safe_dump(config))
    runs = find_runs(tmp_path / "grid")
    grid = tabulate(runs)
    assert [row.label for row in grid.rows] == [
        "strategy=MGD, strategy.rate=0.1",
        "strategy=MGD, strategy.rate=0.2",
        "strategy=Mine",
    ]
    row = grid.rows[1]
    recalls = [max(run.models, key=lambda m: m.validation["recall"]).test["recall"] for run in runs[2:4]]
    assert (grid.part, row.seeds, row.runs) == ("test", [2, 3], ["10", "15"])
    assert (row.mean["recall"], row.spread["recall"]) == pytest.approx((np.mean(recalls), np.std(recalls, ddof=1)))
    assert row.mean["hypervolume"] == pytest.approx(np.mean([run.summary.hypervolume["test"] for run in runs[2:4]]))


def test_a_folder_with_no_run_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"front\.json is missing"):
        find_runs(tmp_path)


def test_runs_are_compared_on_the_objectives_that_they_share(make, made):
    weaker = make(made.dataset, ["recall", "efpr", "di"])
    weaker.all_scores += np.random.default_rng(0).normal(size=weaker.all_scores.shape[1]).astype(np.float32) * 2
    comparison = compare([made.run, weaker.store().run])
    first, second = comparison.runs
    assert (comparison.objectives, comparison.caution) == (["recall", "efpr"], None)
    assert first.hypervolume["test"] > second.hypervolume["test"]
    assert second.dominated > first.dominated == 0

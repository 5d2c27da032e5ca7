import json
from pathlib import Path

import pytest
import yaml

GRID = ("train", "-m", "data.size=3000", "model=paper", "warm_start=30", "steps=3", "logger=none")


def faulty(faults):
    Path("plan.json").write_text(json.dumps(faults))
    folder = Path(__file__).parents[1] / "api" / "faults"
    return "--config-dir", folder, "strategy=faulty", f"strategy.plan='{Path('plan.json').absolute()}'"


def test_each_combination_gets_a_run_on_joblib(cli):
    launcher = ("hydra/launcher=joblib", "hydra.launcher.n_jobs=2", "hydra.launcher.batch_size=4")
    status, printed = cli(*GRID, "seed=0,1", "strategy=mgd,weighted", *launcher, "out=a=b, é")
    configs = [yaml.safe_load(Path(f"a=b, é/{n}/config.yaml").read_text()) for n in range(4)]
    assert status == 0
    assert "seed=1 strategy=weighted" in printed
    assert [(c["seed"], c["strategy"]["_target_"].rpartition(".")[2]) for c in configs] == [
        (0, "Mgd"),
        (0, "Weighted"),
        (1, "Mgd"),
        (1, "Weighted"),
    ]
    assert len(list(Path("a=b, é").glob("*/front.json"))) == 4


def test_a_failed_run_costs_only_itself_and_is_all_that_resuming_repeats(cli):
    status, printed = cli(*GRID, "seed=range(3)", *faulty({"1": "raise"}), "out=grid")
    assert status == 1
    assert "Run 1 (seed=1) failed: Traceback" in printed
    assert sorted(path.parent.name for path in Path("grid").glob("*/front.json")) == ["0", "2"]
    assert cli(*GRID, "seed=range(3)", *faulty({}), "out=grid")[0] == 2
    assert cli(*GRID, "seed=range(3)", *faulty({}), "out=grid", "resume=true")[0] == 0
    assert Path("plan.log").read_text().split() == ["0", "1", "2", "1"]
    status, printed = cli(*GRID, "seed=7,8", *faulty({}), "out=grid", "resume=true")
    assert status == 2
    assert "cannot resume with seed=7" in printed


@pytest.mark.parametrize(
    "words",
    [
        "seed=0,-1",
        "sead=0,1",
        "seed=range(0)",
        "seed=interval(0,1)",
        "strategy=mgd,nothing",
        "seed=0,1 hydra/launcher=nowhere",
        "seed=0,1 resume=true",
    ],
)
def test_a_bad_combination_is_refused_before_any_run(cli, words):
    assert cli(*GRID, *words.split())[0] == 2
    assert not list(Path().iterdir())

import json
from dataclasses import replace
from pathlib import Path

import pytest
import yaml

from fairfront.api import searching

pytestmark = pytest.mark.usefixtures("no_report")
SMALL = ("data.size=1500", "warm_start=20", "steps=2", "logger=none", "objectives=[recall,efpr]")
GRID = ("train", "-m", *SMALL)


def config(folder):
    return yaml.safe_load(Path(folder, "config.yaml").read_text())


def test_each_combination_gets_a_numbered_run(cli):
    status, printed = cli(*GRID, "seed=0,1", "strategy=glob([weighted,constr*])", "out=a=b, é")
    configs = [config(f"a=b, é/{n}") for n in range(4)]
    assert status == 0
    assert "seed=1 strategy=weighted" in printed
    assert [(c["seed"], c["strategy"]["_target_"].rpartition(".")[2]) for c in configs] == [
        (0, "Constrained"),
        (0, "Weighted"),
        (1, "Constrained"),
        (1, "Weighted"),
    ]
    assert len(list(Path("a=b, é").glob("*/front.json"))) == 4
    assert [path.name for path in Path().iterdir()] == ["a=b, é"]


def test_out_can_name_each_runs_folder(cli):
    assert cli("search", "-m", *SMALL, "seed=3,4", "out=run_${seed}")[0] == 0
    assert {path.name: config(path)["seed"] for path in Path().iterdir()} == {"run_3": 3, "run_4": 4}


def test_a_users_folder_is_not_taken_for_the_jobs_records(cli):
    Path("run_3.jobs").mkdir()
    Path("run_3.jobs/notes.txt").write_text("mine")
    assert cli("search", "-m", *SMALL, "seed=3,4", "out=run_${seed}")[0] == 2
    assert Path("run_3.jobs/notes.txt").read_text() == "mine"


def test_sweeps_make_a_grid_too(cli):
    words = ("sweep", "-m", *SMALL, "strategy=weighted", "generations=1", "method.children=1", "seed=0,1", "out=grid")
    assert cli(*words)[0] == 0
    assert [config(path.parents[2])["seed"] for path in sorted(Path("grid").glob("*/jobs/g01-000/*.json"))] == [0, 1]


def test_optuna_is_given_each_runs_figure_and_its_direction(cli):
    pytest.importorskip("optuna")
    optuna = ("hydra/sweeper=optuna", "hydra.sweeper.n_trials=2", "hydra.sweeper.sampler.seed=0")
    assert cli(*GRID, *optuna, "strategy=weighted", "budget=interval(0.05,0.5)", "out=tuned")[0] == 0
    fronts = [json.loads(Path(f"tuned/{n}/front.json").read_text()) for n in range(2)]
    recalls = {front["budget"]: front["models"][0]["validation"]["recall"] for front in fronts}
    found = yaml.safe_load(Path("tuned/jobs/optimization_results.yaml").read_text())
    assert len(set(recalls.values())) > 1
    assert found["best_value"] == max(recalls.values())


def test_a_failed_run_costs_only_itself_and_is_all_that_resuming_repeats(cli, faulty):
    status, printed = cli(*GRID, "seed=range(2)", *faulty({"0": "raise"}), "out=grid")
    assert status == 1
    assert "Run 0 (seed=0) failed: Traceback" in printed
    assert [path.parent.name for path in Path("grid").glob("*/front.json")] == ["1"]
    assert cli(*GRID, "seed=range(2)", *faulty({}), "out=grid")[0] == 2
    assert cli(*GRID, "seed=range(2)", *faulty({}), "out=grid", "resume=true")[0] == 0
    assert Path("plan.log").read_text().split() == ["0", "1", "0"]
    status, printed = cli(*GRID, "seed=7,8", *faulty({}), "out=grid", "resume=true")
    assert status == 2
    assert "cannot resume with seed=7" in printed


def test_a_password_reaches_the_run_and_no_file(cli, monkeypatch):
    source, sources, load = "postgresql://ann:hunter2@db.invalid/shop?table=reviews", [], searching.load_dataset

    def synthetic(_, settings):
        sources.append(settings.data.path)
        return load(None, replace(settings, data=replace(settings.data, path=None)))

    monkeypatch.setattr(searching, "load_dataset", synthetic)
    words = (*SMALL, "logger=tensorboard", "strategy=weighted", f"data.path={source}")
    assert cli("train", "-m", *words, "hydra.output_subdir=.hydra", "out=grid")[0] == 0
    assert cli("sweep", *words, "generations=1", "method.children=1", "out=run")[0] == 0
    status, printed = cli("sweep", "out=run", "resume=true")
    assert status == 2
    assert "give data.path= again" in printed
    assert cli("sweep", "out=run", "resume=true", f"data.path={source}")[0] == 0
    assert sources == [source] * 3
    assert Path("grid/jobs/0/.hydra/config.yaml").exists()
    assert not [path for path in Path().rglob("*") if path.is_file() and b"hunter2" in path.read_bytes()]


@pytest.mark.parametrize(
    "words",
    [
        "seed=0,-1",
        "sead=0,1",
        "seed=range(0)",
        "seed=interval(0,1)",
        "strategy=mgd,nothing",
        "hydra/launcher=nowhere",
        "resume=true",
        "optimize=joy",
        "seed=0,1 steps=1,2 out=run_${seed}",
    ],
)
def test_a_bad_combination_is_refused_before_any_run(cli, words):
    assert cli(*GRID, *words.split())[0] == 2
    assert not list(Path().iterdir())

import json
import sys
from pathlib import Path

import pytest

from fairfront.api import searching
from fairfront.api.outputs import make_folder

pytestmark = pytest.mark.usefixtures("no_report")
SMALL = ("data.size=1500", "warm_start=20", "steps=3", "objectives=[ndcg,efpr]", "logger=none")


def front(out):
    return json.loads(Path(out, "front.json").read_text())


def results(out):
    return {path.parent.name: json.loads(path.read_text()) for path in Path(out).rglob("result.json")}


def test_a_sweep_keeps_the_front_and_its_lineage_and_prepares_data_once(cli, monkeypatch):
    loads, load = [], searching.load_dataset
    monkeypatch.setattr(searching, "load_dataset", lambda *given: loads.append(1) or load(*given))
    assert (
        cli(
            "sweep",
            *SMALL,
            "strategy.solver=scipy",
            "generations=2",
            "method.archive=2",
            "method.children=2",
            "out=run",
        )[0]
        == 0
    )
    generations = json.loads(Path("run/generations.json").read_text())["survivors"]
    models, jobs = front("run")["models"], results("run")
    assert len(loads) == 1
    assert sorted(path.stem for path in Path("run").rglob("*.ckpt")) == sorted(model["id"] for model in models)
    assert len(jobs) == 2 * (len(generations[0]) + len(generations[1]))
    for job, result in jobs.items():
        assert result["model"]["parent"] in [parent["id"] for parent in generations[int(job[1:3]) - 1]]
    assert all(m["parent"] == jobs[m["id"]]["model"]["parent"] for m in models if m["id"] != "g00-000")
    assert not Path("run/dataset.safetensors").exists()


def test_any_path_works_unquoted(cli):
    out = "a=b,c d/é 数 it's ${odd} [x]\\"
    assert (
        cli(
            "sweep", *SMALL, "strategy=weighted", "generations=1", "method.children=1", "out=" + out.replace("$", "\\$")
        )[0]
        == 0
    )
    assert list(results(out)) == ["g01-000"]
    assert [path.name for path in Path().iterdir()] == [Path(out).parts[0]]


def test_failed_and_nan_jobs_cost_only_themselves(cli, faulty):
    faults = faulty({"g01-000": "raise", "g01-001": "nan", "g01-002": "missing"})
    status, printed = cli("sweep", *SMALL, *faults, "generations=1", "method.children=4", "out=run")
    failures = {failure["job"]: failure["traceback"] for failure in front("run")["failures"]}
    assert status == 0
    assert list(failures) == ["g01-000", "g01-001", "g01-002"]
    for (job, traceback), cause in zip(failures.items(), ("planted fault", "not finite", "absent"), strict=True):
        assert job in printed
        assert traceback.startswith("Traceback")
        assert cause in traceback
    assert results("run")["g01-003"]["model"]


@pytest.mark.parametrize("command", [("sweep",), ("search", "method=stochastic")], ids=["sweep", "search"])
def test_if_all_jobs_fail_the_status_is_1_and_resuming_tries_again(cli, faulty, command):
    status, printed = cli(*command, *SMALL, *faulty({"*": "raise"}), "generations=1", "method.children=2", "out=run")
    assert status == 1
    assert "g01-001: RuntimeError: planted fault" in printed
    assert all("Traceback" in result["error"] for result in results("run").values())
    faulty({})
    assert cli(command[0], "out=run", "resume=true")[0] == 0
    assert front("run")["failures"] == []


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ("hydra/launcher=nowhere", "joblib"),
        ("hydra/launcher=joblib,basic", "hydra/launcher"),
        ("hydra.launcher.n_jobs=2", "n_jobs"),
        ("+hydra.launcher.n_jobs=2", "n_jobs"),
        ("hydra/launcher=joblib hydra.launcher.n_jobs=many", "many"),
        ("hydra/launcher=joblib hydra.launcher.n_jobs=0", "n_jobs"),
        ("hydra/launcher=joblib hydra.launcher.prefer=cats", "cats"),
        ("hydra/launcher=submitit_slurm", "sbatch"),
        ("hydra/sweeper=basic", "hydra/sweeper"),
        ("hydra.sweep.dir=elsewhere", "out="),
        ("hydra.nothing=1", "nothing"),
    ],
)
def test_bad_hydra_keys_are_refused_before_any_work(cli, monkeypatch, words, named):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent))
    monkeypatch.delattr(searching, "load_dataset")
    status, printed = cli("sweep", *words.split(), "out=run")
    assert status == 2
    assert named in printed
    assert not list(Path().iterdir())


def test_runs_that_start_in_the_same_second_get_separate_folders(monkeypatch):
    monkeypatch.setattr("time.strftime", lambda _: "now")
    assert len({make_folder(None, "sweep") for _ in range(3)}) == 3

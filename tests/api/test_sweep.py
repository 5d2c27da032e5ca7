import json
import sys
from pathlib import Path

import moocore
import pytest
import yaml

from fairfront.api import searching
from fairfront.api.outputs import make_folder
from fairfront.methods.jobs import launch_all

SMALL = ("data.size=3000", "model=paper", "warm_start=30", "steps=3", "objectives=[ndcg,efpr]", "logger=none")
# One batch goes to one worker, so only that worker pays for importing torch.
JOBLIB = ("hydra/launcher=joblib", "hydra.launcher.n_jobs=2", "hydra.launcher.batch_size=2")


def faulty(faults):
    Path("plan.json").write_text(json.dumps(faults))
    folder = Path(__file__).with_name("faults")
    return "--config-dir", folder, "strategy=faulty", f"strategy.plan='{Path('plan.json').absolute()}'"


def front(out):
    return json.loads(Path(out, "front.json").read_text())


def results(out):
    return {path.parent.name: json.loads(path.read_text()) for path in Path(out).rglob("result.json")}


def test_a_sweep_keeps_the_front_and_its_lineage_and_prepares_data_once(cli, monkeypatch):
    loads, load = [], searching.load_dataset
    monkeypatch.setattr(searching, "load_dataset", lambda *given: loads.append(1) or load(*given))
    assert cli("sweep", *SMALL, "strategy.solver=scipy", "generations=2", "method.archive=2", "out=run")[0] == 0
    generations = json.loads(Path("run/generations.json").read_text())["survivors"]
    models, jobs = front("run")["models"], results("run")
    assert len(loads) == 1
    assert sorted(path.stem for path in Path("run").rglob("*.ckpt")) == sorted(model["id"] for model in models)
    assert len(jobs) == 3 * (len(generations[0]) + len(generations[1]))
    for job, result in jobs.items():
        assert result["model"]["parent"] in [parent["id"] for parent in generations[int(job[1:3]) - 1]]
    assert all(m["parent"] == jobs[m["id"]]["model"]["parent"] for m in models if m["id"] != "g00-000")
    assert not Path("run/dataset.safetensors").exists()


@pytest.mark.parametrize("out", ["a=b,c d/é 数", "it's ${odd} [x]\\"])
def test_any_path_works_unquoted(cli, out):
    assert cli("sweep", *SMALL, "strategy=weighted", "generations=1", "method.children=1", f"out={out}")[0] == 0
    assert list(results(out)) == ["g01-000"]
    assert [path.name for path in Path().iterdir()] == [Path(out).parts[0]]


def test_submitit_finds_the_same_front(cli):
    words = ("sweep", *SMALL, *faulty({}), "generations=1", "method.children=1")
    assert cli(*words, "out=here")[0] == 0
    assert cli(*words, "hydra/launcher=submitit_local", "out=a=b, é")[0] == 0
    assert results("a=b, é") == results("here")
    assert front("a=b, é")["models"] == front("here")["models"]


def test_failed_and_nan_jobs_cost_only_themselves(cli):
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


def test_a_dead_worker_costs_only_its_job(cli):
    faults = faulty({"g01-001": "die"})
    assert cli("sweep", *SMALL, *faults, *JOBLIB, "generations=1", "method.children=2", "out=run")[0] == 0
    (failure,) = front("run")["failures"]
    assert failure["job"] == "g01-001"
    assert "TerminatedWorkerError" in failure["traceback"]
    assert results("run")["g01-000"]["model"]


@pytest.mark.parametrize("killers", [[], [0], [63], [5, 6, 40]])
def test_the_siblings_of_a_dead_job_stay_parallel(killers):
    done, launches = set(), []

    def launch(jobs):
        launches.append(jobs)
        if any(int(job) in killers for job in jobs):
            raise RuntimeError("a worker died")
        done.update(jobs)

    dead = dict(launch_all(launch, [str(i) for i in range(64)], done.__contains__))
    assert list(map(int, dead)) == killers
    assert len(done) == 64 - len(killers)
    assert len(launches) <= 1 + 12 * len(killers)


@pytest.mark.parametrize("command", [("sweep",), ("search", "method=stochastic")], ids=["sweep", "search"])
def test_if_all_jobs_fail_the_status_is_1_and_resuming_tries_again(cli, command):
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


def test_a_launcher_is_not_ignored_by_a_search(cli):
    status, printed = cli("search", "hydra/launcher=joblib")
    assert status == 2
    assert "fairfront sweep" in printed


def test_cfg_prints_the_config_and_runs_nothing(cli):
    status, printed = cli("sweep", "generations=3", *JOBLIB, "--cfg", "job")
    assert status == 0
    assert yaml.safe_load(printed)["generations"] == 3
    assert not list(Path().iterdir())


def test_runs_that_start_in_the_same_second_get_separate_folders(monkeypatch):
    monkeypatch.setattr("time.strftime", lambda _: "now")
    assert len({make_folder(None, "sweep") for _ in range(3)}) == 3


def test_weights_are_pruned_only_in_this_run_and_after_the_manifest_is_written(cli, monkeypatch):
    unlink, pruned = Path.unlink, []

    def checked(path, missing_ok=False):
        if path.suffix == ".ckpt":
            last = json.loads(Path("run/generations.json").read_text())["survivors"][-1]
            assert path.parent == Path("run/weights")
            assert path.stem not in [survivor["id"] for survivor in last]
            pruned.append(path)
        unlink(path, missing_ok)

    monkeypatch.setattr(Path, "unlink", checked)
    assert cli("sweep", *SMALL, "strategy=weighted", "generations=2", "method.archive=1", "out=run")[0] == 0
    assert len(pruned) == 6


def test_hypervolume_is_computed_once_a_generation(cli, monkeypatch):
    calls, hypervolume = [], moocore.hypervolume
    monkeypatch.setattr(moocore, "hypervolume", lambda *a, **k: calls.append(1) or hypervolume(*a, **k))
    monkeypatch.setattr("fairfront.report.write_report", lambda *_: None)
    words = ("search", "method=stochastic", *SMALL, "logger=tensorboard", "strategy=weighted", "generations=3")
    assert cli(*words, "out=run")[0] == 0
    assert len(calls) == 3 + len(front("run")["hypervolume"])

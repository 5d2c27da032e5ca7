import contextlib
import importlib
import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from filelock import FileLock
from omegaconf import OmegaConf

from fairfront.api.application import outside_allocation
from fairfront.api.outputs import locked
from fairfront.api.request import Request
from fairfront.front.jobs import result_path
from fairfront.front.run import Folder

FAULTS = Path(__file__).with_name("faults")
JOBLIB = ("hydra/launcher=joblib", "hydra.launcher.n_jobs=2")


@pytest.fixture
def toy(monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(FAULTS)
    monkeypatch.setenv("PYTHONPATH", str(FAULTS), prepend=os.pathsep)
    return lambda faults: importlib.import_module("toy").Toy(Request("sweep"), Folder(tmp_path), faults)


def results():
    return {path.parent.name: json.loads(path.read_text()) for path in Path("jobs").glob("*/result.json")}


def test_a_dead_worker_costs_only_its_job(toy):
    launches = toy({"1": "die"}).run(5, *JOBLIB)
    errors = {job: result["error"] for job, result in results().items()}
    assert "TerminatedWorkerError" in errors.pop("1")
    assert errors == dict.fromkeys("0234")
    assert len(launches) == 2


@pytest.mark.parametrize(("dying", "submissions"), [([], 1), (range(8), 2), ([3], 2), (None, 1)])
def test_jobs_that_a_cluster_kills_are_submitted_twice_at_most(toy, dying, submissions):
    task, launches = toy({}), []

    def launch(jobs):
        launches.append(jobs)
        for job in jobs * (dying is not None):  # or else the cluster refuses them
            result_path(task.folder, job).parent.mkdir(parents=True, exist_ok=True)
            result_path(task.folder, job).with_name(".started").touch() if int(job) in dying else task.work(job)
        raise RuntimeError("time limit")

    task.see_through(list("01234567"), launch)
    failed = [int(job) for job, result in results().items() if "time limit" in str(result["error"])]
    assert sorted(failed) == list(range(8) if dying is None else dying)
    assert len(launches) == submissions


def test_a_job_waits_for_its_copy_from_a_killed_sweep_and_keeps_that_result(toy):
    task = toy({})
    (result := result_path(task.folder, "0")).parent.mkdir(parents=True)
    with ThreadPoolExecutor() as pool:
        with locked(result.parent):
            late = pool.submit(task, OmegaConf.create({"job": "0"}))
            with pytest.raises(TimeoutError):
                late.result(0.2)
            result.write_text("first")
        late.result()
    assert result.read_text() == "first"


def test_a_worker_ends_with_its_killed_sweep(toy):
    script = f"""
import pathlib, toy, fairfront.front.run as run
toy.Toy(toy.Request("sweep"), run.Folder(pathlib.Path.cwd()), {{"0": "kill the owner"}}).run(1, *{JOBLIB})
"""
    sweep = subprocess.Popen([sys.executable, "-c", script], start_new_session=True, stderr=subprocess.DEVNULL)
    try:
        assert sweep.wait() == -signal.SIGKILL
        with FileLock("jobs/0/.lock", timeout=120):  # the worker holds it for as long as it lives
            assert not results()
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(sweep.pid, signal.SIGKILL)


def test_submitted_jobs_inherit_nothing_of_an_allocation(toy, monkeypatch):
    for name in ("SLURM_JOB_ID", "SLURM_NTASKS", "SLURM_CONF"):
        monkeypatch.setenv(name, "2")
    with outside_allocation(submitting=True):
        toy({}).run(1, "hydra/launcher=submitit_local")
    assert results()["0"]["slurm"] == ["SLURM_CONF"]
    assert os.environ["SLURM_NTASKS"] == os.environ["SLURM_CONF"] == "2"

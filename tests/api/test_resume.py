import itertools
import json
import resource
import signal
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import pytest

from fairfront.api.config import Request
from fairfront.api.launching import Task
from fairfront.api.outputs import in_turn, locked

SMALL = ("model=paper", "warm_start=30", "steps=3", "objectives=[ndcg,efpr]", "method.children=2", "method.archive=1")
SWEEP = ("sweep", "data.size=3000", *SMALL, "generations=2")
SEARCH = ("search", "method=stochastic", *SWEEP[1:])


class Killed(BaseException):
    pass


@pytest.fixture(autouse=True)
def _no_report(monkeypatch):
    monkeypatch.setattr("fairfront.report.write_report", lambda *_: None)


def faulty(faults):
    Path("plan.json").write_text(json.dumps(faults))
    folder = Path(__file__).with_name("faults")
    return "--config-dir", str(folder), "strategy=faulty", f"strategy.plan='{Path('plan.json').absolute()}'"


def outcome(out):
    """All that an interruption must not change."""
    summary = json.loads(Path(out, "front.json").read_text())
    files = [path for name in ("*.ckpt", "result.json", ".*.partial") for path in Path(out).rglob(name)]
    return summary | {"seconds": None}, {path.relative_to(out): path.read_bytes() for path in files}


def finished(out):
    return {path: path.stat().st_ino for path in Path(out).rglob("result.json")}


@pytest.mark.parametrize(("command", "stride"), [(SEARCH, 4), (SWEEP, 9)], ids=["search", "sweep"])
def test_a_run_killed_between_writes_resumes_to_the_same_front(cli, monkeypatch, command, stride):
    words, replace = (*command, "strategy=weighted", "logger=none"), Path.replace
    assert cli(*words, "out=alone")[0] == 0
    for last in itertools.count(0, stride):
        writes = itertools.count()

        def dying(scratch, path, last=last, writes=writes):
            if next(writes) == last:
                replace(scratch, scratch.with_name(f".left{scratch.name}"))  # a real kill cleans nothing up
                raise Killed
            return replace(scratch, path)

        with monkeypatch.context() as patch:
            patch.setattr(Path, "replace", dying)
            try:
                cli(*words, f"out={last}")
                break
            except Killed:
                before = finished(str(last))
        assert cli(*words, f"out={last}", "resume=true")[0] == 0
        assert outcome(str(last)) == outcome("alone")
        assert before.items() <= finished(str(last)).items()
    assert last > 15


def test_a_sweep_whose_own_process_is_killed_resumes_at_once(cli):
    assert cli(*SWEEP, *faulty({}), "out=alone")[0] == 0
    Path("plan.log").unlink()
    joblib = ("hydra/launcher=joblib", "hydra.launcher.n_jobs=2", "hydra.launcher.batch_size=2")
    command = [sys.executable, "-m", "fairfront", *SWEEP, *faulty({"g02-001": "kill_sweep"}), *joblib, "out=run"]
    assert subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL).returncode == -signal.SIGKILL
    done = [path.parent.name for path in finished("run")]
    assert cli("sweep", "out=run", "resume=true", "hydra/launcher=basic")[0] == 0
    assert outcome("run") == outcome("alone")
    starts = Counter(Path("plan.log").read_text().split())
    assert len(done) >= 2
    assert all(starts[job] == 1 for job in done)


def test_a_job_waits_for_its_copy_from_a_killed_sweep_and_keeps_that_result(tmp_path):
    class Late(Task):
        def work(self, job):
            raise RuntimeError("the job ran twice")

    task = Late(Request("sweep"), tmp_path)
    with ThreadPoolExecutor() as pool:
        with in_turn(tmp_path / "job"):
            late = pool.submit(task, SimpleNamespace(job="job"))
            with pytest.raises(TimeoutError):
                late.result(0.2)
            task.result("job").write_text("first")
        late.result()
    assert task.result("job").read_text() == "first"


def test_signals_and_a_full_disk_in_training_stop_the_run_and_fail_no_job(cli):
    command, job = (*SWEEP, "generations=1"), "g01-001"
    assert cli(*command, *faulty({}), "out=alone")[0] == 0
    stops = (("SIGTERM", 143, "resume=true"), ("SIGINT", 130, "resume=true"), ("full", 1, "No space left"))
    for fault, expected, message in stops:
        status, printed = cli(*command, *faulty({job: fault}), "out=run", "resume=true")
        assert status == expected
        assert message in printed
        assert "Traceback" not in printed
    assert cli(*command, *faulty({}), "out=run", "resume=true")[0] == 0
    assert outcome("run") == outcome("alone")


def test_a_write_that_the_disk_refuses_leaves_a_run_that_resumes(cli):
    words, limits = (*SWEEP, "generations=1", "strategy=weighted"), resource.getrlimit(resource.RLIMIT_FSIZE)
    assert cli(*words, "out=alone")[0] == 0
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, limits[1]))
    try:
        status, printed = cli(*words, "out=run")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert status == 1
    assert "File too large" in printed
    assert cli(*words, "out=run", "resume=true")[0] == 0
    assert outcome("run") == outcome("alone")


def test_resuming_refuses_other_keys_data_and_commands(cli, reviews):
    def refusal(*words):
        status, printed = cli(*words, "out=run")
        assert status == 2
        return printed

    reviews.to_csv("reviews.csv", index=False)
    assert cli("sweep", "data.path=reviews.csv", *SMALL, *faulty({"*": "full"}), "out=run")[0] == 1
    assert "resume=true" in refusal("sweep")
    assert "cannot resume with method.variance=0.5" in refusal("sweep", "resume=true", "method.variance=0.5")
    assert "started by `fairfront sweep`" in refusal("search", "resume=true")
    with locked(Path("run")):
        assert "Another run is working" in refusal("sweep", "resume=true")
    reviews[1:].to_csv("reviews.csv", index=False)
    assert "its data has changed" in refusal("sweep", "resume=true")


def test_resuming_a_finished_run_changes_nothing(cli):
    assert cli(*SEARCH, "strategy=weighted", "out=run")[0] == 0
    before = Path("run/front.json").read_bytes()
    assert cli("search", "out=run", "resume=true")[0] == 0
    assert Path("run/front.json").read_bytes() == before


def test_resuming_leaves_a_folder_that_holds_no_run(cli):
    Path("run").mkdir()
    Path("run/notes.txt").touch()
    assert cli("sweep", "out=run", "resume=true")[0] == 2
    assert cli("sweep", "resume=true")[0] == 2

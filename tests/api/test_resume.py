import itertools
import json
import resource
import signal
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from fairfront.api.outputs import locked

pytestmark = pytest.mark.usefixtures("no_report")
SMALL = ("logger=none", "warm_start=20", "steps=3", "objectives=[ndcg,efpr]", "method.children=2", "method.archive=1")
SWEEP = ("sweep", "data.size=1500", *SMALL, "generations=2")
SEARCH = ("search", "method=stochastic", *SWEEP[1:])


class Killed(BaseException):
    pass


def outcome(out):
    """All that an interruption must not change."""
    summary = json.loads(Path(out, "front.json").read_text())
    files = [path for name in ("*.ckpt", "result.json", ".*.partial") for path in Path(out).rglob(name)]
    return summary | {"seconds": None}, {path.relative_to(out): path.read_bytes() for path in files}


def finished(out):
    return {path: path.stat().st_ino for path in Path(out).rglob("result.json")}


@pytest.mark.parametrize(("command", "stride"), [(SEARCH, 9), (SWEEP, 16)], ids=["search", "sweep"])
def test_a_run_killed_between_writes_resumes_to_the_same_front(cli, monkeypatch, command, stride):
    words, replace = (*command, "strategy=weighted"), Path.replace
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


def test_a_sweep_that_is_stopped_in_any_way_fails_no_job_and_repeats_none(cli, faulty):
    words, job = (*SWEEP, "generations=1", "out=run", "resume=true"), "g01-001"
    assert cli(*words, *faulty({}), "out=alone")[0] == 0
    Path("plan.log").unlink()
    for fault, expected, message in (("SIGINT", 130, "resume=true"), ("full", 1, "No space left")):
        status, printed = cli(*words, *faulty({job: fault}))
        assert status == expected
        assert message in printed
        assert "Traceback" not in printed
    # With the basic launcher, a job's signal goes to the sweep itself, at a known step.
    command = [sys.executable, "-m", "fairfront", *words, *faulty({job: "SIGKILL"})]
    assert subprocess.run(command, capture_output=True).returncode == -signal.SIGKILL
    assert cli(*words, *faulty({}))[0] == 0
    assert outcome("run") == outcome("alone")
    assert Counter(Path("plan.log").read_text().split()) == {"g01-000": 1, job: 4}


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


def test_resuming_refuses_other_keys_data_and_commands(cli, faulty, reviews):
    def refusal(*words):
        status, printed = cli(*words, "out=run")
        assert status == 2
        return printed

    reviews[:1500].to_csv("reviews.csv", index=False)
    assert cli("sweep", "data.path=reviews.csv", *SMALL, *faulty({"*": "full"}), "out=run")[0] == 1
    assert "resume=true" in refusal("sweep")
    assert "cannot resume with method.variance=0.5" in refusal("sweep", "resume=true", "method.variance=0.5")
    assert "started by `fairfront sweep`" in refusal("search", "resume=true")
    with locked(Path("run")):
        assert "Another run is working" in refusal("sweep", "resume=true")
    reviews[1:1500].to_csv("reviews.csv", index=False)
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

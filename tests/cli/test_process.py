"""The console script, as a process."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

# What Windows and the install for scoring lack.
LACKING = "import sys; sys.modules.update(dict.fromkeys({!r})); from fairfront.cli import script; script()"


def python(*words, **environment):
    command = [sys.executable, *map(str, words)]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment, errors="replace")


def test_help_needs_no_library():
    done = python("-c", LACKING.format(["fcntl", "numpy", "hydra", "rich"]), "search", "--help")
    assert done.returncode == 0, done.stderr


def test_light_commands_need_no_training_stack_and_the_others_say_what_to_install(front, reviews):
    reviews[:1000].to_csv("t.csv", index=False)
    script = f"""
import sys
sys.modules.update(dict.fromkeys(["torch", "pytorch_lightning", "scipy", "matplotlib", "moocore", "filelock"]))
from fairfront.cli import main
assert main(["select", "run={front.path}", "out=d"]) == 0
assert main(["score", "model=d", "data.path=t.csv", "history=none", "out=s.csv"]) == 0
assert main(["sample", "data.path=s.csv", "size=100"]) == 0
assert main(["audit", "data.path=s.csv", "resamples=20"]) == 0
assert "pandas" not in sys.modules
sys.exit(main(["search", "data.path=t.csv", "out=run"]))
"""
    done = python("-c", script)
    assert done.returncode == 2, done.stderr
    assert "pip install" in done.stderr
    assert not Path("run").exists()


def test_a_narrow_encoding_and_the_profiler_are_no_trouble(reviews):
    scored = reviews[:600].assign(score=lambda t: t.label + t.rating / 4, group=["数", "é"] * 300)
    scored.to_csv("t.csv", index=False)
    words = ("-m", "cProfile", "-o", "profile", "-m", "fairfront", "audit", "data.path=t.csv", "resamples=20")
    done = python(*words, PYTHONIOENCODING="cp1252")
    assert (done.returncode, done.stderr) == (0, "")
    assert r"\u6570" in done.stdout
    assert Path("profile").stat().st_size


@pytest.mark.parametrize("screen", [False, True])
def test_a_closed_pipe_is_silent(front, screen):
    read, write = os.pipe()
    os.close(read)
    words = ["select", f"run={front.path}"] if screen else ["--help"]
    done = subprocess.run([sys.executable, "-m", "fairfront", *words], stdout=write, stderr=subprocess.PIPE)
    os.close(write)
    assert (done.returncode, done.stderr) == (141, b"")


def test_a_hang_up_unwinds_the_command_and_a_plug_in_keeps_its_hook_and_its_log():
    Path("mine/experiment").mkdir(parents=True)
    Path("mine/experiment/own.yaml").write_text("_target_: plug.run")
    Path("mine/plug.py").write_text("""
import atexit, signal
log = open("plug.log", "w")
atexit.register(log.write, "hook")
def run(config, progress):
    try:
        assert signal.getsignal(signal.SIGTERM).__code__ is signal.getsignal(signal.SIGHUP).__code__
        signal.raise_signal(signal.SIGHUP)
    finally:
        log.write("unwound, ")
""")
    done = python("-m", "fairfront", "search", "--config-dir", "mine", "experiment=own")
    assert (done.returncode, done.stderr) == (129, "fairfront: interrupted.\n")
    assert Path("plug.log").read_text() == "unwound, hook"


def test_a_terminal_that_closes_during_score_leaves_nothing(front, reviews):
    front.select(out="d")
    reviews[:500].to_csv("t.csv.bz2", index=False)
    Path("scratch").mkdir()
    script = """
import signal
from fairfront.cli import script
from fairfront.tables import TableWriter, cells
cells.IN_MEMORY = 0
TableWriter.add = lambda *_: signal.raise_signal(signal.SIGHUP)
script()
"""
    words = "score", "model=d", "data.path=t.csv.bz2", "history=none", "out=s.csv"
    done = python("-c", script, *words, TMPDIR=str(Path("scratch").absolute()))
    assert (done.returncode, done.stderr) == (129, "fairfront: interrupted.\n")
    assert {path.name for path in [*Path().iterdir(), *Path("scratch").iterdir()]} == {"d", "scratch", "t.csv.bz2"}

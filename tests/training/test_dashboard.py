import errno
import json
import os
from itertools import combinations
from pathlib import Path

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.summary.writer.record_writer import RecordWriter

from fairfront.training.dashboard import open_dashboard

SMALL = ("data.size=3000", "model=paper", "warm_start=30", "steps=3")
ALL = ("recall", "ndcg", "di", "efpr", "efnr", "xndcg")


def events(folder):
    return EventAccumulator(str(folder)).Reload()


def wandb_runs(out):
    """The records of each offline run, by its name."""
    from wandb.proto.wandb_internal_pb2 import Record

    runs = {}
    for file in Path(out).rglob("*.wandb"):
        # After a 7-byte header come 32 KiB blocks of fragments: a checksum, a length, a kind and the data.
        content, at, pending, records = file.read_bytes(), 7, b"", []
        while at + 7 <= len(content):
            size, kind = int.from_bytes(content[at + 4 : at + 6], "little"), content[at + 6]
            pending, at = pending + content[at + 7 : at + 7 + size], at + 7 + size
            if kind in (1, 4):
                records.append(Record.FromString(pending))
                pending = b""
            at += -at % 2**15 if -at % 2**15 < 7 else 0
        run = next(record.run for record in records if record.HasField("run"))
        runs[run.display_name] = {
            "id": run.run_id,
            "group": run.run_group,
            "status": next(record.exit.exit_code for record in records if record.HasField("exit")),
            "keys": {item.key or item.nested_key[0] for record in records for item in record.history.item},
        }
    return runs


@pytest.fixture
def _offline_wandb(tmp_path, monkeypatch):
    import wandb

    for name in ("CACHE", "CONFIG", "DATA"):
        monkeypatch.setenv(f"WANDB_{name}_DIR", str(tmp_path / "wandb-home"))
    yield
    wandb.teardown()


def test_training_logs_every_objective_and_the_gradients(cli):
    optimised = ("ndcg", "efpr", "di")
    words = ("objectives=[ndcg,efpr,di]", "strategy.solver=scipy", "trainer.log_every=1")
    assert cli("train", *SMALL, *words, "out=run")[0] == 0
    log = events("run/tensorboard")
    for tag in (f"{part}/{name}" for part in ("train", "validation") for name in ALL):
        assert [event.step for event in log.Scalars(tag)][-3:] == [61, 62, 63]  # a small table is warm-started twice
    assert sum(log.Scalars(f"weight/{name}")[-1].value for name in optimised) == pytest.approx(1, abs=1e-4)
    assert all(log.Scalars(f"gradient_norm/{name}")[-1].value > 0 for name in optimised)
    assert all(abs(log.Scalars(f"cosine/{a}_{b}")[-1].value) <= 1.0001 for a, b in combinations(optimised, 2))


@pytest.mark.parametrize("command", [("sweep",), ("search", "method=stochastic")], ids=["sweep", "search"])
def test_the_front_is_logged_by_generation(cli, command):
    words = ("objectives=[ndcg,efpr]", "strategy=weighted", "generations=2", "method.children=1")
    assert cli(*command, *SMALL, *words, "out=run")[0] == 0
    log, front = events("run/tensorboard"), json.loads(Path("run/front.json").read_text())
    assert [event.step for event in log.Scalars("front/hypervolume")] == [1, 2]
    assert log.Scalars("front/hypervolume")[-1].value == pytest.approx(front["hypervolume"]["validation"])
    assert log.Scalars("front/models")[-1].value == len(front["models"])
    rows = log.Tensors("front/points/text_summary")[-1].tensor_proto.string_val[0].splitlines()
    assert len(rows) == 2 + len(front["models"])
    if command == ("sweep",):
        assert events("run/tensorboard/g02-000").Scalars("validation/xndcg")


def test_no_logger_writes_no_events(cli):
    assert cli("train", *SMALL, "strategy=weighted", "logger=none", "out=run")[0] == 0
    assert not Path("run/tensorboard").exists()


@pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")
def test_a_disk_that_fills_under_tensorboard_raises_one_os_error(tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "full")

    def log():
        with open_dashboard(["tensorboard"], "", tmp_path, None, {}) as dashboard:
            dashboard.log({"x": 0}, 0)
            monkeypatch.setattr(RecordWriter, "write", full)
            for step in range(100):
                dashboard.log({"x": 0}, step)

    with pytest.raises(OSError, match="full"):
        log()


@pytest.mark.usefixtures("_offline_wandb")
def test_three_jobs_in_one_process_with_one_failing_are_three_wandb_runs(cli):
    Path("plan.json").write_text('{"g01-001": "raise"}')
    faults = (
        "--config-dir",
        Path(__file__).parents[1] / "api" / "faults",
        "strategy=faulty",
        "strategy.plan=plan.json",
    )
    assert cli("sweep", *SMALL, *faults, "generations=1", "logger=wandb", "out=swept")[0] == 0
    runs = wandb_runs("swept")
    assert len({run["id"] for run in runs.values()}) == 4
    assert {run["group"] for run in runs.values()} == {"swept"}
    assert {"front/hypervolume", "front/points"} <= runs.pop("swept")["keys"]
    assert {name: run["status"] for name, run in runs.items()} == {"g01-000": 0, "g01-001": 1, "g01-002": 0}
    assert {"train/di", "validation/di", "weight/di", "gradient_norm/di", "cosine/di_efpr"} <= runs["g01-002"]["keys"]


@pytest.mark.usefixtures("_offline_wandb")
def test_the_wandb_runs_of_a_grid_share_a_group(cli):
    assert cli("train", "-m", *SMALL, "strategy=weighted", "seed=0,1", "logger=wandb", "out=grid")[0] == 0
    assert {name: run["group"] for name, run in wandb_runs("grid").items()} == {"0": "grid", "1": "grid"}


@pytest.mark.parametrize(("chosen", "used"), [(None, "false"), ("true", "true")])
def test_wandb_reports_no_errors_unasked_and_a_refusal_names_the_remedy(cli, monkeypatch, chosen, used):
    import wandb

    def refuse(**_):
        raise wandb.errors.UsageError(f"no API key, reporting {os.environ['WANDB_ERROR_REPORTING']}")

    monkeypatch.setattr(wandb, "init", refuse)
    monkeypatch.delenv("WANDB_ERROR_REPORTING")
    if chosen:
        monkeypatch.setenv("WANDB_ERROR_REPORTING", chosen)
    status, printed = cli("train", *SMALL, "logger=wandb", "out=run")
    assert status == 2
    assert f"reporting {used}" in printed
    assert "WANDB_MODE=offline" in printed

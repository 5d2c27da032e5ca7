import json
import os
import sys
import threading
from itertools import combinations
from pathlib import Path

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from fairfront.errors import FairfrontError

SMALL = ("data.size=3000", "model=paper", "view=hindsight", "warm_start=10", "steps=3")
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
            "host": run.host,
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


def curve(log, tag):
    return {event.step: event.value for event in log.Scalars(tag)}


def test_training_logs_exact_measures_losses_and_the_strategys_state(search):
    optimised, hooks = ["ndcg", "efpr", "di"], (sys.excepthook, threading.excepthook)
    keys = {"strategy.solver": "scipy", "trainer.log_every": 1, "model.decay": 1e5, "logger": "tensorboard"}
    made = search(strategy="mgd", objectives=optimised, **keys)
    summary, log = made.go(), events(made.folder.path / "tensorboard")
    assert summary.warm_start["steps"] == 10 * len(made.training.variants) > 10
    for name in ALL:
        assert [event.step for event in log.Scalars(f"validation/{name}")] == [4, 8, 10, 11, 12, 13]
        assert curve(log, f"validation/{name}")[13] == pytest.approx(summary.models[0].validation[name], abs=1e-6)
    assert curve(log, "phase") == {0: 0, 4: 0, 8: 0, 10: 0, 11: 1, 12: 1, 13: 1}
    for tag in ("loss/train/ndcg", "loss/validation/di", "solver/residual"):
        assert list(curve(log, tag)) == [11, 12, 13]
    assert 0 < curve(log, "stopping/squared_norm")[13] <= 1
    assert sum(curve(log, f"weight/{name}")[13] for name in optimised) == pytest.approx(1, abs=1e-4)
    assert all(curve(log, f"gradient_norm/{name}")[13] > 0 for name in optimised)
    assert all(abs(curve(log, f"cosine/{a}_{b}")[13]) <= 1.0001 for a, b in combinations(optimised, 2))
    assert b"strategy/solver" in log.PluginTagToContent("hparams")["_hparams_/session_start_info"]
    assert (sys.excepthook, threading.excepthook) == hooks


def test_logging_changes_no_result(search):
    logged, silent = (search(logger=logger, view="live") for logger in ("tensorboard", "none"))
    assert logged.go().models == silent.go().models
    assert logged.folder.members.read_bytes() == silent.folder.members.read_bytes()
    assert max(curve(events(logged.folder.path / "tensorboard"), "phase").values()) == 2
    assert not (silent.folder.path / "tensorboard").exists()


def test_each_walk_has_its_own_curve(search):
    keys = {"strategy.solver": "scipy", "strategy.beta": [0, 1], "logger": "tensorboard", "warm_start": 40}
    made = search("search", method="predictor_corrector", strategy=None, objectives=["ndcg", "efpr"], steps=10, **keys)
    made.go()
    log = events(made.folder.path / "tensorboard")
    along, against = (curve(log, f"validation/efpr/{way}_beta_0")[50] for way in ("along", "against"))
    assert along == curve(log, "validation/efpr")[50] < against - 0.03
    assert curve(log, "solver/residual/along_beta_0")[50] > 0


@pytest.mark.parametrize("command", [("sweep",), ("search", "method=stochastic")], ids=["sweep", "search"])
def test_the_front_is_logged_by_generation(cli, command):
    words = ("objectives=[ndcg,efpr]", "strategy=weighted", "generations=2", "method.children=1")
    assert cli(*command, *SMALL[:-1], *words, "out=run")[0] == 0
    log, front = events("run/tensorboard"), json.loads(Path("run/front.json").read_text())
    assert list(curve(log, "front/hypervolume")) == [1, 2]
    assert curve(log, "front/hypervolume")[2] == pytest.approx(front["hypervolume"]["validation"])
    assert curve(log, "front/models")[2] == len(front["models"])
    rows = log.Tensors("front/points/text_summary")[-1].tensor_proto.string_val[0].decode().splitlines()
    assert [row.split(" | ")[0] for row in rows[2:]] == [model["id"] for model in front["models"]]
    if command == ("sweep",):
        assert len(curve(events("run/tensorboard/g02-000"), "validation/xndcg")) >= 4


@pytest.mark.usefixtures("_offline_wandb")
def test_each_job_is_a_wandb_run_and_a_failed_job_a_failed_run(search):
    made = search("sweep", logger="wandb", generations=1)
    with made.logging(made.folder, {}):
        first, second, _ = (evolution := made.evolution(made.folder)).pending()
        made.finish(evolution.candidates(), made.folder)
    made.train_child(made.folder, first, {})
    made.strategy.fairness = float("nan")
    with pytest.raises(FairfrontError):
        made.train_child(made.folder, second, {})
    runs, name = wandb_runs(made.folder.path), made.folder.path.name
    assert len({run["id"] for run in runs.values()}) == 3
    assert {run["group"] for run in runs.values()} == {name}
    assert {name: run["status"] for name, run in runs.items()} == {name: 0, first: 0, second: 1}
    assert {"loss/train/di", "validation/di", "weight/di", "gradient_norm/di", "cosine/di_efpr"} <= runs[first]["keys"]


@pytest.mark.usefixtures("_offline_wandb")
def test_loggers_get_hyperparameters_and_nothing_of_the_data_or_the_machine(search, reviews):
    table = reviews.assign(device=[f"hunter2-{user % 900}" for user in reviews.user_id])
    keys = {"logger.kinds": ["tensorboard", "wandb"], "data.links": ["device"], "out": "postgresql://me:hunter2@db/x"}
    made = search(table=table, view="live", **keys)
    made.go()
    (run,) = wandb_runs(made.folder.path).values()
    assert {"front/hypervolume", "front/points", "phase"} <= run["keys"]
    assert run["host"] in ("", "fairfront")
    sent = [
        path for path in made.folder.path.glob("wandb/offline-*/**/*") if path.is_file() and "logs" not in path.parts
    ]
    assert not {path.name for path in sent} & {"requirements.txt", "wandb-metadata.json", "output.log"}
    content = b"".join(path.read_bytes() for path in (*sent, *made.folder.path.glob("tensorboard/*")))
    assert b"fairness" in content
    for secret in ("hunter2", "device", sys.executable):
        assert secret.encode() not in content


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

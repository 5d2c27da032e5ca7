"""Hydra's own flags, interpolations and hooks."""

import json
import logging
from pathlib import Path

import pytest
import yaml

from fairfront.api import config

SECRET = "postgresql://ann:hunter2@db.invalid/shop?table=reviews"


def shown(cli, *words):
    status, printed = cli(*words)
    assert status == 0, printed
    return yaml.safe_load(printed)


def test_cfg_shows_what_was_typed_and_runs_nothing(cli, monkeypatch):
    monkeypatch.setenv("TABLE", "é,1.csv")
    monkeypatch.setenv("SEED", "4")
    words = (
        "data.path=${oc.env:TABLE}",
        "--cfg",
        "job",
        "out=run_${seed}_${hydra:runtime.choices.model}",
        "+seed=${oc.env:SEED}",
    )
    assert shown(cli, "search", *words)["out"].startswith("run_${seed}")
    resolved = shown(cli, "sweep", "--resolve", *words, r"data.columns.label=\${x}")
    assert (resolved["out"], resolved["data"]["path"]) == ("run_4_default", "é,1.csv")
    assert (resolved["seed"], resolved["data"]["columns"]["label"]) == (4, "${x}")
    assert shown(cli, "train", "trainer.precision=64", "-c", "job", "--package", "trainer")["precision"] == 64
    assert shown(cli, "score", "model=2024_01", "--cfg=job")["model"] == "2024_01"
    limits = shown(cli, "select", "limits.recall_of.a.b=é=0.2", "limits.di_by_país=0.1", "--cfg", "job")["limits"]
    assert (limits["recall_of"], limits["di_by_país"]) == ({"a.b=é": 0.2}, 0.1)
    assert shown(cli, "sweep", "hydra/launcher=joblib", "--cfg", "hydra")["hydra"]["launcher"]["n_jobs"] == -1
    assert not list(Path().iterdir())


def test_info_and_hydras_help_print_and_leave_logging_alone(cli):
    handlers = logging.root.handlers[:]
    assert "part/training" in cli("search", "--info", "defaults", "seed=1")[1]
    status, printed = cli("--hydra-help")
    assert status == 0
    assert "hydra/sweeper" in printed
    assert logging.root.handlers == handlers


def test_a_users_primary_config_runs_with_its_callbacks_and_no_stray_files(cli):
    Path("mine").mkdir()
    Path("mine/noted.py").write_text(
        "from hydra.experimental.callback import Callback\n"
        "class Noted(Callback):\n"
        "    def on_run_end(self, config, **_): open('noted', 'w').write(config.out)\n"
    )
    Path("mine/nightly.yaml").write_text(
        "defaults: [certify, _self_]\nseed: 3\ndata: {size: 1500}\nout: run_${seed}\n"
        "hydra: {callbacks: {noted: {_target_: noted.Noted}}}"
    )
    assert cli("certify", "--config-dir", "mine", "--config-name", "nightly")[0] == 0
    assert Path("noted").read_text() == "run_3"
    assert cli("certify", "-cp", "mine", "-cn", "nightly", "seed=5")[0] == 0
    status, printed = cli("certify", "-cp", "mine", "-cn", "nightly")
    assert (status, printed) == (2, "fairfront: run_3 is not empty. Choose another out=, or add overwrite=true.\n")
    Path("mine/nightly.yaml").write_text("seed: [")
    assert "not valid YAML" in cli("certify", "-cp", "mine", "-cn", "nightly")[1]
    assert sorted(path.name for path in Path().iterdir()) == ["mine", "noted", "run_3", "run_5"]


def test_an_experiment_names_the_function_that_runs_it(cli):
    Path("mine/experiment").mkdir(parents=True)
    Path("mine/experiment/own.yaml").write_text("# @package _global_\nseed: 7\nexperiment: {_target_: trial.run}")
    Path("mine/trial.py").write_text("import json\ndef run(config, progress): print(json.dumps(config))")
    words = ("--config-dir", "mine", "experiment=own")
    assert json.loads(cli("search", *words, "steps=9")[1]).items() >= {"seed": 7, "steps": 9}.items()
    for wrong in (["sweep"], ["search", "experiment._target_=trial.absent"]):
        assert cli(wrong[0], *words, *wrong[1:])[0] == 2


def test_outside_a_checkout_a_papers_experiment_says_where_it_is(cli, monkeypatch):
    monkeypatch.setattr(config, "CHECKOUT", None)
    status, printed = cli("search", "experiment=absent")
    assert status == 2
    assert "repository" in printed


@pytest.mark.parametrize("words", [["--cfg", "job"], ["--info", "config"], [SECRET]])
def test_a_password_is_never_printed(cli, words):
    printed = cli("search", f"data.path={SECRET}", *words)[1]
    assert "db.invalid" in printed
    assert "hunter2" not in printed

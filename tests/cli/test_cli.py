import json
import logging
import os
import shutil
import signal
import subprocess
import sys
import warnings

import numpy as np
import pytest
import torch
import yaml
from hydra.core.global_hydra import GlobalHydra

import fairfront
from fairfront.api.config import CONF
from fairfront.cli.help import COMMANDS
from fairfront.files import atomic

QUICK = ("data.size=3000", "warm_start=30", "steps=2", "logger=none")


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help_and_shows_its_config(cli, command):
    status, printed = cli(command, "--help")
    assert status == 0
    assert f"usage: fairfront {command}" in printed
    assert "out" in yaml.safe_load(cli(command, "--cfg", "job")[1])


@pytest.mark.parametrize(
    "path",
    [
        p
        for group in ("data", "model", "strategy", "method", "logger")
        for p in sorted((CONF / group).glob("[a-z]*.yaml"))
    ],
    ids=lambda p: p.stem,
)
def test_every_config_composes(cli, path):
    status, printed = cli("search", f"{path.parent.name}={path.stem}", "--cfg", "job")
    assert status == 0
    assert yaml.safe_load(printed)[path.parent.name]


@pytest.mark.parametrize(
    ("words", "named"),
    [
        (["serch"], "no command 'serch'"),
        (["search", "sead=1"], "Did you mean seed?"),
        (["search", "data.pth=x.csv"], "Did you mean data.path?"),
        (["search", "data=reviews.csv"], "use data.path="),
        (["search", "reviews.csv"], "data.path=reviews.csv"),
        (["search", "data.path=absent.csv"], "absent.csv"),
        (["search", "data=yelp"], "set data.path"),
        (["search", "budget=1.5"], "budget=1.5"),
        (["search", "budget=nan"], "budget=nan"),
        (["search", "steps=-1"], "steps=-1"),
        (["search", "steps=many"], "steps=many"),
        (["search", "surrogate=soft"], "choose from budget, paper"),
        (["search", "method=magic"], "Choose from: adversarial, heads"),
        (["search", "objectives=[ndcg,fpr]"], "no objective 'fpr'"),
        (["search", "objectives=ndcg,efpr"], "objectives=[ndcg,efpr]"),
        (["search", "objectives=[]"], "at least one"),
        (["search", "data.size=500", "strategy=mgd"], "cannot drive"),
        (["train", "data.size=500", "strategy.tolerence=0"], "Did you mean strategy.tolerance?"),
        (["train", "data.size=500", "strategy.solver=gurobi"], "strategy.solver=gurobi"),
        (["train", "data.size=500", "model.hidden=[0]"], "model.hidden"),
        (["train", "data.size=500", "strategy=weighted", "strategy.weights.fpr=1"], "names fpr"),
        (["select"], "run=FOLDER"),
        (["select", "run=absent"], "front.json is missing"),
        (["select", "run=x", "limits.efpr=5"], "limits.efpr=5"),
        (["select", "run=x", "limits.fpr=0.1"], "Did you mean limits.efpr?"),
        (["score", "model=absent"], "detector.json is missing"),
        (["audit"], "data.path"),
        (["report"], "run=FOLDER"),
    ],
)
def test_bad_keys_are_refused_by_name_before_anything_is_written(cli, tmp_path, words, named):
    status, printed = cli(*words)
    assert status == 2
    assert named in printed
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["a=b,c [é] ~ü", "2024_01", "${oc.env:HOME}", "it's"])
def test_any_path_or_column_name_works_unquoted(cli, reviews, tmp_path, name):
    reviews.rename(columns={"label": name}).to_csv(f"{name}.csv", index=False)
    assert cli("certify", f"data.path={name}.csv", f"data.columns.label={name}", f"out={name}")[0] == 0
    assert (tmp_path / name / "certificate.json").exists()


def test_search_prints_a_next_command_that_works_and_overwrites_nothing(cli, tmp_path):
    status, printed = cli("search", *QUICK, "out=run")
    assert status == 0
    assert "synthetic" in printed
    assert "Figures on the test split" in printed
    status, printed = cli(*printed.partition("Next:")[2].splitlines()[0].split()[1:])
    assert status == 0
    assert "newcomers" in printed
    stored = (tmp_path / "run/front.json").read_bytes()
    assert cli("search", *QUICK, "out=run")[0] == cli("select", "run=run", "out=detector")[0] == 2
    assert (tmp_path / "run/front.json").read_bytes() == stored
    assert cli("select", "run=run", "limits.recall=0.99")[0] == 1


@pytest.mark.parametrize("name", ["front.json", "evidence.safetensors", "model.safetensors"])
def test_a_truncated_run_is_refused_by_name(cli, front, tmp_path, name):
    path = shutil.copytree(front.path, tmp_path / "run") / name
    path.write_bytes(path.read_bytes()[:200])
    status, printed = cli("select", "run=run")
    assert status == 2
    assert f"{name} is damaged" in printed


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (tmp_path / "file").write_text("old")

    def fail():
        with atomic(tmp_path / "file") as scratch:
            scratch.write_text("ne")
            raise OSError("No space left on device")

    with pytest.raises(OSError, match="No space"):
        fail()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_light_commands_do_not_import_lightning(front, reviews):
    reviews.assign(score=reviews.rating).to_csv("t.csv", index=False)
    script = f"""
import sys
from fairfront.cli import main
def run(unwanted, *words):
    assert main(words) == 0 and unwanted not in sys.modules, words
run("numpy", "search", "--help")
run("torch", "select", "run={front.path}", "out=d")
run("torch", "audit", "data.path=t.csv")
run("torch", "certify", "data.path=t.csv")
run("torch", "report", "run={front.path}", "figures=[]")
run("pytorch_lightning", "score", "model=d", "data.path=t.csv")
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_the_api_leaves_no_global_state(front, reviews):
    def state():
        return (
            torch.get_rng_state().tolist(),
            np.random.get_state()[1].tolist(),
            dict(os.environ),
            os.getcwd(),
            list(warnings.filters),
            list(logging.root.handlers),
            logging.getLogger("pytorch_lightning").level,
            [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)],
            GlobalHydra.instance().is_initialized(),
            torch.get_num_threads(),
            torch.are_deterministic_algorithms_enabled(),
        )

    before = state()
    again = fairfront.search(reviews)
    again.select().score(reviews)
    assert state() == before
    assert again.models == front.models


def test_an_objective_and_a_model_can_live_outside_the_package(cli, reviews, tmp_path):
    files = {
        "objective/alarms.yaml": "_target_: outside.Alarms",
        "model/linear.yaml": "_target_: outside.Linear",
        "outside.py": """
from dataclasses import dataclass
from fairfront.models import Model, Output, dense, dense_weights
from fairfront.objectives import Objective

@dataclass(kw_only=True)
class Alarms(Objective):
    def __call__(self, scored):
        return scored.flagged[:, 0, 0] / scored.cells.counts[0, 0]
    def exact(self, scores, flags, labels, groups):
        return flags[(groups == 0) & (labels == 0)].mean()

@dataclass(kw_only=True)
class Linear(Model):
    def initial(self, graph, random):
        return dense_weights("w", len(self.reader(graph, "cpu").names), 1, random)
    def forward(self, weights, inputs):
        return Output(dense(weights, "w", inputs.x)[..., 0], inputs.x[None])
""",
    }
    for name, text in files.items():
        (tmp_path / "mine" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "mine" / name).write_text(text)
    words = ("--config-dir", "mine", "model=linear", "objectives=[ndcg,alarms]", "strategy=weighted", "out=run")
    assert cli("train", *QUICK, *words)[0] == 0
    model = json.loads((tmp_path / "run/front.json").read_text())["models"][0]
    assert model["test"]["alarms"] == pytest.approx(model["groups"]["test"]["newcomers"]["fpr"])
    reviews.to_csv("t.csv", index=False)
    assert cli("select", "run=run", "out=d")[0] == cli("score", "model=d", "data.path=t.csv", "trust=outside")[0] == 0

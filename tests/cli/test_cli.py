import json
import shutil
from pathlib import Path

import pytest

from fairfront.api.config import CONF, compose
from fairfront.cli.help import COMMANDS
from fairfront.files import atomic

QUICK = ("data.size=3000", "warm_start=30", "steps=2", "logger=none")


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help_and_a_config(cli, command):
    status, printed = cli(command, "--help")
    assert status == 0
    assert f"usage: fairfront {command}" in printed
    assert compose(command)


def test_every_option_composes_and_none_is_private():
    options = {g: sorted(p.stem for p in (CONF / g).glob("*.yaml")) for g in ("data", "model", "method", "logger")}
    assert not [path for path in CONF.glob("*/_*.yaml") if path.parent.name != "part"]
    for turn in range(max(map(len, options.values()))):
        config = compose("search", {group: names[turn % len(names)] for group, names in options.items()})
        assert all(config[group] for group in options)
    for path in (CONF / "strategy").glob("*.yaml"):
        assert compose("train", {"strategy": path.stem})["strategy"]["learning_rate"] > 0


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
        (["search", "data.size=1000", "strategy=mgd"], "cannot drive"),
        (["train", "data.size=1000", "strategy.tolerence=0"], "Did you mean strategy.tolerance?"),
        (["train", "data.size=1000", "strategy.solver=gurobi"], "strategy.solver=gurobi"),
        (["train", "data.size=1000", "model.hidden=[0]"], "model.hidden"),
        (["train", "data.size=1000", "strategy=weighted", "strategy.weights.fpr=1"], "names fpr"),
        (["select"], "run=FOLDER"),
        (["select", "run=absent"], "front.json is missing"),
        (["select", "run=x", "limits.efpr=low"], "limits.efpr=low"),
        (["select", "-m", "run=x"], "-m applies"),
        (["search", "--fast"], "no option --fast"),
        (["search", "--config-dir"], "--config-dir"),
        (["search", "--config-dir", "absent"], "does not exist"),
        (["search", "--config-name", "absent"], "no config 'absent'"),
        (["search", "--cfg", "job", "--package", "absent"], "absent"),
        (["search", "-m", "hydra/sweeper=pareto"], "fairfront sweep"),
        (["search", "--resolve"], "--cfg job"),
        (["search", "out=run_${sead}"], "sead"),
        (["search", "out=${oc.env:FAIRFRONT_ABSENT}"], "FAIRFRONT_ABSENT"),
        (["search", "out=${"], "cannot be composed"),
        (["search", "steps=[1"], "steps=[1 cannot be read"),
        (["search", "hydra/launcher=joblib"], "fairfront sweep"),
        (["train", "method=heads"], "choose a strategy"),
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


@pytest.mark.parametrize("name", ["a=b,c [é] ~ü", "2024_01", "it's"])
def test_any_path_or_column_name_works_unquoted(cli, reviews, tmp_path, name):
    reviews[:1500].rename(columns={"label": name}).to_csv(f"{name}.csv", index=False)
    assert cli("certify", f"data.path={name}.csv", f"data.columns.label={name}", f"out={name}")[0] == 0
    assert (tmp_path / name / "certificate.json").exists()


def test_search_prints_a_next_command_that_works_and_overwrites_nothing(cli, tmp_path):
    status, printed = cli("search", *QUICK, "out=run")
    assert status == 0
    assert "synthetic" in printed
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


def test_an_objective_and_a_model_can_live_outside_the_package(cli, reviews):
    files = {
        "objective/alarms.yaml": "_target_: outside.Alarms",
        "outside.py": """
from dataclasses import dataclass
import torch
from fairfront.objectives import Objective

@dataclass(kw_only=True)
class Alarms(Objective):
    def __call__(self, scored):
        return scored.flagged[:, 0, 0] / scored.cells.counts[0, 0]
    def exact(self, scores, flags, labels, groups):
        return flags[(groups == 0) & (labels == 0)].mean()

class Linear(torch.nn.Module):
    def __init__(self, in_channels, out_channels):
        super().__init__()
        self.layer = torch.nn.Linear(in_channels, out_channels)
    def forward(self, x, edge_index):
        return self.layer(x)
""",
    }
    for name, text in files.items():
        Path("mine", name).parent.mkdir(parents=True, exist_ok=True)
        Path("mine", name).write_text(text)
    model = ("model=module", "model.network._target_=outside.Linear")
    words = ("--config-dir", "mine", *model, "objectives=[ndcg,alarms]", "strategy=weighted", "out=run")
    assert cli("train", *QUICK, *words)[0] == 0
    model = json.loads(Path("run/front.json").read_text())["models"][0]
    assert model["validation"]["alarms"] == pytest.approx(model["groups"]["validation"]["newcomers"]["fpr"])
    reviews[:500].to_csv("t.csv", index=False)
    assert cli("select", "run=run", "out=d")[0] == 0
    assert cli("score", "model=d", "data.path=t.csv", "history=none", "trust=outside")[0] == 0

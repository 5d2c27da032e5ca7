"""The stored run and detector were written by the release of format 1."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from fairfront.errors import InputError
from fairfront.files import format_of
from fairfront.front.limits import columns
from fairfront.front.run import Run, groups_of
from fairfront.front.selection import NoModelError, SelectOptions, describe

OLD = Path(__file__).parent / "detector/format1"


def test_a_run_opens_as_hindsight_with_the_same_figures():
    run, stored = Run(OLD / "run"), json.loads((OLD / "run/front.json").read_text())
    assert (format_of(run.folder.summary), run.summary.data.view) == (1, "hindsight")
    for part in ("validation", "test"):
        for name, tally in run.evidence.confusion(part, [0], groups_of(run.summary.data)).tallies().items():
            if name in run.summary.measures:
                assert tally.value[:, 0, -1] == pytest.approx([model[part][name] for model in stored["models"]])
    for name, column in columns(run, 0.95).items():
        assert (column.measure.sign * (column.bound - column.value) >= 0).all()
        if name in run.summary.measures:
            assert column.value == pytest.approx([model["validation"][name] for model in stored["models"]])


def test_a_run_is_selected_from_reported_and_scored(cli, tmp_path):
    old = json.loads((OLD / "detector/detector.json").read_text())
    assert cli("select", f"run={OLD / 'run'}", f"id={old['id']}", "limits.efpr=0.6", "out=new")[0] == 0
    new = json.loads((tmp_path / "new/detector.json").read_text())
    assert (new["format"], new["view"]) == (2, "hindsight")
    assert all(new[field] == old[field] for field in ("threshold", "validation", "test", "groups", "budget"))
    for name, folder in (("old", OLD / "detector"), ("new", "new")):
        assert cli("score", f"model={folder}", f"data.path={OLD / 'reviews.csv.gz'}", f"out={name}.csv")[0] == 0
    assert (tmp_path / "old.csv").read_text() == (tmp_path / "new.csv").read_text()
    assert cli("report", f"run={OLD / 'run'}", "out=page")[0] == 0
    assert "hindsight" in (tmp_path / "page/report.html").read_text()


def test_what_a_run_did_not_store_is_refused_with_the_remedy(tmp_path):
    folder = shutil.copytree(OLD / "run", tmp_path / "run")
    stored = json.loads((folder / "front.json").read_text())
    stored["objectives"].append("mine")
    for value, model in zip(np.linspace(0.1, 0.5, 5), stored["models"], strict=True):
        model["validation"]["mine"] = model["test"]["mine"] = value
    (folder / "front.json").write_text(json.dumps(stored))
    run = Run(folder)
    assert describe(run, SelectOptions(limits={"mine": 0.1}, confidence=None)).id == run.models[0].id
    with pytest.raises(NoModelError, match="holds no error"):
        describe(run, SelectOptions(limits={"mine": 0.1}))
    with pytest.raises(InputError, match="search again"):
        describe(run, SelectOptions(budget=0.02))


@pytest.mark.parametrize("version", [3, 0, "1", None])
def test_another_format_is_refused_by_name(tmp_path, version):
    (tmp_path / "front.json").write_text(json.dumps({"format": version}))
    with pytest.raises(InputError, match=rf"front\.json has format {version}"):
        Run(tmp_path)

import csv
from statistics import fmean, stdev

import matplotlib
import pytest
import yaml

from fairfront.report.figures import write_figures

SIGNATURES = {".png": b"\x89PNG", ".pdf": b"%PDF", ".svg": b"<?xml"}


def test_each_format_is_written_and_no_setting_is_left_changed(front, altered, tmp_path):
    run, folder, fonts = (
        altered(front, objectives=["ndcg", "xndcg"]),
        tmp_path / "figures",
        matplotlib.rcParams["pdf.fonttype"],
    )
    paths = write_figures(folder, [run], ["png", "pdf", "svg"])
    assert [path.name for path in paths] == ["front-ndcg.png", "front-ndcg.pdf", "front-ndcg.svg"]
    assert sorted(folder.iterdir()) == sorted(paths)
    assert all(path.read_bytes().startswith(SIGNATURES[path.suffix]) for path in paths)
    assert b"/Type3" not in paths[1].read_bytes()
    assert matplotlib.rcParams["pdf.fonttype"] == fonts
    assert write_figures(folder, [run], []) == []


def test_runs_are_overlaid_under_their_own_names(extended, awkward, tmp_path):
    (path,) = write_figures(tmp_path, [extended, awkward], ["svg"])
    drawn = path.read_text()
    assert all(text in drawn for text in ("(efpr_by_activity)", "(load)", "_it's $a^$", "(recall), validation"))


def test_the_command_writes_the_page_and_the_figures(front, altered, cli, tmp_path):
    run = altered(front, objectives=["recall", "efpr"])
    assert cli("report", f"run={run.path}", "figures=[svg]", "out=drawn")[0] == 0
    assert {path.name for path in (tmp_path / "drawn").iterdir()} == {"report.html", "front-recall.svg"}
    assert cli("report")[0] == cli("report", f"run={run.path}", "out=drawn")[0] == 2


def test_a_grid_gives_means_and_spreads_by_the_settings_that_differ(front, altered, cli, visit, assert_sound, tmp_path):
    config, models = yaml.safe_load(front.folder.config.read_text()), front.models[:4]
    for k, model in enumerate(models):
        run = altered(front, f"grid/{k}", seed=k % 2, models=[model], objectives=["recall", "efpr"])
        run.folder.config.write_text(yaml.safe_dump(config | {"seed": k % 2, "surrogate": ["=1+1", "<b>$x^$"][k // 2]}))
    status, printed = cli("report", "run=grid", "figures=[svg]", "out=table")
    assert status == 0
    rows = list(csv.DictReader((tmp_path / "table/grid.csv").read_text().splitlines()))
    for row, pair in zip(rows, (models[:2], models[2:]), strict=True):
        recalls = [model.test["recall"] for model in pair]
        assert (float(row["recall_mean"]), float(row["recall_std"])) == pytest.approx((fmean(recalls), stdev(recalls)))
        assert (row["seeds"], row["part"]) == ("2", "test")
        assert f"{fmean(recalls):.3f}" in printed
    assert not rows[0]["surrogate"].startswith("=")
    assert "surrogate=&lt;b&gt;$x^$" in (tmp_path / "table/grid.svg").read_text()
    page = visit(tmp_path / "table/report.html")
    assert page.locator("tbody th:visible").all_inner_texts() == ["surrogate==1+1", "surrogate=<b>$x^$"]
    assert_sound(page)

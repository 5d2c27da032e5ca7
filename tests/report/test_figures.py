from dataclasses import replace

import matplotlib

from fairfront.report import write_figures

SIGNATURES = {".png": b"\x89PNG", ".pdf": b"%PDF", ".svg": b"<?xml"}


def test_each_format_is_written_and_no_setting_is_left_changed(front, altered, tmp_path):
    run, folder, settings = (
        altered(front, objectives=["ndcg", "xndcg"]),
        tmp_path / "figures",
        matplotlib.rcParams.copy(),
    )
    paths = write_figures(folder, [run], ["png", "pdf", "svg"])
    assert [path.name for path in paths] == ["front-ndcg.png", "front-ndcg.pdf", "front-ndcg.svg"]
    assert sorted(folder.iterdir()) == sorted(paths)
    assert all(path.read_bytes().startswith(SIGNATURES[path.suffix]) for path in paths)
    assert b"/Type3" not in paths[1].read_bytes()
    assert matplotlib.rcParams["pdf.fonttype"] == settings["pdf.fonttype"]


def test_no_formats_write_nothing(front, tmp_path):
    assert write_figures(tmp_path / "figures", [front], []) == []


def test_runs_are_overlaid_under_their_own_names(front, awkward, altered, tmp_path):
    name = r"$\cost^$"
    models = [replace(m, validation=m.validation | {name: None}, test=m.test | {name: None}) for m in front.models]
    custom = altered(front, objectives=["efpr", name], models=models)
    (path,) = write_figures(tmp_path, [custom, awkward], ["svg"])
    drawn = path.read_text()
    assert all(text in drawn for text in (name, "_it's $a^$", "(recall), validation", "undefined"))


def test_the_command_writes_the_page_and_the_figures(front, cli, tmp_path):
    assert cli("report", f"run={front.path}", "figures=[svg]", "out=drawn")[0] == 0
    assert {path.name for path in (tmp_path / "drawn").iterdir()} == {
        "report.html",
        "front-recall.svg",
        "front-ndcg.svg",
    }

import re
import shlex
import subprocess
import sys
from dataclasses import replace

import pytest

from fairfront.front.comparison import compare
from fairfront.front.findings import suggested_limit
from fairfront.front.run import Failure
from fairfront.report.private import scrubbed


def count(page, title):
    return int(page.locator(".card", has_text=title).locator("b").text_content().replace(",", ""))


def test_it_opens_with_the_answer_for_a_policy_owner(front, opened, assert_sound):
    page, chosen = opened(front), front.select(**suggested_limit(front))
    counts = front.summary.data.counts["validation"]
    rows, spam = (
        sum(own[kind] for own in counts.values() for kind in kinds) for kinds in (("genuine", "spam"), ["spam"])
    )
    alarms = (
        10_000 * counts["newcomers"]["genuine"] / rows * chosen.description.groups["validation"]["newcomers"]["fpr"]
    )
    assert count(page, "False alarms: newcomers") == pytest.approx(alarms, abs=1)
    assert count(page, "Spam let through") == pytest.approx(
        10_000 * spam / rows * (1 - chosen.validation["recall"]), abs=1
    )
    assert f"detector {chosen.id} wrongly flags" in page.text_content("h1")
    assert f"at most {100 * chosen.description.worst['efpr']:.1f} points" in page.text_content("#cards")
    assert "The validation figures are the promise for new reviews." in page.inner_text("#answer")
    assert page.locator("#splits thead th").all_inner_texts()[1] == "Promise\nvalidation"
    assert page.locator("#scatter .point").count() == len(front)
    for fact in (front.summary.data.sha256, front.certificate.caveat, *front.summary.data.columns.values()):
        assert fact in page.text_content("main")
    assert_sound(page)


def test_the_worst_off_group_is_named_and_marked(front, opened):
    page, own = opened(front, address="#confidence=0.95"), front.select().description.groups["validation"]
    alarmed, missed = max(own, key=lambda g: own[g]["fpr"]), min(own, key=lambda g: own[g]["recall"])
    assert page.text_content("#worst-off").startswith(f"Worst off: {alarmed}, with {own[alarmed]['fpr']:.1%}")
    marked = page.locator("#groups th:has(.worst)").all_inner_texts()
    assert marked[:2] == [f"{alarmed}\nworst off", f"{missed}\nworst off"]


def test_paper_gets_every_row_and_the_choice(front, opened):
    page = opened(front)
    page.set_viewport_size({"width": 690, "height": 900})  # A4, less its margins
    page.emulate_media(media="print", color_scheme="dark")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.locator("#models tbody tr:visible").count() == len(front) > 16
    cut = "[...document.querySelectorAll('.scroll')].filter((n) => n.scrollHeight > n.clientHeight + 1).length"
    assert page.evaluate(cut) == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 690
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(255, 255, 255)"
    assert all(page.is_visible(name) for name in ("#chosen", "#command", "#terms", "#models .taken"))
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    assert not page.is_visible("#models table")


@pytest.mark.parametrize("fields", [{"view": "hindsight"}, {"labels": "selected"}, {"labels": "spam_only"}])
def test_caveats_stand_beside_the_answer(front, altered, opened, fields):
    run = altered(front, data=replace(front.summary.data, **fields))
    page = opened(run)
    (caveat,) = run.summary.data.caveats()
    assert caveat.replace("`", "") in page.inner_text("#answer")
    if not run.summary.data.certifies:
        assert "10,000 labelled reviews" in page.text_content("h1")
        assert page.is_disabled("#limit-efpr")
        assert page.is_enabled("#limit-di")
        assert not re.search(r"Promise|are the promise|95% range|sure that", page.inner_text("main"))


def test_counts_from_selected_labels_are_those_of_the_labelled_rows(front, altered, opened):
    data = front.summary.data
    labelled = {"newcomers": {"genuine": 600, "spam": 300}, "regulars": {"genuine": 100, "spam": 0}}
    run = altered(front, data=replace(data, labels="selected", counts=data.counts | {"validation": labelled}))
    page, chosen = opened(run, address="#confidence=0.95"), run.select()
    assert count(page, "Spam let through") == pytest.approx(3000 * (1 - chosen.validation["recall"]), abs=1)


def test_users_text_stays_text(awkward, altered, opened, assert_sound, cli):
    run = altered(awkward, awkward.path.name, failures=[Failure("<i>job", "</pre></script><img src=x>")])
    page = opened(run, address="#confidence=null")
    assert page.locator("img, main script, main i").count() == 0
    shown = page.locator("#groups table").first.locator("tbody th").all_inner_texts()
    assert shown[0].endswith("worst off")
    assert sorted(name.removesuffix("\nworst off") for name in shown) == sorted(awkward.groups)
    assert all(text in page.text_content("main") for text in ("<b>team</b>", "</pre></script><img src=x>"))
    page.click("#floors summary")
    page.get_by_role("checkbox", name="a=b").check()
    page.reload()
    program, *words = shlex.split(page.text_content("#command"))
    status, printed = cli(*words)
    assert (program, status) == ("fairfront", 0), printed
    assert any("a=b" in word for word in words)
    page.select_option("#part", "test")
    assert_sound(page)


def test_it_holds_no_absolute_path_and_no_password(front, altered, opened, tmp_path):
    trace = 'File "/home/ann smith/code/mine.py", line 3\nOSError: /home/ann/x.db via postgresql://ann:hunter2@db/r'
    run = altered(front, failures=[Failure("job", trace)], data=replace(front.summary.data, source="/home/ann/r.csv"))
    run.folder.config.write_text(
        "out: /home/ann smith/run\ndata: {path: 'postgresql://ann:hunter2@db/r', labels: 'sqlite:////home/ann/l.db',"
        " features: [/home/ann/a]}\nlogger: {api_key: hunter2}\nsteps: 7\n"
    )
    page = opened(run)
    assert shlex.split(page.text_content("#command"))[2] == "run=altered"
    assert all(kept in page.text_content("main") for kept in ("steps: 7", "…/mine.py", "…/r.csv", "l.db"))
    written = (tmp_path / "report.html").read_text() + front.folder.report.read_text()
    assert not any(secret in written for secret in ("/home", "ann smith", "hunter2", str(tmp_path.parent)))


@pytest.mark.parametrize("text", ["and/or 1/2", "day/month/year", "see docs/a/b.md", "https://example.org/a/b", "</b>"])
def test_what_is_no_absolute_path_is_left_alone(text):
    assert scrubbed(text) == text


def test_several_runs_are_overlaid_and_each_can_be_shown(front, awkward, opened, assert_sound):
    page = opened(front, awkward)
    assert page.locator("#scatter .point").count() == len(front) + 1
    assert "cannot be ranked" in page.text_content("h1")
    for row, standing in zip(page.locator("#comparison tbody tr").all(), compare([front, awkward]).runs, strict=True):
        assert row.locator("td").all_inner_texts()[3] == f"{standing.hypervolume['validation']:.4g}"
    assert awkward.summary.data.sha256 not in page.inner_text("main")
    page.select_option("#run", index=1)
    page.reload()
    assert awkward.summary.data.sha256 in page.inner_text("main")
    assert page.locator("#model option").count() == 2
    assert_sound(page)


def test_the_page_allows_no_network_and_needs_no_heavy_import(front):
    script = (
        "import sys, pathlib; from fairfront.front.run import Run; from fairfront.report.page import write_report;"
        "write_report(pathlib.Path('report.html'), [Run(sys.argv[1])]);"
        "assert not {'torch', 'hydra', 'matplotlib', 'pandas'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, front.path], check=True)
    assert "default-src &#39;none&#39;" in front.folder.report.read_text()


def test_plug_ins_factors_and_todays_detector_show_everywhere(extended, opened, assert_sound):
    page, today = opened(extended, address="#confidence=null"), extended.summary.baseline
    assert "the detector that you run today" in page.text_content("#lead")
    assert f"against {today.validation['recall']:.1%} for today's detector" in page.text_content("#cards")
    assert "Today" in page.text_content("#scatter")
    assert "country=DE" in page.text_content("#groups")
    for name in ("load", "efpr_by_activity"):
        assert all(name in page.text_content(part) for part in ("#splits", "#models", "#x", "#parallel", "#maximize"))
        assert page.is_visible(f"#limit-{name}")
    limit = sorted(model.validation["load"] for model in extended.models)[len(extended) // 2]
    page.fill("#limit-load", repr(limit))
    assert limit > 1
    assert page.text_content("#chosen") == extended.select(load=limit, confidence=None).id
    assert_sound(page)

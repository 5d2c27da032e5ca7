import shutil
from dataclasses import replace

import numpy as np
import pytest

import fairfront
from fairfront.files import write_arrays, write_json
from fairfront.report import write_report

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]
HOSTILE = ["</script><!--", "<img src=x onerror=alert(1)>", 'it\'s "a=b" $x^$ & {{ 1 }}', "__proto__"]


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        yield browser
        browser.close()


@pytest.fixture
def opened(browser, tmp_path):
    """Open the report of some runs. Any request, console message, error or dialog fails the test."""
    path, trouble, page = tmp_path / "report.html", [], browser.new_page(viewport={"width": 1300, "height": 900})

    def refuse(route):
        if route.request.url == path.as_uri():
            return route.continue_()
        trouble.append(route.request.url)
        return route.abort()

    page.route("**/*", refuse)
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", trouble.append)
    page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))

    def open_report(*runs):
        write_report(path, runs)
        page.goto(path.as_uri())
        return page

    yield open_report
    page.close()
    assert not trouble


@pytest.fixture
def altered(tmp_path):
    """A copy of a run, with other fields in its summary. A model's grounds are those of its `parent`, if it has one."""

    def alter(run, name="altered", **fields):
        folder = replace(run.folder, path=shutil.copytree(run.path, tmp_path / name))
        summary = replace(run.summary, **fields)
        write_json(folder.summary, summary)
        write_arrays(folder.grounds, {model.id: run.grounds[model.parent or model.id] for model in summary.models})
        return fairfront.Front(folder.path)

    return alter


@pytest.fixture(scope="session")
def awkward(reviews, tmp_path_factory):
    """One model, one objective, no test labels, and 64 groups: some named like markup, and one without spam."""
    names = np.array([*HOSTILE, *(f"group {k}" for k in range(60))])
    reviewer = reviews["user_id"].factorize()[0]
    table = reviews.assign(
        **{"<b>team</b>": names[reviewer % 64]}, split=np.array(["train", "validation", "test"])[reviewer % 3]
    )
    table["label"] = table["label"].astype(float).mask(reviewer % 64 == 63, 0).mask(table["split"] == "test")
    out = tmp_path_factory.mktemp("awkward") / "_it's $a^$ <i>run"
    return fairfront.train(table, out=out, objectives=["efpr"], steps=2, groups={"column": "<b>team</b>"})

import re
import shutil
from dataclasses import replace

import numpy as np
import pytest

import fairfront
from fairfront.files import write_json
from fairfront.report.page import write_report

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]
HOSTILE = ["</script><!--", "<img src=x onerror=alert(1)>", 'it\'s "a=b" $x^$ & {{ 1 }}', "__proto__"]
PLUGIN = """
from fairfront.objectives import Objective

class Load(Objective):
    title = "newcomers' load"

    def __call__(self, scored):
        return scored.scores.square().mean(-1)

    def exact(self, scores, flags, labels, groups):
        return 1000 * float(flags[groups == 0].mean())
"""
# WCAG's lowest contrast between any text, or any plot's point, and what lies behind it.
CONTRAST = """() => {
  const luminance = (colour) => colour.match(/[\\d.]+/g).slice(0, 3).map((c) => c / 255)
    .map((c) => (c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4))
    .reduce((sum, c, k) => sum + c * [0.2126, 0.7152, 0.0722][k], 0);
  const behind = (node) => {
    const colour = getComputedStyle(node).backgroundColor;
    return colour === "rgba(0, 0, 0, 0)" ? behind(node.parentElement) : colour;
  };
  const contrast = (property) => (node) => {
    const ink = getComputedStyle(node)[node.matches("text") ? "fill" : property];
    const [dark, light] = [luminance(ink), luminance(behind(node))].sort((a, b) => a - b);
    return getComputedStyle(node).opacity < 1 && property === "color" ? 0 : (light + 0.05) / (dark + 0.05);
  };
  const words = [...document.querySelectorAll("main :not(title, option), main [type=number]")]
    .filter((node) => node.matches("[type=number]") || [...node.childNodes].some((n) => n.data?.trim()));
  const least = (nodes, property) => Math.min(21, ...[...nodes].map(contrast(property)));
  return [least(words, "color"), least(document.querySelectorAll(".point"), "stroke")];
}"""


@pytest.fixture(scope="session")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        yield browser
        browser.close()


@pytest.fixture(scope="session")
def tab(browser):
    """One tab serves every test. It may load only files, and `trouble` gathers whatever else happens in it."""
    page, trouble = browser.new_page(), []
    page.route(re.compile("^(?!file:)"), lambda route: (trouble.append(route.request.url), route.abort()))
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", trouble.append)
    page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
    page.set_default_timeout(15_000)
    return page, trouble


@pytest.fixture
def visit(tab):
    """Open a page. Any request, console message, error or dialog fails the test."""
    page, trouble = tab
    trouble.clear()
    page.set_viewport_size({"width": 1280, "height": 900})
    page.emulate_media(media="screen", color_scheme="light")

    def go(path, address=""):
        page.goto("about:blank")
        page.goto(path.absolute().as_uri() + address)
        return page

    yield go
    assert not trouble


@pytest.fixture
def opened(visit, tmp_path):
    """Open the report of some runs."""

    def open_report(*runs, address=""):
        write_report(tmp_path / "report.html", runs)
        return visit(tmp_path / "report.html", address)

    return open_report


@pytest.fixture
def assert_sound():
    """Controls have names, nothing undefined is drawn, a small phone needs no sideways scroll, and all can be read."""

    def check(page):
        page.evaluate("document.querySelectorAll('details').forEach((node) => (node.open = true))")
        page.set_viewport_size({"width": 320, "height": 700})
        page.evaluate("dispatchEvent(new Event('resize'))")
        assert not re.search(
            r"NaN|Infinity|[>\" ]undefined[<\"]|\[object|\bnan\b|\bNone[<,.%]", page.inner_html("main")
        )
        assert page.evaluate("document.documentElement.scrollWidth") == 320
        assert page.evaluate("[...document.querySelectorAll('input, select')].every((c) => c.labels[0] || c.ariaLabel)")
        for scheme in ("dark", "light"):
            page.emulate_media(color_scheme=scheme)
            words, marks = page.evaluate(CONTRAST)
            assert words >= 4.5
            assert marks >= 3

    return check


@pytest.fixture
def altered(tmp_path):
    """A copy of a run, with other fields in its summary."""

    def alter(run, name="altered", **fields):
        folder = replace(run.folder, path=shutil.copytree(run.path, tmp_path / name))
        write_json(folder.summary, replace(run.summary, **fields))
        return fairfront.Front(folder.path)

    return alter


@pytest.fixture(scope="session")
def awkward(reviews, tmp_path_factory):
    """One model, one objective, no test labels, and 24 groups: some named like markup, and one without spam."""
    names = np.array([*HOSTILE, *(f"group {k}" for k in range(20))])
    reviewer = reviews["user_id"].factorize()[0]
    table = reviews.assign(
        **{"<b>team</b>": names[reviewer % 24]}, split=np.array(["train", "validation"])[reviewer // 24 % 2]
    )
    table["label"] = table["label"].mask(reviewer % 24 == 23, 0)
    out = tmp_path_factory.mktemp("awkward") / "_it's $a^$ <i>run"
    return fairfront.train(
        table, out=out, objectives=["efpr"], steps=2, warm_start=20, view="hindsight", groups={"column": "<b>team</b>"}
    )


@pytest.fixture(scope="session")
def extended(reviews, tmp_path_factory):
    """A plug-in objective, groups by activity and by country, and the scores of a detector that exists."""
    folder, random = tmp_path_factory.mktemp("extended"), np.random.default_rng(0)
    (folder / "objective").mkdir()
    (folder / "objective/load.yaml").write_text("_target_: report_plugin.Load\n")
    (folder / "report_plugin.py").write_text(PLUGIN)
    table = reviews.assign(
        country=np.array(["DE", "BR"])[reviews["user_id"].factorize()[0] % 2],
        risk=reviews["label"] + random.normal(size=len(reviews)),
    )
    return fairfront.search(
        table,
        objectives=["recall", "efpr_by_activity", "load"],
        groups={"column": "country", "by": "activity"},
        data={"columns": {"score": "risk"}},
        steps=4,
        config_dir=folder,
        out=folder / "run",
    )

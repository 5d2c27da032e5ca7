"""The page's controls, used as a reader would. The page must choose as `select` does."""

import shlex
from urllib.parse import urlencode

import numpy as np
import pytest

from fairfront.front.findings import suggested_limit
from fairfront.front.limits import best, columns, passing, relaxations
from fairfront.front.selection import NoModelError
from fairfront.measures import MEASURES

# For each address: the chosen model, how many qualify, and the limits that each piece of advice leads to.
OUTCOMES = """(addresses) => addresses.map((address) => {
  const go = () => (history.replaceState(null, "", address), dispatchEvent(new PopStateEvent("popstate")));
  const chosen = () => document.getElementById("chosen")?.textContent ?? null;
  go();
  const found = [chosen(), document.querySelectorAll("#scatter .point.in").length];
  const advice = [...document.querySelectorAll("#choice button")].map((_, k) => {
    go();
    document.querySelectorAll("#choice button")[k].click();
    const limits = [...new URLSearchParams(location.hash.slice(1))].filter(([key]) => key.startsWith("limits."));
    return chosen() && Object.fromEntries(limits.map(([key, value]) => [key.slice(7), Number(value)]));
  });
  return [...found, advice];
})"""


def address(limits, confidence=0.95, **keys):
    words = {f"limits.{name}": repr(float(limit)) for name, limit in limits.items()}
    return "#" + urlencode(words | {"confidence": confidence or "null", **keys})


def chosen(page):
    return page.text_content("#chosen") if page.locator("#chosen").count() else None


def selected(front, **keys):
    try:
        return front.select(**keys).id
    except NoModelError:
        return None


@pytest.mark.parametrize("confidence", [0.95, None])
def test_the_choice_and_the_advice_are_those_of_select(front, opened, confidence):
    table, random, cases = columns(front, confidence), np.random.default_rng(0), []
    names = [name for name, column in table.items() if not column.refusal and name != "cross_entropy"]
    for _ in range(25):
        limits = {}
        for name in map(str, random.choice(names, random.integers(1, 4), replace=False)):
            bound = float(random.choice(table[name].bound).clip(0, 1))
            # On a bound, a hair inside it, or well away from it.
            limits[name] = float(
                random.choice([bound, np.nextafter(bound, 0.5 - table[name].measure.sign), bound**2]).clip(0, 1)
            )
        cases.append((limits, str(random.choice(["recall", "precision", "auroc"]))))
    outcomes = opened(front).evaluate(OUTCOMES, [address(limits, confidence, maximize=m) for limits, m in cases])
    for (limits, maximize), outcome in zip(cases, outcomes, strict=True):
        models = [front.models[i] for i in passing(table, limits)]
        advice = [] if models else [limits | change for change in relaxations(table, limits)]
        assert outcome == [best(models, MEASURES[maximize]).id if models else None, len(models), advice]
    assert 3 < sum(bool(advice) for *_, advice in outcomes) < 22


def test_loosening_a_limit_never_loses_a_detector_nor_lowers_its_recall(front, opened):
    table = columns(front, 0.95)
    gaps, floors = (
        np.quantile(table["efpr"].bound, np.linspace(0, 1, 7)),
        np.quantile(table["group_recall"].bound, np.linspace(1, 0, 5)),
    )
    addresses = [address({"efpr": gap, "group_recall": floor}) for gap in gaps for floor in floors]
    recalls = {None: -1} | {model.id: model.validation["recall"] for model in front.models}
    grid = np.reshape([recalls[model] for model, *_ in opened(front).evaluate(OUTCOMES, addresses)], (7, 5))
    assert all((np.diff(grid, axis=axis) >= 0).all() for axis in (0, 1))
    assert len(np.unique(grid)) > 2


def test_when_nothing_qualifies_the_advice_works_by_keyboard_and_its_command_runs(front, opened, cli, monkeypatch):
    monkeypatch.chdir(front.path.parent)
    page = opened(front)
    page.fill("#limit-efpr", "0.0001")
    ((name, limit),) = relaxations(columns(front, 0.95), {"efpr": 0.0001})[0].items()
    assert page.text_content("h1") == "No detector meets these limits."
    assert f"({name}) to {limit}" in page.text_content("#lead")
    assert not page.is_visible("#command")
    page.press("#choice button", "Enter")
    assert page.input_value("#limit-efpr") == str(limit)
    assert page.evaluate("document.activeElement.id") == "copy"
    program, *words, out = shlex.split(page.text_content("#command"))
    status, printed = cli(*words, f"out={page.url.removeprefix('file://').partition('report.html')[0]}detector")
    assert (program, out, status) == ("fairfront", "out=detector", 0)
    assert f"Chose {chosen(page)}." in printed


def test_reload_a_link_and_back_keep_the_controls_and_the_choice_together(front, opened, visit, tmp_path):
    def seen():
        controls = "[...document.querySelectorAll('#panel :is(select, [type=number], [type=checkbox])')]"
        return chosen(page), page.text_content("h1"), page.evaluate(f"{controls}.map((c) => [c.value, c.checked])")

    page = opened(front)
    first = seen()
    assert first[0] == front.select(**suggested_limit(front)).id
    page.select_option("#confidence", "null")
    second = seen()
    page.fill("#limit-efpr", "")
    page.locator("#limit-efpr").press_sequentially("0.015")
    last, link = seen(), page.url.partition("#")[2]
    assert last[0] == selected(front, efpr=0.015, confidence=None)
    assert first != second != last
    page.reload()
    assert seen() == last
    for earlier in (second, first):
        page.go_back()
        assert seen() == earlier
    page.go_forward()
    page.goto("about:blank")
    page.go_back()
    assert seen() == second
    visit(tmp_path / "report.html", f"#{link}")
    assert seen() == last


def test_arrows_take_useful_steps(front, opened):
    page = opened(front, address=address({"efpr": 0.1}))
    page.press("#limit-efpr", "ArrowUp")
    assert page.input_value("#limit-efpr") == page.input_value("#slide-efpr") == "0.105"
    page.press("#slide-efpr", "ArrowLeft")
    page.press("#slide-efpr", "ArrowLeft")
    assert page.input_value("#limit-efpr") == "0.095"
    assert "limits.efpr=0.095" in page.url
    page.press("#on-efpr", "Space")
    assert chosen(page) == front.select().id
    page.press("#on-efnr", "Space")
    assert chosen(page) == front.select().id, "a limit that is switched on rules nothing out yet"


@pytest.mark.parametrize("typed", ["5", "-0.1", ""])
def test_a_limit_out_of_range_is_refused_in_words(front, opened, typed):
    page = opened(front)
    page.fill("#limit-recall", "0.1")
    page.fill("#limit-recall", typed)
    assert "from 0 to 1" in page.text_content("#says-recall")
    assert page.get_attribute("#limit-recall", "aria-invalid") == "true"
    assert chosen(page) is None
    page.click("#choice button")
    assert chosen(page) == front.select(**suggested_limit(front)).id


def test_a_link_from_another_run_is_explained(front, opened):
    page = opened(front, address="#limits.efpr_by_planet=0.1&id=<b>nobody&x=nothing&run=7")
    assert "limits.efpr_by_planet=0.1: This run has no such figure." in page.text_content("#lead")
    page.click("#choice button")
    assert "no model <b>nobody" in page.text_content("h1")
    page.click("#choice button")
    assert chosen(page) == front.select().id


def test_a_model_is_picked_by_name_by_row_or_by_point(front, opened):
    page, ids = opened(front, address=address({})), [model.id for model in front.models]
    page.select_option("#model", ids[1])
    assert chosen(page) == ids[1]
    assert f"id={ids[1]}" in shlex.split(page.text_content("#command"))
    page.press("#all summary", "Enter")
    page.locator("#models tbody tr").nth(2).locator("td").last.click()
    assert chosen(page) == page.input_value("#model") == ids[2]
    page.press("#models input:checked", "ArrowDown")
    page.keyboard.press("ArrowDown")
    assert chosen(page) == ids[4]
    assert ids[4] in page.text_content("h1")
    page.dispatch_event(f"#scatter [data-model={ids[0]}]", "click")
    assert chosen(page) == ids[0]


def test_a_pick_that_breaks_the_limits_is_not_exported(front, opened):
    bounds = columns(front, 0.95)["efpr"].bound
    limit, worst = float(bounds.min()), front.models[bounds.argmax()].id
    page = opened(front, address=address({"efpr": limit}, id=worst))
    assert chosen(page) is selected(front, efpr=limit, id=worst) is None
    assert page.text_content("h1") == f"Model {worst} does not meet these limits."
    page.get_by_role("button", name="Relax").click()
    assert chosen(page) == worst


def test_tab_reaches_every_control_that_shows(front, opened):
    page = opened(front)
    count = page.evaluate("""() => {
      const controls = [...document.querySelectorAll("input, select, button, summary")];
      window.left = new Set(controls.filter((control) => control.checkVisibility()));
      document.addEventListener("focusin", ({ target }) => left.delete(target));
      return left.size;
    }""")
    for _ in range(count + page.locator(".scroll:visible").count()):
        page.keyboard.press("Tab")
    assert count > 20
    assert page.evaluate("left.size") == 0


def test_the_floors_of_groups_keep_their_place_between_runs(front, awkward, opened):
    def place(run):
        page = opened(run, address=address({}))
        panel, floors = (page.locator(name).bounding_box() for name in ("#panel", "#floors"))
        return floors["x"] - panel["x"], round(floors["y"] - panel["y"])

    assert place(front) == place(awkward)

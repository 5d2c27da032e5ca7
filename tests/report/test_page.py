import re
import shlex
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from fairfront.front.comparison import compare
from fairfront.front.findings import suggested_limit
from fairfront.front.run import Failure
from fairfront.front.selection import NoModelError, best, columns, passing


def chosen(page):
    return page.text_content("#chosen") if page.locator("#chosen").count() else None


def selected(front, **keys):
    try:
        return front.select(**keys).id
    except NoModelError:
        return None


def assert_sound(page):
    """Every control has a name, nothing undefined is drawn, and a phone needs no sideways scrolling."""
    page.evaluate("document.querySelectorAll('details').forEach((node) => (node.open = true))")
    page.set_viewport_size({"width": 390, "height": 800})
    page.wait_for_selector("#models table")
    page.dispatch_event("#part", "input")
    assert not re.search(r"NaN|Infinity|[>\"]undefined|\[object", page.inner_html("main"))
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert page.evaluate("[...document.querySelectorAll('input, select')].every((c) => c.labels.length || c.ariaLabel)")


def test_it_opens_with_the_finding_and_a_choice(front, opened):
    page, rates = opened(front), best(front.models, "recall").groups["test"]
    assert all(f"{rates[group]['fpr']:.1%}" in page.text_content("h1") for group in front.groups)
    assert chosen(page) == front.select(**suggested_limit(front)).id
    assert page.locator("#scatter .point").count() == len(front)
    assert page.locator("#scatter .chosen, #parallel .chosen").count() == 2
    assert page.text_content("#splits thead").count("validation") == 2
    for fact in (front.summary.data.sha256, front.certificate.caveat, front.folder.config.read_text()):
        assert fact in page.text_content("main")
    assert_sound(page)


def test_sliders_choose_as_select_does(front, opened):
    page, outcomes = opened(front), []
    for limits, maximize, confidence in [
        ({}, "auroc", 0.95),
        ({"efpr": 0.1}, "recall", 0.95),
        ({"efpr": 0.03}, "recall", None),
        ({"di": 0.15, "recall": 0.1}, "ndcg", 0.95),
        ({"di_ratio": 0.8, "precision": 0.1}, "ap", None),
        ({"efnr": 0.2, "xndcg": 0.2, "group_recall": 0.05}, "precision", None),
        ({"efpr": 0.001}, "recall", 0.95),
        ({"recall": 0.999}, "recall", None),
    ]:
        while page.locator("#limits input:checked").count():
            page.locator("#limits input:checked").first.uncheck()
        for name, limit in limits.items():
            page.fill(f"#slide-{name}", str(limit))
        page.select_option("#maximize", maximize)
        page.select_option("#confidence", str(confidence or "null"))
        outcomes.append(chosen(page))
        assert outcomes[-1] == selected(front, **limits, maximize=maximize, confidence=confidence)
    assert outcomes[-2:] == [None, None]
    assert len(set(outcomes)) > 3
    assert "No model meets" in page.text_content("#choice")


@pytest.mark.parametrize("confidence", [0.95, None])
def test_a_limit_exactly_on_a_bound_is_judged_alike(front, opened, confidence):
    page, table = opened(front), columns(front, confidence)
    page.select_option("#confidence", str(confidence or "null"))
    for bound in np.random.default_rng(0).choice(table["efpr"].bound, 5):
        for limit in (float(bound), float(np.nextafter(bound, 0))):
            page.fill("#limit-efpr", repr(limit))
            qualified = passing(table, {"efpr": limit}, in_sequence=confidence is not None)
            assert page.locator("#scatter .point.in").count() == len(qualified)


def test_the_keyboard_moves_a_slider_and_a_bad_limit_is_named(front, opened):
    page = opened(front)
    page.press("#slide-recall", "ArrowRight")
    assert "limits.recall=0.001" in page.text_content("#command")
    page.fill("#limit-recall", "5")
    assert "limits.recall" not in page.text_content("#command")
    assert "recall is ignored" in page.text_content("#choice")


def test_it_says_when_a_gap_closed_by_making_a_group_worse_off(front, altered, opened):
    before = best(front.models, "recall")
    worst = min(own["ndcg"] for own in before.groups["validation"].values()) - 0.1
    level = {group: own | {"ndcg": worst} for group, own in before.groups["validation"].items()}
    after = replace(
        min(front.models, key=lambda model: model.validation["efpr"]),
        validation=before.validation | {"xndcg": 0.0, "recall": 0.0},
        groups=before.groups | {"validation": level},
    )
    page = opened(altered(front, models=[replace(before, validation=before.validation | {"xndcg": 0.1}), after]))
    page.select_option("#confidence", "null")
    page.fill("#limit-efpr", repr(float(columns(front, None)["efpr"].value.min())))
    assert "only by making a group worse off" in page.text_content("#cautions")


def test_users_text_stays_text(awkward, altered, opened, cli):
    markup = awkward.groups[0]
    page = opened(altered(awkward, awkward.path.name, failures=[Failure("<i>job", "</pre></script><img src=x>")]))
    assert page.locator("img, main script").count() == 0
    assert page.locator("#groups table").first.locator("tbody th").all_text_contents() == awkward.groups
    assert all(text in page.text_content("main") for text in (markup, "<b>team</b>", "</pre></script><img src=x>"))
    assert "n/a" in page.text_content("#groups")
    assert page.input_value("#part") == "validation"
    page.uncheck("#on-efpr")
    page.select_option("#group", next(group for group in awkward.groups if "a=b" in group))
    page.check("#on-recall_of")
    program, *words = shlex.split(page.text_content("#command"))
    status, printed = cli(*words)
    assert (program, status) == ("fairfront", 0), printed
    page.select_option("#part", "test")
    assert_sound(page)


def test_an_undefined_figure_meets_no_limit(awkward, opened):
    page = opened(awkward)
    page.uncheck("#on-efpr")
    page.fill("#limit-efnr", "1")
    assert chosen(page) is selected(awkward, efnr=1) is None


def test_500_models_of_nodes_with_a_custom_objective(front, altered, opened):
    name, models = "<u>my_cost</u>", [front.models[k % len(front)] for k in range(500)]
    models = [
        replace(m, id=f"<s>{k}", parent=m.id, validation=m.validation | {name: -k}, test=m.test | {name: None})
        for k, m in enumerate(models)
    ]
    page = opened(altered(front, models=models, objectives=[name], data=replace(front.summary.data, unit="node")))
    page.select_option("#part", "validation")
    assert "genuine nodes" in page.text_content("h1")
    assert page.input_value("#x") == name
    assert page.locator("#scatter .point").count() == 500
    assert page.locator("u, s").count() == 0
    assert_sound(page)


def test_several_runs_are_overlaid_and_each_can_be_shown(front, altered, opened):
    half = altered(front, "half", models=front.models[1::2], seed=4242)
    page = opened(front, half)
    assert page.locator("#scatter .point").count() == len(front) + len(half)
    for row, standing in zip(page.locator("#comparison tbody tr").all(), compare([front, half]).runs, strict=True):
        assert row.locator("td").all_inner_texts()[4:6] == [
            f"{standing.hypervolume['test']:.4g}",
            f"{standing.dominated}",
        ]
    assert not page.get_by_text("4242", exact=True).is_visible()
    page.select_option("#run", label="half")
    assert page.get_by_text("4242", exact=True).is_visible()
    assert f"run={half.path}" in shlex.split(page.text_content("#command"))
    assert chosen(page) == selected(half, **suggested_limit(front))
    assert_sound(page)


def test_the_page_allows_no_network_and_needs_no_heavy_import(front):
    script = (
        "import sys, pathlib; from fairfront.front.run import Run; from fairfront.report import write_report;"
        "write_report(pathlib.Path('report.html'), [Run(sys.argv[1])]);"
        "assert not {'torch', 'pytorch_lightning', 'hydra', 'matplotlib'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, front.path], check=True)
    assert "default-src &#39;none&#39;" in front.folder.report.read_text()

"""The pages of `backtest` and `audit`."""

from dataclasses import replace

import numpy as np
import pytest

import fairfront
from fairfront.cli.screens.backtest import show_backtest
from fairfront.front.backtest import Backtest, Outcome, Period
from fairfront.report.backtest import write_backtest


def figures(recall, efpr=0.02):
    return {"flag_rate": 0.1, "recall": recall, "efpr": efpr, "auroc": 0.7}


@pytest.fixture
def backtest(front):
    """Three periods: the limit holds, then breaks, and then no detector qualifies."""
    first = Period("2024-01-01", "2024-01-31", 900, 900, "m001", 0.1, figures(0.4), {"efpr": 0.04}, figures(0.38))
    first = replace(first, held={"efpr": True}, groups={"<b>new": {"fpr": 0.1}, "old": {"fpr": None}})
    second = replace(first, start="2024-02-01", end="2024-02-29", measured=figures(0.36, 0.07), held={"efpr": False})
    aged = [Outcome(1, 45, figures(0.31), {"efpr": True})]
    failed = Period("2024-03-01", "2024-03-31", 900, 900, failure="No model meets the limits.")
    data = replace(front.summary.data, labels="spam_only")
    return Backtest([replace(first, later=aged), second, failed], {"efpr": 0.05}, "recall", 0.95, "heads", data)


def test_a_backtest_sets_promised_beside_measured(backtest, visit, assert_sound, tmp_path, capsys):
    write_backtest(tmp_path / "backtest.html", backtest)
    show_backtest(backtest, tmp_path)
    page, printed = visit(tmp_path / "backtest.html"), capsys.readouterr().out
    for fact in (
        "(efpr) was at most 5.0 points in 1 of 2 periods",
        "7.0 points ✗",
        "5.0 points less of the spam after 45 days",
        "From 2024-03-01: No model meets the limits.",
        *backtest.data.caveats(),
    ):
        assert fact.replace("`", "") in page.inner_text("main")
        assert fact in printed
    plot = page.locator("figure", has_text="False-alarm gap (efpr)").first.locator(".chart")
    heights = [plot.locator(f".point.c0 >> nth={k}").bounding_box()["y"] for k in range(2)]
    assert heights[1] < plot.locator(".limit").bounding_box()["y"] < heights[0]
    assert plot.locator(".point.promised").count() == 2
    assert_sound(page)


def test_a_backtest_without_any_detector_says_so(backtest, visit, tmp_path):
    empty = replace(backtest, periods=backtest.periods[2:], data=None)
    write_backtest(tmp_path / "backtest.html", empty)
    show_backtest(empty, tmp_path)
    assert "No period had a detector" in visit(tmp_path / "backtest.html").text_content("h1")


@pytest.fixture(scope="module")
def scored(reviews):
    recent = reviews.sort_values("date").tail(2000)
    return recent.assign(
        group=np.where(recent["user_id"].duplicated(), "regulars", "newcomers"),
        score=recent["label"] + np.random.default_rng(0).normal(size=len(recent)),
    )


def test_an_audit_shows_each_period_and_a_broken_promise(front, scored, visit, assert_sound, tmp_path):
    front.select(out="detector")
    audit = fairfront.audit(
        scored.assign(flag=scored["score"] > -1), model="detector", by="month", out="audit", resamples=20
    )
    page = visit(tmp_path / "audit/audit.html")
    assert f"{audit.detector} has broken its promise on the share flagged (flag_rate)" in page.text_content("h1")
    assert page.locator("td .bad", has_text="broken").count() == len(audit.broken)
    assert page.locator("details", has_text="Every month").locator("tbody tr").count() == len(audit.periods)
    assert page.locator("figure", has_text="Drift of the scores").locator(".point").count() > 2
    assert f"{audit.measures['recall']:.1%}" in page.inner_text(".cards")
    assert_sound(page)


def test_an_audit_without_labels_speaks_only_of_flags(scored, visit, tmp_path):
    audit = fairfront.audit(scored.drop(columns="label"), budget=0.1, by="week", out="audit", resamples=20)
    page = visit(tmp_path / "audit/audit.html")
    assert all(f"{own['flag_rate']:.1%}" in page.text_content("h1") for own in audit.groups.values())
    assert "(recall)" not in page.text_content("main")


def test_labels_of_flagged_rows_are_not_passed_off_as_the_traffic(scored, visit, tmp_path):
    flagged = scored["score"] > 1
    audit = fairfront.audit(
        scored.assign(flag=flagged, label=scored["label"].where(flagged)), out="audit", resamples=20
    )
    page = visit(tmp_path / "audit/audit.html")
    assert audit.caveat.replace("`", "") in page.inner_text("section.first")
    assert "(recall)" not in page.inner_text("main")
    assert "The labelled rows only, not the traffic" in page.text_content("main")

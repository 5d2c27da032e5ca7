"""The screens that share the pages' words."""

import shlex
import sys
from dataclasses import replace

import pytest

from fairfront.cli.screens.run import show_run
from fairfront.cli.screens.selection import show_selection
from fairfront.cli.terminal import say
from fairfront.front.findings import suggested_limit


@pytest.fixture
def screen(capsys, monkeypatch):
    """What a call shows on a terminal of 80 columns, with its lines joined."""

    def shown(show, *arguments):
        monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
        monkeypatch.setenv("COLUMNS", "80")
        monkeypatch.setenv("TERM", "dumb")
        show(*arguments)
        lines = capsys.readouterr().out.splitlines()
        assert all(len(line) <= 80 for line in lines if not line.startswith(("Next:", "Report:")))
        return " ".join(" ".join(lines).split())

    return shown


def test_a_search_gives_the_pages_answer_and_a_command_that_works(front, screen, opened, cli):
    shown = screen(show_run, front)
    assert opened(front).text_content("h1") in shown
    assert "validation (promise)" in shown
    assert all(column in shown for column in front.summary.data.columns)
    status, printed = cli(*shlex.split(shown.partition("Next: fairfront")[2]))
    assert status == 0
    assert f"Chose {front.select(**suggested_limit(front)).id}." in printed


def test_caveats_are_on_both_screens_and_nothing_is_promised(front, altered, screen):
    run = altered(front, data=replace(front.summary.data, labels="selected", view="hindsight"))
    for shown in (screen(show_run, run), screen(show_selection, run, run.select().description, "detector")):
        assert all(caveat in shown for caveat in run.summary.data.caveats())
        assert not any(words in shown for words in ("(promise)", "% sure"))


def test_another_budget_and_its_tiers_have_figures_of_their_own(front, screen):
    chosen = front.select(budget=0.05, remove=0.02, efpr=0.3).description
    shown, tiers = screen(show_selection, front, chosen, "detector"), chosen.tiers
    assert "5% of reviews" in shown
    assert "remove send to a moderator" in shown
    assert f"(recall) {tiers['remove'].validation['recall']:.1%} {tiers['moderate'].validation['recall']:.1%}" in shown


def test_plug_ins_factors_and_todays_detector_are_on_both_screens(extended, screen):
    chosen = extended.select(load=1e6).description
    for shown in (screen(show_run, extended), screen(show_selection, extended, chosen, "detector")):
        assert all(words in shown for words in ("(load)", "(efpr_by_activity)", "that you run today"))
        assert all(f"False alarms: {level} " in shown for level in ("newcomers", "regulars"))
        assert f"(recall) {extended.summary.baseline.validation['recall']:.1%} →" in shown


def test_users_text_is_neither_markup_nor_control_codes(screen):
    assert screen(say, "[red]a\x1b[2Jb") == "[red]a [2Jb"

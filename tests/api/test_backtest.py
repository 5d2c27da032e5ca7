import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fairfront
from fairfront.front.backtest import Backtest, Outcome, Period

pytestmark = pytest.mark.filterwarnings("ignore::fairfront.FairfrontWarning")
QUICK = {"warm_start": 30, "steps": 2, "logger": "none", "objectives": ["recall", "efpr"]}


@pytest.fixture(scope="module")
def replayed(reviews, tmp_path_factory):
    folder = tmp_path_factory.mktemp("backtest") / "past"
    limits = {"efpr": 0.2, "group_recall": 0.01}
    return fairfront.backtest(
        reviews, periods=2, start=0.6, limits=limits, confidence=None, out=folder, **QUICK
    ), folder


def test_the_periods_tile_the_end_of_the_table(replayed, reviews):
    result, folder = replayed
    stored = json.loads((folder / "backtest.json").read_text())["periods"]
    dates = pd.to_datetime(reviews.date, utc=True).dt.floor("s")
    for period, written in zip(result.periods, stored, strict=True):
        start, end = (pd.to_datetime(written[edge], utc=True) for edge in ("start", "end"))
        assert dates.between(start, end).sum() == period.reviews == pytest.approx(1200, abs=40)
        assert {"flag_rate", "recall", "efpr"} <= written["promised"].keys() & written["measured"].keys()
    assert end == dates.max()
    assert (folder / "backtest.html").stat().st_size


def test_a_period_holds_what_search_select_and_score_give(replayed, reviews):
    (first, second), dates = replayed[0].periods, pd.to_datetime(reviews.date, utc=True)
    start = pd.to_datetime(first.start, utc=True)
    past, later = reviews[dates < start], reviews[dates >= start]
    known = past.assign(label=past.label.where(dates[past.index] + pd.Timedelta(days=1) <= start))
    detector = fairfront.search(known, **QUICK).select(efpr=0.2, group_recall=0.01, confidence=None)
    scored = detector.score(later, history=past).assign(label=later.label)
    assert first.promised == detector.validation
    own = dates[later.index] < pd.to_datetime(second.start, utc=True)
    for rows, outcome in ((scored[own], first), (scored[~own], first.later[0])):
        alarms = rows[rows.label == 0].groupby("group", observed=True).flag.mean()
        expected = [rows.flag.mean(), rows.flag[rows.label == 1].mean(), np.ptp(alarms.to_numpy())]
        assert [outcome.measured[name] for name in ("flag_rate", "recall", "efpr")] == pytest.approx(expected)
        lowest = rows[rows.label == 1].groupby("group", observed=True).flag.mean().min()
        assert outcome.held == {"efpr": expected[2] <= 0.2, "group_recall": lowest >= 0.01}
        assert outcome.measured["group_recall"] == pytest.approx(lowest)
    flagged = scored[own].groupby("group", observed=True).flag.mean().to_dict()
    assert {name: figures["flag_rate"] for name, figures in first.groups.items()} == pytest.approx(flagged)


def test_unmarked_reviews_count_as_genuine_in_a_period_as_in_its_promise(reviews):
    marked = reviews.assign(label=reviews.label.where(reviews.label == 1))
    (period,) = fairfront.backtest(marked, periods=1, start=0.8, **QUICK).periods
    assert period.measured["precision"] == pytest.approx(period.promised["precision"], abs=0.2)
    assert period.measured["fpr"] == pytest.approx(period.promised["fpr"], abs=0.1)


def test_a_period_without_a_detector_is_reported_and_resuming_trains_nothing(cli):
    words = ("backtest", "data.size=2000", "periods=1", "warm_start=20", "steps=2", "limits.recall=0.99", "out=past")
    status, printed = cli(*words)
    (period,) = json.loads(Path("past/backtest.json").read_text())["periods"]
    assert status == 0
    assert "periods" in printed
    assert period["model"] is None
    assert "limits.recall" in period["failure"]
    before = Path("past/runs/1/front.json").stat().st_ino
    assert cli("backtest", "out=past", "resume=true")[0] == 0
    assert Path("past/runs/1/front.json").stat().st_ino == before


@pytest.mark.parametrize(
    ("word", "named"),
    [
        ("view=hindsight", "later reviews"),
        ("data.ignore=date", "needs reviews with dates"),
        ("start=0.9999", "do not make 5 periods"),
        ("periods=0", "periods=0"),
        ("limits.efrp=0.1", "Did you mean limits.efpr"),
        ("limits.auroc=0.7", "no key limits.auroc"),
        ("maximize=group_recall", "maximize=group_recall"),
        ("limits.efpr=5", "limits.efpr=5"),
        ("model.hiden=3", "model.hidden"),
    ],
)
def test_what_cannot_be_replayed_is_refused_before_any_search(cli, word, named):
    status, printed = cli("backtest", "data.size=1500", word)
    assert status == 2
    assert named in printed
    assert not list(Path().iterdir())


def test_staleness_compares_detectors_on_the_same_period():
    def period(recall, *later):
        outcomes = [Outcome(age, 30.0 * age, {"recall": old}, {}) for age, old in enumerate(later, 1)]
        return Period("", "", 1, 1, "m", promised={"recall": 0.4}, measured={"recall": recall}, later=outcomes)

    result = Backtest([period(0.5, 0.1, 0.1), period(0.2, 0.4), period(0.5)], {}, "recall", None, "heads", None)
    assert result.staleness("recall") == {1: (30, pytest.approx(-0.1)), 2: (60, pytest.approx(-0.4))}
    assert result.miss("recall") == pytest.approx(0.4 / 3)

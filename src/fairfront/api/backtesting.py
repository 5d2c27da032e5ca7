"""`backtest`: before each period, search and select on what was then known; then score the period as it arrived."""

import functools
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import msgspec

from fairfront.api import selecting
from fairfront.api.config import compose
from fairfront.api.origin import write_config
from fairfront.api.replaying import describe_period, replay, split_periods
from fairfront.api.searching import Progress, SearchSettings, Start, fill, silent
from fairfront.data.dataset import Dataset, make_dataset
from fairfront.data.reviews import load_reviews
from fairfront.errors import FairfrontError, InputError
from fairfront.files import write_json
from fairfront.front.backtest import Backtest, Period
from fairfront.front.run import Folder
from fairfront.front.selection import NoModelError, check_terms
from fairfront.options import Confidence, Share, typed

if TYPE_CHECKING:
    from torch import nn


@dataclass(frozen=True, kw_only=True)
class BacktestSettings(SearchSettings):
    periods: Annotated[int, msgspec.Meta(ge=1, le=100)]
    start: Share
    limits: dict[str, Any]
    maximize: str
    confidence: Confidence | None

    @property
    def selection(self) -> selecting.SelectSettings:
        keys = {"limits": self.limits, "maximize": self.maximize, "confidence": self.confidence}
        return typed(selecting.SelectSettings, compose("select", keys))


def run_backtest(
    begun: Start[BacktestSettings], data: object = None, module: "nn.Module | None" = None, progress: Progress = silent
) -> tuple[Backtest, Path]:
    settings, selection = begun.settings, begun.settings.selection
    if settings.view == "hindsight":
        raise InputError(
            "view=hindsight cannot be backtested: its features come from later reviews, which do not exist yet when a "
            "review arrives. Leave view out."
        )
    progress("reading", 0, 1)
    reviews = load_reviews(data, settings)
    if not reviews.live:
        raise InputError("A backtest needs reviews with dates that differ. Name the column with data.columns.date.")
    periods = split_periods(reviews.records, settings.periods, settings.start)
    progress("reading", 1, 1)
    from fairfront.methods.search import Search
    from fairfront.report.backtest import write_backtest

    @functools.lru_cache(maxsize=1)
    def prepared(number: int) -> tuple[Dataset, Search]:
        dataset = make_dataset(reviews.before(reviews.records.values["date"][periods[number].start]), settings)
        return dataset, Search(settings, dataset, module, progress)

    def period(number: int, place: Folder) -> Period:
        blank = describe_period(reviews.records, periods[number])
        try:
            dataset, search = prepared(number)
            write_config(place.path, begun.config)
            run = fill(place, dataset, settings, functools.partial(search.run, config=begun.config))
        except FairfrontError as error:
            return replace(blank, failure=str(error))
        try:
            detector = selecting.select(selection, run)
        except NoModelError as error:
            return replace(blank, failure=str(error))
        return replay(detector, reviews.records, periods[number:], search.plugins)

    # The latest period has the most to learn from, so if it is refused, the fault is in the keys or the table.
    evaluator = prepared(len(periods) - 1)[1].training.evaluator
    profile = evaluator.dataset.profile
    check_terms(selection, profile, evaluator.measures, evaluator.plugins)
    with begun.claim(reviews.records.fingerprint()) as folder:
        results: list[Period] = []
        for number in reversed(range(len(periods))):
            progress("periods", len(results), len(periods))
            results.insert(0, period(number, Folder(folder / "runs" / str(number + 1))))
        progress("periods", len(periods), len(periods))
        limits = selection.given()
        backtest = Backtest(results, limits, settings.maximize, settings.confidence, settings.method["name"], profile)
        write_json(folder / "backtest.json", backtest)
        write_backtest(folder / "backtest.html", backtest)
    return backtest, folder

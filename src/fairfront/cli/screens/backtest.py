"""What `backtest` shows."""

from pathlib import Path

from fairfront.cli.screens.run import show_columns
from fairfront.cli.terminal import caution, pointers, say, table
from fairfront.front.backtest import Backtest
from fairfront.report.backtest import cautions, headline, misses, periods, stale, staleness

_FIGURES = 4  # as many as fit in 80 columns


def show_backtest(backtest: Backtest, folder: Path) -> None:
    if backtest.data:
        show_columns(backtest.data)
    say(headline(backtest), "heading")
    if backtest.chosen:
        say(misses(backtest))
    caution(*cautions(backtest))
    table(**vars(periods(backtest, _FIGURES)))
    if (ageing := staleness(backtest, _FIGURES)).rows:
        table(**vars(ageing))
    say()
    say(stale(backtest))
    pointers({"Figures": folder / "backtest.json", "Page": folder / "backtest.html"})

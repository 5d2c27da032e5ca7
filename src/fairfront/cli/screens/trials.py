"""What a multirun shows: each run's figures, and the error of each that failed."""

import shlex

from fairfront.api.multirun import Trials
from fairfront.cli.terminal import pointers, say, table
from fairfront.report.words import written

_SHOWN = ("recall", "auroc", "di", "efpr", "efnr")


def show_trials(result: Trials) -> None:
    for trial in result.trials:
        if trial.error:
            keys = f" ({' '.join(trial.keys)})" * bool(trial.keys)
            say(f"Run {trial.id}{keys} failed: {trial.error.strip()}", "yellow")
    if not (done := [trial for trial in result.trials if not trial.error]):
        return
    names = list(dict.fromkeys([*result.optimize, *_SHOWN]))
    rows = [[trial.id, " ".join(trial.keys), *(written(trial.figures.get(name)) for name in names)] for trial in done]
    if result.command == "backtest":
        table("Each backtest's measured figures, as means over its periods", ["run", "keys", *names], rows, text=2)
        pointers({"Backtests": result.runs})
    else:
        table("Validation figures of each run's best model", ["run", "keys", *names], rows, text=2)
        pointers({"Runs": result.runs}, f"fairfront report {shlex.quote(f'run={result.runs}')}")

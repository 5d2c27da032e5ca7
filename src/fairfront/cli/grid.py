"""`fairfront train -m`: one run for each combination of values, on any Hydra launcher."""

import functools
import os
from dataclasses import dataclass, replace
from pathlib import Path

from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.utils import env_override
from hydra.errors import HydraException

from fairfront.api.config import Request
from fairfront.api.launching import Task, check_launcher, multirun, with_config_dir
from fairfront.api.outputs import check_folder, is_used, locked, make_folder
from fairfront.api.searching import run_search
from fairfront.api.settings import SearchSettings
from fairfront.cli.arguments import with_override
from fairfront.cli.terminal import figure, say, table
from fairfront.errors import FairfrontError, InputError
from fairfront.files import read_json, write_json
from fairfront.front.run import Run
from fairfront.options import typed

_JOBS = "hydra"
_SHOWN = ("recall", "ndcg", "di", "efpr", "efnr", "xndcg")


@dataclass(frozen=True)
class _Outcome:
    id: str
    error: str | None = None
    refused: bool = False  # the fault is in the input, and `error` is a message instead of a traceback


@dataclass
class _TrainCell(Task):
    cells: list[Request]

    def work(self, job: str) -> None:
        grid = self.folder.parent
        # A run that died with another's worker has left files behind.
        request = self.cells[int(job)].updated({"out": grid / job, "resume": is_used(grid / job)})
        try:
            with env_override({"WANDB_RUN_GROUP": os.environ.get("WANDB_RUN_GROUP") or grid.name}):
                run_search(request)
            write_json(self.result(job), _Outcome(job))
        except InputError as error:
            write_json(self.result(job), _Outcome(job, str(error), refused=True))


def run_grid(request: Request, grid: list[str]) -> None:
    request, combinations = with_config_dir(request), _combinations(request, grid)
    request.compose()
    check_launcher(request)
    cells = [functools.reduce(with_override, words, replace(request, hydra=())) for words in combinations]
    for cell in cells:
        settings = typed(SearchSettings, cell.compose())
    if settings.resume and settings.out is None:
        raise InputError("resume=true needs out=, the folder of the interrupted grid.")
    reuse = settings.resume and Path(str(settings.out), _JOBS).expanduser().is_dir()
    check_folder(settings.out, reuse=reuse, remedy="" if settings.resume else "resume=true to carry on its runs")
    with locked(folder := make_folder(settings.out, "train")):
        task, jobs = _TrainCell(request, folder.absolute() / _JOBS, cells), [str(i) for i in range(len(cells))]
        task.folder.mkdir(exist_ok=True)
        for job in jobs:
            task.result(job).unlink(missing_ok=True)  # a finished run then checks its keys and data, and trains nothing
        multirun(task, lambda launch: launch(jobs))
    _show(folder, [" ".join(words) for words in combinations], [read_json(task.result(job), _Outcome) for job in jobs])


def _combinations(request: Request, grid: list[str]) -> list[list[str]]:
    try:
        overrides = OverridesParser.create(request.loader()).parse_overrides([word.lstrip("+") for word in grid])
        batches = BasicSweeper.split_arguments(overrides, None)
    except HydraException as error:
        raise InputError(f"The grid cannot be read: {str(error).splitlines()[0]}") from error
    if not (combinations := [words for batch in batches for words in batch]):
        raise InputError(f"The grid {' '.join(grid)} is empty. Give each key at least one value.")
    return combinations


def _show(folder: Path, keys: list[str], outcomes: list[_Outcome]) -> None:
    rows = []
    for words, outcome in zip(keys, outcomes, strict=True):
        if outcome.error:
            say(f"Run {outcome.id} ({words}) failed: {outcome.error.strip()}", "yellow")
        else:
            figures = Run(folder / outcome.id).models[0].validation
            rows.append([outcome.id, words, *(figure(figures[name]) for name in _SHOWN)])
    if rows:
        title = f"Validation figures of each run in {folder}, at its own threshold"
        table(title, ["run", "keys", *_SHOWN], rows, text=2)
    if failed := [outcome for outcome in outcomes if outcome.error]:
        kind = InputError if all(outcome.refused for outcome in failed) else FairfrontError
        raise kind(f"{len(failed)} of {len(outcomes)} runs failed.")

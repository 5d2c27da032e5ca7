"""`-m`: one run for each set of values that a Hydra sweeper proposes, in numbered folders, on any launcher."""

import itertools
import math
import os
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import fmean
from typing import Any

from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.utils import env_override
from omegaconf import DictConfig

from fairfront.api.application import check_launcher, outside_allocation, run_application, without_passwords
from fairfront.api.backtesting import BacktestSettings, run_backtest
from fairfront.api.config import compose, composed, job_overrides, plain, swept
from fairfront.api.jobs import Task
from fairfront.api.outputs import check_folder, is_used, locked, make_folder
from fairfront.api.request import Request, key_of, literal
from fairfront.api.searching import SearchSettings, run_search, start
from fairfront.errors import InputError
from fairfront.files import read_json, write_json
from fairfront.front.jobs import recording_failure, result_path
from fairfront.front.run import Folder
from fairfront.front.selection import best
from fairfront.measures import MEASURES, Figures, split_name
from fairfront.options import listed, typed


@dataclass(frozen=True)
class Trial:
    """A job's `result.json`."""

    id: str
    keys: list[str] = field(default_factory=list)  # those that the sweeper chose
    out: str | None = None
    figures: Figures = field(default_factory=dict)
    error: str | None = None
    refused: bool = False  # the fault is in the input, and `error` is a message instead of a traceback


@dataclass(frozen=True)
class Trials:
    command: str
    runs: str  # their folder, or a list of folders as `run=` takes it
    optimize: list[str]
    trials: list[Trial]


@dataclass
class _TrialTask(Task):
    optimize: list[str]
    numbered: bool  # or else `out` is an interpolation that differs from run to run

    def __call__(self, config: DictConfig) -> float | list[float]:
        """The figures to optimise. Those of a failed run are NaN."""
        super().__call__(config)
        figures = read_json(result_path(self.folder, self.job(config)), Trial).figures
        values = [math.nan if (value := figures.get(name)) is None else value for name in self.optimize]
        return values if len(values) > 1 else values[0]

    def work(self, job: str) -> None:
        self.try_keys(job, job_overrides())

    def try_keys(self, job: str, overrides: Sequence[str]) -> None:
        request = self.request.overlaid(overrides)
        trial = Trial(job, [word.lstrip("+") for word in overrides if not self.request.sets(key_of(word))])
        try:
            out = self.folder.path / job if self.numbered else Path(compose(request)["out"]).expanduser()
            # A run that died with another's worker has left files behind.
            request = request.updated({"out": out, "resume": is_used(out)})
            with env_override({"WANDB_RUN_GROUP": os.environ.get("WANDB_RUN_GROUP") or self.folder.path.name}):
                trial = replace(trial, out=str(out), figures=_figures(request))
        except InputError as error:
            trial = replace(trial, error=str(error), refused=True)
        write_json(result_path(self.folder, job), trial)


def run_multirun(request: Request) -> Trials:
    fixed, grid = _split(request)
    configs = [compose(fixed.overlaid(words)) for words in grid or [[]]]
    kind = BacktestSettings if request.command == "backtest" else SearchSettings
    settings, *_ = [typed(kind, config) for config in configs]
    numbered, optimize = len({config["out"] for config in configs}) == 1, _checked(settings)
    _check_folders(settings, [config["out"] for config in configs], numbered)
    submitting = check_launcher(fixed)
    # Runs that name their own folders keep the jobs' records beside the first, where a cluster's nodes see them too.
    home = settings.out if numbered else f"{settings.out}.jobs"
    check_folder(home, reuse=Path(str(home), "jobs").expanduser().is_dir())
    with locked(folder := make_folder(home, request.command)):
        records = Folder(folder.absolute())
        (records.path / "jobs").mkdir(exist_ok=True)
        for result in list(records.path.glob("jobs/*/result.json")):
            result.unlink()  # a finished run then checks its keys and data, and trains nothing
        with without_passwords(request, fixed) as safe:
            task = _TrialTask(_without(safe, fixed), records, optimize, numbered)
            if request.command == "sweep":  # each of them has the launcher to itself
                for job, words in enumerate(grid or []):
                    with recording_failure(records, str(job)):
                        task.try_keys(str(job), words)
            else:
                with outside_allocation(submitting):
                    _launch(safe.overlaid(values=_hydra_keys(fixed, records, optimize)), task, grid)
        trials = sorted((read_json(p, Trial) for p in folder.glob("jobs/*/result.json")), key=lambda t: int(t.id))
    if grid:  # a job that raised could not record its keys
        trials = [replace(trial, keys=[word.lstrip("+") for word in grid[int(trial.id)]]) for trial in trials]
    if not numbered and not any(trial.error for trial in trials):
        shutil.rmtree(folder)
    runs = str(folder) if numbered else f"[{','.join(trial.out for trial in trials if trial.out)}]"
    return Trials(request.command, runs, optimize, trials)


def _split(request: Request) -> tuple[Request, list[list[str]] | None]:
    """The request without the keys that are swept, and each job's overrides if the sweeper is a plain grid."""
    several = swept(request)
    fixed = replace(request, overrides=tuple(word for word in request.overrides if word not in several))
    with composed(fixed) as config:
        sweeper = plain(config, "hydra.sweeper")
        if sweeper["_target_"].endswith(".ParetoSweeper") != (request.command == "sweep"):
            raise InputError(
                "`fairfront sweep` and hydra/sweeper=pareto go only with each other. "
                "For Algorithm 2 under another sweeper, use `fairfront search -m method=stochastic`."
            )
        if not sweeper["_target_"].endswith((".BasicSweeper", ".ParetoSweeper")):
            return fixed, None
        words = [*(f"{key}={values}" for key, values in (sweeper.get("params") or {}).items()), *several]
        axes = {}
        for axis in OverridesParser.create(GlobalHydra.instance().config_loader()).parse_overrides(words):
            if axis.is_sweep_override() and not axis.is_discrete_sweep():
                raise InputError(f"A grid cannot cover {axis.input_line}. List values, or add hydra/sweeper=optuna.")
            values = axis.sweep_string_iterator() if axis.is_sweep_override() else [axis.get_value_element_as_str()]
            axes[axis.key_or_group] = [f"{axis.get_key_element()}={value}" for value in values]
    if not all(axes.values()):
        raise InputError(f"The grid {' '.join(w.lstrip('+') for w in words)} is empty. Give each key a value.")
    return fixed, [list(combination) for combination in itertools.product(*axes.values())]


def _without(safe: Request, fixed: Request) -> Request:
    """What each run starts from: no swept key, and no key of the sweeper's or, unless it is a sweep, the launcher's."""
    launcher = () if safe.command == "sweep" else ("hydra/launcher", "hydra.launcher")
    own = ("hydra/sweeper", "hydra.sweep", "hydra.mode", *launcher)
    kept = tuple(word for word in safe.overrides if word in fixed.overrides and not key_of(word).startswith(own))
    return replace(safe, overrides=kept)


def _checked(settings: SearchSettings) -> list[str]:
    names = listed(settings.optimize)
    known = [*MEASURES, *settings.objective, *["hypervolume"] * (not isinstance(settings, BacktestSettings))]
    if not names or any(split_name(name)[0] not in known for name in names):
        raise InputError(f"optimize={settings.optimize} is not allowed: choose from {', '.join(dict.fromkeys(known))}.")
    return names


def _check_folders(settings: SearchSettings, outs: list[str | None], numbered: bool) -> None:
    if settings.resume and settings.out is None:
        raise InputError("resume=true needs out=, the folder of the interrupted grid.")
    if not numbered and len(set(outs)) < len(outs):
        raise InputError("Several runs would share a folder. Name every swept key in out=, or none of them.")
    for out in set(outs):
        reuse = settings.resume and (not numbered or Path(str(out), "jobs").expanduser().is_dir())
        check_folder(out, reuse=reuse, remedy="" if settings.resume else "resume=true to carry on its runs")


def _hydra_keys(fixed: Request, records: Folder, optimize: list[str]) -> dict[str, Any]:
    """Hydra's files go beside the jobs' results, and a sweeper that has a direction is told the figures' own."""
    keys = {"hydra.sweep.dir": literal(records.path / "jobs")}
    with composed(fixed) as config:
        if "direction" in config.hydra.sweeper:
            known = MEASURES | {"hypervolume": MEASURES["recall"]}
            higher = [(measure := known.get(split_name(name)[0])) and measure.sign < 0 for name in optimize]
            directions = ["maximize" if is_higher else "minimize" for is_higher in higher]
            keys["hydra.sweeper.direction"] = directions if len(directions) > 1 else directions[0]
    return keys


def _launch(request: Request, task: _TrialTask, grid: list[list[str]] | None) -> None:
    def launch(_: object = None) -> None:
        run_application(request, task, ["--multirun"])

    if grid is not None:  # finished jobs return at once, so the whole grid can be launched again
        task.see_through([str(job) for job in range(len(grid))], launch)
        return
    try:
        launch()
    except Exception:
        # A sweeper gives up after a failed run, whose own error says more.
        if not any(read_json(path, Trial).error for path in task.folder.path.glob("jobs/*/result.json")):
            raise


def _figures(request: Request) -> Figures:
    """A run's validation hypervolume and the figures of its best model, or a backtest's mean measured figures."""
    from fairfront.api.sweeping import run_sweep

    if request.command == "backtest":
        periods = [period.measured for period in run_backtest(start(request, BacktestSettings))[0].chosen]
        found = {name: [p[name] for p in periods if p.get(name) is not None] for p in periods for name in p}
        return {name: fmean(values) for name, values in found.items() if values}  # type: ignore[arg-type]
    begun = start(request, SearchSettings)
    summary = (run_sweep(begun) if request.command == "sweep" else run_search(begun)).summary
    first = summary.measures.get(listed(begun.settings.optimize)[0], MEASURES["recall"])
    return best(summary.models, first).validation | {"hypervolume": summary.hypervolume["validation"]}

"""Hydra multiruns: Algorithm 2's generations as jobs, and ordinary grids of `train`."""

import functools
import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hydra._internal.hydra import Hydra
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.types import Quote, QuotedString
from omegaconf import DictConfig

from fairfront.api.config import Request
from fairfront.api.searching import Origin, origin_path
from fairfront.api.settings import SearchSettings
from fairfront.data.dataset import Dataset
from fairfront.files import read_arrays, read_json, write_json
from fairfront.front.run import Folder
from fairfront.options import typed

if TYPE_CHECKING:
    from fairfront.api.engine import Engine
    from fairfront.front.finish import Candidates
    from fairfront.front.judge import Judge
    from fairfront.front.methods import Plan, Stochastic
    from fairfront.training.workbench import Workbench


def multirun(request: Request, task: Callable[[DictConfig], Any], overrides: list[str], folder: Path) -> Any:
    """Hand a task to the configured sweeper and launcher, whose own files go under `folder`."""
    place = QuotedString(str(folder.absolute()).replace("${", r"\${"), Quote.single).with_quotes()
    loader = request.loader()
    try:
        hydra = Hydra.create_main_hydra2("fairfront", loader.get_search_path())
        return hydra.multirun(request.command, task, [*request.overrides(), *overrides, f"hydra.sweep.dir={place}"])
    finally:
        GlobalHydra.instance().clear()


@dataclass
class Job:
    """The task function of a sweep. It travels to the workers, so it holds paths; `drive` stays behind."""

    out: str
    config_dir: str | None
    drive: Callable[[Callable[[list[str]], None]], Any] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {"out": self.out, "config_dir": self.config_dir}

    def __call__(self, config: DictConfig) -> None:
        from fairfront.front.methods.stochastic import Result, State, Stochastic, result_path, state_path

        folder, job = Folder(Path(self.out)), str(config.job)
        if self.config_dir and self.config_dir not in sys.path:
            sys.path.append(self.config_dir)
        try:
            engine, judge, stored = _prepared(self.out, folder.prepared.stat().st_mtime_ns)
            assert isinstance(engine.method, Stochastic)
            children = [
                child for child in engine.method.offspring(read_json(state_path(folder), State)) if child.id == job
            ]
            if children:  # a worker that outlived a killed sweep may be asked for a generation that is over
                with engine.logging(folder, job, stored):
                    engine.method.improve(engine.bench, judge, engine.plan(folder), children)
        except OSError:
            raise
        except Exception:
            write_json(result_path(folder, job), Result(job, error=traceback.format_exc()))


def sweep(request: Request, method: "Stochastic", bench: "Workbench", plan: "Plan") -> "Candidates":
    config_dir = request.config_dir and str(Path(request.config_dir).absolute())
    job = Job(str(plan.folder.path.absolute()), config_dir, lambda launch: method.search(bench, plan, launch))
    try:
        return multirun(request, job, [], plan.folder.path / "jobs")
    finally:
        _prepared.cache_clear()


@functools.lru_cache(maxsize=1)
def _prepared(out: str, version: int) -> tuple["Engine", "Judge", dict[str, Any]]:
    """The data that the sweep prepared, loaded once in each worker."""
    from fairfront.api.engine import Engine
    from fairfront.front.judge import Judge

    folder = Folder(Path(out))
    config = read_json(origin_path(folder), Origin).config
    engine = Engine(typed(SearchSettings, config), read_arrays(folder.prepared, Dataset))
    return engine, Judge(engine.bench), config

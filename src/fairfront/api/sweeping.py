"""Algorithm 2 with each child as a Hydra job."""

import functools
from pathlib import Path
from typing import Any

from fairfront.api.config import Request
from fairfront.api.engine import Engine
from fairfront.api.launching import Task, multirun
from fairfront.api.searching import Origin, origin_path
from fairfront.api.settings import SearchSettings
from fairfront.data.dataset import Dataset
from fairfront.files import read_arrays, read_json
from fairfront.front.finish import Candidates
from fairfront.front.judge import Judge
from fairfront.front.run import Folder
from fairfront.methods.base import Plan
from fairfront.methods.stochastic import State, Stochastic, state_path
from fairfront.options import typed
from fairfront.training.workbench import Workbench


class _TrainChild(Task):
    def work(self, job: str) -> None:
        run = Folder(self.folder.parent)
        engine, judge, config = _prepared(run.path, run.prepared.stat().st_mtime_ns)
        assert isinstance(engine.method, Stochastic)
        children = [child for child in engine.method.offspring(read_json(state_path(run), State)) if child.id == job]
        with engine.logging(run, job, config):
            engine.method.train(engine.bench, judge, engine.plan(run), children)


def sweep(request: Request, method: Stochastic, bench: Workbench, plan: Plan) -> Candidates:
    try:
        task = _TrainChild(request, plan.folder.path.absolute() / "jobs")
        return multirun(task, lambda launch: method.search(bench, plan, launch))
    finally:
        _prepared.cache_clear()


@functools.lru_cache(maxsize=1)
def _prepared(out: Path, version: int) -> tuple[Engine, Judge, dict[str, Any]]:
    """The data that the sweep prepared, loaded once in each worker. `version` tells sweeps in one folder apart."""
    folder = Folder(out)
    config = read_json(origin_path(folder), Origin).config
    engine = Engine(typed(SearchSettings, config), read_arrays(folder.prepared, Dataset))
    return engine, Judge(engine.bench), config

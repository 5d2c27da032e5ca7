"""`sweep`: Algorithm 2 with each child as a Hydra job. Its loop is the sweeper, in `hydra_plugins`."""

import functools
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from fairfront.api.application import check_launcher, outside_allocation, run_application, without_passwords
from fairfront.api.jobs import Task
from fairfront.api.origin import Origin, origin_path
from fairfront.api.request import Request, key_of, literal
from fairfront.api.searching import Progress, SearchSettings, Start, fill, read, silent
from fairfront.data.dataset import Dataset
from fairfront.errors import InputError
from fairfront.files import read_arrays, read_json, write_arrays
from fairfront.front.run import Folder, Run, Summary
from fairfront.methods.search import Search
from fairfront.methods.stochastic import Evolution
from fairfront.options import typed

_RESERVED = re.compile(r"hydra([./]sweeper|\.sweep|\.run|\.mode|\.job\.chdir)\b")


@dataclass
class ChildTask(Task):
    """Trains one child. The sweeper finds the population here, and the workers do without it."""

    evolution: Evolution = field(repr=False)

    def work(self, job: str) -> None:
        search, config = _prepared(self.folder.path, self.folder.prepared.stat().st_mtime_ns)
        search.train_child(self.folder, job, config)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"evolution": None}


def run_sweep(begun: Start[SearchSettings], progress: Progress = silent) -> Run:
    request = begun.request
    if reserved := next(filter(_RESERVED.match, map(key_of, request.overrides)), None):
        raise InputError(
            f"{reserved} cannot be set, as `fairfront sweep` lays out its own jobs. For the folder, use out=. "
            "For another sweeper, use `fairfront search -m method=stochastic`."
        )
    submitting = check_launcher(request)
    dataset = read(begun.settings, None, progress)
    search = Search(begun.settings, dataset, progress=progress, remote=submitting)

    def evolve(folder: Folder) -> Summary:
        write_arrays(folder.prepared, dataset)
        with search.logging(folder, begun.config), without_passwords(request, request) as safe:
            task = ChildTask(_folders_of(request), Folder(folder.path.absolute()), search.evolution(folder))
            places = {"hydra.sweep.dir": literal(task.folder.path / "jobs"), "hydra.sweep.subdir": "${oc.select:job,0}"}
            with outside_allocation(submitting):
                run_application(safe.overlaid(["hydra/sweeper=pareto"], places), task, ["--multirun"])
            return search.finish(task.evolution.candidates(), folder)

    try:
        with begun.claim(dataset.profile.sha256) as path:
            return fill(Folder(path), dataset, begun.settings, evolve, forks=True)
    finally:
        _prepared.cache_clear()


def _folders_of(request: Request) -> Request:
    """A child takes its keys from `run.json`, and needs of the request only where the user's modules are."""
    return Request(request.command, config_path=request.config_path, config_dir=request.config_dir)


@functools.lru_cache(maxsize=1)
def _prepared(out: Path, version: int) -> tuple[Search, dict[str, Any]]:
    """The data that the sweep prepared, loaded once in each worker. `version` tells sweeps in one folder apart."""
    config = read_json(origin_path(out), Origin).config
    return Search(typed(SearchSettings, config), read_arrays(Folder(out).prepared, Dataset)), config

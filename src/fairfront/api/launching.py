"""Running jobs on a Hydra launcher. Each job leaves a `result.json`, since a launcher can lose what jobs return."""

import functools
import multiprocessing
import os
import re
import shutil
import sys
import threading
import time
import traceback
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

from hydra._internal.hydra import Hydra
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.core.plugins import Plugins
from hydra.errors import HydraException
from hydra.types import HydraContext, RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from fairfront.api.config import Request, literal
from fairfront.api.outputs import in_turn
from fairfront.errors import InputError
from fairfront.files import write_json
from fairfront.methods.jobs import Launch, is_disk_fault, launch_all

T = TypeVar("T")
_RESERVED = re.compile(r"\W*(hydra(?:[./]sweeper|\.sweep|\.run|\.mode|\.job\.chdir)\b[^=]*)")


@dataclass
class Task(ABC):
    """The task function of a multirun. It travels to the workers, so it holds paths and no data."""

    request: Request
    folder: Path  # absolute; it gets a folder for each job
    owner: int = field(default_factory=os.getpid, kw_only=True)
    drive: Callable[[Launch], Any] | None = field(default=None, init=False)  # the sweeper calls it; it stays behind

    @abstractmethod
    def work(self, job: str) -> None:
        """Do one job, and write its result."""

    def result(self, job: str) -> Path:
        return self.folder / job / "result.json"

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"drive": None}

    def __call__(self, config: DictConfig) -> None:
        job = str(config.job)
        _end_with(self.owner)
        with_config_dir(self.request)
        # A cluster's job can outlive a killed sweep, and meet its own copy from the resumed one.
        with in_turn(self.folder / job):
            if self.result(job).exists():
                return
            try:
                self.work(job)
            except Exception as error:
                if is_disk_fault(error):
                    raise
                if not self.result(job).exists():
                    self.fail(job, traceback.format_exc())

    def fail(self, job: str, error: str) -> None:
        write_json(self.result(job), {"id": job, "error": error})


def multirun(task: Task, drive: Callable[[Launch], T]) -> T:
    """Call `drive` from inside Hydra's sweeper, with a way to launch jobs that leaves a result for each."""

    def surely(launch: Launch, jobs: list[str]) -> None:
        for job, error in launch_all(launch, jobs, lambda job: task.result(job).exists()):
            task.fail(job, error)

    task.drive = lambda launch: drive(functools.partial(surely, launch))
    try:
        hydra = Hydra.create_main_hydra2("fairfront", task.request.loader().get_search_path())
        return hydra.multirun("sweep", task, _overrides(task.request, task.folder))
    finally:
        GlobalHydra.instance().clear()


def check_launcher(request: Request) -> None:
    """Refuse, before any work, overrides of Hydra's config under which no job could run."""
    if reserved := next(filter(None, map(_RESERVED.match, request.hydra)), None):
        raise InputError(f"{reserved[1]} cannot be set, as fairfront lays out its own jobs. For the folder, use out=.")
    try:
        loader = request.loader()
        config = loader.load_configuration("sweep", _overrides(request, Path()), RunMode.RUN, from_shell=False)
        context = HydraContext(config_loader=loader, callbacks=None)  # type: ignore[arg-type]
        launcher = Plugins.instance().instantiate_launcher(context, lambda _: None, config)
        if type(launcher).__name__ == "JoblibLauncher":
            _check_joblib(config.hydra.launcher)
    except (HydraException, OmegaConfBaseException, ImportError, RuntimeError, TypeError, ValueError) as error:
        reason = " ".join(str(error).splitlines()[:2])
        raise InputError(f"The launcher cannot start: {reason} Check the keys {' '.join(request.hydra)}.") from error
    if type(launcher).__name__ == "SlurmLauncher" and not shutil.which("sbatch"):
        raise InputError("Slurm's sbatch is not on the PATH. Start from a login node, or use hydra/launcher=joblib.")


def with_config_dir(request: Request) -> Request:
    """Make the modules beside a user's configs importable, and name their folder so that any process can find it."""
    if not request.config_dir:
        return request
    if (folder := str(Path(request.config_dir).absolute())) not in sys.path:
        sys.path.append(folder)
    return replace(request, config_dir=folder)


def _overrides(request: Request, folder: Path) -> list[str]:
    """Only Hydra's own keys. A job gets the others from its task, so no value is parsed twice."""
    place = QuotedString(literal(str(folder.absolute())), Quote.single).with_quotes()
    return [*request.hydra, f"hydra.sweep.dir={place}"]


def _check_joblib(options: DictConfig) -> None:
    import joblib
    from hydra_plugins.hydra_joblib_launcher._core import process_joblib_cfg

    keys: Any = OmegaConf.to_container(options, resolve=True)
    del keys["_target_"]
    process_joblib_cfg(keys)
    joblib.effective_n_jobs(keys["n_jobs"])
    joblib.Parallel(**keys | {"backend": "loky"})


@functools.cache
def _end_with(owner: int) -> None:
    """End a joblib worker when its sweep is killed. Left alone, it would hold its copy of the data for minutes."""

    def watch() -> None:
        while os.getppid() == owner:
            time.sleep(0.5)
        os._exit(1)

    if os.getpid() != owner and multiprocessing.current_process().name.startswith("LokyProcess"):
        threading.Thread(target=watch, daemon=True).start()

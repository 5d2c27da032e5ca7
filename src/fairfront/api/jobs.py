"""Jobs on any Hydra launcher, such that one that fails, or takes its worker down, costs only itself.

Each job leaves a `result.json`, since a launcher can lose what jobs return.
"""

import functools
import multiprocessing
import os
import signal
import threading
import time
import traceback
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from joblib.externals.loky import ProcessPoolExecutor
from omegaconf import DictConfig

from fairfront.api.config import import_beside
from fairfront.api.outputs import locked
from fairfront.api.request import Request
from fairfront.errors import FairfrontError
from fairfront.front.jobs import is_disk_fault, record_failure, recording_failure, result_path
from fairfront.front.run import Folder


@dataclass
class Task(ABC):
    """The task function of a multirun. It travels to the workers, so it holds paths and no data."""

    request: Request
    folder: Folder  # absolute
    owner: int = field(default_factory=os.getpid, kw_only=True)

    @abstractmethod
    def work(self, job: str) -> None:
        """Do one job, and write its result."""

    def __call__(self, config: DictConfig) -> Any:
        job = self.job(config)
        _end_with(self.owner)
        import_beside(self.request)
        (started := self._started(job)).parent.mkdir(parents=True, exist_ok=True)
        # A cluster's job can outlive a killed sweep, and meet its own copy from the resumed one.
        with locked(started.parent, wait=True):
            if self.finished(job):
                return
            died_before = started.exists()
            started.touch()
            try:
                with recording_failure(self.folder, job):
                    (self._work_apart if died_before else self.work)(job)
            finally:
                started.unlink(missing_ok=True)

    def job(self, config: DictConfig) -> str:
        return str(config.job if "job" in config else HydraConfig.get().job.num)

    def finished(self, job: str) -> bool:
        return result_path(self.folder, job).exists()

    def see_through(self, jobs: list[str], launch: Callable[[list[str]], None]) -> None:
        """Launch jobs until each has a result.

        A dead worker takes its siblings with it. Those that it caught at work are launched again with the rest, each
        in a process of its own, so the one at fault is found while all stay parallel.
        """
        while missing := [job for job in jobs if not self.finished(job)]:
            suspects, reason = [job for job in missing if self._started(job).exists()], "The job left no result."
            try:
                launch(missing)
            except Exception as error:
                if is_disk_fault(error) or isinstance(error, FairfrontError):
                    raise
                reason = traceback.format_exc()
            for job in missing:
                if self._started(job).exists():
                    with locked(self._started(job).parent, wait=True):  # a launcher gives up at its first dead job
                        pass
            if not any(self.finished(j) or (self._started(j).exists() and j not in suspects) for j in missing):
                for job in suspects or missing:
                    record_failure(self.folder, job, reason)

    def _started(self, job: str) -> Path:
        """There while the job works, and left behind only if its process dies."""
        return result_path(self.folder, job).with_name(".started")

    def _work_apart(self, job: str) -> None:
        pool = ProcessPoolExecutor(1)
        try:
            pool.submit(_work_in_child, self, job, HydraConfig.instance().cfg, os.getpid()).result()
        finally:
            pool.shutdown(kill_workers=not self.finished(job))


def _work_in_child(task: Task, job: str, config: DictConfig, parent: int) -> None:
    _end_with(parent)
    import_beside(task.request)
    HydraConfig.instance().set_config(config)
    task.work(job)


@functools.cache
def _end_with(owner: int) -> None:
    """End a joblib worker when its sweep is killed. Left alone, it would hold its copy of the data for minutes."""

    def watch() -> None:
        while os.getppid() == owner:
            time.sleep(0.5)
        os.kill(os.getpid(), signal.SIGTERM)

    if os.getpid() != owner and multiprocessing.current_process().name.startswith("LokyProcess"):
        threading.Thread(target=watch, daemon=True).start()

from typing import TYPE_CHECKING, cast

from hydra.core.plugins import Plugins
from hydra.core.utils import JobStatus
from hydra.plugins.sweeper import Sweeper
from hydra.types import HydraContext, TaskFunction
from omegaconf import DictConfig

if TYPE_CHECKING:
    from fairfront.api.sweeping import ChildTask


class ParetoSweeper(Sweeper):
    """Algorithm 2 of Burkholder et al.

    In each generation every survivor has children, each child is perturbed and trained as one Hydra job, and the
    dominated models are dropped. The population lives in the run's folder, so a sweep can stop anywhere and resume.
    """

    def setup(self, *, hydra_context: HydraContext, task_function: TaskFunction, config: DictConfig) -> None:
        self.config, self.hydra_context = config, hydra_context
        self._task, self._launched = cast("ChildTask", task_function), 0
        self.launcher = Plugins.instance().instantiate_launcher(
            hydra_context=hydra_context, task_function=task_function, config=config
        )

    def sweep(self, arguments: list[str]) -> None:
        evolution = self._task.evolution
        while not evolution.finished:
            children = evolution.pending()
            self._task.see_through(children, lambda jobs: self._launch([[*arguments, f"+job={job}"] for job in jobs]))
            evolution.prune()

    def _launch(self, jobs: list[list[str]]) -> None:
        assert self.launcher is not None
        first, self._launched = self._launched, self._launched + len(jobs)
        for job in self.launcher.launch(jobs, first):
            if job.status is JobStatus.FAILED:
                _ = job.return_value  # raises the job's error

from typing import Any

from hydra.core.plugins import Plugins
from hydra.core.utils import JobStatus
from hydra.plugins.sweeper import Sweeper
from hydra.types import HydraContext, TaskFunction
from omegaconf import DictConfig


class ParetoSweeper(Sweeper):
    """Launches each generation's children as Hydra jobs. The task function's `drive` says which, and prunes."""

    def setup(self, *, hydra_context: HydraContext, task_function: TaskFunction, config: DictConfig) -> None:
        self.config, self.hydra_context, self._task = config, hydra_context, task_function
        self.launcher = Plugins.instance().instantiate_launcher(
            hydra_context=hydra_context, task_function=task_function, config=config
        )

    def sweep(self, arguments: list[str]) -> Any:
        launched = 0

        def launch(jobs: list[str]) -> None:
            nonlocal launched
            assert self.launcher is not None
            launched += len(jobs)
            returns = self.launcher.launch([[*arguments, f"+job='{job}'"] for job in jobs], launched - len(jobs))
            for job in returns:
                if job.status is JobStatus.FAILED:
                    raise job._return_value  # the public property would first print a line of its own

        return self._task.drive(launch)  # type: ignore[attr-defined]

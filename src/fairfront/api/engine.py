"""From settings to a trained front. Importing this module is what costs torch and Lightning."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from fairfront.api.config import Request
from fairfront.api.settings import SearchSettings
from fairfront.data.dataset import Dataset
from fairfront.errors import InputError
from fairfront.files import write_arrays
from fairfront.front.finish import finish
from fairfront.front.run import Folder, Summary
from fairfront.measures import GAPS
from fairfront.methods import Method, Plan, Stochastic
from fairfront.models import Model
from fairfront.objectives import Objective
from fairfront.options import build
from fairfront.strategies import MultiGradient
from fairfront.training.dashboard import open_dashboard
from fairfront.training.trainer import choose_device
from fairfront.training.workbench import Workbench


class Engine:
    """Building one checks every remaining key, so that a bad one is refused before anything is written."""

    def __init__(
        self, settings: SearchSettings, dataset: Dataset, progress: Callable[[str, int, int], None] = lambda *_: None
    ) -> None:
        self.settings = settings
        self.method = build(Method, settings.method, "method.")
        self.strategy = build(MultiGradient, settings.strategy, "strategy.")
        if not isinstance(self.strategy, self.method.strategies):
            raise InputError(
                f"method={self.method.name} cannot drive this strategy. Leave strategy out, or use it with "
                "method=stochastic or `fairfront train`."
            )
        watched = {name: build(Objective, node, f"objective.{name}.") for name, node in settings.objective.items()}
        objectives = {name: watched[name] for name in settings.objectives}
        for name, objective in objectives.items():
            if name not in ("recall", "ndcg", *GAPS) and type(objective).exact is Objective.exact:
                raise InputError(f"The objective {name} is no built-in measure, so its class must define `exact`.")
        self.strategy.start(self.strategy.extras or settings.objectives)
        self.bench = Workbench(
            dataset=dataset,
            model=build(Model, settings.model, "model."),
            objectives=objectives,
            watched=watched,
            budget=settings.budget or float(dataset.train.labels.mean()),
            seed=settings.seed,
            batch_size=settings.batch_size,
            device=choose_device(settings.trainer.accelerator),
            capture=settings.trainer.capture,
            log_every=settings.trainer.log_every,
            progress=progress,
        )

    def plan(self, folder: Folder) -> Plan:
        return Plan(self.strategy, self.settings.steps, self.settings.warm_start, self.settings.generations, folder)

    @contextmanager
    def logging(self, folder: Folder, job: str | None, config: dict[str, Any]) -> Iterator[None]:
        logger = self.settings.logger
        with open_dashboard(logger.kinds, logger.project, folder.path, job, config) as self.bench.dashboard:
            self.bench.meter.reset()
            yield

    def run(self, request: Request, folder: Folder, config: dict[str, Any]) -> Summary:
        dataset, plan = self.bench.dataset, self.plan(folder)
        with self.logging(folder, None, config):
            if request.command == "sweep":
                from fairfront.api.sweeping import sweep

                assert isinstance(self.method, Stochastic)
                write_arrays(folder.prepared, dataset)
                found = sweep(request, self.method, self.bench, plan)
            else:
                found = self.method.search(self.bench, plan)
            return finish(found, folder, self.method.name, self.settings.model)

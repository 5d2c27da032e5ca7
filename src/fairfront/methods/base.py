"""What a search method is."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from fairfront.front.finish import Candidates
from fairfront.front.run import Folder
from fairfront.strategies import MultiGradient
from fairfront.training.workbench import Workbench


@dataclass(frozen=True)
class Plan:
    strategy: MultiGradient
    steps: int
    warm_start: int | None
    generations: int
    folder: Folder


@dataclass(kw_only=True)
class Method(ABC):
    name: str
    strategies: ClassVar[type[MultiGradient]] = MultiGradient  # those that it can drive

    @abstractmethod
    def search(self, bench: Workbench, plan: Plan) -> Candidates:
        """Train candidates. Dominated ones may be among them."""


@dataclass(kw_only=True)
class Single(Method):
    """One model with one strategy: the `train` command."""

    def search(self, bench: Workbench, plan: Plan) -> Candidates:
        start = bench.warm_start(plan.warm_start)
        warm = {"steps": bench.meter.steps, "seconds": bench.meter.seconds}
        bench.meter.reset()
        bench.logged = int(warm["steps"])
        return Candidates(bench, bench.fit(start, plan.strategy, plan.steps), warm_start=warm)

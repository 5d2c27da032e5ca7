"""What a search method is."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import ClassVar

from torch import Tensor

from fairfront.front.run import Failure, Folder
from fairfront.strategies import MultiGradient
from fairfront.training.fitting import Training


@dataclass(frozen=True)
class Plan:
    strategy: MultiGradient
    steps: int
    warm_start: int | None
    generations: int
    folder: Folder


@dataclass(frozen=True)
class Candidates:
    training: Training  # whose network the weights belong to
    weights: Tensor  # (models, size)
    ids: list[str] | None = None
    parents: list[str | None] | None = None
    failures: list[Failure] = field(default_factory=list)
    warm_start: dict[str, float] | None = None  # set by `train`, which lists its one model however poor it is


@dataclass(kw_only=True)
class Method(ABC):
    name: str
    strategies: ClassVar[type[MultiGradient]] = MultiGradient  # those that it can drive

    @abstractmethod
    def search(self, training: Training, plan: Plan) -> Candidates:
        """Train candidates. Dominated ones may be among them."""


@dataclass(kw_only=True)
class Single(Method):
    """One model with one strategy: the `train` command."""

    def search(self, training: Training, plan: Plan) -> Candidates:
        start = training.warm_start(plan.warm_start)
        warm = {"steps": training.meter.steps, "seconds": training.meter.seconds}
        training.meter.reset()
        return Candidates(training, training.fit(start, plan.strategy, plan.steps), warm_start=warm)

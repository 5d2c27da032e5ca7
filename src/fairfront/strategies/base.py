"""The interface that every strategy implements."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Literal

import torch
from torch import Tensor

from fairfront.errors import InputError
from fairfront.options import Amount, Positive
from fairfront.strategies.problem import Problem

STOPPING, RESIDUAL = "stopping/squared_norm", "solver/residual"  # tags on the dashboard


@dataclass(frozen=True)
class Step:
    direction: Tensor  # (P, D); the weights move against it
    mix: Tensor | None = None  # (P, M): the weight of each objective, for the dashboard
    exact: bool = False  # subtract `direction` as it is, with no optimizer or learning rate
    residual: Tensor | None = None  # (P,): what `tolerance` is compared with; by default |direction|^2
    settled: bool = True  # whether the step ends at a point worth keeping
    figures: Mapping[str, Tensor] = field(default_factory=dict)  # each (P,), for the dashboard

    @property
    def stopping(self) -> Tensor:
        return self.direction.square().sum(1) if self.residual is None else self.residual


@dataclass(kw_only=True)
class MultiGradient(ABC):
    """Turns the objectives' gradients into one step. A model stops once its residual is below `tolerance`."""

    learning_rate: Positive = 0.01
    optimizer: Literal["adam", "sgd"] = "adam"
    anneal: bool = True  # raise the learning rate over the first tenth of the steps, then lower it to zero
    weight_decay: Amount = 0.0
    tolerance: Amount = 0.0
    extras: ClassVar[tuple[str, ...]] = ()  # training-only objectives that the strategy needs

    def trains_on(self, names: Sequence[str]) -> tuple[str, ...]:
        """The objectives of its problems, in a run whose objectives are `names`."""
        return self.extras or tuple(names)

    def start(self, names: Sequence[str]) -> None:  # noqa: B027 (optional)
        """Prepare for a new run on these objectives, and forget any earlier one."""

    @abstractmethod
    def step(self, problem: Problem) -> Step:
        """The next step of each model."""


def by_objective(problem: Problem, given: Mapping[str, float | list[float]], otherwise: Sequence[float]) -> Tensor:
    """(P, M) from a number for each objective, or a list with one number for each model."""
    columns = [
        torch.tensor(given.get(name, default), dtype=torch.float64)
        for name, default in zip(problem.names, otherwise, strict=True)
    ]
    return torch.stack([column.expand(len(problem.point)) for column in columns], 1).to(problem.point.device)


def refuse_unknown(key: str, given: Sequence[str], names: Sequence[str]) -> None:
    if unknown := [name for name in given if name not in names]:
        raise InputError(f"strategy.{key} names {unknown[0]}, which is not among the objectives ({', '.join(names)}).")

"""What an objective is."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from torch import Tensor

from fairfront.objectives.scored import Scored


@dataclass(kw_only=True)
class Objective(ABC):
    """A loss to train on. Its name in `objectives` is also the exact measure by which the front is judged."""

    is_gap: ClassVar[bool] = False  # a gap is met at zero, and can be held to a limit
    title: ClassVar[str | None] = None  # of its measure, in plain words
    reference: ClassVar[float | None] = None  # the worst value that adds to the hypervolume

    @abstractmethod
    def __call__(self, scored: Scored) -> Tensor:
        """(population,): the loss of each model. Lower is better."""

    def exact(self, scores: np.ndarray, flags: np.ndarray, labels: np.ndarray, groups: np.ndarray) -> float:
        """The measure itself, lower being better. Needed only if the objective's name is no built-in measure."""
        raise NotImplementedError

    def needs(self) -> tuple[int, ...]:
        """The labels (0 genuine, 1 spam) that a group must have among its rows, or else be left out."""
        return ()

    def parameter_count(self, hidden: int, groups: int) -> int:
        """How many weights of its own the objective trains. They start at zero and arrive in `Scored.own`."""
        return 0

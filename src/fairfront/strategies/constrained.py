"""The best model within limits on the gaps."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from fairfront.options import Amount, Positive
from fairfront.strategies.base import MultiGradient, Step, by_objective, refuse_unknown
from fairfront.strategies.problem import Problem


@dataclass(kw_only=True)
class Constrained(MultiGradient):
    """An augmented Lagrangian. A gap weighs max(0, multiplier + `penalty` * excess over its limit), and its multiplier
    moves a share `ascent` of the way to that weight at each step. A gap that `limits` does not name gets `limit`.
    """

    limit: Amount
    limits: dict[str, Amount | list[Amount]]
    penalty: Positive
    ascent: Positive

    def start(self, names: Sequence[str]) -> None:
        refuse_unknown("limits", list(self.limits), names)
        self._multipliers: Tensor | float = 0.0

    def step(self, problem: Problem) -> Step:
        excess = problem.values - by_objective(problem, self.limits, [self.limit] * len(problem.names))
        weight = (self._multipliers + self.penalty * excess).clamp(min=0)
        self._multipliers = self._multipliers + self.ascent * (weight - self._multipliers)
        mix = torch.where(torch.tensor(problem.gaps, device=weight.device), weight, 1.0)
        return Step(problem.gradient(mix), mix)

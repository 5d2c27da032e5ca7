"""A fixed weighted sum of the objectives."""

from collections.abc import Sequence
from dataclasses import dataclass

from fairfront.options import Amount
from fairfront.strategies.base import MultiGradient, Step, by_objective, refuse_unknown
from fairfront.strategies.problem import Problem


@dataclass(kw_only=True)
class Weighted(MultiGradient):
    """Burkholder et al., Eq. 25: a gap weighs `fairness` (its lambda) and the rest 1, unless named in `weights`."""

    fairness: Amount
    weights: dict[str, Amount | list[Amount]]

    def start(self, names: Sequence[str]) -> None:
        refuse_unknown("weights", list(self.weights), names)

    def step(self, problem: Problem) -> Step:
        mix = by_objective(problem, self.weights, [self.fairness if gap else 1.0 for gap in problem.gaps])
        return Step(problem.gradient(mix), mix)


@dataclass(kw_only=True)
class Summed(MultiGradient):
    """The plain sum. The warm start takes it, on log loss alone."""

    def step(self, problem: Problem) -> Step:
        return Step(problem.gradient())

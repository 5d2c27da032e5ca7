"""FairGNN: an adversary on the representation, and a covariance penalty."""

from dataclasses import dataclass

from fairfront.options import Amount
from fairfront.strategies.base import MultiGradient, Step, by_objective
from fairfront.strategies.problem import Problem


@dataclass(kw_only=True)
class Adversarial(MultiGradient):
    """Dai and Wang (WSDM 2021): loss + alpha * covariance - beta * the adversary's loss. It trains on no gap.

    `covariance` is alpha and `adversary` is beta. The group is known for every training row, so none is estimated.
    """

    covariance: Amount | list[Amount]
    adversary: Amount | list[Amount]
    extras = ("logistic", "covariance", "adversary")

    def step(self, problem: Problem) -> Step:
        given = {"logistic": 1.0, "covariance": self.covariance, "adversary": self.adversary}
        mix = by_objective(problem, given, [0.0] * len(problem.names))
        return Step(problem.gradient(mix), mix)

"""The first paper's two baselines, each over a grid of strengths, trained as one population."""

from dataclasses import dataclass, replace
from itertools import product

import torch

from fairfront.methods.base import Candidates, Method, Plan
from fairfront.options import Amount
from fairfront.strategies import Adversarial, MultiGradient, Weighted
from fairfront.training.fitting import Training


@dataclass(kw_only=True)
class WeightedGrid(Method):
    """Each of `strengths` as the weight of each gap alone, and of all gaps together."""

    strengths: list[Amount]
    strategies = Weighted

    def search(self, training: Training, plan: Plan) -> Candidates:
        assert isinstance(plan.strategy, Weighted)
        gaps = [name for name, objective in training.objectives.items() if objective.is_gap]
        grid = list(product(dict.fromkeys([*((gap,) for gap in gaps), tuple(gaps)]), self.strengths))
        weights = {gap: [strength * (gap in chosen) for chosen, strength in grid] for gap in gaps}
        return _fit_grid(
            training, plan, replace(plan.strategy, weights={**plan.strategy.weights, **weights}), len(grid)
        )


@dataclass(kw_only=True)
class AdversarialGrid(Method):
    """Every pair of a covariance weight and an adversary weight."""

    covariances: list[Amount]
    adversaries: list[Amount]
    strategies = Adversarial

    def search(self, training: Training, plan: Plan) -> Candidates:
        assert isinstance(plan.strategy, Adversarial)
        grid = list(product(self.covariances, self.adversaries))
        strategy = replace(plan.strategy, covariance=[c for c, _ in grid], adversary=[a for _, a in grid])
        return _fit_grid(training, plan, strategy, len(grid))


def _fit_grid(training: Training, plan: Plan, strategy: MultiGradient, size: int) -> Candidates:
    start = training.warm_start(plan.warm_start)
    return Candidates(
        training, torch.cat([start, training.fit(start.expand(size, -1), strategy, plan.steps)]) if size else start
    )

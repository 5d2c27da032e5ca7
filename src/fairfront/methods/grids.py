"""The first paper's two baselines, each over a grid of strengths, trained as one population."""

from dataclasses import dataclass, replace
from itertools import product

import torch

from fairfront.front.finish import Candidates
from fairfront.methods.base import Method, Plan
from fairfront.options import Amount
from fairfront.strategies import Adversarial, MultiGradient, Weighted
from fairfront.training.workbench import Workbench


@dataclass(kw_only=True)
class WeightedGrid(Method):
    """Each of `strengths` as the weight of each gap alone, and of all gaps together."""

    strengths: list[Amount]
    strategies = Weighted

    def search(self, bench: Workbench, plan: Plan) -> Candidates:
        assert isinstance(plan.strategy, Weighted)
        gaps = [name for name, objective in bench.objectives.items() if objective.is_gap]
        grid = list(product(dict.fromkeys([*((gap,) for gap in gaps), tuple(gaps)]), self.strengths))
        weights = {gap: [strength * (gap in chosen) for chosen, strength in grid] for gap in gaps}
        return _fit_grid(bench, plan, replace(plan.strategy, weights={**plan.strategy.weights, **weights}), len(grid))


@dataclass(kw_only=True)
class AdversarialGrid(Method):
    """Every pair of a covariance weight and an adversary weight."""

    covariances: list[Amount]
    adversaries: list[Amount]
    strategies = Adversarial

    def search(self, bench: Workbench, plan: Plan) -> Candidates:
        assert isinstance(plan.strategy, Adversarial)
        grid = list(product(self.covariances, self.adversaries))
        strategy = replace(plan.strategy, covariance=[c for c, _ in grid], adversary=[a for _, a in grid])
        return _fit_grid(bench, plan, strategy, len(grid))


def _fit_grid(bench: Workbench, plan: Plan, strategy: MultiGradient, size: int) -> Candidates:
    start = bench.warm_start(plan.warm_start)
    return Candidates(
        bench, torch.cat([start, bench.fit(start.expand(size, -1), strategy, plan.steps)]) if size else start
    )

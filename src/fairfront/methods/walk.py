"""A front by continuation: the second paper's method."""

from dataclasses import dataclass, replace

import torch

from fairfront.methods.base import Candidates, Method, Plan
from fairfront.options import Count
from fairfront.strategies import PredictorCorrector
from fairfront.strategies.predictor_corrector import ALL_GAPS
from fairfront.training.fitting import Training


@dataclass(kw_only=True)
class Walk(Method):
    """From one start, walk towards every objective at once, or both ways along `strategy.beta`, and keep each
    corrected point.

    `settle` steps of the corrector follow the warm start. The paper takes 75 of them, from an untrained model.
    A walk ends at the kink where its gap closes on training rows, but on other rows the gap is then still open. So
    the signed gap is followed on along the walk's secant, by each share of its length in `beyond`.
    """

    settle: Count
    beyond: list[float]
    strategies = PredictorCorrector

    def search(self, training: Training, plan: Plan) -> Candidates:
        strategy = plan.strategy
        assert isinstance(strategy, PredictorCorrector)
        names, gaps = list(training.objectives), [objective.is_gap for objective in training.objectives.values()]
        if strategy.beta is None:
            goals = [*names, *[ALL_GAPS] * (sum(gaps) > 1)]
            strategy, titles = replace(strategy, towards=goals), [f"towards_{goal}" for goal in goals]
        else:
            betas = strategy.betas(names, gaps)
            strategy = replace(strategy, beta=torch.cat([betas, -betas]).tolist())
            titles = [f"{way}_beta_{i}" for way in ("along", "against") for i in range(len(betas))]
        first = training.fit(training.warm_start(plan.warm_start), strategy.correcting(), self.settle, title="settling")
        start = first.expand(len(titles), -1)
        end, points = training.trace(start, strategy, plan.steps, title="walking", seed=1, names=titles, trail=True)
        closing = (strategy.betas(names, gaps)[:, gaps] > 0).any(1)
        points += [torch.lerp(start, end, 1 + share)[closing] for share in self.beyond]
        return Candidates(training, torch.cat([first, *points]))

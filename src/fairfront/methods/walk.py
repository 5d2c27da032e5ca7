"""A front by continuation: the second paper's method."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from fairfront.front.finish import Candidates
from fairfront.methods.base import Method, Plan
from fairfront.options import Count
from fairfront.strategies import Mgd, PredictorCorrector, Problem, Step
from fairfront.strategies.predictor_corrector import ALL_GAPS
from fairfront.training.workbench import Workbench


@dataclass(kw_only=True)
class Walk(Method):
    """From one start, walk towards every objective at once, and keep each corrected point.

    `settle` steps of Algorithm 1 follow the warm start. The paper takes 75 of them, from an untrained model.
    A walk ends at the kink where its gap closes on training rows, but on other rows the gap is then still open. So
    the signed gap is followed on along the walk's secant, by each share of its length in `beyond`.
    """

    settle: Count
    beyond: list[float]
    strategies = PredictorCorrector

    def search(self, bench: Workbench, plan: Plan) -> Candidates:
        assert isinstance(plan.strategy, PredictorCorrector)
        corrector = Mgd(**{name: getattr(plan.strategy, name) for name in Mgd.__dataclass_fields__ if name != "extras"})
        points = [bench.fit(bench.warm_start(plan.warm_start), corrector, self.settle, title="settling")]
        goals = [*bench.objectives, *[ALL_GAPS] * (sum(o.is_gap for o in bench.objectives.values()) > 1)]

        def keep(problem: Problem, step: Step, weights: Tensor) -> None:
            if step.settled:
                points.append(weights.clone())

        strategy = replace(plan.strategy, towards=goals)
        start = points[0].expand(len(goals), -1)
        end = bench.fit(start, strategy, plan.steps, title="walking", seed=1, observe=keep)
        closing = [goal == ALL_GAPS or bench.objectives[goal].is_gap for goal in goals]
        points += [torch.lerp(start, end, 1 + share)[closing] for share in self.beyond]
        return Candidates(bench, torch.cat(points))

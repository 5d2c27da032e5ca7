"""Walking along the front: the predictor-corrector method of Wang, Carr and Xie."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import torch
from torch import Tensor

from fairfront.options import Amount, Positive, Share, Size, listed
from fairfront.strategies.base import Step, refuse_unknown
from fairfront.strategies.krylov import conjugate_gradients, minres
from fairfront.strategies.mgd import Mgd
from fairfront.strategies.problem import Problem

ALL_GAPS = "gaps"
_TRIALS = 4


@dataclass(kw_only=True)
class PredictorCorrector(Mgd):
    """Predict by solving (H + `damping`) v = J' beta (their Eq. 3) and stepping against v; correct with Algorithm 1.

    beta picks the objective in `towards` (one for each model, or "gaps" for all gaps), so walking towards each
    objective in turn covers both directions. H is the Hessian of the lambda-weighted sum, or its Gauss-Newton form.
    With a `stride`, a step aims to lower that objective by this share of its first value, within a trust radius that
    starts at `length`; without one every step has that length. The corrector takes up to `corrections` steps, and
    ends early once |g|^2 is below `corrected`.
    """

    towards: str | list[str]
    curvature: Literal["hessian", "gauss_newton"]
    krylov: Literal["minres", "cg"]
    iterations: Size
    damping: Amount
    length: Positive
    stride: Share | None
    corrections: Size
    corrected: Amount

    def start(self, names: Sequence[str]) -> None:
        super().start(names)
        refuse_unknown("towards", listed(self.towards), [*names, ALL_GAPS])
        self._due = 0  # corrector steps left
        self._aim: Tensor | None = None

    def step(self, problem: Problem) -> Step:
        # A stationary point is where the next prediction starts, so `tolerance` must not end the walk.
        endless = problem.point.new_full((len(problem.point),), torch.inf)
        if not self._due:
            self._due = self.corrections
            return Step(self._predict(problem), exact=True, residual=endless, settled=False)
        step = super().step(problem)
        residual = step.direction.square().sum(1) if step.residual is None else step.residual
        self._due = 0 if (residual < max(self.corrected, self.tolerance)).all() else self._due - 1
        return replace(step, residual=endless, settled=not self._due)

    def _predict(self, problem: Problem) -> Tensor:
        beta = self._beta(problem)
        target = torch.einsum("pm,pmd->pd", beta.to(problem.point.dtype), problem.jacobian())
        if self.curvature == "hessian":
            mix, scale = self.weigh(problem)
            curvature = problem.hessian(torch.nn.functional.normalize(mix * scale, p=1))
        else:
            curvature = problem.gauss_newton()
        solve = minres if self.krylov == "minres" else conjugate_gradients
        tangent = torch.nn.functional.normalize(
            solve(lambda v: curvature(v) + self.damping * v, target, self.iterations)
        )
        # An indefinite Hessian can point the solution backwards.
        slope = (target * tangent).sum(1)
        tangent = tangent * slope.sign()[:, None]
        if self.stride is None:
            return tangent * self.length
        return tangent * self._adapt(problem, beta, tangent, slope.abs())[:, None]

    def _adapt(self, problem: Problem, beta: Tensor, tangent: Tensor, slope: Tensor) -> Tensor:
        """The step's length: halved until the objective falls by a third of what its slope promises."""
        assert self.stride is not None
        value = (problem.values * beta).sum(1)
        if self._aim is None:
            self._aim, self._radius = (self.stride * value).to(slope.dtype), torch.full_like(slope, self.length)
        length = torch.minimum(self._aim / slope.clamp(min=1e-12), self._radius)
        for _ in range(_TRIALS):
            trial = (problem.at(problem.point - tangent * length[:, None]).values * beta).sum(1)
            good = value - trial >= slope * length / 3
            if good.all():
                break
            length = torch.where(good, length, length / 2)
        self._radius = (2 * length).clamp(min=self.length / 16)
        return length * good

    def _beta(self, problem: Problem) -> Tensor:
        chosen = [
            [name == goal or (goal == ALL_GAPS and gap) for name, gap in zip(problem.names, problem.gaps, strict=True)]
            for goal in listed(self.towards)
        ]
        return torch.tensor(chosen, dtype=torch.float64, device=problem.point.device).expand(len(problem.point), -1)

"""Walking along the front: the predictor-corrector method of Wang, Carr and Xie."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Literal

import torch
from torch import Tensor

from fairfront.errors import InputError
from fairfront.options import Amount, Positive, Share, Size, build, listed
from fairfront.strategies.base import RESIDUAL, STOPPING, MultiGradient, Step, refuse_unknown
from fairfront.strategies.krylov import conjugate_gradients, minres
from fairfront.strategies.mgd import Mgd
from fairfront.strategies.problem import Problem

ALL_GAPS = "gaps"
_TRIALS = 4


@dataclass(kw_only=True)
class PredictorCorrector(Mgd):
    """Predict by solving (H + `damping`) v = J' beta (their Eq. 3) and stepping against v; then correct.

    `beta` has one weight for each objective (or such a list for each model). Without it, beta picks the objective in
    `towards` (one for each model, or "gaps" for all gaps).
    H is the Hessian of the lambda-weighted sum, or its Gauss-Newton form.
    With a `stride`, a step aims to lower that objective by this share of its first value, within a trust radius that
    starts at `length`; without one every step has that length. The corrector takes up to `corrections` steps, and
    ends early once |g|^2 is below `corrected`. It is Algorithm 1, or the strategy whose config node is `corrector`,
    with that node's own learning rate and optimizer.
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
    beta: list[Any] | None = None
    corrector: dict[str, Any] | None = None

    def __post_init__(self) -> None:
        if self.corrector:
            corrector = self.correcting()
            for name in ("learning_rate", "optimizer", "anneal", "weight_decay"):
                setattr(self, name, getattr(corrector, name))

    def correcting(self) -> MultiGradient:
        """The corrector, as a strategy of its own."""
        if self.corrector:
            return build(MultiGradient, self.corrector, "strategy.corrector.")
        return Mgd(**{field.name: getattr(self, field.name) for field in fields(Mgd)})

    def trains_on(self, names: Sequence[str]) -> tuple[str, ...]:
        return (*names, *self.correcting().extras)

    def start(self, names: Sequence[str]) -> None:
        self._corrector = self.correcting()
        self._names = tuple(name for name in names if name not in self._corrector.extras)
        self._corrector.start(self._corrector.trains_on(self._names))
        super().start(self._names)
        refuse_unknown("towards", listed(self.towards), [*self._names, ALL_GAPS])
        if self.beta is not None and not _are_weights(self.beta, len(self._names)):
            raise InputError(f"strategy.beta needs one number, not all zero, for each of {', '.join(self._names)}.")
        self._due = 0  # corrector steps left
        self._aim: Tensor | None = None

    def step(self, problem: Problem) -> Step:
        # A stationary point is where the next prediction starts, so `tolerance` must not end the walk.
        endless = problem.point.new_full((len(problem.point),), torch.inf)
        if not self._due:
            self._due = self.corrections
            direction = self._predict(problem.only(self._names))
            return Step(direction, exact=True, residual=endless, settled=False, figures={RESIDUAL: self._residual})
        step = self._corrector.step(problem.only(self._corrector.trains_on(self._names)))
        self._due = 0 if (step.stopping < max(self.corrected, self.tolerance)).all() else self._due - 1
        figures = {**step.figures, RESIDUAL: self._residual, STOPPING: step.stopping}
        mix = None if self._corrector.extras else step.mix
        return replace(step, mix=mix, residual=endless, settled=not self._due, figures=figures)

    def _predict(self, problem: Problem) -> Tensor:
        beta = self.betas(problem.names, problem.gaps).to(problem.point.device).expand(len(problem.point), -1)
        target = torch.einsum("pm,pmd->pd", beta.to(problem.point.dtype), problem.jacobian())
        if self.curvature == "hessian":
            mix, scale = self.weigh(problem)
            curvature = problem.hessian(torch.nn.functional.normalize(mix * scale, p=1))
        else:
            curvature = problem.gauss_newton()
        solve = minres if self.krylov == "minres" else conjugate_gradients
        solution, self._residual = solve(lambda v: curvature(v) + self.damping * v, target, self.iterations)
        tangent = torch.nn.functional.normalize(solution)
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
            self._aim = (self.stride * (problem.values * beta.abs()).sum(1)).to(slope.dtype)
            self._radius = torch.full_like(slope, self.length)
        length = torch.minimum(self._aim / slope.clamp(min=1e-12), self._radius)
        for _ in range(_TRIALS):
            trial = (problem.at(problem.point - tangent * length[:, None]).values * beta).sum(1)
            good = value - trial >= slope * length / 3
            if good.all():
                break
            length = torch.where(good, length, length / 2)
        self._radius = (2 * length).clamp(min=self.length / 16)
        return length * good

    def betas(self, names: Sequence[str], gaps: Sequence[bool]) -> Tensor:
        """(P or 1, M)."""
        chosen = self.beta or [
            [name == goal or (goal == ALL_GAPS and gap) for name, gap in zip(names, gaps, strict=True)]
            for goal in listed(self.towards)
        ]
        return torch.atleast_2d(torch.tensor(chosen, dtype=torch.float64))


def _are_weights(beta: list[Any], objectives: int) -> bool:
    try:
        rows = torch.atleast_2d(torch.tensor(beta, dtype=torch.float64))
    except (TypeError, ValueError):
        return False
    return rows.shape[1:] == (objectives,) and bool(rows.isfinite().all() and rows.any(1).all())

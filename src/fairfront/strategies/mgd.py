"""Multi-gradient descent: Algorithm 1 of Burkholder et al."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

import msgspec
import torch
from torch import Tensor

from fairfront.options import Amount, Share
from fairfront.strategies.base import RESIDUAL, MultiGradient, Step
from fairfront.strategies.problem import Problem
from fairfront.strategies.qp import MinNorm

_HALVINGS = 30


@dataclass(kw_only=True)
class Mgd(MultiGradient):
    """Step against g, the shortest convex combination of the gradients, and stop when |g|^2 < `tolerance` (epsilon).

    `normalize` combines unit gradients, so that no objective leads for having small units. A gap below `met` is left
    out of the combination, as is a zero gradient, since either would freeze the rest. On mini-batches the weights are
    averaged over steps with `momentum`. `armijo` is Theorem 3.5's beta: with it, each step is the longest of
    `learning_rate` / 2^k that lowers every objective by that share of its slope.
    """

    solver: Literal["cvxpylayers", "scipy"]
    normalize: bool
    met: Amount
    momentum: Annotated[float, msgspec.Meta(ge=0, lt=1)]
    armijo: Share | None

    def start(self, names: Sequence[str]) -> None:
        self._solve = MinNorm(len(names), self.solver)
        self._mix: Tensor | None = None

    def step(self, problem: Problem) -> Step:
        mix, scale = self.weigh(problem)
        if problem.sampled and self._mix is not None:
            mix = self.momentum * self._mix + (1 - self.momentum) * mix
        self._mix = mix
        jacobian = problem.jacobian()
        direction = torch.einsum("pm,pmd->pd", mix * scale, jacobian.double()).to(jacobian.dtype)
        figures = {RESIDUAL: self._solve.residual}
        if self.armijo is None:
            return Step(direction, mix, figures=figures)
        length = self._armijo(problem, direction, scale > 0)
        return Step(direction * length[:, None], mix, exact=True, residual=direction.square().sum(1), figures=figures)

    def weigh(self, problem: Problem) -> tuple[Tensor, Tensor]:
        """The QP's weights, and the factor on each gradient, which is zero if it is left out. Both are (P, M)."""
        jacobian = problem.jacobian().double()
        norms = jacobian.norm(dim=2)
        met = torch.tensor(problem.gaps, device=norms.device) & (problem.values < self.met)
        active = (norms > 0) & ~met
        scale = torch.where(active, 1 / norms if self.normalize else 1.0, 0.0)
        # An active gradient stands in for each one left out, which keeps the QP's size fixed.
        source = torch.where(
            active, torch.arange(norms.shape[1], device=norms.device), active.int().argmax(1, keepdim=True)
        )
        rows = (jacobian * scale[..., None]).take_along_dim(source[..., None], 1)
        return torch.zeros_like(norms).scatter_add(1, source, self._solve(rows @ rows.mT)), scale

    def _armijo(self, problem: Problem, direction: Tensor, active: Tensor) -> Tensor:
        assert self.armijo is not None
        slopes = (problem.jacobian() @ direction[..., None])[..., 0]
        length = direction.new_full((len(direction),), self.learning_rate)
        for _ in range(_HALVINGS):
            trial = problem.at(problem.point - length[:, None] * direction).values
            good = ((trial <= problem.values - self.armijo * length[:, None] * slopes) | ~active).all(1)
            if good.all():
                break
            length = torch.where(good, length, length / 2)
        return length * good


def stationarity(problem: Problem, met: float = 0.005) -> Tensor:
    """(P,): the length of the shortest convex combination of unit gradients, from 0 (Pareto stationary) to 1."""
    descent = Mgd(solver="scipy", normalize=True, met=met, momentum=0, armijo=None)
    descent.start(problem.names)
    return descent.step(problem).direction.norm(dim=1)

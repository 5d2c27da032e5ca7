"""The objectives at one point, with derivatives that are computed only when asked for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import torch
from torch import Tensor

from fairfront.errors import FairfrontError

Operator = Callable[[Tensor], Tensor]


class Evaluation(NamedTuple):
    values: Sequence[Tensor]  # one (population,) tensor for each objective
    scores: Tensor | None = None  # (population, rows), for Gauss-Newton products
    convex: Callable[[], Tensor] | None = None  # a loss that is convex in the scores, for the same


class NotFiniteError(FairfrontError):
    """A gradient holds NaN or infinity."""


@dataclass
class Problem:
    """P models with D weights each, and M objectives. The models are independent, and share one batch of rows."""

    names: tuple[str, ...]
    evaluate: Callable[[Tensor], Evaluation]
    point: Tensor  # (P, D)
    gaps: tuple[bool, ...]  # which objectives are gaps, and so are met at zero
    step: int = 0
    sampled: bool = False  # whether the rows are a mini-batch

    @cached_property
    def values(self) -> Tensor:
        """(P, M)."""
        return torch.stack([value.detach() for value in self._evaluation.values], 1).double()

    def at(self, point: Tensor) -> "Problem":
        """The same objectives and rows at a trial point."""
        return replace(self, point=point)

    def only(self, names: Sequence[str]) -> "Problem":
        """The same point and rows, with some of the objectives."""
        if tuple(names) == self.names:
            return self
        chosen = [self.names.index(name) for name in names]

        def evaluate(point: Tensor) -> Evaluation:
            whole = self.evaluate(point)
            return whole._replace(values=[whole.values[i] for i in chosen])

        return replace(self, names=tuple(names), evaluate=evaluate, gaps=tuple(self.gaps[i] for i in chosen))

    def gradient(self, mix: Tensor | None = None) -> Tensor:
        """(P, D): the gradient of the sum of objectives, weighted by `mix` (P, M), in one backward pass."""
        gradient = _derivative(self._mixed(mix), self._leaf)
        if not gradient.sum().isfinite():
            self.jacobian()
        return gradient

    def jacobian(self) -> Tensor:
        """(P, M, D): each objective's own gradient."""
        finite = self.unchecked_jacobian.sum((0, 2)).isfinite()
        if not finite.all():
            name = self.names[int(finite.int().argmin())]
            raise NotFiniteError(f"The gradient of {name} is not finite at step {self.step}. Lower the learning rate.")
        return self.unchecked_jacobian

    @cached_property
    def unchecked_jacobian(self) -> Tensor:
        return torch.stack([_derivative(value.sum(), self._leaf) for value in self._evaluation.values], 1)

    def hessian(self, mix: Tensor) -> Operator:
        """The product of the weighted sum's Hessian with (P, D) vectors (Pearlmutter's method)."""
        gradient = _derivative(self._mixed(mix), self._leaf, again=True)
        return lambda vector: _derivative(gradient, self._leaf, vector)

    def gauss_newton(self) -> Operator:
        """The product with S' C S: the convex loss's curvature C in the scores, pulled back by their Jacobian S."""
        _, scores, convex = self._evaluation
        assert scores is not None
        assert convex is not None
        slope = _derivative(convex().sum(), scores, again=True)
        # S'u is linear in u, so its derivative in u gives S v without forward-mode differentiation.
        probe = torch.zeros_like(scores, requires_grad=True)
        pulled = _derivative(scores, self._leaf, probe, again=True)
        return lambda v: _derivative(scores, self._leaf, _derivative(slope, scores, _derivative(pulled, probe, v)))

    def _mixed(self, mix: Tensor | None) -> Tensor:
        values = torch.stack(list(self._evaluation.values), 1)
        return (values if mix is None else values * mix).sum()

    @cached_property
    def _leaf(self) -> Tensor:
        return self.point.detach().requires_grad_()

    @cached_property
    def _evaluation(self) -> Evaluation:
        return self.evaluate(self._leaf)


def _derivative(output: Tensor, of: Tensor, vector: Tensor | None = None, *, again: bool = False) -> Tensor:
    if not output.requires_grad:
        return torch.zeros_like(of)
    return torch.autograd.grad(output, of, vector, retain_graph=True, create_graph=again, materialize_grads=True)[0]

"""The dual problem of Algorithm 1 (Eqs. 22 and 23): the point of least norm in the gradients' convex hull."""

from functools import cache
from typing import Any, Literal

import numpy as np
import torch
from scipy.optimize import nnls
from torch import Tensor

from fairfront.errors import FairfrontError

OPTIMAL = 1e-8  # the largest optimality gap accepted, on a Gram matrix of unit trace


class MinNorm:
    """Minimises w' G w over the simplex. G is scaled to unit trace, as solvers go wrong on small inputs in silence."""

    def __init__(self, size: int, solver: Literal["cvxpylayers", "scipy"]) -> None:
        self._size = size if solver == "cvxpylayers" and size > 1 else None
        if self._size:
            _layer(self._size)  # compiled here, outside the time of any step
        self.residual = torch.zeros(0)  # (P,): the optimality gaps of the last answer

    def __call__(self, gram: Tensor) -> Tensor:
        """(P, M) weights from (P, M, M) Gram matrices. An answer that fails its check is replaced by the exact one."""
        unit = _unit_trace(gram.detach().double().cpu())
        root = _root(unit)
        weights = torch.full(unit.shape[:2], torch.nan, dtype=torch.float64)
        if self._size:
            weights = _layer(self._size)(root, solver_args={"eps": 1e-10, "n_jobs_forward": 1})[0].clamp(min=0)
            weights /= weights.sum(1, keepdim=True)
        for member in torch.nonzero(~(optimality_gap(unit, weights) <= OPTIMAL)).flatten():
            weights[member] = self._exact(root[member].numpy())
        self.residual = optimality_gap(unit, weights)
        if not (self.residual <= OPTIMAL).all():
            raise FairfrontError("The quadratic program for the objectives' weights could not be solved.")
        return weights.to(gram.device)

    def differentiable(self, gram: Tensor) -> Tensor:
        """The weights as a differentiable function of positive definite Gram matrices: Theorem 3.6."""
        assert self._size, "only cvxpylayers gives the derivative"
        root = torch.linalg.cholesky(_unit_trace(gram.double()), upper=True)
        return _layer(self._size)(root, solver_args={"eps": 1e-12, "mode": "dense"})[0]

    def _exact(self, root: np.ndarray) -> Tensor:
        """With R'R = G, non-negative least squares of [R; 1'] u against (0, ..., 0, 1) gives the weights, scaled."""
        size = len(root)
        u, _ = nnls(np.vstack([root, np.ones(size)]), np.eye(size + 1)[-1], maxiter=100 * size)
        return torch.from_numpy(u / u.sum())


def optimality_gap(gram: Tensor, weights: Tensor) -> Tensor:
    """|g|^2 minus the least inner product of g with a gradient. It is zero at the optimum, and positive elsewhere."""
    products = (gram @ weights[..., None])[..., 0]
    return (weights * products).sum(1) - products.amin(1)


def _unit_trace(gram: Tensor) -> Tensor:
    return gram / gram.diagonal(dim1=1, dim2=2).sum(1).clamp(min=1e-300)[:, None, None]


def _root(gram: Tensor) -> Tensor:
    values, vectors = torch.linalg.eigh(gram)
    return values.clamp(min=0).sqrt()[..., None] * vectors.mT


@cache
def _layer(size: int) -> Any:
    import cvxpy
    from cvxpylayers.torch import CvxpyLayer

    root, weights = cvxpy.Parameter((size, size)), cvxpy.Variable(size)
    problem = cvxpy.Problem(cvxpy.Minimize(cvxpy.sum_squares(root @ weights)), [weights >= 0, cvxpy.sum(weights) == 1])
    return CvxpyLayer(problem, parameters=[root], variables=[weights])

"""Matrix-free solvers for a population of symmetric systems. They take a fixed number of steps, on the device.

Each returns the solutions (P, D), and their residuals (P,) as shares of the target's length.
"""

import torch
from torch import Tensor

from fairfront.strategies.problem import Operator


def conjugate_gradients(product: Operator, target: Tensor, iterations: int) -> tuple[Tensor, Tensor]:
    """Solve A x = `target` (P, D) for positive definite A. A system stops where its curvature is not positive."""
    x, residual, direction = torch.zeros_like(target), target, target
    for _ in range(iterations):
        image, before = product(direction), _dot(residual, residual)
        curvature = _dot(direction, image)
        length = _over(before, curvature)
        x, residual = x + length * direction, residual - length * image
        direction = (residual + _over(_dot(residual, residual), before) * direction) * (curvature > 0)
    return x, _over(residual.norm(dim=1), target.norm(dim=1))


def minres(product: Operator, target: Tensor, iterations: int) -> tuple[Tensor, Tensor]:
    """The x in the Krylov space that minimises |A x - target|, for A that may be indefinite (Paige and Saunders)."""
    zero = torch.zeros_like(target)
    x, previous, older, old = zero, zero, zero, zero
    remaining = _dot(target, target).sqrt()
    basis, beta = _over(target, remaining), torch.zeros_like(remaining)
    cos = cos_before = torch.ones_like(beta)
    sin = sin_before = beta
    for _ in range(iterations):
        # Lanczos: the next column of the tridiagonal matrix is (beta, alpha, following).
        image = product(basis)
        alpha = _dot(basis, image)
        image = image - alpha * basis - beta * previous
        following = _dot(image, image).sqrt()
        # The last two Givens rotations, then a new one, make that column upper triangular.
        top, middle = sin_before * beta, cos * cos_before * beta + sin * alpha
        rotated = cos * alpha - sin * cos_before * beta
        diagonal = torch.hypot(rotated, following)
        cos_before, sin_before, cos, sin = cos, sin, _over(rotated, diagonal), _over(following, diagonal)
        older, old = old, _over(basis - middle * old - top * older, diagonal)
        x, remaining = x + cos * remaining * old, -sin * remaining
        previous, basis, beta = basis, _over(image, following), following
    return x, _over(remaining[:, 0].abs(), target.norm(dim=1))


def _dot(a: Tensor, b: Tensor) -> Tensor:
    return (a * b).sum(1, keepdim=True)


def _over(numerator: Tensor, denominator: Tensor) -> Tensor:
    """A quotient that is zero once a system is solved or has broken down."""
    return torch.where(denominator > 1e-30, numerator / denominator, 0.0)

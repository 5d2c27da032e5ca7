import numpy as np
import pytest
import torch
from scipy.sparse import linalg
from torch.nn.functional import softplus

from fairfront.errors import InputError
from fairfront.strategies import Evaluation, Problem
from fairfront.strategies.krylov import conjugate_gradients, minres


def systems(eigenvalues):
    random = np.random.default_rng(0)
    rotation = np.linalg.qr(random.normal(size=(3, 12, 12)))[0]
    return torch.tensor(rotation * eigenvalues @ rotation.mT), torch.tensor(random.normal(size=(3, 12)))


def product(matrices):
    return lambda v: (matrices @ v[..., None])[..., 0]


@pytest.mark.parametrize("iterations", [1, 4, 40])
@pytest.mark.parametrize(
    ("solve", "oracle", "least"), [(minres, linalg.minres, -3), (conjugate_gradients, linalg.cg, 0.5)]
)
def test_krylov_solvers_follow_scipys(solve, oracle, least, iterations):
    matrices, targets = systems(np.linspace(least, 5, 12))
    expected = [
        oracle(a.numpy(), b.numpy(), rtol=1e-14, maxiter=iterations)[0] for a, b in zip(matrices, targets, strict=True)
    ]
    solution, residual = solve(product(matrices), targets, iterations)
    np.testing.assert_allclose(solution, expected, atol=1e-7)
    left = (product(matrices)(solution) - targets).norm(dim=1) / targets.norm(dim=1)
    np.testing.assert_allclose(residual, left, atol=1e-7)


@pytest.mark.parametrize("solve", [minres, conjugate_gradients])
def test_krylov_solvers_stay_finite_on_degenerate_systems(solve):
    matrices, targets = systems(np.ones(12))
    matrices[0], targets[1] = 0, 0
    solution, _ = solve(product(matrices), targets, 20)
    assert not solution[:2].any()
    torch.testing.assert_close(solution[2], targets[2])


def test_hessian_and_gauss_newton_products_match_dense_matrices():
    random = torch.Generator().manual_seed(0)
    x, point, vector = (torch.randn(shape, generator=random).double() for shape in ((5, 7), (1, 5), (1, 5)))

    def evaluate(weights):
        scores = torch.tanh(weights @ x)
        return Evaluation([softplus(scores).sum(1), scores.sin().sum(1)], scores, lambda: softplus(scores).sum(1))

    problem, mix = Problem(("a", "b"), evaluate, point, (False, True)), torch.tensor([[0.3, 0.7]]).double()
    hessian = torch.autograd.functional.hessian(lambda w: torch.cat(evaluate(w[None]).values) @ mix[0], point[0])
    torch.testing.assert_close(problem.hessian(mix)(vector), vector @ hessian)
    scores = torch.tanh(point @ x)[0]
    jacobian = (x * (1 - scores**2)).T
    torch.testing.assert_close(
        problem.gauss_newton()(vector), vector @ (jacobian.T * (scores.sigmoid() * (-scores).sigmoid()) @ jacobian)
    )


@pytest.mark.parametrize("krylov", ["minres", "cg"])
@pytest.mark.parametrize("count", [2, 3])
def test_the_walk_follows_a_curved_front_towards_each_objective(strategy, problem, krylov, count):
    centres, stiffness = torch.eye(4).double()[:count], torch.tensor([[1, 4, 2, 1], [5, 1, 1, 2], [2, 2, 3, 4]])[:count]

    def function(x):
        return [((x - c).square() * k).sum(1) for c, k in zip(centres, stiffness, strict=True)]

    start = ((stiffness * centres).sum(0) / stiffness.sum(0)).expand(count, -1)
    goals = [f"f{i}" for i in range(count)]
    options = {"curvature": "hessian", "solver": "scipy", "armijo": 0.1, "learning_rate": 0.1, "stride": 0.1}
    walker, at = (
        strategy("predictor_corrector", count, krylov=krylov, towards=goals, **options),
        problem(function, start),
    )
    visited = [at.values.diagonal()]
    while len(visited) < 6:
        step = walker.step(at)
        at = at.at(at.point - step.direction)
        if step.settled:
            visited.append(at.values.diagonal())
            assert strategy("mgd", count, solver="scipy").step(at).direction.norm(dim=1).max() < 0.05
    assert (torch.stack(visited).diff(dim=0) < -0.05 * visited[0]).all()


def bowls(x):
    return [(x - side).square().sum(1) for side in (1, -1)]


def test_beta_sets_the_direction_and_its_sign_reverses_it(strategy, problem):
    options = {"curvature": "hessian", "solver": "scipy", "stride": None, "length": 0.1}
    at = problem(bowls, torch.zeros(2, 1))
    step = strategy("predictor_corrector", beta=[[1, -1], [-1, 1]], **options).step(at)
    torch.testing.assert_close(at.point - step.direction, torch.tensor([[0.1], [-0.1]]).double())
    for beta in ([1], [0, 0], [1, "x"], [[1, 0], [1]]):
        with pytest.raises(InputError, match=r"strategy\.beta needs one number"):
            strategy("predictor_corrector", beta=beta)


def test_any_strategy_can_correct(strategy, problem):
    node = {"_target_": "fairfront.strategies.Weighted", "fairness": 1, "weights": {"f1": 3}, "learning_rate": 0.5}
    walker = strategy("predictor_corrector", curvature="hessian", towards="f0", corrections=1, corrector=node)
    at = problem(bowls, torch.zeros(1, 1))
    assert not walker.step(at).settled
    correction = walker.step(at)
    assert (correction.settled, correction.direction.item(), walker.learning_rate) == (True, -2 + 3 * 2, 0.5)

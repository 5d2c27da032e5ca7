import numpy as np
import pytest
import torch

from fairfront.strategies.mgd import stationarity
from fairfront.strategies.problem import NotFiniteError
from fairfront.strategies.qp import MinNorm, optimality_gap

SOLVERS = ["cvxpylayers", "scipy"]


def linear(*gradients):
    return lambda x: [1 + x @ torch.tensor(g, dtype=torch.float64) for g in gradients]


def bowls(x):
    """Convex. The efficient points are the segment from (1, 0, 0) to (-1, 0, 0)."""
    return [(x - torch.tensor([side, 0.0, 0.0])).square().sum(1) for side in (1, -1)]


def fonseca(x):
    """Fonseca and Fleming's concave front: the points with equal coordinates within 1 / sqrt(3) of zero."""
    return [1 - torch.exp(-(x - side / 3**0.5).square().sum(1)) for side in (1, -1)]


def descend(problem, mgd, steps):
    history = []
    for _ in range(steps):
        step = mgd.step(problem)
        history.append((problem.values, step.residual))
        problem = problem.at(problem.point - step.direction)
    return problem, history


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("shape", [(2, 9), (5, 9), (6, 2)])
def test_the_qp_is_optimal_at_every_scale(solver, shape):
    gradients = torch.tensor(np.random.default_rng(0).normal(0.3, size=(4, *shape)))
    gram, solve = gradients @ gradients.mT, MinNorm(shape[0], solver)
    trials = torch.tensor(np.random.default_rng(1).dirichlet(np.full(shape[0], 0.5), 2000))
    for scale in 10.0 ** np.arange(-8, 9, 2):
        weights = solve(gram * scale**2)
        assert (weights >= 0).all()
        torch.testing.assert_close(weights.sum(1), torch.ones(4).double())
        assert (optimality_gap(gram, weights) < 1e-6).all()
        ours = torch.einsum("pi,pij,pj->p", weights, gram, weights)
        assert (ours <= torch.einsum("ti,pij,tj->pt", trials, gram, trials).amin(1) + 1e-6).all()


def test_a_wrong_answer_from_the_layer_is_replaced():
    solve = MinNorm(2, "scipy")
    solve._layer = lambda *_, **__: (torch.tensor([[0.5, 0.5]]).double(),)
    assert solve(torch.diag(torch.tensor([1.0, 4.0]))[None])[0].tolist() == pytest.approx([0.8, 0.2])


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
@pytest.mark.parametrize(("normalize", "expected"), [(False, [0.8, 0.2]), (True, [0.5, 0.5])])
def test_known_weights(strategy, problem, solver, scale, normalize, expected):
    step = strategy("mgd", solver=solver, normalize=normalize).step(
        problem(linear((scale, 0), (0, 2 * scale)), [[0, 0]])
    )
    assert step.mix[0].tolist() == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize(
    ("gradients", "direction"),
    [([(0, 0), (0, 3)], [0, 1]), ([(2, 0), (2, 0)], [1, 0]), ([(1, 0), (-1, 0)], [0, 0]), ([(0, 0), (0, 0)], [0, 0])],
)
def test_zero_equal_and_opposite_gradients_give_valid_weights(strategy, problem, solver, gradients, direction):
    at = problem(linear(*gradients), [[0, 0]])
    step = strategy("mgd", solver=solver).step(at)
    assert (step.mix >= 0).all()
    assert step.mix.sum().item() == pytest.approx(1)
    assert step.direction[0].tolist() == pytest.approx(direction, abs=1e-4)
    assert stationarity(at).item() == pytest.approx(np.linalg.norm(direction), abs=1e-4)


def test_a_gap_that_is_met_does_not_freeze_the_rest(strategy, problem):
    at = problem(lambda x: [1 + x[:, 0], 0.001 - x[:, 0]], [[0.0]], gaps=(False, True))
    assert strategy("mgd", solver="scipy").step(at).direction.item() == pytest.approx(1)


@pytest.mark.parametrize("name", ["mgd", "weighted"])
def test_nan_is_named_before_the_solver(strategy, problem, name):
    at = problem(lambda x: [x[:, 0], x[:, 0].sqrt()], [[-1.0]], step=7)
    with pytest.raises(NotFiniteError, match="f1 is not finite at step 7"):
        strategy(name).step(at)


@pytest.mark.parametrize("normalize", [False, True])
@pytest.mark.parametrize("function", [bowls, fonseca])
def test_armijo_steps_lower_every_objective_and_end_on_the_known_front(strategy, problem, function, normalize):
    start = np.random.default_rng(0).uniform(-0.7, 0.7, (6, 3))
    mgd = strategy("mgd", solver="scipy", armijo=0.1, learning_rate=1.0, normalize=normalize)
    end, history = descend(problem(function, start), mgd, 60)
    assert (torch.stack([values for values, _ in history]).diff(dim=0) <= 0).all()
    x = end.point
    off = x[:, 1:] if function is bowls else x - x.mean(1, keepdim=True)
    assert off.abs().max() < 0.01
    assert x[:, 0].abs().max() <= (1 if function is bowls else 3**-0.5) + 0.01
    assert x[:, 0].std() > 0.05


def test_theorem_3_5_bounds_the_shortest_multi_gradient(strategy, problem):
    beta, lipschitz = 0.5, 2.0  # of Fonseca and Fleming's gradients
    mgd = strategy("mgd", solver="scipy", armijo=beta, learning_rate=1.0, normalize=False)
    _, history = descend(problem(fonseca, np.random.default_rng(0).normal(0, 0.6, (8, 3))), mgd, 200)
    worst, m = history[0][0].amax(1), beta * min((1 - beta) / (2 * lipschitz), 1) / 2
    shortest = torch.stack([residual for _, residual in history]).cummin(0).values.sqrt()
    assert (shortest <= (worst / m / torch.arange(1, 201)[:, None]).sqrt()).all()
    assert (shortest[-1] < 1e-3).all()


def test_theorem_3_6_the_weights_are_differentiable_in_the_parameters():
    centres = torch.tensor(np.random.default_rng(0).normal(size=(3, 6)))
    layer, exact = MinNorm(3, "cvxpylayers"), MinNorm(3, "scipy")

    def gram(theta):
        gradients = torch.tanh(theta - centres)
        return (gradients @ gradients.T)[None]

    theta = torch.full((6,), 0.1, dtype=torch.float64)
    derivative = torch.autograd.functional.jacobian(lambda t: layer.differentiable(gram(t))[0], theta)
    finite = torch.cat([(exact(gram(theta + h)) - exact(gram(theta - h))) / 2e-6 for h in 1e-6 * torch.eye(6).double()])
    assert derivative.abs().max() > 0.01
    torch.testing.assert_close(derivative, finite.T, atol=1e-4, rtol=1e-3)

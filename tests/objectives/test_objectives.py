import numpy as np
import pytest
import torch
from torch.nn.functional import softplus

from fairfront.measures import Groups, Sample, measure, threshold_at
from fairfront.measures.ranking import discounts
from fairfront.objectives import Adversary, Cells, Covariance, NdcgGap, Pairwise, RateGap, Recall, Scored

BUDGET = 0.2


def batch(rows=2000, groups=2, population=1, seed=0):
    random = torch.Generator().manual_seed(seed)
    group = torch.randint(groups, (rows,), generator=random)
    label = (torch.rand(rows, generator=random) < 0.12 + 0.1 * group).long()
    counts = torch.bincount(2 * group + label).reshape(groups, 2)
    ideal = torch.tensor(discounts(rows)[counts[:, 1]])
    cells = Cells(2 * group + label, torch.ones(groups, 2).double(), counts.double(), ideal, BUDGET, 1024)
    return torch.randn(population, rows, generator=random) + label + 0.6 * group, cells, label, group


def gaps(surrogate="budget", smoothing=0.0):
    options = {"surrogate": surrogate, "smoothing": smoothing}
    rates = {"di": "all", "efpr": "genuine", "efnr": "spam"}
    return {name: RateGap(among=among, **options) for name, among in rates.items()} | {"xndcg": NdcgGap(**options)}


def all_pairs(scores, label):
    return softplus(scores[label == 0].double()[:, None] - scores[label == 1].double()).mean()


def with_gradient(function, scores):
    scores = scores.clone().requires_grad_()
    value = function(scores).sum()
    return value.item(), torch.autograd.grad(value, scores)[0]


@pytest.mark.parametrize(("scale", "huge"), [(0, 0), (1e-3, 0), (1, 0), (3, 0), (8, 0), (1, 1e6), (1, -1e6)])
def test_the_pairwise_loss_and_its_gradient_equal_the_sum_over_all_pairs(scale, huge):
    scores, cells, label, _ = batch()
    scores = scores * scale
    scores[0, torch.nonzero(label == 0)[:3]] += huge
    value, gradient = with_gradient(lambda z: Pairwise()(Scored(z, cells)), scores)
    expected, expected_gradient = with_gradient(lambda z: all_pairs(z[0], label), scores)
    assert value == pytest.approx(expected, rel=1e-5)
    assert (gradient - expected_gradient).norm() <= 1e-5 * expected_gradient.norm()


@pytest.mark.parametrize(("shift", "scale"), [(-10, 1), (50, 1), (0, 0.01), (0, 100), (3, 7)])
@pytest.mark.parametrize("groups", [2, 4])
def test_budget_surrogates_ignore_a_shift_or_scaling(groups, shift, scale):
    scores, cells, *_ = batch(groups=groups)
    for objective in (*gaps().values(), Recall()):
        before, after = (objective(Scored(z, cells)).item() for z in (scores, scores * scale + shift))
        assert after == pytest.approx(before, abs=1e-5)


def test_budget_gradients_neither_shift_nor_scale_the_scores():
    scores, cells, *_ = batch()
    for objective in (*gaps().values(), Recall()):
        _, gradient = with_gradient(lambda z, objective=objective: objective(Scored(z, cells)), scores)
        assert abs(gradient.sum()) < 1e-4 * gradient.abs().sum()
        assert abs((gradient * scores).sum()) < 1e-3 * (gradient * scores).abs().sum()


def test_the_papers_surrogates_are_their_formulas_and_can_be_gamed():
    scores, cells, label, group = batch()
    chance, objectives = scores[0].sigmoid(), gaps("paper")
    for name, among in {"di": label >= 0, "efpr": label == 0, "efnr": label == 1}.items():
        expected = (chance[among & (group == 0)].mean() - chance[among & (group == 1)].mean()).abs()
        assert objectives[name](Scored(scores, cells)).item() == pytest.approx(expected.item(), abs=1e-6)
    first, second = (all_pairs(scores[0, group == g], label[group == g]) for g in (0, 1))
    assert objectives["xndcg"](Scored(scores, cells)).item() == pytest.approx(abs(first - second).item(), abs=1e-6)
    assert objectives["di"](Scored(scores - 10, cells)) < 1e-3


@pytest.mark.parametrize("groups", [2, 3])
def test_budget_surrogates_are_near_the_exact_measures(groups):
    scores, cells, label, group = batch(20000, groups)
    z, sample = scores[0].numpy(), Sample(label.numpy(), group.numpy(), np.arange(20000), Groups("abc"[:groups]))
    exact = measure(sample, z, z > threshold_at(z, BUDGET))
    scored = Scored(scores, cells)
    assert (scored.flagged.sum() / 20000).item() == pytest.approx(BUDGET, abs=1e-8)
    assert 1 - Recall()(scored).item() == pytest.approx(exact["recall"], abs=0.01)
    assert {n: o(scored).item() for n, o in gaps().items()} == pytest.approx({n: exact[n] for n in gaps()}, abs=0.02)


@pytest.mark.parametrize("objective", [Pairwise(), Recall(), *gaps(smoothing=0.01).values()])
def test_first_and_second_derivatives_match_finite_differences(objective):
    scores, cells, *_ = batch()
    scores, direction = scores.double().requires_grad_(), batch(seed=1)[0].double()
    (gradient,) = torch.autograd.grad(objective(Scored(scores, cells)), scores, create_graph=True)
    (product,) = torch.autograd.grad(gradient, scores, direction)
    (up, rising), (down, falling) = (
        with_gradient(lambda z: objective(Scored(z, cells)), scores.detach() + h * direction) for h in (0.003, -0.003)
    )
    assert (gradient * direction).sum().item() == pytest.approx((up - down) / 0.006, rel=0.01, abs=1e-5)
    assert (product - (rising - falling) / 0.006).norm() < 0.02 * product.norm()


def test_members_of_a_population_are_independent():
    scores, cells, *_ = batch(population=3)
    scores[1] *= 5
    for objective in (Pairwise(), Recall(), Covariance(), *gaps().values()):
        alone = torch.cat([objective(Scored(row[None], cells)) for row in scores])
        torch.testing.assert_close(objective(Scored(scores, cells)), alone)


def test_the_adversary_descends_its_loss_and_the_model_ascends_it():
    scores, cells, _, group = batch()
    hidden, own = scores[..., None].clone().requires_grad_(), torch.tensor([[0.1, -0.2, 0.0, 0.3]], requires_grad=True)
    loss = Adversary()(Scored(scores, cells, (hidden,), own))
    plain = torch.nn.functional.cross_entropy(hidden[0] * own[0, :2] + own[0, 2:], group)
    got, expected = (torch.autograd.grad(value, (hidden, own)) for value in (loss, plain))
    torch.testing.assert_close(got, (-expected[0], expected[1]))

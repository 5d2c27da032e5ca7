import numpy as np
import pytest

from fairfront.data.graph import Block, Graph, Part
from fairfront.forward import calibrate
from fairfront.methods.refresh import matching
from fairfront.methods.thresholds import PATH, Ranked

ROWS, BUDGET = 40_000, 0.1
FACTORS = [np.array([0, 0, 1, 1]), np.array([0, 1, 0, 1])]


@pytest.mark.parametrize("gap", ["di", "efpr", "efnr"])
@pytest.mark.parametrize("levels", [[np.arange(4)], FACTORS], ids=["intersections", "factors"])
def test_offsets_close_a_gap_on_all_traffic_from_a_weighted_sample(gap, levels):
    random = np.random.default_rng(0)
    group = random.choice(4, ROWS, p=[0.4, 0.1, 0.2, 0.3])
    spam = random.random(ROWS) < 0.1 + 0.05 * group
    scores = random.normal(1.5 * spam + 0.4 * group).astype(np.float32)
    chance = np.where(scores > 1.5, 1, 0.3)
    rows = np.flatnonzero(random.random(ROWS) < chance)
    graph = Graph(Block((), np.empty((ROWS, 0))), (), np.empty((2, 0)), (), group, np.arange(ROWS))
    ranked = Ranked(Part(graph, rows, spam[rows].astype(int), 1 / chance[rows], np.arange(ROWS)), scores, 4, BUDGET)
    path = ranked.path(gap, levels, PATH[:, None] * ranked.closing(gap, levels))
    among = {"di": spam | True, "efpr": ~spam, "efnr": spam}[gap]
    for limit in (0.0, 0.05):
        moved = scores + path.least(limit)[group]
        flags = moved > np.quantile(moved, 1 - BUDGET)
        rates = [[flags[among & (level[group] == k)].mean() for k in set(level)] for level in levels]
        assert np.ptp(rates, axis=1).max() == pytest.approx(limit, abs={"di": 0.002, "efpr": 0.005, "efnr": 0.03}[gap])


def test_calibration_restores_each_groups_distribution_and_the_budget():
    random = np.random.default_rng(0)
    wanted = [np.sort(random.normal(mean, 1, 20_000)) for mean in (0, 1)]
    threshold = float(np.quantile(wanted, 1 - BUDGET))
    for sizes in ((9000, 9000), (4000, 14_000), (30, 9000)):
        scores = [np.sort(random.gamma(2 + g, 1, size)) for g, size in enumerate(sizes)]
        knots = matching(scores, wanted, threshold, BUDGET)
        assert (np.diff(knots) > 0).all()
        group = np.repeat([0, 1], sizes)
        flags = calibrate(np.concatenate(scores), group, knots) > threshold
        assert flags.mean() == pytest.approx(BUDGET, abs=2e-4)
        if sizes[0] == sizes[1]:
            rates = [flags[group == g].mean() for g in (0, 1)]
            assert rates == pytest.approx([(own > threshold).mean() for own in wanted], abs=0.002)


def test_rounding_cannot_move_tied_scores_through_a_calibration():
    scores = np.repeat(np.arange(10.0), 100)
    knots = matching([scores], [np.linspace(0, 5, 1000)], 4.5, BUDGET)
    for noise in (-1e-6, 1e-6):
        assert ((calibrate(scores + noise, np.empty(0), knots) > 4.5) == (scores == 9)).all()

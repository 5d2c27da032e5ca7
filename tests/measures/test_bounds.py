from dataclasses import replace
from statistics import NormalDist

import numpy as np
import pytest
from scipy.stats import beta, binom

from fairfront.measures import MEASURES, Groups, Plugin, Sample, intervals, wilson
from fairfront.measures.evidence import Bounds
from fairfront.measures.readings import Yardstick, gather_evidence

GROUPS, BUDGETS = Groups("ab"), np.array([0.15, 0.02, 0.03, 0.04, 0.1, 0.2])
OFFSETS = np.linspace(0, 1, 9)
SPAM = np.array([0.05, 0.25])


def evidence_of(sample, scores, plugins=(), cut=None):
    yardstick = Yardstick(sample, ["ndcg"], plugins)
    readings = [yardstick.resample(yardstick.spend(own, BUDGETS, cut, errors=True), own) for own in scores]
    ids, counts = [str(i) for i in range(len(scores))], yardstick.counts(readings)
    return gather_evidence(ids, BUDGETS, yardstick, readings, counts, drifts=sample.periods > 1)


def population(random, reviewers, *, sampled=False, shifts=(0,)):
    """Synthetic scores are normal in each cell, so true rates are known. A reviewer's rows are correlated."""
    author = np.repeat(np.arange(reviewers), random.integers(1, 5, reviewers))
    group, period = author % 2, author * len(shifts) // reviewers
    labels = (random.random(reviewers) < SPAM[np.arange(reviewers) % 2])[author].astype(np.int8)
    base = 0.8 * random.normal(size=reviewers)[author] + 0.6 * random.normal(size=len(author)) + 1.5 * labels
    scores = [(base + (offset + np.array(shifts)[period]) * group).astype(np.float32) for offset in OFFSETS]
    chance = np.where(base > 1, 0.3, 0.08)
    weights = (random.random(len(author)) < chance) / chance if sampled else None
    return Sample(labels, group, author, GROUPS, weights, period, stratify=True, blocks=128), scores


def truth(thresholds, shift=0.0):
    """Each measure's true figure, (models, steps)."""
    passed = np.vectorize(NormalDist().cdf)
    fpr, recall = (
        1 - passed(thresholds[..., None] - mean - np.outer(OFFSETS + shift, [0, 1])[:, None]) for mean in (0, 1.5)
    )
    rate = fpr * (1 - SPAM) + recall * SPAM
    return {
        "efpr": np.ptp(fpr, axis=-1),
        "efnr": np.ptp(recall, axis=-1),
        "di": np.ptp(rate, axis=-1),
        "di_ratio": rate.min(-1) / rate.max(-1),
        "recall": recall @ SPAM / SPAM.sum(),
        "precision": recall @ SPAM / rate.sum(-1),
    }


@pytest.mark.parametrize("count", [5, 6, 10, 30, 200])
def test_a_bound_on_a_rate_keeps_its_level_down_to_five_and_is_near_the_exact_one(count):
    hits = np.arange(count + 1)
    low, high = wilson(hits / count, np.full(count + 1, count), 1.645)
    for rate in np.linspace(0.02, 0.98, 97):
        chances = binom.pmf(hits, count, rate)
        assert min(chances[low <= rate].sum(), chances[high >= rate].sum()) > 0.935
    assert low[1:] == pytest.approx(beta.ppf(0.05, hits[1:], count - hits[1:] + 1), abs=0.03)


@pytest.mark.parametrize(("spammers", "exact"), [(5, 0.549), (10, 0.741)])
def test_ten_reviews_by_each_of_a_few_spammers_count_as_one(spammers, exact):
    author = np.r_[np.repeat(np.arange(spammers), 10), np.arange(1000) + spammers]
    labels = (author < spammers).astype(np.int8)
    evidence = evidence_of(Sample(labels, author % 2, author, GROUPS), [labels.astype(np.float32)])
    assert exact - 0.05 < Bounds(evidence, GROUPS, [0]).of(MEASURES["recall"], 0.95)[0, 0] <= exact


@pytest.mark.parametrize("spammers", [5, 20])
def test_intervals_cover_with_few_spammers_whose_reviews_fare_alike(spammers):
    random, covered = np.random.default_rng(0), []
    for recall in np.tile([0.5, 0.7, 0.9], 50):
        author = np.r_[np.repeat(np.arange(spammers), random.integers(1, 12, spammers)), np.arange(200) + spammers]
        flags = (random.random(200 + spammers) < np.where(np.arange(200 + spammers) < spammers, recall, 0.1))[author]
        low, high = intervals(Sample((author < spammers) * 1, author % 2, author, GROUPS), flags, 0.9)["recall"]
        covered.append(low <= recall <= high)
    assert np.mean(covered) >= 0.9


def test_no_flags_among_a_few_rows_do_not_prove_a_gap_of_zero():
    labels, group = np.tile([0, 0, 0, 1], 10).astype(np.int8), np.arange(40) // 20
    bounds = Bounds(evidence_of(Sample(labels, group, np.arange(40), GROUPS), [labels.astype(np.float32)]), GROUPS, [0])
    assert bounds.of(MEASURES["efpr"], None) == 0
    assert bounds.of(MEASURES["efpr"], 0.95) > 0.1


@pytest.mark.parametrize(("reviewers", "sampled"), [(150, False), (1500, False), (1500, True)])
def test_bounds_hold_for_all_models_at_once_at_two_budgets(reviewers, sampled):
    random, held, room = np.random.default_rng(0), [], []
    for _ in range(80):
        evidence = evidence_of(*population(random, reviewers, sampled=sampled))
        bounds, true = Bounds(evidence, GROUPS, [0, 2]), truth(evidence.thresholds[:, [0, 2]])
        slack = [MEASURES[name].sign * (bounds.of(MEASURES[name], 0.9) - true[name]) for name in true]
        held.append([~(own < 0).any(0) for own in slack])
        room.append(slack[0][-1, 0])
    assert np.mean(held, 0).min() >= 0.85
    assert np.mean(held) >= 0.9
    assert np.mean(room) < 3.5 * np.std(room), "the bound on efpr is needlessly wide"


@pytest.mark.parametrize(("drift", "level"), [(0.1, 0.93), (0.3, 0.83)])
def test_bounds_cover_a_later_stretch_when_the_gap_drifts(drift, level):
    """Under the heavier drift the gap is skewed, and four periods understate how far it may rise."""
    random, held = np.random.default_rng(0), {True: [], False: []}
    for _ in range(80):
        earlier, later = random.normal(0, drift, (2, 4))
        evidence = evidence_of(*population(random, 3000, shifts=earlier))
        true = np.mean([truth(evidence.thresholds[:, :1], shift)["efpr"] for shift in later], 0)
        for drifts, own in held.items():
            own.append(Bounds(replace(evidence, drifts=drifts), GROUPS, [0]).of(MEASURES["efpr"], 0.95)[-1] >= true[-1])
    assert np.mean(held[True]) >= level > np.mean(held[False])


@pytest.mark.parametrize("sampled", [False, True])
def test_a_plugin_that_copies_a_gap_gets_its_figure_and_about_its_bound(sampled):
    def exact(scores, flags, labels, groups):
        return np.ptp([flags[(labels == 0) & (groups == g)].mean() for g in (0, 1)])

    plugin = Plugin("copy", exact, gap=True)
    bounds = Bounds(evidence_of(*population(np.random.default_rng(0), 9000, sampled=sampled), [plugin]), GROUPS, [0])
    (value, bound), (own_value, own_bound) = (
        [bounds.of(measure, level) for level in (None, 0.95)] for measure in (MEASURES["efpr"], plugin.measure(GROUPS))
    )
    assert own_value == pytest.approx(value, abs=0.03 if sampled else 1e-12)
    assert 0.7 < (own_bound - own_value).mean() / (bound - value).mean() < (2.5 if sampled else 1.3)


def test_a_sample_bounds_the_gap_of_a_model_that_flags_nobody_in_one_group():
    sample, scores = population(np.random.default_rng(0), 1500, sampled=True, shifts=(0, 0, 0, 0))
    bounds = Bounds(evidence_of(sample, [scores[0] + np.float32(20) * sample.group]), GROUPS, [0])
    assert 0 < bounds.of(MEASURES["efpr"], 0.95) - bounds.of(MEASURES["efpr"], None) < 0.1

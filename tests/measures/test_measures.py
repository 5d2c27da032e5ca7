import numpy as np
import pytest
from fairlearn import metrics as fair
from sklearn import metrics

from fairfront.measures import RANKINGS, Sample, summarise, tally, threshold_at
from fairfront.measures.bounds import bounds, gather_evidence


def draw(seed, groups=2, rows=600, levels=None):
    random = np.random.default_rng(seed)
    group = random.integers(groups, size=rows)
    labels = (random.random(rows) < 0.15 + 0.1 * group).astype(np.int8)
    scores = random.normal(labels + 0.3 * group)
    return labels, group, (np.round(scores * levels) / levels if levels else scores).astype(np.float32)


def figures(labels, group, scores, flags):
    count = group.max() + 1
    sample = Sample(labels, group, np.arange(len(labels)), count)
    return summarise(tally(sample, scores, flags), [str(g) for g in range(count)])


@pytest.mark.parametrize("levels", [None, 20, 1])
@pytest.mark.parametrize("groups", [2, 4])
@pytest.mark.parametrize("seed", range(2))
def test_figures_equal_scikit_learn_and_fairlearn(seed, groups, levels):
    labels, group, scores = draw(seed, groups, levels=levels)
    flags = scores > threshold_at(scores, 0.2)
    within = [metrics.ndcg_score([labels[group == g]], [scores[group == g]]) for g in range(groups)]
    expected = {
        "recall": metrics.recall_score(labels, flags),
        "precision": metrics.precision_score(labels, flags),
        "auroc": metrics.roc_auc_score(labels, scores),
        "ap": metrics.average_precision_score(labels, scores),
        "ndcg": metrics.ndcg_score([labels], [scores]),
        "xndcg": np.ptp(within),
        "di": fair.demographic_parity_difference(labels, flags, sensitive_features=group),
        "di_ratio": fair.demographic_parity_ratio(labels, flags, sensitive_features=group),
        "efpr": fair.false_positive_rate_difference(labels, flags, sensitive_features=group),
        "efnr": fair.false_negative_rate_difference(labels, flags, sensitive_features=group),
    }
    overall, by_group = figures(labels, group, scores, flags)
    assert {name: overall[name] for name in expected} == pytest.approx(expected, abs=1e-9)
    assert [by_group[str(g)]["ndcg"] for g in range(groups)] == pytest.approx(within)


def test_ties_do_not_follow_row_order():
    labels, group, _ = draw(0)
    scores, order = np.zeros(len(labels), np.float32), np.argsort(labels)
    first, last = (figures(labels[o], group[o], scores, scores > 0)[0] for o in (order, order[::-1]))
    assert first == pytest.approx(last)
    assert (first["auroc"], first["precision"]) == (pytest.approx(0.5), None)


def test_a_group_with_no_spam_has_undefined_rates():
    labels, group, scores = draw(0)
    labels[group == 0] = 0
    overall, by_group = figures(labels, group, scores, scores > 1)
    assert by_group["0"]["recall"] is overall["efnr"] is overall["xndcg"] is None
    assert overall["efpr"] > 0


@pytest.mark.parametrize(
    ("scores", "budget", "flagged"),
    [
        (range(100), 0.1, 10),
        ([0] * 90 + [1] * 10, 0.02, 10),
        ([0] * 50 + [1] * 45 + [2] * 5, 0.1, 5),
        ([3] * 9, 0.5, 0),
    ],
)
def test_the_threshold_spends_the_budget_without_dividing_ties(scores, budget, flagged):
    scores = np.array(scores, np.float32)
    assert (scores > threshold_at(scores, budget)).sum() == flagged


@pytest.mark.parametrize("name", [*RANKINGS, "fpr", "precision"])
def test_standard_errors_match_the_spread_over_samples_with_clustered_rows(name):
    values, errors = [], []
    for seed in range(150):
        labels, group, scores = (np.repeat(a, 3) for a in draw(seed, rows=1000))
        result = tally(Sample(labels, group, np.arange(3000) // 3, 2), scores, scores > 1, errors=RANKINGS)[name]
        values.append(result.value)
        errors.append(np.sqrt(np.diag(result.covariance())))
    assert np.mean(errors, 0) == pytest.approx(np.std(values, 0), rel=0.3)


def test_no_flags_among_a_few_rows_do_not_prove_a_gap_of_zero():
    labels, group = np.tile([0, 0, 0, 1], 10).astype(np.int8), np.arange(40) // 20
    scores, sample = labels.astype(np.float32), Sample(labels, group, np.arange(40), 2)
    evidence = gather_evidence(sample, scores, tally(sample, scores, scores > 0.5, ["ndcg"]), 0.25)
    assert bounds(evidence, "ab", None)["efpr"] == 0
    assert bounds(evidence, "ab", 0.95)["efpr"] > 0.1

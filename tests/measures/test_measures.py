import numpy as np
import pytest
from fairlearn import metrics as fair
from sklearn import metrics

from fairfront.measures import RANKINGS, Groups, Sample, measure, summarise, tally, threshold_at
from fairfront.measures.ranking import ascending

EVERY = [*RANKINGS, "cross_entropy"]


def draw(seed, groups=2, rows=600, levels=None):
    random = np.random.default_rng(seed)
    group = random.integers(groups, size=rows)
    labels = (random.random(rows) < 0.15 + 0.1 * group).astype(np.int8)
    scores = random.normal(labels + 0.3 * group)
    return labels, group, (np.round(scores * levels) / levels if levels else scores).astype(np.float32)


def figures(labels, group, scores, flags, weights=None, **options):
    groups = Groups([str(g) for g in range(group.max() + 1)])
    sample = Sample(labels, group, np.arange(len(labels)), groups, weights, **options)
    return summarise(tally(sample, scores, flags, only=EVERY), groups)


@pytest.mark.parametrize("levels", [None, 20, 1])
@pytest.mark.parametrize("groups", [2, 4])
def test_figures_equal_scikit_learn_and_fairlearn(groups, levels):
    labels, group, scores = draw(groups, groups, levels=levels)
    flags = scores > threshold_at(scores, 0.2)
    within = [metrics.ndcg_score([labels[group == g]], [scores[group == g]]) for g in range(groups)]
    expected = {
        "recall": metrics.recall_score(labels, flags),
        "precision": metrics.precision_score(labels, flags),
        "accuracy": metrics.accuracy_score(labels, flags),
        "f1": metrics.f1_score(labels, flags),
        "cross_entropy": metrics.log_loss(labels, 1 / (1 + np.exp(-scores.astype(float)))),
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


@pytest.mark.parametrize("levels", [None, 3])
def test_a_weight_counts_as_that_many_rows(levels):
    columns = draw(0, levels=levels)
    weights = np.random.default_rng(1).integers(1, 6, 600)
    repeated = [np.repeat(column, weights) for column in columns]
    weighted, plain = figures(*columns, columns[2] > 1, weights), figures(*repeated, repeated[2] > 1)
    assert weighted[0] == pytest.approx(plain[0])
    assert weighted[1]["1"] == pytest.approx(plain[1]["1"])
    threshold = threshold_at(columns[2], 0.2, weights)
    assert (repeated[2] > threshold).mean() == pytest.approx(
        (repeated[2] > threshold_at(repeated[2], 0.2)).mean(), 0.02
    )


def test_flag_rates_count_all_traffic_and_the_rest_only_labelled_rows():
    labels, group, scores = draw(0)
    known, flags = scores > 0.5, scores > 1
    partial = figures(np.where(known, labels, -1), group, scores, flags)[0]
    whole, labelled = (
        figures(labels, group, scores, flags)[0],
        figures(*(a[known] for a in (labels, group, scores, flags))),
    )
    assert partial == pytest.approx(labelled[0] | {name: whole[name] for name in ("flag_rate", "di", "di_ratio")})
    unlabelled = figures(labels * 0 - 1, group, scores, flags, stratify=True)[0]
    assert {name for name, value in unlabelled.items() if value is not None} == {"flag_rate", "di", "di_ratio"}


def test_stratifying_a_sample_keeps_its_mean_and_cuts_its_error():
    labels, group, scores = draw(0, rows=4000)
    flags, chance, random = scores > 1.5, np.where(scores > 1, 0.2, 0.04), np.random.default_rng(0)
    found = {True: [], False: []}
    for _ in range(100):
        weights = np.where(random.random(4000) < chance, 1 / chance, np.nan)
        for stratify, own in found.items():
            sample = Sample(labels, group, np.arange(4000), Groups("ab"), weights, stratify=stratify, blocks=8)
            own.append(measure(sample, None, flags)["fpr"])
    assert np.mean(found[True]) == pytest.approx(flags[labels == 0].mean(), abs=0.002)
    assert np.std(found[True]) < 0.7 * np.std(found[False])


def test_a_gap_by_factor_is_the_gap_between_that_factors_levels():
    labels, group, scores = draw(0, groups=4)
    groups = Groups("abcd", {"side": ["left", "left", "right", "right"], "size": ["big", "small"] * 2})
    overall = measure(Sample(labels, group, np.arange(600), groups), scores, scores > 1)
    for factor, level in (("side", group // 2), ("size", group % 2)):
        alone = figures(labels, level, scores, scores > 1)[0]
        for name in ("di", "efpr", "efnr", "xndcg", "di_ratio"):
            assert overall[f"{name}_by_{factor}"] == pytest.approx(alone[name])


def test_ties_do_not_follow_row_order():
    labels, group, _ = draw(0)
    scores, order = np.zeros(len(labels), np.float32), np.argsort(labels)
    first, last = (figures(labels[o], group[o], scores, scores > 0)[0] for o in (order, order[::-1]))
    assert first == pytest.approx(last)
    assert (first["auroc"], first["precision"]) == (pytest.approx(0.5), None)


def test_scores_of_any_sign_and_size_are_put_in_order():
    scores = np.array([3, -0.0, -1e-45, np.inf, 0, -2, 1e-45, -np.inf, -3e38, 3], np.float32)
    assert scores[ascending(scores)].tolist() == sorted(scores.tolist())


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


@pytest.mark.parametrize("sampled", [False, True])
def test_standard_errors_match_the_spread_over_samples_with_clustered_rows(sampled):
    names, values, errors = [*EVERY, "fpr", "precision", "f1"], [], []
    for seed in range(150):
        labels, group, scores = (np.repeat(a, 3) for a in draw(seed, rows=1000))
        chance = np.where(scores > 0.5, 0.5, 0.2)
        weights = (np.random.default_rng([seed, 1]).random(3000) < chance) / chance if sampled else None
        sample = Sample(labels, group, np.arange(3000) // 3, Groups("ab"), weights, stratify=True, blocks=128)
        tallies = tally(sample, scores, scores > 1, EVERY, only=EVERY)
        values.append([tallies[name].value for name in names])
        errors.append([np.sqrt(np.diag(tallies[name].covariance())) for name in names])
    assert np.mean(errors, 0) == pytest.approx(np.std(values, 0), rel=0.3)

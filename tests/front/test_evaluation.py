from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics

from fairfront.errors import InputError
from fairfront.front.pareto import costs, dominated, efficient, hypervolume, thin
from fairfront.front.selection import NoModelError, SelectOptions, describe
from fairfront.measures import MEASURES, Plugin


def score_gap(scores, flags, labels, groups):
    return 10 * np.ptp([scores[(groups == g) & (labels == 0)].mean() for g in np.unique(groups)])


def kept(part, keep, weights=None):
    return replace(part, rows=part.rows[keep], labels=part.labels[keep], weights=weights)


def test_listed_figures_are_exact_and_no_model_is_dominated(made):
    run, test = made.run, made.dataset.test
    for model in run.models[::5]:
        scores = made.scores(model.id, test)
        assert model.test["recall"] == pytest.approx(metrics.recall_score(test.labels, scores > model.threshold))
        assert model.test["auroc"] == pytest.approx(metrics.roc_auc_score(test.labels, scores))
        assert model.validation["flag_rate"] == pytest.approx(run.summary.budget, abs=1e-3)
    points = costs([model.validation for model in run.models], run.summary.axes)
    assert 1 < len(points) < len(made.all_scores)
    assert not dominated(points, points).any()
    quick = made.evaluator.validate(["first"], lambda _, part: made.scores(run.models[0].id, part))[0]
    assert (quick.threshold, quick.validation) == (run.models[0].threshold, run.models[0].validation)


def test_models_that_are_constant_random_or_not_finite_are_left_out(make, dataset):
    made = make(dataset)
    made.all_scores[0], made.all_scores[1, ::7] = 0, np.nan
    made.all_scores[2] = np.random.default_rng(1).normal(size=made.all_scores.shape[1])
    assert {"m000", "m001", "m002"}.isdisjoint(model.id for model in made.store().run.models)
    made.all_scores[:] = made.all_scores[2]
    with pytest.raises(InputError, match="No model beat chance"):
        made.store()


def test_a_plugin_counts_in_dominance_hypervolume_and_limits(make, dataset):
    run = make(dataset, ["recall", "score_gap"], plugins=[Plugin("score_gap", score_gap, gap=True)]).store().run
    figures, axes = [model.validation for model in run.models], run.summary.axes
    assert axes[1].reference in (1, 10, 100)
    assert axes[1].reference > max(own["score_gap"] for own in figures)
    assert run.summary.hypervolume["validation"] == hypervolume(figures, axes) != hypervolume(figures, axes[:1])
    chosen = describe(run, SelectOptions(limits={"score_gap": 2.5}))
    assert chosen.validation["score_gap"] + 0.3 < chosen.bounds["score_gap"] <= 2.5
    with pytest.raises(NoModelError, match="Search again with that budget"):
        describe(run, SelectOptions(limits={"score_gap": 2.5}, budget=0.02))
    assert describe(run, SelectOptions(budget=0.02)).validation["score_gap"] is None


def test_dominance_thinning_and_hypervolume():
    points = np.array([[0, 10], [1, 9], [1.1, 8.9], [5, 5], [10, 0], [6, 6], [5, 5]])
    assert efficient(points).tolist() == [0, 1, 2, 3, 4]
    assert efficient(points[:, :1]).tolist() == [0]
    assert thin(points[:5], 3).tolist() == [0, 3, 4]
    figures = [{"ndcg": 0.9, "efpr": 0.2}, {"ndcg": 0.85, "efpr": 0.0}, {"ndcg": 0.7, "efpr": 0.0}]
    assert hypervolume(figures, [MEASURES["ndcg"], MEASURES["efpr"]]) == pytest.approx(0.1 * 0.1 + 0.05 * 0.2)


def test_the_hypervolume_of_many_objectives_is_close_to_the_exact_one():
    axes = [replace(MEASURES["di"], name=str(k), reference=1 + k) for k in range(8)]
    corner = {axis.name: 0.5 for axis in axes}
    assert hypervolume([corner, dict.fromkeys(corner, 9)], axes) == pytest.approx(np.prod(np.arange(8) + 0.5), rel=0.05)


def test_a_fixed_threshold_flags_at_that_probability_and_cross_entropy_can_be_limited(make, dataset):
    made = make(dataset, ["cross_entropy", "di"], threshold=0.3).store()
    chosen = describe(made.run, SelectOptions(limits={"cross_entropy": 2, "f1": 0.1}, maximize="accuracy"))
    chances, labels = 1 / (1 + np.exp(-made.scores(chosen.id, dataset.validation))), dataset.validation.labels
    assert chosen.budget == chosen.validation["flag_rate"] == (chances > 0.3).mean()
    assert chosen.validation["cross_entropy"] == pytest.approx(metrics.log_loss(labels, chances), rel=1e-5)
    assert chosen.bounds["cross_entropy"] > chosen.validation["cross_entropy"]
    assert describe(made.run, SelectOptions(budget=0.05)).validation["flag_rate"] == pytest.approx(0.05, abs=1e-3)
    with pytest.raises(InputError, match="flags all rows or none"):
        make(dataset, threshold=0.999999).store()


def test_criteria_with_groups_of_their_own_can_be_limited_together(make, dataset_of):
    names = ["efpr_by_activity", "di_by_popularity"]
    run = make(dataset_of(by=["activity", "popularity"]), ["recall", *names]).store().run
    chosen = describe(run, SelectOptions(limits=dict.fromkeys(names, 0.12) | {"recall_of": {"newcomers": 0.1}}))
    assert all(chosen.validation[name] < chosen.bounds[name] <= 0.12 for name in names)
    levels = chosen.levels["validation"]["activity"]
    assert chosen.validation["efpr_by_activity"] == abs(levels["newcomers"]["fpr"] - levels["regulars"]["fpr"])
    assert chosen.validation["efpr_by_activity"] <= chosen.validation["efpr"]


def test_what_is_undefined_is_left_out_and_said(make, dataset):
    validation, nothing = dataset.validation, np.zeros(0, int)
    lacking = kept(validation, (validation.labels == 0) | (validation.groups == 0))
    empty = replace(kept(dataset.test, nothing), traffic=nothing, periods=nothing)
    run = make(replace(dataset, validation=lacking, test=empty)).store().run
    assert [axis.name for axis in run.summary.axes] == ["recall", "efpr"]
    assert run.summary.hypervolume["test"] is None
    assert run.summary.hypervolume["validation"] > 0
    said = " ".join(describe(run, SelectOptions(limits={"efpr": 0.2}, remove=0.01)).warnings)
    assert "'regulars' has no labelled spam. So efnr, xndcg cannot be measured" in said
    assert "no labelled test rows" in said
    with pytest.raises(NoModelError, match=r"limits.efnr cannot be certified. It is undefined"):
        describe(run, SelectOptions(limits={"efnr": 1}))


def test_a_weighted_sample_measures_all_the_traffic(make, made):
    whole, model = made.dataset.validation, made.run.models[0]
    chance = np.where(made.scores(model.id, whole) > model.threshold, 0.6, 0.1)
    drawn = np.random.default_rng(0).random(len(chance)) < chance
    sampled = make(replace(made.dataset, validation=kept(whole, drawn, 1 / chance[drawn])))
    sampled.all_scores[:] = made.all_scores[int(model.id[1:])]
    chosen = describe(sampled.store().run, SelectOptions())
    assert (chosen.threshold, chosen.validation["di"]) == (model.threshold, model.validation["di"])
    assert chosen.validation["efpr"] == pytest.approx(model.validation["efpr"], abs=0.01)
    assert chosen.worst["recall"] < model.validation["recall"] < chosen.validation["recall"] + 0.1
    assert sampled.run.shares("validation") == pytest.approx(made.run.shares("validation"), abs=0.02)


@pytest.mark.parametrize("flagged", [False, True])
def test_the_detector_that_exists_is_measured_as_it_runs(make, made, flagged):
    given, part = made.all_scores[0], made.dataset.test
    run = make(replace(made.dataset, given=given, given_flags=given > 0 if flagged else None)).store().run
    baseline = run.summary.baseline
    flags = given[part.rows] > (0 if flagged else baseline.threshold)
    assert baseline.test["precision"] == pytest.approx(metrics.precision_score(part.labels, flags))
    assert baseline.test["auroc"] == pytest.approx(metrics.roc_auc_score(part.labels, given[part.rows]))
    assert flagged != (baseline.validation["flag_rate"] == pytest.approx(run.summary.budget, abs=1e-3))

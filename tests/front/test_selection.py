import json
import re
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from sklearn import metrics

from fairfront.errors import InputError
from fairfront.front.findings import levelled_down, suggested_limit
from fairfront.front.limits import columns, margins, passing, relaxations
from fairfront.front.run import Entry
from fairfront.front.selection import NoModelError, SelectOptions, describe


def select(run, limits=None, **options):
    return describe(run, SelectOptions(limits=limits or {}, **options))


def test_with_no_confidence_the_best_model_within_the_limits_is_chosen(made):
    within = [m for m in made.run.models if m.validation["efpr"] <= 0.1 and m.validation["di_ratio"] >= 0.4]
    chosen = select(made.run, {"efpr": 0.1, "di_ratio": 0.4}, confidence=None, maximize="auroc")
    assert chosen.validation["auroc"] == max(model.validation["auroc"] for model in within)
    assert chosen.bounds["efpr"] == chosen.validation["efpr"]


def test_confidence_leaves_a_margin_that_grows_with_it(made):
    chosen = select(made.run, {"efpr": 0.1, "recall": 0.1, "group_recall": 0.02, "recall_of": {"newcomers": 0.05}})
    assert chosen.validation["efpr"] + 0.01 < chosen.bounds["efpr"] <= 0.1
    assert chosen.validation["recall"] > chosen.bounds["recall"] >= 0.1
    assert chosen.flag_range[0] < chosen.validation["flag_rate"] < chosen.flag_range[1]
    low, high = columns(made.run, 0.6), columns(made.run, 0.99)
    for name, column in low.items():
        assert (column.measure.sign * np.diff([column.value, column.bound, high[name].bound], axis=0) > 0).all(), name
    assert all((low[:, :2] < high[:, :2]).all() for low, high in margins(made.run, 0.95).values())
    assert select(made.run, suggested_limit(made.run)).limits == {"efpr": 0.05}


def test_loosening_a_limit_never_loses_a_detector_nor_lowers_its_recall(make, dataset_of):
    run = make(dataset_of(cut=[1, 3])).store().run
    ceilings, floors = np.linspace(0.02, 0.2, 8), np.linspace(0.4, 0, 6)
    recall = np.full((len(ceilings), len(floors)), -1.0)
    for (i, ceiling), (j, floor) in product(enumerate(ceilings), enumerate(floors)):
        try:
            recall[i, j] = select(run, {"efpr": ceiling, "group_recall": floor}).validation["recall"]
        except NoModelError as refusal:
            assert "can be met" in str(refusal)  # noqa: PT017
    assert recall[0, 0] == -1
    assert len(np.unique(recall)) > 2
    assert min(np.diff(recall, axis=0).min(), np.diff(recall, axis=1).min()) >= 0


@pytest.mark.parametrize("confidence", [0.95, None])
def test_every_suggestion_works_and_is_the_tightest(made, confidence):
    table, random, sizes = columns(made.run, confidence), np.random.default_rng(0), set()
    for _ in range(200):
        names = random.choice(list(table), random.integers(1, 5), replace=False)
        limits = {name: random.choice(table[name].bound) - 0.02 * table[name].measure.sign for name in names}
        if passing(table, limits):
            continue
        changes = relaxations(table, limits)
        sizes |= {len(change) for change in changes}
        assert changes
        assert all(passing(table, limits | change) for change in changes)
        for name, limit in changes[0].items():
            assert not passing(table, limits | changes[0] | {name: limit - 0.0011 * table[name].measure.sign})
    assert {1, 2} <= sizes


def test_a_refusal_names_the_binding_limit_the_tightest_one_and_the_cause(made):
    with pytest.raises(NoModelError, match=r"(?s)limits.efpr=0.015 binds.*too little data") as refusal:
        select(made.run, {"efpr": 0.015, "efnr": 0.9})
    assert "limits.efnr" not in str(refusal.value)
    tightest = float(str(refusal.value).splitlines()[1].split()[-1].rstrip("."))
    assert select(made.run, {"efpr": tightest, "efnr": 0.9}).bounds["efpr"] <= tightest
    with pytest.raises(NoModelError, match=r"(?s)bind together.*no model found comes close") as refusal:
        select(made.run, {"recall": 0.95, "efpr": 0.001})
    advice = {name: float(limit) for name, limit in re.findall(r"limits\.(\w+)=([\d.]+)", str(refusal.value))}
    assert select(made.run, advice).limits.keys() == {"recall", "efpr"}


def test_a_precision_out_of_reach_is_answered_with_a_budget_that_meets_it(made):
    limits = {"precision": 0.58, "efpr": 0.1}
    with pytest.raises(NoModelError, match="can be met with budget=") as refusal:
        select(made.run, limits)
    budget = float(re.search(r"budget=([\d.]+)", str(refusal.value))[1])
    assert select(made.run, limits, budget=budget).bounds["precision"] >= 0.58
    with pytest.raises(NoModelError):
        select(made.run, limits, budget=budget * 1.06)


def test_a_model_is_chosen_by_id_and_still_held_to_the_limits(made):
    widest = max(made.run.models, key=lambda model: model.validation["efpr"])
    assert select(made.run, id=widest.id).id == widest.id
    with pytest.raises(NoModelError, match="does not meet"):
        select(made.run, {"efpr": 0.05}, id=widest.id)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"id": "nope"}, "no model nope"),
        ({"limits": {"recall_of": {"strangers": 0.1}}}, "newcomers, regulars"),
        ({"limits": {"efrp": 0.1}}, "Did you mean limits.efpr"),
        ({"limits": {"efpr": 5}}, "from 0 to 1"),
        ({"limits": {"efpr": "low"}}, "expected a number"),
        ({"limits": {"efpr": float("nan")}}, "expected a number"),
        ({"maximize": "flag_rate"}, "choose from"),
        ({"budget": 1e-6}, "the least that a run has"),
        ({"budget": 0.1, "per_day": 5}, "Give one of them"),
        ({"per_day": 1e9}, "would flag everything"),
        ({"budget": 0.02, "remove": 0.02}, "must be under the budget"),
    ],
)
def test_bad_options_are_refused_by_name(made, options, message):
    with pytest.raises(InputError, match=message):
        select(made.run, **options)


@pytest.mark.parametrize(("budget", "spent"), [(0.02, 0.02), (0.125, 0.125), (0.0377, 0.037), (0.5, 0.5)])
def test_another_budget_has_exact_figures(made, budget, spent):
    chosen = select(made.run, {"efpr": 0.2}, budget=budget)
    assert chosen.budget == spent == pytest.approx(chosen.validation["flag_rate"], abs=2e-4)
    assert (budget != spent) == any("rounded down" in warning for warning in chosen.warnings)
    for name in ("validation", "test"):
        part = made.dataset.parts[name]
        flags = made.scores(chosen.id, part) > chosen.threshold
        alarms = [flags[(part.labels == 0) & (part.groups == g)].mean() for g in (0, 1)]
        assert getattr(chosen, name)["precision"] == pytest.approx(metrics.precision_score(part.labels, flags))
        assert getattr(chosen, name)["efpr"] == pytest.approx(np.ptp(alarms))
        assert chosen.groups[name]["regulars"]["fpr"] == pytest.approx(alarms[1])


def test_reviews_a_day_become_a_budget(made):
    daily = made.dataset.profile.per_day
    assert select(made.run, per_day=0.03 * daily).threshold == select(made.run, budget=0.03).threshold


def test_flags_divide_into_removals_and_moderation(made):
    chosen, part = select(made.run, budget=0.05, remove=0.01), made.dataset.test
    scores, (remove, moderate) = made.scores(chosen.id, part), chosen.tiers.values()
    removed = scores > remove.threshold
    for tier, flags, share in ((remove, removed, 0.01), (moderate, (scores > chosen.threshold) & ~removed, 0.04)):
        assert tier.budget == share == pytest.approx(tier.validation["flag_rate"], abs=4e-4)
        assert tier.test["precision"] == pytest.approx(metrics.precision_score(part.labels, flags))
        assert 0 < tier.bounds["precision"] < tier.validation["precision"]


def test_labels_that_were_picked_certify_only_what_needs_none(make, dataset):
    run = make(replace(dataset, profile=replace(dataset.profile, labels="selected"))).store().run
    with pytest.raises(NoModelError, match="fairfront sample"):
        select(run, {"efpr": 1})
    chosen = select(run, {"di": 0.2}, remove=0.01)
    assert "fairfront sample" in " ".join(chosen.caveats)
    assert chosen.caveats[0] in run.folder.summary.read_text()
    for bounds in (chosen.worst, chosen.tiers["remove"].bounds):
        assert {name for name, bound in bounds.items() if bound is not None} == {"di", "di_ratio"}
    assert "labelled rows only" in " ".join(select(run, {"efpr": 1}, confidence=None).warnings)


def test_a_detector_that_is_no_better_than_chance_on_test_says_so(make, made):
    test = made.dataset.test
    shuffled = make(made.dataset)
    shuffled.all_scores[:, test.rows] = shuffled.all_scores[:, np.random.default_rng(0).permutation(test.rows)]
    assert "no better than chance" in select(shuffled.store().run).warnings[0]
    assert select(made.run).warnings == []


def test_a_limit_on_the_ranking_gap_says_for_what_length_it_holds(made):
    assert f"about {len(made.dataset.validation.rows):,} reviews" in " ".join(select(made.run, {"xndcg": 1}).warnings)


@pytest.mark.parametrize(("after", "sentences"), [((0.7, 0.7), 1), ((0.8, 0.8), 0), ((0.9, 0.9), 0)])
def test_levelling_down_is_named(after, sentences):
    def model(ndcgs):
        groups = {g: {"flag_rate": 0.1, "fpr": 0.1, "recall": 0.5, "ndcg": n} for g, n in zip("ab", ndcgs, strict=True)}
        return Entry("m", 0, {"di": 0, "efpr": 0, "efnr": 0, "xndcg": np.ptp(ndcgs)}, groups={"validation": groups})

    assert len(levelled_down(model((0.9, 0.7)), model(after))) == sentences


def test_the_command_exports_at_a_budget_with_no_data(cli, front, tmp_path):
    status, _ = cli("select", f"run={front.path}", "budget=0.05", "remove=0.01", "limits.fpr=0.2", "out=detector")
    written = json.loads((tmp_path / "detector/detector.json").read_text())
    assert (status, written["view"], written["budget"], list(written["tiers"])) == (
        0,
        "live",
        0.05,
        ["remove", "moderate"],
    )
    assert written["validation"]["flag_rate"] == pytest.approx(0.05, abs=0.002)

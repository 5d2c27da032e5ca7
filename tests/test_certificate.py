import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import fairfront
from fairfront.certificate import certify, criterion_rows
from fairfront.data.dataset import load_dataset
from fairfront.data.graph import Block, Graph
from fairfront.data.options import DataOptions, DatasetOptions, GroupOptions
from fairfront.data.synthetic import synthetic_reviews

CRITERIA = ["di", "efpr", "efnr", "xndcg"]


def dataset_of(table, view=None, **groups):
    return load_dataset(table, DatasetOptions(data=DataOptions(), groups=GroupOptions(**groups), view=view))


def mean_logits(dataset, verdict, layers, levels):
    """(labels, levels), on training rows."""
    train = dataset.train
    x, names = train.graph.propagate(layers, train.rows)
    logits = x[:, [bool(name) for name in names]] @ list(verdict.witness.values())
    return pd.Series(logits).groupby([train.labels, np.array(levels)[train.groups]]).mean().unstack().to_numpy()


def test_the_running_example_of_figure_3():
    hubs = tuple(Block(("",), np.zeros((3, 1), np.float32), np.array(at)) for at in ([0, 1, 2, 2, 2], [0, 0, 0, 1, 2]))
    graph = Graph(
        Block(tuple("abcde"), np.eye(5, dtype=np.float32)), hubs, np.empty((2, 0), int), (), np.zeros(5), np.zeros(5)
    )
    x, _ = graph.propagate(2)
    np.testing.assert_allclose(x[:2].mean(0), np.array([5, 5, 2, 0, 0]) / 12, rtol=1e-6)
    np.testing.assert_allclose(x[2:].mean(0), np.array([1, 1, 4, 6, 6]) / 18, rtol=1e-6)


def test_the_xndcg_row_is_the_efpr_row_minus_the_efnr_row():
    means, counts = np.random.default_rng(0).normal(size=(3, 2, 4)), np.array([[5, 2], [7, 1], [3, 3]])
    efpr, efnr, xndcg = (criterion_rows(means, counts, name) for name in CRITERIA[1:])
    assert list(xndcg) == [1, 2]
    np.testing.assert_allclose([xndcg[g] for g in xndcg], [efpr[g] - efnr[g] for g in xndcg])


@pytest.mark.parametrize("keys", [{}, {"cut": [1, 3]}, {"view": "hindsight"}])
@pytest.mark.parametrize("layers", [0, 2, 3])
def test_witnesses_meet_their_criteria_and_three_rates_leave_nothing(layers, keys):
    dataset = dataset_of(synthetic_reviews(30000), **keys)
    verdicts = {tuple(v.criteria): v for v in certify(dataset, CRITERIA, layers).sets}
    assert len(verdicts) == 15
    assert not any(v.holds_for_all_weights for v in verdicts.values())
    assert verdicts["efpr",].compatible
    assert 1 > verdicts["efpr",].separation_kept >= verdicts["di", "efpr"].separation_kept
    kleinberg = verdicts["di", "efpr", "efnr"]
    assert (kleinberg.compatible, kleinberg.separation_kept, kleinberg.witness) == (False, 0, None)
    assert kleinberg.proof
    means = mean_logits(dataset, verdicts["efpr", "efnr"], layers, dataset.groups)
    assert np.ptp(means, axis=1).max() < 1e-6 < means[1, 0] - means[0, 0]


def test_each_criterion_may_have_groups_of_its_own():
    dataset = dataset_of(synthetic_reviews(30000), "hindsight", by=["activity", "popularity"])
    names = ["efpr_by_activity", "efnr_by_popularity"]
    both = certify(dataset, ["recall", *names], 2).sets[-1]
    assert (both.criteria, both.compatible) == (names, True)
    activity, popularity = (
        np.ptp(mean_logits(dataset, both, 2, own), axis=1) for own in dataset.profile.factors.values()
    )
    assert max(activity[0], popularity[1]) < 1e-6 < min(activity[1], popularity[0])
    every = [f"{gap}_by_{factor}" for factor in dataset.profile.factors for gap in CRITERIA]
    assert [f"{gap}_by_activity" for gap in CRITERIA[:3]] in [
        v.criteria for v in certify(dataset, every, 2).conflicts()
    ]
    with pytest.raises(fairfront.InputError, match="efpr_by_country"):
        certify(dataset, ["efpr_by_country"], 2)


def test_weights_count_as_repeated_rows(reviews):
    dataset = dataset_of(reviews)
    train = dataset.train
    weights = np.random.default_rng(0).integers(1, 4, len(train.rows))
    parts = (
        replace(train, weights=weights * 1.0),
        replace(train, rows=train.rows.repeat(weights), labels=train.labels.repeat(weights)),
    )
    weighted, repeated = (certify(replace(dataset, train=part), CRITERIA, 2).sets for part in parts)
    assert [v.separation_kept for v in weighted] == pytest.approx([v.separation_kept for v in repeated])


def test_a_large_table_is_sampled_without_changing_a_verdict(monkeypatch):
    dataset = dataset_of(synthetic_reviews(100_000))
    sampled = certify(dataset, CRITERIA, 2).sets
    for size in ("_TRAINING_ROWS", "_FIRST_LOOK"):
        monkeypatch.setattr(f"fairfront.certificate.{size}", 10**6)
    whole = certify(dataset, CRITERIA, 2).sets
    assert [v.compatible for v in sampled] == [v.compatible for v in whole]
    assert [v.separation_kept for v in sampled] == pytest.approx([v.separation_kept for v in whole], abs=0.05)


@pytest.mark.parametrize("seed", range(4))
def test_nothing_is_compatible_when_labels_are_random(reviews, seed):
    table = reviews.assign(label=np.random.default_rng(seed).random(len(reviews)) < 0.2)
    assert not any(verdict.compatible for verdict in fairfront.certify(table).sets)


def test_criteria_hold_for_all_weights_between_identical_groups(reviews):
    half = reviews.assign(split=np.where(reviews.user_id % 3, "train", "validation"), side="a")
    twin = half.assign(user_id=half.user_id + 10**6, product_id=half.product_id + 10**6, side="b")
    sets = fairfront.certify(pd.concat([half, twin]), groups={"column": "side"}).sets
    assert all(v.holds_for_all_weights and v.compatible and v.separation_kept == pytest.approx(1) for v in sets)


def test_test_labels_are_not_read(reviews):
    dataset = dataset_of(reviews)
    flipped = replace(dataset, test=replace(dataset.test, labels=1 - dataset.test.labels))
    assert certify(dataset, CRITERIA, 2) == certify(flipped, CRITERIA, 2)


def test_the_command_says_what_cannot_hold_and_why(cli, tmp_path):
    status, printed = cli("certify", "out=cert")
    assert status == 0
    assert "di + efpr + efnr cannot hold together" in printed
    assert "the same mean logit" in printed
    assert "not of flag rates" in printed
    first = json.loads((tmp_path / "cert/certificate.json").read_text())["sets"][0]
    assert {"criteria", "holds_for_all_weights", "compatible", "separation_kept", "witness_auroc"} <= set(first)


def test_it_says_what_it_assumes_when_only_spam_is_marked(reviews):
    marked = reviews.assign(label=reviews.label.where(reviews.label == 1))
    assert "Only spam is marked" in fairfront.certify(marked).caveat

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import fairfront
from fairfront.api.config import compose
from fairfront.api.sampling import SampleSettings
from fairfront.auditing.figures import measure_traffic
from fairfront.auditing.traffic import open_traffic
from fairfront.options import typed
from fairfront.sampling import FORECAST, chances, draw, guess_spam, rank_odds


def labelled(sample, flagged):
    return sample.assign(label=flagged.label.to_numpy()[sample.review_id.astype(int)])


@pytest.fixture(scope="module")
def unlabelled(flagged):
    return flagged.drop(columns="label").assign(review_id=np.arange(len(flagged)))


def test_each_row_is_drawn_with_its_chance():
    random, chance = np.random.default_rng(0), np.array([1, 0.1, 0.4, 0.7, 0.05, 0.75])
    draws = np.array([draw(chance, np.arange(6)[::-1], random) for _ in range(4000)])
    assert (np.diff(draws) != 0).all()
    assert np.bincount(draws.ravel()) / 4000 == pytest.approx(chance, abs=0.025)


def test_the_command_writes_the_rows_unchanged_and_they_join_again(cli, flagged, tmp_path):
    table = flagged.assign(
        user_id="00" + flagged.user_id.astype(str), note="=1, 2", score=flagged.score.map("{:.8f}".format)
    )
    table.to_csv("scored.csv", index=False)
    status, printed = cli("sample", "data.path=scored.csv", "size=500", "out=to_label.csv")
    assert (status, "False-alarm gap (efpr)" in printed) == (0, True)
    sample, source = (pd.read_csv(name, dtype=str) for name in ("to_label.csv", "scored.csv"))
    assert (len(sample), sample.label.count(), sample.columns[-2:].tolist()) == (500, 0, ["weight", "label"])
    assert sample.weight.astype(float).sum() == pytest.approx(len(table), rel=0.02)
    keys = [name for name in source.columns if name not in ("label", "note")]
    known = sample.drop(columns="label").merge(source[[*keys, "label"]], on=keys)
    assert len(known) == 500
    known.to_csv("verdicts.csv", index=False)
    audit = fairfront.audit(source.drop(columns="label"), **{"data.labels": "verdicts.csv"})
    assert audit.labels == "sample"
    assert "match no row" not in " ".join(audit.notes)
    before = (tmp_path / "to_label.csv").read_bytes()
    assert cli("sample", "data.path=scored.csv", "out=to_label.csv")[0] == 2
    assert cli("sample", "data.path=scored.csv", "out=scored.csv", "overwrite=true")[0] == 2
    assert (tmp_path / "to_label.csv").read_bytes() == before


def test_a_sample_covers_the_truth_and_is_tighter_than_a_uniform_one(flagged, unlabelled):
    truth, rows = fairfront.audit(flagged).measures, len(flagged)
    with open_traffic(unlabelled, typed(SampleSettings, compose("sample", {})), dated=True) as scored:
        traffic = scored.traffic
    random, rank = np.random.default_rng(0), rank_odds(traffic.ranked)

    def ends(chance):
        drawn = np.isin(np.arange(rows), draw(chance, random.permutation(rows), random))
        sample = replace(traffic, labels=np.where(drawn, flagged.label, -1), weights=drawn / chance, day=None)
        intervals = measure_traffic(sample, 0.95).intervals
        return [intervals[name] for name in FORECAST]

    designs = chances(traffic, rank, guess_spam(traffic, rank), 1000), np.full(rows, 1000 / rows)
    ours, uniform = (np.array([ends(chance) for _ in range(60)]) for chance in designs)
    true = [truth[name] for name in FORECAST]
    assert (((ours[..., 0] <= true) & (true <= ours[..., 1])).mean(0) > 0.92).all()
    ratios = np.ptp(ours, axis=2).mean(0) / np.ptp(uniform, axis=2).mean(0)
    assert (ratios < [0.85, 1, 1, 0.85]).all(), ratios


def test_a_sample_that_is_labelled_in_part_can_be_audited_alone(flagged, unlabelled):
    sample = labelled(fairfront.sample(unlabelled, size=1500), flagged)
    assert (sample.index == sample.review_id).all()
    audit = fairfront.audit(sample.assign(label=sample.label[:1000]))
    assert sample.flag.mean() > 1.5 * flagged.flag.mean()
    assert audit.measures["flag_rate"] == pytest.approx(flagged.flag.mean(), abs=0.02)


def test_nearly_all_rows_can_be_drawn_and_more_cannot(unlabelled):
    sample = fairfront.sample(unlabelled, size=len(unlabelled) - 5)
    assert sample.review_id.nunique() == len(unlabelled) - 5
    assert sample.weight.min() == 1
    with pytest.raises(fairfront.InputError, match="label them all"):
        fairfront.sample(unlabelled, size=len(unlabelled))
    with pytest.raises(fairfront.InputError, match="a sample already"):
        fairfront.sample(sample, size=100)

import numpy as np
import pandas as pd
import pytest

import fairfront
from fairfront.sampling import FORECAST, draw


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
    truth, covered, widths = fairfront.audit(flagged).measures, [], []
    for seed in range(6):
        uniform = unlabelled.sample(600, random_state=seed).assign(weight=len(flagged) / 600)
        ours, theirs = (
            fairfront.audit(unlabelled, resamples=10, **{"data.labels": labelled(sample, flagged)}).intervals
            for sample in (fairfront.sample(unlabelled, size=600, seed=seed), uniform)
        )
        covered += [ours[name][0] <= truth[name] <= ours[name][1] for name in FORECAST]
        widths.append([np.ptp(ours[name]) / np.ptp(theirs[name]) for name in FORECAST])
    assert np.mean(covered) > 0.9
    assert (np.mean(widths, 0) < 1).all()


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

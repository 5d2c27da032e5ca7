import json

import numpy as np
import pandas as pd
import pytest

import fairfront


@pytest.fixture(scope="module")
def detector(front, tmp_path_factory):
    folder = tmp_path_factory.mktemp("promise") / "detector"
    return folder, front.select(efpr=0.3, confidence=None, out=folder)


def traffic(promised, rows=6000, seed=0):
    """Synthetic decisions, over a year, that flag the promised share and catch the promised spam."""
    random, share, recall = np.random.default_rng(seed), promised["flag_rate"], promised["recall"]
    spam = random.random(rows) < share
    flag = random.random(rows) < np.where(spam, recall, share * (1 - recall) / (1 - share))
    date = np.array([f"2024-{month:02}-15" for month in range(1, 13)])[np.arange(rows) * 12 // rows]
    group = random.choice(["newcomers", "regulars"], rows)
    return pd.DataFrame({"date": date, "group": group, "flag": flag.astype(int), "label": spam.astype(int)})


def verdicts(table, folder, **keys):
    return {(c.name, c.span): c.verdict for c in fairfront.audit(table, model=folder, **keys).promise}


def test_a_kept_promise_is_not_called_broken_even_on_few_rows(detector):
    folder, chosen = detector
    assert set(verdicts(traffic(chosen.validation), folder).values()) == {"holds"}
    assert not any(fairfront.audit(traffic(chosen.validation, 40, seed), model=folder).broken for seed in range(8))


def test_a_broken_limit_is_the_exit_status_after_the_files_are_written(cli, detector, tmp_path):
    folder, chosen = detector
    table = traffic(chosen.validation)
    table.to_csv("kept.csv", index=False)
    table.assign(flag=table.flag | (table.group == "newcomers") & (table.index % 2 == 0)).to_csv("bad.csv", index=False)
    assert cli("audit", "data.path=kept.csv", f"model={folder}", "out=kept")[0] == 0
    status, printed = cli("audit", "data.path=bad.csv", f"model={folder}", "out=broken")
    checks = json.loads((tmp_path / "broken/audit.json").read_text())["promise"]
    assert (status, "BROKEN" in printed) == (1, True)
    assert {check["name"] for check in checks if check["verdict"] == "broken"} == {"flag_rate", "efpr"}


def test_a_long_good_past_does_not_hide_the_latest_period(detector):
    folder, chosen = detector
    table = traffic(chosen.validation).drop(columns="label")
    found = verdicts(table.assign(flag=table.flag * (table.date < "2024-12")), folder, by="month")
    assert (found["flag_rate", "all rows"], found["flag_rate", "the rows since 2024-12-01"]) == ("holds", "broken")
    assert found["efpr", "all rows"] == "unchecked"


def test_a_batch_of_one_group_is_checked_as_far_as_it_can_be(detector):
    folder, chosen = detector
    found = verdicts(traffic(chosen.validation).assign(group="regulars"), folder)
    assert (found["flag_rate", "all rows"], found["efpr", "all rows"]) == ("holds", "unchecked")


def test_what_score_writes_is_audited_as_it_is(detector, reviews):
    folder, chosen = detector
    scores = chosen.score(reviews, history="none")
    audit = fairfront.audit(scores, model=folder, by="month", **{"data.labels": reviews})
    assert (audit.labels, audit.detector) == ("complete", chosen.id)
    assert audit.measures["recall"] == pytest.approx(scores.flag[reviews.label == 1].mean())
    with pytest.raises(fairfront.InputError, match="its own flags"):
        fairfront.audit(scores, model=folder, budget=0.5)

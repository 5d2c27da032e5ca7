import json

import numpy as np
import pytest
from fairlearn import metrics as fair
from sklearn.metrics import recall_score, roc_auc_score

import fairfront


@pytest.fixture(scope="module")
def scored(reviews):
    newcomer = reviews.groupby("user_id").user_id.transform("size") == 1
    return reviews.assign(risk=np.random.default_rng(0).normal(reviews.label + 0.5 * newcomer), newcomer=newcomer)


def test_the_command_agrees_with_fairlearn(cli, scored, tmp_path):
    scored.to_csv("scored.csv", index=False)
    assert cli("audit", "data.path=scored.csv", "data.columns.score=risk", "out=audited")[0] == 0
    audit = json.loads((tmp_path / "audited/audit.json").read_text())
    flags = scored.risk > scored.risk.quantile(1 - scored.label.mean())
    rates = {"di": fair.selection_rate, "efpr": fair.false_positive_rate, "efnr": recall_score}
    frame = fair.MetricFrame(metrics=rates, y_true=scored.label, y_pred=flags, sensitive_features=scored.newcomer)
    assert {name: audit["measures"][name] for name in rates} == pytest.approx(frame.difference().to_dict())
    assert audit["measures"]["auroc"] == pytest.approx(roc_auc_score(scored.label, scored.risk))
    assert audit["groups"]["newcomers"]["fpr"] == pytest.approx(frame.by_group.efpr[True])
    assert all(low <= audit["measures"][name] <= high for name, (low, high) in audit["intervals"].items())
    recalls = [row["recall"] for row in audit["budgets"]]
    assert len(recalls) > 3
    assert recalls == sorted(recalls)


def test_intervals_are_clustered_by_reviewer(scored):
    keys = {"data.columns.score": "risk", "groups.column": "newcomer"}
    copied = scored.loc[scored.index.repeat(4)]
    once, clustered, naive = (
        np.ptp(fairfront.audit(t, **keys).intervals["recall"]) for t in (scored, copied, copied.drop(columns="user_id"))
    )
    assert clustered == pytest.approx(once, rel=0.1)
    assert naive < 0.65 * once


def test_flags_alone_unlabelled_rows_and_a_missing_group(scored):
    table = scored.assign(flag=scored.risk > 1, label=scored.label.mask(scored.index < 100))
    table["group"] = np.where(table.index % 7 == 0, None, np.where(table.index % 2, "odd", "even"))
    audit, known = fairfront.audit(table), table.dropna(subset="label")
    assert list(audit.groups) == ["(missing)", "even", "odd"]
    assert sum(group["spam"] + group["genuine"] for group in audit.groups.values()) == len(known)
    assert audit.measures["recall"] == pytest.approx(recall_score(known.label, known.flag))
    assert (audit.threshold, audit.budgets) == (None, [])


def test_the_interval_of_a_gap_between_alike_groups_reaches_zero(scored):
    audit = fairfront.audit(scored.assign(score=scored.risk, group=scored.user_id % 2))
    assert audit.intervals["efpr"][0] == 0 < audit.intervals["efpr"][1]


def test_bad_input_is_named(scored):
    with pytest.raises(fairfront.InputError, match=r"data\.columns\.score"):
        fairfront.audit(scored)
    with pytest.raises(fairfront.InputError, match="'score' is empty in row 6"):
        fairfront.audit(scored.assign(score=scored.risk.mask(scored.index == 5)))

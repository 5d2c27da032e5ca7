import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from fairlearn import metrics as fair
from sklearn.metrics import recall_score, roc_auc_score

import fairfront
from fairfront import InputError


def test_the_command_agrees_with_fairlearn(cli, scored, tmp_path):
    scored.to_csv("scored.csv", index=False)
    assert cli("audit", "data.path=scored.csv", "data.columns.score=risk", "view=hindsight", "out=audited")[0] == 0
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
    with pytest.raises(InputError, match=r"data\.columns\.score"):
        fairfront.audit(scored)
    with pytest.raises(InputError, match="'score' is empty in row 6"):
        fairfront.audit(scored.assign(score=scored.risk.mask(scored.index == 5)))


def test_a_newcomer_is_an_author_with_no_earlier_review(scored):
    audit = fairfront.audit(scored, **{"data.columns.score": "risk"})
    assert audit.groups["newcomers"]["rows"] == (scored.date == scored.groupby("user_id").date.transform("min")).sum()


def test_without_labels_there_are_flag_rates_and_drift(cli, flagged, tmp_path):
    month = pd.to_datetime(flagged.date).dt.to_period("M")
    last = month >= month.quantile(0.9)
    table = flagged.drop(columns="label").assign(score=flagged.score + 3 * last, flag=flagged.flag | last)
    table.to_csv("scored.csv", index=False)
    status, printed = cli("audit", "data.path=scored.csv", "by=month", "out=audited")
    audit = json.loads((tmp_path / "audited/audit.json").read_text())
    assert (status, audit["labels"], audit["measures"]["recall"]) == (0, "none", None)
    assert "fairfront sample" in printed
    assert (tmp_path / "audited/audit.html").exists()
    assert audit["measures"]["di"] == pytest.approx(np.ptp(table.groupby("group").flag.mean()))
    rates = {period["start"][:7]: period["measures"]["flag_rate"] for period in audit["periods"]}
    assert rates == pytest.approx(table.groupby(month.astype(str)).flag.mean().to_dict())
    assert next(period["start"][:7] for period in audit["periods"] if period["drifted"]) == str(month[last].min())


def test_weeks_start_on_monday(flagged):
    table = flagged[:4].assign(date=["2024-03-03T23:59", "2024-03-04", "2024-03-10", None], group=list("abab"))
    audit = fairfront.audit(table, by="week")
    assert [(p.start, p.end, p.rows) for p in audit.periods] == [
        ("2024-02-26", "2024-03-03", 1),
        ("2024-03-04", "2024-03-10", 2),
    ]
    assert "1 rows have no date" in " ".join(audit.notes)


@pytest.mark.parametrize("kind", ["selected", "spam_only"])
def test_labels_of_flagged_rows_are_not_passed_off_as_the_traffic(cli, flagged, kind):
    table = flagged.assign(label=flagged.label.where((flagged.flag == 1) & (flagged.label >= (kind == "spam_only"))))
    audit = fairfront.audit(table, by="month")
    assert (audit.labels, audit.labelled_only.measures["recall"]) == (kind, 1)
    assert audit.measures["flag_rate"] == pytest.approx(flagged.flag.mean())
    shown = [audit.measures, *audit.groups.values(), *audit.budgets, *(period.measures for period in audit.periods)]
    assert {figures.get(name) for figures in shown for name in ("recall", "fpr", "efpr", "auroc")} == {None}
    table.to_csv("scored.csv", index=False)
    assert "fairfront sample" in cli("audit", "data.path=scored.csv", "out=audited")[1]


def test_a_table_in_which_every_row_has_a_weight_counts_as_if_repeated(flagged):
    table = flagged.assign(weight=1 + 3 * (flagged.flag == 0) + flagged.index % 2)
    repeated = table.loc[table.index.repeat(table.weight)].drop(columns="weight")
    weighted, plain = (fairfront.audit(t, budget=0.1).measures for t in (table, repeated))
    assert weighted == pytest.approx(plain, abs=2e-3)


def test_intervals_hold_on_five_spammers():
    author = np.arange(1000) // 10
    table = {"user_id": author, "label": author < 5, "score": 1 - author / 100, "group": author % 2}
    audit = fairfront.audit(table)
    assert audit.measures["recall"] == audit.measures["auroc"] == 1
    assert audit.intervals["recall"][0] < 0.025 ** (1 / 5) + 0.02
    assert audit.intervals["auroc"][0] < 0.6


def test_a_table_shaped_like_compas(cli, tmp_path):
    """Synthetic rows with the published counts, a column that occurs twice, and deciles that are high from 5."""
    counts = {"African-American": (990, 805, 532, 1369), "Caucasian": (1139, 349, 461, 505), "Asian": (21, 2, 3, 6)}
    lines = [
        f"{race},{(decile := 5 + i % 6 if cell % 2 else 1 + i % 4)},{decile},{cell // 2}\n"
        for race, cells in counts.items()
        for cell, count in enumerate(cells)
        for i in range(count)
    ]
    (tmp_path / "compas.csv").write_text("race,decile_score,decile_score,two_year_recid\n" + "".join(lines))
    keys = "data.columns.score=decile_score", "data.columns.label=two_year_recid", "groups.column=race", "threshold=5"
    status, printed = cli("audit", "data.path=compas.csv", *keys, "out=audited")
    assert (status, "decile_score as score" in printed) == (0, True)
    groups = json.loads((tmp_path / "audited/audit.json").read_text())["groups"]
    assert [round(groups[race]["fpr"], 3) for race in ("African-American", "Caucasian")] == [0.448, 0.235]


def test_columns_that_cannot_be_a_detectors_are_asked_about(flagged):
    with pytest.raises(InputError, match="like star ratings"):
        fairfront.audit(flagged.drop(columns=["score", "flag"]).rename(columns={"rating": "Score"}))
    for other in ("flag", "label"):
        with pytest.raises(InputError, match="spam_scores=low"):
            fairfront.audit(flagged.assign(score=-flagged.score).drop(columns=other))
    with pytest.raises(InputError, match=r"data\.flagged"):
        fairfront.audit(flagged.assign(flag=1 - flagged.flag).drop(columns="score"))
    low = fairfront.audit(flagged.assign(score=-flagged.score), spam_scores="low", threshold=-1.5)
    assert low.measures == pytest.approx(fairfront.audit(flagged).measures)


@pytest.mark.parametrize(("values", "keys"), [((-1, 1), {}), ((1, 2), {}), ((1, 0), {"spam": "0"})])
def test_a_key_says_which_value_is_a_flag(flagged, values, keys):
    labels = flagged.label ^ int("spam" in keys)
    table = flagged.assign(flag=np.array(values)[flagged.flag], label=labels).drop(columns="score")
    with pytest.raises(InputError, match=r"data\.flagged"):
        fairfront.audit(table, data=keys)
    audit = fairfront.audit(table, data=keys | {"flagged": str(values[1])})
    assert audit.measures["fpr"] == pytest.approx(flagged.flag[flagged.label == 0].mean())


def test_the_history_in_a_servers_store_is_left_out(flagged):
    store = flagged.assign(detector="m1")
    store.loc[:999, ["score", "flag", "group", "detector"]] = None
    audit = fairfront.audit(store)
    assert (audit.rows, list(audit.groups)) == (len(flagged) - 1000, ["newcomers", "regulars"])
    assert audit.measures == pytest.approx(fairfront.audit(flagged[1000:]).measures)


def test_it_needs_no_training_stack_and_no_terminal_that_can_show_a_group(flagged, tmp_path, monkeypatch):
    flagged.assign(group=flagged.group.replace("regulars", "常連")).to_csv("scored.csv", index=False)
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    command = [sys.executable, "-X", "importtime", "-m", "fairfront", "audit", "data.path=scored.csv", "out=audited"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "numpy" in imported
    assert not imported & {"torch", "scipy", "pandas", "matplotlib"}
    assert "常連" in json.loads((tmp_path / "audited/audit.json").read_bytes())["groups"]


def test_a_table_without_authors_is_said_to_count_as_independent_rows_and_no_bound_is_minus_zero():
    audit = fairfront.audit({"flag": [0, 1] * 40, "label": [0, 1] * 40, "group": ["a", "a", "b", "b"] * 20})
    assert "data.columns.user_id" in " ".join(audit.notes)
    assert str(audit.intervals["fpr"][0]) == "0.0"


def test_flags_of_minus_one_and_one_are_advised_both_ways():
    with pytest.raises(fairfront.InputError, match=r"data\.flagged=-1 or data\.flagged=1\."):
        fairfront.audit({"flag": [-1, 1] * 4, "group": ["a", "a", "b", "b"] * 2})

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from torch_geometric.nn import GraphSAGE

import fairfront
from fairfront import InputError
from fairfront.detector import history as past
from fairfront.detector import live as merging
from fairfront.errors import DataWarning, DriftWarning

pytestmark = pytest.mark.filterwarnings(
    "ignore::fairfront.errors.DriftWarning", "ignore::fairfront.errors.HindsightWarning"
)
CUT = 2700


@pytest.fixture(scope="module", params=["live", "archive"])
def detector(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="module")
def clean(detector, table):
    return detector.score(table[CUT:], table[:CUT])


def same(scored, expected):
    np.testing.assert_allclose(scored.score, expected.score, atol=1e-5)
    assert scored.group.tolist() == expected.group.tolist()


def test_scores_and_flags_give_the_reported_test_figures_in_hindsight(table):
    front = fairfront.train(table, view="hindsight", warm_start=40, steps=2, logger="none", out="run")
    detector = front.select()
    rows = detector.score(table).assign(label=table.label)[(pd.read_csv("run/split.csv").split == "test").to_numpy()]
    assert rows.flag.tolist() == (rows.score > detector.description.threshold).tolist()
    assert rows.flag[rows.label == 1].mean() == pytest.approx(detector.test["recall"])
    assert np.ptp(rows[rows.label == 0].groupby("group").flag.mean()) == pytest.approx(detector.test["efpr"])


@pytest.mark.parametrize("model", ["default", "paper", "gcn", "sage", "gat", "module"])
def test_later_reviews_move_no_score(trained, table, model):
    detector = trained(model=GraphSAGE(-1, 8, 2, 1) if model == "module" else model, warm_start=5)
    expected, random = detector.score(table, "none"), np.random.default_rng(0)
    assert expected.score.nunique() > len(table) / 2
    for day in random.choice(table.date[500:], 3 if model == "default" else 1):
        later = table[table.date > day].sample(frac=random.random(), random_state=random)
        added = later.assign(
            review_id=later.review_id + "x", user_id=random.choice(table.user_id, len(later)), rating=1
        )
        mixed = pd.concat([table[table.date <= day], later, added]).sample(frac=1, random_state=random)
        is_new = random.random(len(mixed)) < 0.3
        scored = detector.score(mixed[is_new], mixed[~is_new])
        scored = scored[(mixed.date[is_new] <= day).to_numpy()]
        same(scored, expected.loc[scored.index])


def test_batches_of_any_size_give_the_same_file(live, table, monkeypatch):
    mixed = table.assign(date=table.date.mask(table.index == 5, table.date + pd.Timedelta("1h")))
    mixed = mixed.sample(frac=1, random_state=0)
    mixed[:1000].to_csv("new.csv", index=False)
    live.score("new.csv", mixed[1000:], out="whole.csv", explain=True)
    monkeypatch.setattr(past, "BATCH", 311)
    monkeypatch.setattr(merging, "_RUN", 97)
    frame = live.score("new.csv", mixed[1000:], out="parts.csv", explain=True)
    assert Path("parts.csv").read_text() == Path("whole.csv").read_text()
    assert frame.review_id.tolist() == pd.read_csv("parts.csv").review_id.tolist() == mixed.review_id[:1000].tolist()


def test_the_output_is_ready_for_audit(live, table, cli):
    live.save("detector")
    table.to_csv("reviews.csv", index=False)
    status, printed = cli("score", "model=detector", "data.path=reviews.csv", "history=none", "out=s.csv")
    assert status == 0
    assert "scored by earlier ones only" in printed
    columns = ["review_id", "user_id", "product_id", "date", "verified", "group", "score", "flag"]
    assert pd.read_csv("s.csv").columns.tolist() == columns
    assert cli("audit", "data.path=s.csv", "by=month", "out=audit")[0] == 0


def test_two_thresholds_give_an_action(front, reviews):
    detector = front.select(budget=0.1, remove=0.02)
    scored = detector.score(reviews, "none")
    assert (scored.action == "remove").tolist() == (
        scored.score > detector.description.tiers["remove"].threshold
    ).tolist()
    assert set(scored.action[scored.flag == 1]) == {"remove", "moderate"}
    assert scored.action[scored.flag == 0].isna().all()


def test_polars_in_gives_polars_out(detector, table, clean):
    scored = detector.score(pl.from_pandas(table[CUT:]), table[:CUT])
    assert isinstance(scored, pl.DataFrame)
    np.testing.assert_array_equal(scored["score"], clean.score)


def test_a_history_is_needed_and_may_be_empty(live, archive, table):
    with pytest.raises(InputError, match="history=none"):
        live.score(table)
    with pytest.raises(InputError, match="history=none"):
        archive.score(table.drop_duplicates("user_id"))
    table[:0].to_csv("empty.csv", index=False)
    for detector in (live, archive):
        same(detector.score(table[CUT:], "empty.csv"), detector.score(table[CUT:], "none"))


@pytest.mark.parametrize("ids", ["the same", "others", "restarted", "none"])
def test_a_history_that_holds_the_input_counts_it_once(detector, table, clean, ids):
    history = {
        "the same": table,
        "others": table.assign(review_id=table.review_id + "x"),
        "restarted": table.assign(review_id=table.review_id.to_numpy()[::-1]),
        "none": table.drop(columns="review_id"),
    }[ids]
    same(detector.score(table[CUT:], history), clean)


def test_a_copy_in_the_history_is_known_by_its_ids_though_its_stamp_was_cut(live, table):
    new = table[CUT:].assign(date=table.date + pd.Timedelta("9h"))
    same(live.score(new, table), live.score(new, table[:CUT]))


def test_an_input_that_was_pasted_twice_counts_once_or_is_refused(live, archive, table):
    twice = pd.concat([table[CUT:]] * 2).drop(columns="review_id")
    same(live.score(twice, table[:CUT]), pd.concat([live.score(table[CUT:], table[:CUT])] * 2))
    with pytest.raises(InputError, match="pasted twice"):
        archive.score(twice, table[:CUT])


@pytest.mark.parametrize(("old", "new"), [("{}", "{:06}"), ("{:06}", "{}"), ("aB{}", "AB{}")])
def test_ids_that_are_spelled_another_way_are_refused(detector, table, old, new):
    table[CUT:].assign(user_id=table.user_id.map(new.format)).to_csv("new.csv", index=False)
    with pytest.raises(InputError, match=r"user_id' has '.+' where earlier reviews have '.+'"):
        detector.score("new.csv", table[:CUT].assign(user_id=table.user_id.map(old.format)))


def test_ids_with_a_decimal_point_are_the_same_ids(detector, table, clean):
    same(detector.score(table[CUT:].assign(user_id=table.user_id.map("{}.0".format)), table[:CUT]), clean)


def test_each_table_is_read_on_its_own_terms(detector, table, clean):
    new = table[CUT:].rename(columns={"user_id": "auteur"}).assign(note="é", date=table.date.dt.strftime("%d/%m/%Y"))
    Path("new.csv").write_text(new.to_csv(index=False, sep=";", decimal=",") + "Total;300\n", encoding="cp1252")
    table[:CUT].assign(note="日本").to_csv("old.csv", index=False, encoding="shift_jis")
    keys = {"encoding": "cp1252", "footer": 1, "decimal": ",", "columns": {"user_id": "auteur"}}
    same(detector.score("new.csv", "old.csv?encoding=shift_jis", data=keys), clean)


def test_categories_and_groups_are_known_in_any_case(detector, table, clean):
    respelled = table.assign(plan=table.plan.str.lower(), verified=table.verified.map(str).str.upper())
    same(detector.score(respelled[CUT:], table[:CUT]), clean)


@pytest.mark.parametrize("change", [{"plan": "Gold"}, {"plan": None}, {"risk": np.nan}, {"rating": np.nan}])
def test_a_column_that_is_wholly_empty_or_unknown_is_refused(live, table, change):
    with pytest.raises(InputError, match=next(iter(change))):
        live.score(table[CUT:].assign(**change), table[:CUT])


def test_a_missing_column_is_named(live, table):
    with pytest.raises(InputError, match="no column 'rating'"):
        live.score(table.drop(columns="rating"), "none")


def test_an_empty_group_cell_and_a_group_that_only_the_history_has(detector, table, clean):
    history = table[:CUT].assign(verified=table.verified.map(str).mask(table.index == 0, "perhaps"))
    alone = ~table.user_id.duplicated(keep=False)[CUT:]
    scored = detector.score(table[CUT:].assign(verified=table.verified.mask(table.index == alone.idxmax())), history)
    assert scored.group[alone.idxmax()].endswith("(missing)")
    others = table.user_id[CUT:] != table.user_id[0]
    same(scored[others].drop(alone.idxmax()), clean[others].drop(alone.idxmax()))
    with pytest.raises(InputError, match=r"perhaps.* did not occur in training"):
        detector.score(table[CUT:].assign(verified="perhaps"), history)


def test_a_date_in_the_future_is_named_and_moves_no_other_score(detector, table, clean):
    stray = table[-1:].assign(review_id="x", date=pd.Timestamp("2102-03-04"))
    with pytest.warns(DataWarning, match="row 1 .* is dated 2102-03-04"):
        scored = detector.score(pd.concat([stray, table[CUT:]]), pd.concat([stray.assign(rating=2), table[:CUT]]))
    same(scored[1:], clean)


def test_a_review_with_no_date_is_scored_last(live, table):
    with pytest.warns(DataWarning, match="1 reviews have no date"):
        scored = live.score(table.assign(date=table.date.mask(table.index == 0)), "none")
    assert pd.isna(scored.date[0])
    same(scored[1:], live.score(table[1:], "none"))


@pytest.mark.parametrize(("rating", "words"), [(np.nan, "1 empty cells in rating"), (10, "1 ratings lie outside")])
def test_values_that_training_never_saw_are_reported(live, table, rating, words):
    with pytest.warns(DataWarning, match=words):
        live.score(table.assign(rating=table.rating.mask(table.index == 3, rating)), "none")


def test_a_share_flagged_far_from_the_promise_is_reported(live, table):
    with pytest.warns(DriftWarning, match="drifted"):
        live.score(table[CUT:].assign(risk=9), table[:CUT])


def test_a_saved_state_stands_for_its_history(live, trained, table):
    expected = live.score(table, "none")
    live.score(table[1000:1500], pd.concat([table[:1000], table[1500:2000]]), save_state="a.state")
    same(live.score(table[2000:CUT], "a.state", save_state="a.state", overwrite=True), expected[2000:CUT])
    same(live.score(table[CUT:], "a.state"), expected[CUT:])
    with pytest.raises(InputError, match=r"row 1 .* is older than the latest one in a\.state"):
        live.score(table[2000:], "a.state")
    with pytest.raises(InputError, match="another search"):
        trained(warm_start=2).score(table[CUT:], "a.state")
    with pytest.raises(InputError, match="dated 2102"):
        live.score(table[-1:].assign(date=pd.Timestamp("2102-01-01")), "a.state", save_state="b.state")
    assert not Path("b.state").exists()


def test_ids_come_out_as_they_went_in_and_no_input_is_overwritten(cli, live, table):
    ids = ["007", "7", "1e3", "NA", "1234567890123456789", "1234567890123456788", "-a_b", "=1+1"]
    table.head(8).assign(user_id=ids).to_csv("new.csv", index=False)
    table[:0].to_csv("old.csv", index=False)
    live.save("detector")
    words = ["score", "model=detector", "data.path=new.csv", "history=old.csv"]
    assert cli(*words, "out=s.csv")[0] == 0
    assert pd.read_csv("s.csv", dtype=str, keep_default_na=False).user_id.tolist() == [*ids[:-1], "'=1+1"]
    before = {path: path.read_bytes() for path in Path().glob("*.csv")}
    assert cli(*words, "out=s.csv")[0] == 2
    for out in ("new.csv", "./old.csv", "s.xlsx", "folder/"):
        assert cli(*words, f"out={out}", "overwrite=true")[0] == 2
    assert {path: path.read_bytes() for path in Path().iterdir() if path.is_file()} == before


def test_the_default_detector_scores_without_the_training_stack(live, table):
    live.save("detector")
    table.to_csv("reviews.csv", index=False)
    code = (
        "import sys, fairfront.api.serving; from fairfront.cli import main; "
        "assert main('score model=detector data.path=reviews.csv history=none explain=true'.split()) == 0; "
        "assert not {'torch', 'pandas', 'matplotlib', 'scipy.sparse'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True, stdout=subprocess.DEVNULL)


def test_a_link_is_the_same_in_any_case_and_no_error_shows_it(live, table):
    def scored(new, old):
        return live.score(table[-200:].assign(device_id=new), table[:-200].assign(device_id=old)).score

    number = table.device_id + 77_000
    email = number.map("ann{}@example.org".format)
    np.testing.assert_array_equal(scored(email.str.title(), email), scored(email, email))
    for new in (number.map("0{}".format), number.map("7.{}E+15".format)):
        with pytest.raises(InputError, match="device_id") as refusal:
            scored(new, number)
        assert not re.search(r"7[78]\d{3}", str(refusal.value))


def test_the_output_never_replaces_a_file_of_the_detector(live, table, cli):
    live.save("d")
    table[:50].to_csv("t.csv", index=False)
    words = "score", "model=d", "data.path=t.csv", "history=none", "overwrite=true"
    assert cli(*words, "out=d/detector.json")[0] == 2
    assert cli(*words, "out=d/scores.csv")[0] == 0

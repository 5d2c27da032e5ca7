from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from loading import load, names, read

import fairfront
from fairfront import InputError
from fairfront.data.stream import Stream
from fairfront.features import ledger
from fairfront.tables import key_of

QUICK = {"objectives": ["recall", "efpr"], "logger": "none"}


@pytest.fixture(scope="module")
def rich(reviews):
    """With every kind of column, and stamps to the hour."""
    random = np.random.default_rng(0)
    words = np.array(["good", "soup", "slow", "table", "waiter", "cheap", "again", "never", "noisy", "lovely"])
    return reviews.assign(
        date=reviews.date + pd.to_timedelta(random.integers(24, size=len(reviews)), "h"),
        device_id=np.where(reviews.user_id % 3, reviews.user_id // 4, -7),
        text=[" ".join(random.choice(words, 12)) for _ in reviews.index],
        plan=random.choice(["Free", "Paid"], len(reviews)),
        age=random.normal(reviews.label),
    )


@pytest.fixture(scope="module")
def dataset(rich):
    return load(rich, **{"data.features": ["plan", "age"]})


@pytest.fixture(scope="module")
def records(rich):
    return read(rich, **{"data.features": ["plan", "age"]}).records


def test_the_stream_gives_trainings_features_wherever_it_stops_and_restarts(dataset, records):
    stream, lines = Stream(dataset.recipe), []
    for a, b in pairwise([0, 1, 2, 700, 701, 4000, records.rows]):
        lines.append(stream.advance(records.take(np.arange(a, b))).table.x)
        stream = Stream(dataset.recipe, stream.arrays())
    np.testing.assert_array_equal(np.vstack(lines), dataset.train.graph.table.x)


def test_a_newcomer_has_no_strictly_earlier_review(rich, dataset):
    first = (rich.date == rich.groupby("user_id").date.transform("min")).to_numpy()
    group = np.array(dataset.groups)[dataset.train.graph.group]
    assert ((group == "newcomers") == first[read(rich, **{"data.features": ["plan", "age"]}).positions]).all()


def test_the_parts_follow_each_other_and_the_exported_model_sees_every_label(rich, dataset):
    spans = rich.date.groupby(dataset.split).agg(["min", "max"])
    assert (spans["max"].to_numpy()[:-1] < spans["min"].to_numpy()[1:]).all()
    assert len(dataset.fresh.rows) == len(rich)


def test_no_feature_reads_a_label_that_was_not_yet_known(reviews):
    day = reviews.date.quantile(0.4)
    table = reviews.assign(label_date=reviews.date + pd.to_timedelta(reviews.user_id % 200, "D"))
    flipped = table.assign(label=table.label.mask(table.label_date >= day, 1 - table.label))
    records, ledgers = read(table).records, []
    for recipe in (load(table).recipe, load(flipped).recipe):
        x = Stream(recipe).unscaled(records, np.arange(0))[0]
        ledgers.append(x[:, [recipe.live.names.index(name) for name in ledger.NAMES]])
    before = records.values["date"] <= day.timestamp() / 86400
    np.testing.assert_array_equal(ledgers[0][before], ledgers[1][before])
    assert ledgers[0][before].any()
    assert (ledgers[0] != ledgers[1]).any()


def test_labels_that_came_after_validation_began_do_not_train(reviews):
    table = reviews.assign(label_date=reviews.date + pd.Timedelta(days=100))
    dataset, order = load(table), read(table).positions
    assert table.label_date[order[dataset.train.rows]].max() <= table.date[dataset.split == 1].min()


def test_labels_that_all_came_at_the_end_still_train_and_it_is_said(reviews):
    dataset = load(reviews.assign(label_date=reviews.date.max()))
    np.testing.assert_array_equal(dataset.train.rows, load(reviews).train.rows)
    assert "too few labels were known in time" in " ".join(dataset.profile.notes)


def test_a_copy_counts_once_and_an_erased_reviewer_is_a_newcomer(dataset, records):
    past, last = np.arange(records.rows - 50), records.take(np.arange(records.rows - 50, records.rows))
    once, twice = Stream(dataset.recipe), Stream(dataset.recipe)
    once.absorb(records.take(past))
    twice.absorb(records.take(np.repeat(past, 2)))
    erased = Stream(dataset.recipe, once.arrays())
    graph = once.advance(last)
    np.testing.assert_array_equal(graph.table.x, twice.advance(last).table.x)
    regular = int(graph.group.argmax())
    erased.forget(key := key_of(last.ids["user_id"].values()[regular]))
    assert not erased.knows("user_id", [key])[0]
    assert erased.advance(last).named.values()[regular] == "newcomers"


def test_sentences_state_true_values(rich, dataset, records):
    graph, live = Stream(dataset.recipe).advance(records, raw=True), dataset.recipe.live
    table = rich.iloc[read(rich, **{"data.features": ["plan", "age"]}).positions].reset_index(drop=True)
    row = table.index[(table.user_id == table[table.device_id > 0].user_id.mode()[0])][-1]
    before, review = table[table.date < table.date[row]], table.loc[row]
    own = before[before.user_id == review.user_id]
    others = before[(before.device_id == review.device_id) & (before.user_id != review.user_id)].user_id.nunique()
    said = " ".join(filter(None, (live.sentence(column, graph.raw[row]) for column in live.sayable)))
    assert f"had written {len(own)} reviews before" in said
    assert f"4 reviews in {np.ceil((review.date - own.date.iloc[-3]) / pd.Timedelta(days=1)):.0f} day" in said
    assert f"earlier reviews is {round(own.rating.mean(), 1):g};" in said
    assert f"Its age is {review.age:.4g};" in said
    assert (f"{others} other account" in said) == (others > 0)
    assert "first review;" not in said


def test_every_column_is_listed_and_a_crowds_value_ties_nobody(rich, dataset, records):
    listing = load(rich).profile.columns
    assert list(listing) == list(rich.columns)
    assert [listing[name].split(":")[0] for name in ("device_id", "text", "age")] == [
        "link between accounts",
        "text",
        "left out",
    ]
    others = (
        Stream(dataset.recipe).advance(records, raw=True).raw[:, names(dataset).index("link device_id: other accounts")]
    )
    crowd = records.links["device_id"].values() == "-7"
    assert not others[crowd][300:].any()
    assert others[~crowd].max() == pytest.approx(np.log(3))


@pytest.mark.parametrize("view", ["live", "hindsight"])
def test_anonymous_reviews_share_no_author(reviews, view):
    table = reviews.assign(user_id=reviews.user_id.astype(str).mask(reviews.index < 743, "NULL"))
    dataset, anonymous = load(table, view=view), read(table, view=view).positions < 743
    assert not dataset.train.graph.group[anonymous].any()
    assert "743 reviews are anonymous" in " ".join(dataset.profile.notes)


@pytest.mark.filterwarnings("ignore::fairfront.errors.FairfrontWarning")
@pytest.mark.parametrize("view", ["live", "hindsight"])
def test_an_outlier_or_a_heavy_tail_costs_nothing(reviews, view):
    clean = pd.Series(np.random.default_rng(0).normal(2.5 * reviews.label))
    keys = {"view": view, "data.features": "risk", **QUICK}
    aurocs = [
        fairfront.search(reviews.assign(risk=risk), **keys).select(maximize="auroc").validation["auroc"]
        for risk in (clean, np.exp(3 * clean).mask(clean.index % 2000 == 0, 999999999))
    ]
    assert aurocs[0] > 0.95
    assert aurocs[1] == pytest.approx(aurocs[0], abs=0.01)


def test_categories_match_in_any_case_and_a_useless_column_is_refused(rich):
    table = rich.drop(columns=["text", "device_id"]).assign(vip=rich.user_id % 2 == 0)
    keys = {"data.features": "plan", "groups": {"column": "vip", "aware": True}}
    detector = fairfront.search(table, **keys, **QUICK).select()
    clean = detector.score(table, history="none")
    other = detector.score(table.assign(plan=table.plan.str.lower(), vip=table.vip.astype(str).str.upper()), "none")
    pd.testing.assert_frame_equal(other[["score", "group"]], clean[["score", "group"]])
    for plan in (None, "gold"):
        with pytest.raises(InputError, match="column 'plan' is empty or holds no value"):
            detector.score(table.assign(plan=plan), history="none")


def test_the_advice_for_one_group_names_a_cut_that_works(reviews):
    with pytest.raises(InputError, match=r"groups\.cut=(\d+)") as refusal:
        load(reviews, **{"groups.cut": 5000})
    cut = int(str(refusal.value).split("groups.cut=")[1].split(",")[0])
    assert len(load(reviews, **{"groups.cut": cut}).groups) == 2


def test_the_view_follows_the_dates_and_a_stray_date_is_named(reviews):
    assert load(reviews.drop(columns="date")).profile.caveats()[0].startswith("These figures are in hindsight")
    with pytest.raises(InputError, match="view=live needs reviews with dates"):
        load(reviews.drop(columns="date"), view="live")
    profile = load(reviews.assign(date=reviews.date.mask(reviews.index == 4, pd.Timestamp("2102-01-01")))).profile
    assert not profile.caveats()
    assert "2102-01-01 in row 5" in " ".join(profile.notes)


def test_a_weighted_sample_alone_measures_and_spam_alone_can_train(reviews):
    drawn = reviews.index % 5 == 0
    dataset = load(reviews.assign(weight=np.where(drawn, 5.0, np.nan)))
    latest = drawn & (reviews.date >= reviews.date[drawn].nlargest(800).min())
    assert (dataset.split == 1).tolist() == latest.tolist()
    assert dataset.validation.weights.tolist() == [5] * latest.sum()
    assert dataset.budget == pytest.approx(reviews.label[latest].mean())
    marked = load(reviews.assign(label=reviews.label.where(reviews.label == 1)))
    assert marked.train.labels.tolist() == load(reviews).train.labels.tolist()
    assert "Only spam is marked" in marked.profile.caveats()[0]

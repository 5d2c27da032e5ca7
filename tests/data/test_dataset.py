import gzip

import numpy as np
import pandas as pd
import pytest
import torch
from loading import load, names, read
from torch_geometric.data import Data

import fairfront
from fairfront import InputError
from fairfront.data.synthetic import synthetic_reviews


@pytest.fixture(scope="module")
def nodes():
    random = np.random.default_rng(0)
    label, sex = random.integers(2, size=800), random.choice(["f", "m"], 800)
    columns = {
        "y": label,
        "sex": sex,
        "x": random.normal(1.5 * label + (sex == "m")),
        "job": random.choice(list("abc"), 800),
    }
    return pd.DataFrame(columns), random.integers(790, size=(2000, 2))


def test_the_split_keeps_reviewers_whole_and_the_parts_alike():
    table = pd.DataFrame(synthetic_reviews(40000))
    dataset = load(table, view="hindsight")
    table["part"] = dataset.split
    assert table.groupby("user_id").part.nunique().max() == 1
    assert table.drop_duplicates("user_id").part.value_counts(normalize=True).sort_index().tolist() == pytest.approx(
        [0.5, 0.2, 0.3], abs=0.001
    )
    rates = [counts[:, 1] / counts.sum(1) for counts in (part.counts(2) for part in dataset.parts.values())]
    assert np.ptp(rates, axis=0).max() < 0.01
    assert rates[0][0] > 2 * rates[0][1]


def test_nothing_follows_the_order_of_ids(reviews):
    ranked = reviews.sort_values("label", kind="stable")
    dataset = load(ranked.assign(user_id=pd.factorize(ranked.user_id)[0]), view="hindsight")
    train = dataset.train
    assert abs(np.corrcoef(train.rows, train.labels)[0, 1]) < 0.1


def test_unlabelled_reviews_stay_in_the_graph(reviews):
    dataset = load(reviews.assign(label=reviews.label.mask(reviews.index % 2 == 0)), view="hindsight")
    assert sum(len(part.rows) for part in dataset.parts.values()) == len(reviews) // 2
    np.testing.assert_allclose(
        np.sort(dataset.train.graph.own.x, 0), np.sort(load(reviews, view="hindsight").train.graph.own.x, 0)
    )


@pytest.mark.parametrize("absent", [["rating"], ["date"], ["rating", "date"]])
def test_features_do_without_rating_or_date(reviews, absent):
    for table in (reviews.drop(columns=absent), reviews.assign(**dict.fromkeys(absent, "None"))):
        dataset = load(table, view="hindsight")
        assert not set(absent) & set(names(dataset))
        assert np.isfinite(load(table).train.graph.lines(np.arange(len(table)))).all()
        assert all(np.isfinite(block.x).all() for block in dataset.train.graph.blocks)


def test_some_empty_cells_are_marked_and_reported(reviews):
    table = reviews.assign(
        rating=reviews.rating.mask(reviews.index % 9 == 0), date=reviews.date.mask(reviews.index % 7 == 0), extra=1
    )
    dataset = load(table, view="hindsight")
    assert {"rating is empty", "date is empty"} <= set(names(dataset))
    assert dataset.profile.columns["extra"].startswith("left out")
    live = load(table)
    assert "858 reviews have no date" in " ".join(live.profile.notes)
    assert (live.split < 0).tolist() == table.date.isna().tolist()


def test_in_hindsight_no_review_sees_its_authors_labels(reviews):
    own = (reviews.user_id == reviews.user_id.mode()[0]).to_numpy()
    table = reviews.assign(split=np.where(own | (reviews.user_id % 3 > 0), "train", "validation"), mark=own)
    recipes = [load(table.assign(label=table.label.mask(own, k)), view="hindsight").recipe for k in (0, 1)]
    records = read(table, view="hindsight", **{"data.features": "mark"}).records
    recipes[1].scaling = recipes[0].scaling
    first, second = (r.graph(records, np.zeros(len(table), int)).lines(np.arange(len(table))) for r in recipes)
    mine = records.features["mark"] == 1
    np.testing.assert_array_equal(first[mine], second[mine])
    assert (first != second).any()


def test_shares_may_leave_rows_unused_and_the_split_has_its_own_seed(reviews):
    keys = {"view": "hindsight", "split_shares": [0.2, 0.1, 0.3]}
    first, same, other = (load(reviews, seed=a, split_seed=b, **keys).split for a, b in ((0, 5), (1, 5), (0, 6)))
    parts = pd.Series(first)[~reviews.user_id.duplicated()].value_counts(normalize=True).sort_index()
    assert parts.tolist() == pytest.approx([0.4, 0.2, 0.1, 0.3], abs=0.003)
    assert (first == same).all()
    assert (first != other).any()


def test_a_time_split_hides_the_future_from_earlier_stages(reviews):
    late = reviews.date > reviews.date.quantile(0.7)
    changed = reviews.assign(
        rating=reviews.rating.mask(late, 1), user_id=reviews.user_id.mask(late, reviews.user_id[0])
    )
    first, second = (load(table, view="hindsight", split="time") for table in (reviews, changed))
    assert reviews.date[first.split == 0].max() < reviews.date[first.split == 1].min()
    assert (first.split == 2).tolist() == late.tolist()
    for a, b in ((first.train, second.train), (first.validation, second.validation)):
        np.testing.assert_array_equal(a.groups, b.groups)
        for mine, theirs in zip(a.graph.blocks, b.graph.blocks, strict=True):
            np.testing.assert_array_equal(mine.x, theirs.x)


@pytest.mark.filterwarnings("ignore::fairfront.errors.FairfrontWarning")
def test_a_time_split_is_searched_and_scored(reviews):
    detector = fairfront.search(
        reviews, view="hindsight", split="time", objectives=["recall", "efpr"], logger="none"
    ).select()
    late = reviews.date > reviews.date.quantile(0.7)
    flags = detector.score(reviews[late], history=reviews[~late]).flag
    assert flags[reviews.label[late] == 1].mean() == pytest.approx(detector.test["recall"])


def test_one_product_with_most_reviews_is_not_quadratic():
    table = synthetic_reviews(200_000)
    table["product_id"][:20_000] = 0
    assert np.isfinite(load(table, view="hindsight").train.graph.mean_operator().data).all()


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"groups.cut": [1, 4]}, ["1 review", "2 to 4 reviews", "over 4 reviews"]),
        ({"groups.by": "popularity", "groups.share": 0.1}, ["niche products", "popular products"]),
        (
            {"groups.by": ["activity", "popularity"]},
            [f"{g} & {p} products" for g in ("newcomers", "regulars") for p in ("niche", "popular")],
        ),
        ({"groups.column": "side"}, ["(missing)", "a", "b"]),
        (
            {"groups.column": "side", "groups.by": "activity"},
            [f"{g} & side={s}" for g in ("newcomers", "regulars") for s in ("(missing)", "a", "b")],
        ),
    ],
)
def test_groups_have_names_and_counts_that_add_up(reviews, keys, expected):
    dataset = load(reviews.assign(side=np.array(["a", "b", None])[reviews.user_id % 3]), **keys)
    assert list(dataset.groups) == expected
    assert sum(len(part.traffic) for part in dataset.parts.values()) == len(reviews)
    assert [" & ".join(levels) for levels in zip(*dataset.profile.factors.values(), strict=True)] == expected


def test_four_groups_go_through_every_command_and_are_not_needed_to_score(cli, reviews, tmp_path):
    table = reviews.assign(region=np.array(["north", "south", "east", "west"])[reviews.user_id % 4])
    table.to_csv("t.csv", index=False)
    reviews.to_csv("bare.csv", index=False)
    data = ("data.path=t.csv", "groups.column=region")
    for words in (
        ("search", *data, "steps=5", "out=run"),
        ("certify", *data),
        ("select", "run=run", "limits.efpr=0.2", "confidence=null", "out=d"),
        ("score", "model=d", "data.path=t.csv", "history=none", "out=a.csv"),
        ("score", "model=d", "data.path=bare.csv", "history=none", "out=b.csv"),
    ):
        assert cli(*words)[0] == 0
    a, b = pd.read_csv("a.csv"), pd.read_csv("b.csv")
    assert a.group.tolist() == table.region.tolist()
    assert a.score.tolist() == b.score.tolist()
    assert "north" in (tmp_path / "run/report.html").read_text()


def test_an_aware_detector_needs_its_group_column(reviews):
    table = reviews.assign(region=reviews.user_id % 3)
    detector = fairfront.search(table, groups={"column": "region", "aware": True}, steps=2, logger="none").select()
    with pytest.raises(InputError, match="no column 'region'"):
        detector.score(reviews, history="none")
    with pytest.raises(InputError, match="'9' did not occur"):
        detector.score(table.assign(region=9), history="none")
    one_empty = detector.score(table.assign(region=table.region.mask(table.index == 0)), history="none")
    assert one_empty.group[0] == "(missing)"


def test_a_group_with_no_spam_is_named_and_what_needs_spam_is_left_out(reviews):
    table = reviews.assign(side=np.where((reviews.user_id % 5 == 0) & (reviews.label == 0), "clean", "rest"))
    front = fairfront.search(table, groups={"column": "side"}, steps=2, logger="none")
    assert "efnr" in " ".join(front.summary.notes)
    assert front.models[0].test["efnr"] is None
    assert "'clean' is too small to measure well: 0 spam" in " ".join(front.summary.data.notes)


def test_a_column_that_copies_the_label_is_named(reviews, nodes):
    chosen = load(reviews.assign(verdict=reviews.label.map({0: "ok", 1: "bad"})), **{"data.features": "verdict"})
    assert "'verdict' is a likely leak" in chosen.profile.notes[0]
    assert "column verdict is bad" in names(chosen)
    implied = load(
        nodes[0].assign(days=nodes[0].y * 5.0), data="graph", **{"data.columns.label": "y", "groups.column": "sex"}
    )
    assert "'days' is a likely leak" in implied.profile.notes[0]
    assert "column days" not in names(implied)


def test_a_plain_graph_goes_through_every_command(cli, nodes):
    nodes[0].to_csv("n.csv", index=False)
    np.savetxt("e.txt", nodes[1])
    data = ("data=graph", "data.nodes=n.csv", "data.edges=e.txt")
    keys = (*data, "data.columns.label=y", "groups.column=sex")
    for words in (
        ("search", *keys, "steps=5", "out=run"),
        ("certify", *keys),
        ("train", *keys, "model=paper", "strategy=adversarial", "steps=3"),
        ("select", "run=run", "out=d"),
        ("score", "model=d", *data, "explain=true", "out=s.csv"),
    ):
        assert cli(*words)[0] == 0
    scores = pd.read_csv("s.csv")
    assert np.isfinite(scores.score).all()
    assert not scores.reasons.str.contains("sex").any()
    assert fairfront.audit(scores.assign(label=nodes[0].y)).measures["auroc"] > 0.75


@pytest.mark.parametrize("edges", [2000, 0])
def test_a_pyg_data_object_is_searched_and_scored(nodes, edges):
    table, pairs = nodes
    y = torch.tensor(table.y.to_numpy()).where(torch.arange(800) > 20, -1)
    data = Data(
        torch.tensor(table[["x"]].to_numpy()),
        torch.tensor(pairs[:edges].T),
        y=y,
        sex=torch.tensor((table.sex == "m").to_numpy()),
    )
    front = fairfront.search(data, groups={"column": "sex"}, steps=3, logger="none")
    assert front.summary.data.totals["labelled"] == 779
    assert front.select().score(data).score.corr(table.y) > 0.4


def test_a_repeated_review_id_is_refused_unless_kept(reviews):
    table = reviews.assign(review_id=reviews.index.where(reviews.index != 9, 3))
    with pytest.raises(InputError, match=r"'review_id' repeats the id '3' \(row 4 .* row 10 .*data.repeats=keep"):
        load(table)
    assert load(table, **{"data.repeats": "keep"}).profile.totals["reviews"] == len(reviews)


@pytest.mark.parametrize(
    ("preset", "columns"),
    [
        ("yelp_open", {"product_id": "business_id", "rating": "stars"}),
        ("amazon", {"user_id": "reviewerID", "product_id": "asin", "rating": "overall", "date": "unixReviewTime"}),
        ("amazon_2023", {"product_id": "parent_asin", "date": "timestamp"}),
    ],
)
def test_presets_read_as_the_clean_table(reviews, preset, columns):
    seconds = (reviews.date - pd.Timestamp(0)) // pd.Timedelta(seconds=1)
    date = {"yelp_open": reviews.date.astype(str) + " 00:00:00", "amazon": seconds, "amazon_2023": 1000 * seconds}[
        preset
    ]
    reviews.assign(date=date).rename(columns=columns).to_json("r.json", orient="records", lines=True)
    assert load(data=preset, **{"data.path": "r.json"}).profile.sha256 == load(reviews).profile.sha256


def test_yelp_metadata_reads_minus_one_as_spam(reviews):
    rows = reviews.assign(label=1 - 2 * reviews.label)[["user_id", "product_id", "rating", "label", "date"]]
    with gzip.open("metadata.gz", "wt") as file:
        rows.to_csv(file, sep=" ", header=False, index=False)
    assert load(data="yelp", **{"data.path": "metadata.gz"}).profile.sha256 == load(reviews).profile.sha256


ODD = {
    "ten rows": lambda t: t.head(10),
    "sixty rows": lambda t: t.head(60),
    "no rows": lambda t: t.head(0),
    "one class": lambda t: t.assign(label=0),
    "one product": lambda t: t.assign(product_id=1),
    "one reviewer": lambda t: t.assign(user_id=1, date=None),
    "no product column": lambda t: t.drop(columns="product_id"),
    "unnamed product": lambda t: t.rename(columns={"product_id": "business"}),
    "two dates": lambda t: t.assign(date=np.where(t.index % 9, "2020-01-02", "2020-01-01")),
    "one group": lambda t: t.drop_duplicates("user_id"),
    "no labels": lambda t: t.assign(label=np.nan),
    "no label column": lambda t: t.drop(columns="label"),
    "all ties": lambda t: t.assign(product_id=1, rating=5, date="2020-01-01"),
    "no test part": lambda t: t.assign(split=np.where(t.user_id % 2, "train", "validation")),
    "no validation part": lambda t: t.assign(split=np.where(t.user_id % 2, "train", "test")),
}


@pytest.mark.parametrize("kind", ODD)
def test_odd_tables_work_or_are_refused_in_one_line(cli, reviews, tmp_path, kind):
    ODD[kind](reviews).to_csv("t.csv", index=False)
    status, printed = cli("search", "data.path=t.csv", "steps=2", "warm_start=30", "logger=none", "out=run")
    works = kind in ("one product", "no product column", "all ties", "no test part")
    assert status == (0 if works else 2)
    assert printed.count("fairfront: ") == (not works)
    assert (tmp_path / "run/front.json").exists() == works


@pytest.mark.parametrize(
    ("keys", "totals"),
    [
        (
            {"data": "yelp", "data.path": "yelp/YelpChi/metadata.gz"},
            {"reviews": 67395, "reviewers": 38063, "products": 201, "spam": 8919},
        ),
        (
            {"data": "yelpchi", "data.path": "yelp/YelpChi/output_meta_yelpHotelData_NRYRcleaned.txt"},
            {"reviews": 5854, "spam": 778},
        ),
        (
            {
                "data.nodes": "graphs/german/german.csv",
                "data.edges": "graphs/german/german_edges.txt.gz",
                "data.columns.label": "GoodCustomer",
                "data.spam": "1",
                "groups.column": "Gender",
            },
            {"nodes": 1000, "edges": 21742, "spam": 700},
        ),
        (
            {
                "data.nodes": "graphs/bail/bail.csv",
                "data.edges": "graphs/bail/bail_edges.txt.gz",
                "data.columns.label": "RECID",
                "groups.column": "WHITE",
            },
            {"nodes": 18876, "edges": 311870, "spam": 7104},
        ),
        (
            {
                "data.nodes": "graphs/nba/nba.csv",
                "data.edges": "graphs/nba/nba_relationship.txt",
                "data.columns": {"label": "SALARY", "node_id": "user_id"},
                "data.unknown": "-1",
                "groups.column": "country",
            },
            {"nodes": 403, "edges": 10621, "spam": 159, "labelled": 313},
        ),
    ],
)
def test_real_data_gives_its_published_counts(real_data, monkeypatch, keys, totals):
    monkeypatch.chdir(real_data)
    profile = load(**{"data": "graph"} | keys).profile
    assert totals.items() <= profile.totals.items()
    assert ("'TIME' is a likely leak" in " ".join(profile.notes)) == (totals["spam"] == 7104)

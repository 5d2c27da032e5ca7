import numpy as np
import pytest

from fairfront.data.labels import is_selective, join_labels, kind_of_labels
from fairfront.data.options import Columns, DataOptions
from fairfront.data.records import Records
from fairfront.errors import InputError
from fairfront.tables import Text, days_of

NAN = np.nan
REVIEWS = {
    "review_id": ["r1", "r2", "r3", "r4", "r5"],
    "user_id": ["ann", "ann", "bob", "cy", "cy"],
    "product_id": ["p", "q", "p", "p", "p"],
    "date": ["2024-03-01", "2024-03-09", "2024-03-02", "2024-03-03", "2024-03-03"],
}


def joined(labels, *, without=(), own=None, **keys):
    ids = {role: Text.of(cells) for role, cells in REVIEWS.items() if role not in ("date", *without)}
    values = {"date": days_of(REVIEWS["date"])} | ({"label": np.array(own, np.int8)} if own else {})
    records, notes = join_labels(Records("reviews", ids, values, {}, {}, 5), labels, DataOptions(**keys))
    return records.values, " ".join(notes)


def test_labels_by_review_overrule_and_say_what_did_not_match():
    values, notes = joined({"review_id": ["r3", "r9", "r1"], "label": [1, 1, 0]}, own=[1, 1, -1, -1, 0])
    assert values["label"].tolist() == [0, 1, 1, -1, 0]
    assert "overrules 1 " in notes
    assert "1 of the 3 labels" in notes


def test_labels_by_account_are_known_no_earlier_than_each_review():
    table = {"user_id": ["ann", "bob"], "banned": ["yes", "no"], "label_date": ["2024-03-05", "2024-04-01"]}
    values, notes = joined(table, columns=Columns(label="banned"))
    assert (values["label"].tolist(), notes) == ([1, 1, 0, -1, -1], "")
    np.testing.assert_array_equal(values["label_date"], days_of(["2024-03-05", "2024-03-09", "2024-04-01", None, None]))


def test_without_review_ids_a_sample_matches_on_its_columns_and_keeps_its_total_weight():
    table = {role: [cells[1], cells[3], cells[2]] for role, cells in REVIEWS.items()}
    values, notes = joined(table | {"label": [1, 0, NAN], "weight": [3.0, 8.0, 5.0]}, without=["review_id"])
    assert values["label"].tolist() == [-1, 1, -1, 0, 0]
    np.testing.assert_array_equal(values["weight"], [NAN, 3, NAN, 4, 4])
    assert "1 of the 3 sampled rows" in notes


def test_the_latest_verdict_counts_from_when_it_was_first_given():
    dates = ["2024-05-03", "2024-05-01", "2024-05-02"]
    values, notes = joined({"review_id": ["r1"] * 3, "label": [0, 1, 0], "label_date": dates})
    assert (values["label"][0], values["label_date"][0]) == (0, days_of(dates)[2])
    assert "reverses 1 " in notes


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"review_id": ["r1", "r2", "r1"], "label": [1, 1, 0]}, r"as spam and as genuine \(row 1.* and row 3"),
        ({"review_id": ["r8"], "label": [1]}, "No label .* matches"),
        ({"review_id": ["r1"], "label": [NAN]}, "has no labels"),
        ({"review_id": ["r1"], "verdict": [1]}, r"data\.columns\.label"),
        ({"review_id": ["r1"], "label": [1], "weight": [-2]}, "make it positive"),
        ({"review_id": ["r1", None], "label": [1, 0]}, "row 2"),
        ({"product_id": ["p"], "label": [1]}, "share no review_id or user_id"),
        ({"user_id": ["ann"], "date": ["2024-03-01"], "label": [1]}, "call it label_date"),
        ({"user_id": ["ANN", "BOB", "CY"], "label": [1, 0, 0]}, "(?i)ann|bob|cy"),
    ],
)
def test_what_cannot_be_joined_is_refused(table, message):
    with pytest.raises(InputError, match=message):
        joined(table)


@pytest.fixture(scope="module")
def rows():
    """Features of which half are their author's, with a few authors who write a great deal."""
    random = np.random.default_rng(0)
    author = random.permutation(np.repeat(np.arange(1500), random.zipf(2, 1500).clip(max=200)))
    own = random.normal(size=(len(author), 4))
    return np.column_stack([own, random.normal(size=(1500, 4))[author], np.bincount(author)[author]]), author


@pytest.mark.parametrize("share", [0.02, 0.1, 0.7])
def test_labels_missing_at_random_raise_no_alarm(rows, share):
    (x, author), alarms = rows, 0
    for seed in range(40):
        chance = np.random.default_rng(seed).random(len(x))
        alarms += is_selective(x, chance < share, author, seed) + is_selective(x, chance[author] < share, author, seed)
    assert alarms <= 1


def test_labels_that_a_rule_chose_raise_the_alarm(rows):
    x, author = rows
    for seed in range(5):
        chance = np.random.default_rng(seed).random(len(x))
        for rule in (x[:, 0] > 1.3, np.abs(x[:, 1]) > 1.6, x[:, -1] == 1):
            assert is_selective(x, chance < np.where(rule, 0.3, 0.05), author, seed)


def test_the_kinds_of_labels(rows):
    x, author = rows
    day = np.argsort(np.argsort(x[:, 0])) // 50.0
    labels, some = (x[:, 1] > 1).astype(np.int8), np.arange(len(x)) % 4 == 0

    def kind(labels, **values):
        return kind_of_labels(Records("", {}, {"label": labels, **values}, {}, {}, len(x)), x, author, 0)

    late = np.where(day < 0.8 * day.max(), labels, -1)
    assert [kind(y) for y in (labels, np.where(some, labels, -1), late)] == ["complete", "random", "selected"]
    assert kind(late, date=day) == "random"
    assert kind(late, weight=np.where(some, 4, NAN)) == "sample"
    assert (kind(2 * labels - 1), kind(0 * labels - 1)) == ("spam_only", "none")

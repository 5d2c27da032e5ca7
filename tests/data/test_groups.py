import pytest
from loading import load

import fairfront


def test_a_plain_graph_is_grouped_by_its_column_named_group(reviews):
    table = reviews[["rating", "label"]].assign(Group=reviews.user_id % 2)
    profile = load(table, data="graph").profile
    assert (profile.columns["Group"], set(profile.counts["train"])) == ("group", {"0", "1"})


@pytest.mark.parametrize("view", ["live", "hindsight"])
def test_four_bands_of_activity_on_yelpchi_run_and_name_the_one_with_too_little_spam(real_data, view):
    path = real_data / "yelp/YelpChi/metadata.gz"
    keys = {"data": "yelp", "groups": {"cut": [1, 3, 10]}, "warm_start": 20, "steps": 1, "logger": "none"}
    summary = fairfront.train(path, view=view, **keys).summary
    assert len(summary.data.counts["validation"]) == 4
    assert "'over 10 reviews' is too small to measure well" in " ".join(summary.data.notes)

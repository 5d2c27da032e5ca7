import numpy as np
import pandas as pd
import pytest

import fairfront
from fairfront.data.synthetic import synthetic_reviews


@pytest.fixture(scope="session")
def table():
    """Synthetic reviews in time order, with ids, a group, a link and two features. Copy them before changing them."""
    random = np.random.default_rng(0)
    table = pd.DataFrame(synthetic_reviews(3000, seed=2)).sort_values("date", ignore_index=True)
    return table.assign(
        review_id=[f"r{row}" for row in table.index],
        verified=table.user_id % 3 > 0,
        device_id=table.user_id // 2,
        plan=np.where(random.random(len(table)) < 0.2 + 0.4 * table.label, "Free", "Paid"),
        risk=random.normal(3 * table.label).round(2),
    )


@pytest.fixture(scope="session")
def trained(table, tmp_path_factory):
    """A detector from a brief training, with the given keys."""

    def train(reviews=None, **keys):
        keys = {"data": {"features": ["plan", "risk"]}, "warm_start": 80, "steps": 2, "logger": "none"} | keys
        out = tmp_path_factory.mktemp("trained") / "run"
        return fairfront.train(table if reviews is None else reviews, out=out, **keys).select()

    return train


@pytest.fixture(scope="session")
def live(trained):
    return trained(groups={"by": "activity", "column": "verified", "aware": True})


@pytest.fixture(scope="session")
def archive(trained):
    return trained(view="hindsight", groups={"by": "activity", "column": "verified", "aware": True})

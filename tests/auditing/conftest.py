import numpy as np
import pytest


@pytest.fixture(scope="package")
def scored(reviews):
    """Synthetic reviews with a `risk` that is harder on newcomers."""
    table = reviews[["user_id", "product_id", "rating", "date", "label"]]
    newcomer = table.groupby("user_id").user_id.transform("size") == 1
    return table.assign(risk=np.random.default_rng(0).normal(table.label + 0.5 * newcomer), newcomer=newcomer)


@pytest.fixture(scope="package")
def flagged(scored):
    """The same, as `score` would write it, with the labels."""
    table = scored.rename(columns={"risk": "score"}).drop(columns="newcomer")
    return table.assign(flag=(scored.risk > 1.5).astype(int), group=np.where(scored.newcomer, "newcomers", "regulars"))

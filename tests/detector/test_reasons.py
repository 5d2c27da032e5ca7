import re

import numpy as np
import pandas as pd
import pytest

from fairfront.detector.reasons import MOST, NO_REASON
from fairfront.errors import DataWarning

pytestmark = pytest.mark.filterwarnings(
    "ignore::fairfront.errors.DriftWarning", "ignore::fairfront.errors.HindsightWarning"
)
RISK = re.compile(r"risk(?: is|:) (\S+); (\S+) is usual\.")


@pytest.mark.parametrize(
    ("view", "model"), [("live", "default"), ("live", "paper"), ("hindsight", "default"), ("hindsight", "sage")]
)
def test_making_a_reason_usual_lowers_the_score(trained, table, view, model):
    detector = trained(view=view, model=model)
    scored = detector.score(table, "none", explain=True)
    assert scored.reasons.notna().tolist() == (scored.flag == 1).tolist()
    said = scored.reasons.dropna().str.extract(RISK).dropna().astype(float)
    assert len(said) > 0.8 * scored.flag.sum()
    np.testing.assert_array_equal(said[0], table.risk[said.index])
    assert said[1].iloc[0] == pytest.approx(table.risk.median(), abs=0.1)
    some = said.sample(10, random_state=0)
    changed = detector.score(table.assign(risk=some[1].combine_first(table.risk)), "none")
    assert (changed.score[some.index] < scored.score[some.index]).all()


@pytest.mark.parametrize("view", ["live", "hindsight"])
def test_reasons_are_true_of_the_author_and_blame_nobody_else(trained, table, view):
    """Here spam is a matter of being prolific, so that is the reason."""
    earlier = table.groupby("user_id").date.rank(method="min") - 1
    count = earlier if view == "live" else table.groupby("user_id").date.transform("size")
    detector = trained(table.assign(label=(count > 5) ^ (table.index % 30 == 0)), view=view, data={}, warm_start=200)
    reasons = detector.score(table, "none", explain=True).reasons.dropna()
    said = reasons.str.extract(r"(?:had written|Reviews by this author:) (\d+)")[0].dropna().astype(int)
    assert len(said) > 20
    assert said.tolist() == count[said.index].tolist()
    assert not reasons.str.contains("product|spam").any()
    assert reasons.str.count(r"\.(?: |$)").between(1, MOST).all()
    assert reasons[reasons != NO_REASON].str.contains("is usual|that is so for|the average is").all()


def test_a_plain_graph_has_reasons_and_another_graph_a_warning(trained, table):
    nodes = pd.DataFrame({"risk": table.risk, "label": table.label, "side": table.verified})[:600]
    pd.DataFrame(np.random.default_rng(0).integers(600, size=(1200, 2))).to_csv("edges.txt", header=False, index=False)
    data = {"kind": "graph", "edges": "edges.txt"}
    detector = trained(nodes, data=data, groups={"column": "side"})
    scored = detector.score(nodes, data=data, explain=True)
    said = scored.reasons.dropna().str.extract(RISK).dropna().astype(float)
    assert len(said) > 0.8 * scored.flag.sum()
    np.testing.assert_array_equal(said[0], nodes.risk[said.index])
    with pytest.warns(DataWarning, match="not the nodes that were labelled"):
        detector.score(nodes[::-1], data=data)

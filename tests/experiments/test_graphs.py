import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

QUICK = ("experiment.graphs=[bail]", "experiment.seeds=[0,1]", "+experiment.protocol.warm_start=15", "out=run")


@pytest.fixture
def folder():
    """A synthetic graph, laid out as Bail is. Its label follows one feature, which follows the group."""
    random, count = np.random.default_rng(0), 400
    group = np.arange(count) % 2
    x = random.normal(size=count) + group - 0.5
    Path("sets/bail").mkdir(parents=True)
    nodes = {"WHITE": group, "x": x, "RECID": (x + 0.5 * random.normal(size=count) > 0) * 1}
    pd.DataFrame(nodes).to_csv("sets/bail/bail.csv", index=False)
    order = np.argsort(x)
    np.savetxt("sets/bail/bail_edges.txt.gz", np.c_[order[:-1], order[1:]])
    return "data.path=sets"


def test_the_table_gives_means_and_spreads_over_seeds(cli, folder):
    small = (
        "experiment.sources.bail.keys.split_shares=[0.25,0.25,0.25]",
        "+experiment.contenders.default.keys={model.depths:[0],method.levels:[0.1],steps:5}",
        "experiment.contenders.FairGNN.keys.steps=5",
    )
    status, printed = cli("search", "experiment=graphs", folder, *QUICK, *small)
    assert status == 0, printed
    result = json.loads(Path("run/graphs.json").read_text())
    assert [row["method"] for row in result["table"]] == ["GCN", "FairGNN", "default"]
    for row in result["table"]:
        tests = result["test"]["bail"][row["method"]]
        assert tests[0] != tests[1]
        for title, key in {"accuracy": "accuracy", "F1": "f1", "parity": "di", "opportunity": "efnr"}.items():
            values = [100 * figures[key] for figures in tests]
            assert row[title] == f"{np.mean(values):.1f} ± {np.std(values, ddof=1):.1f}"
        assert row["AUROC"] in printed
    assert min(figures["auroc"] for figures in result["test"]["bail"]["GCN"]) > 0.8


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("experiment.graphs=[nba]", "holds nba/"),
        ("experiment.graphs=[bial]", "sources.bail"),
        ("steps=5", "experiment.protocol"),
        ("experiment.protocol.threshold=2", "threshold"),
    ],
)
def test_bad_keys_are_refused_before_anything_is_written(cli, folder, word, message):
    status, printed = cli("search", "experiment=graphs", folder, *QUICK, word)
    assert status == 2
    assert message in printed
    assert not Path("run").exists()

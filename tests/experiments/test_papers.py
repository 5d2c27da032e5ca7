import json
from pathlib import Path

import numpy as np
import pytest

from fairfront.api.config import compose
from fairfront.data.synthetic import synthetic_reviews
from fairfront.front.pareto import efficient

SIZE = 2000
TINY = (f"data.size={SIZE}", "batch_size=128", "generations=2", "steps=3", "out=run")
SECOND = (
    "experiment.start_steps=10",
    "experiment.predictions=2",
    "experiment.child_steps=[2,4]",
    "experiment.compared_iterations=[2,5]",
    "experiment.walk.iterations=5",
)
ADVERSARY = ("experiment.covariance=[0,3]", "experiment.adversary=0.1", "experiment.learning_rates=[0.01]")
PAPERS = {"paper1": ["table1", "figure4", "figure5", "figure6", "table2"], "paper2": ["pc_fronts", "pc_iterations"]}


@pytest.fixture
def run(cli):
    """Run an experiment on tiny data, and return the numbers of each result."""

    def run(name, *keys):
        status, printed = cli("search", f"experiment={name}", *TINY, *keys)
        assert status == 0, printed
        results = {path.stem: json.loads(path.read_text()) for path in Path("run").glob("*.json")}
        for result in results:
            assert Path("run", f"{result}.md").read_text().splitlines()[0] in printed
            if not result.startswith("table"):
                assert Path("run", f"{result}.png").read_bytes().startswith(b"\x89PNG")
                assert Path("run", f"{result}.pdf").read_bytes().startswith(b"%PDF")
        return results

    return run


def is_front(points):
    return len(efficient(np.array(points))) == len(points)


@pytest.mark.parametrize("name", [*PAPERS, *PAPERS["paper1"], *PAPERS["paper2"]])
def test_every_overlay_asks_for_the_algorithms_as_printed(name):
    config = compose("search", {"experiment": name})
    method, strategy = config["method"], config["strategy"]
    assert config["model"]["_target_"].endswith("Gnn")
    assert (config["objective"]["efpr"]["surrogate"], config["view"]) == ("paper", "hindsight")
    assert (method["keep_parents"], method["archive"], method["dominance"]) == (False, None, "training")
    assert (strategy["normalize"], strategy["met"], config["warm_start"]) == (False, 0, 0)
    assert config["experiment"]["results"] == PAPERS.get(name, [name])


def test_table1_counts_the_data_and_is_not_overwritten(run, cli):
    figures = {row["figure"]: row["value"] for row in run("table1")["table1"]["table"]}
    reviews = synthetic_reviews(SIZE, 0)
    assert figures["reviews"] == len(reviews["label"])
    assert figures["reviewers"] == len(set(reviews["user_id"]))
    assert figures["spam rate"] == pytest.approx(np.mean(reviews["label"]))
    rates = figures["spam rate of regulars"], figures["spam rate of newcomers"]
    assert figures["lowest rate over highest"] == pytest.approx(min(rates) / max(rates))
    status, printed = cli("search", "+experiment=table1", *TINY)
    assert status == 2
    assert "not empty" in printed


def test_figures_4_and_5_track_every_loss_for_every_set_of_gaps(run):
    keys = ("experiment.results=[figure4,figure5]", "experiment.curve_steps=15", "experiment.track_every=6")
    results = run("paper1", *keys, "objectives=[ndcg,di,xndcg]")
    curves, alone = results["figure4"]["curves"], results["figure5"]["table"][0]
    assert curves == results["figure5"]["curves"]
    assert [curve["gaps"] for curve in curves] == [[], ["di"], ["xndcg"], ["di", "xndcg"]]
    for curve in curves:
        assert curve["steps"] == [0, 6, 12, 15]
        assert list(curve["test"]) == ["ndcg", "di", "xndcg"]
        assert curve["test"]["di"][0] == pytest.approx(curves[0]["test"]["di"][0])
    assert curves[1]["test"]["di"][-1] < curves[0]["test"]["di"][-1]
    assert alone["first"] == pytest.approx(np.log(2), abs=0.1)
    assert alone["last"] < alone["first"] - 0.1


def test_figure6_sets_each_front_against_four_baselines(run):
    result = run("figure6", *ADVERSARY, "objectives=[ndcg,di,xndcg]")["figure6"]
    assert [contest["gap"] for contest in result["contests"]] == ["di", "xndcg"]
    rows = iter(result["table"])
    for contest in result["contests"]:
        assert list(contest["baselines"]) == ["lambda 0.1", "lambda 1", "lambda 10", "adversary"]
        assert len(contest["front"]["generations"]) == 3
        assert all(map(is_front, contest["front"]["generations"]))
        points = np.array(contest["front"]["losses"])
        for point, row in zip(contest["baselines"].values(), rows, strict=False):
            assert row["dominated by the baseline"] == (points > point).all(1).sum()
            assert row["dominating the baseline"] == (points < point).all(1).sum()


def test_table2_keeps_no_parents(run):
    result = run("table2", "experiment.table_generations=3", *ADVERSARY)["table2"]
    generations = result["front"]["generations"]
    assert [row["models"] for row in result["table"]] == [len(points) for points in generations[1:]]
    assert len(generations) == 4
    assert len(result["adversary"]) == 5
    assert len({tuple(point) for points in generations for point in points}) == sum(map(len, generations))
    assert result["front"]["cost"]["gradient_steps"] == 2 * 3 * sum(map(len, generations[:-1]))


def test_the_adversary_is_the_best_of_its_grid(run):
    grid = ("experiment.covariance=1", "experiment.adversary=0.1", "experiment.learning_rates=[1e-9,0.03,1e-8]")
    result = run("table2", *grid, "objectives=[ndcg,xndcg]", "steps=15", "experiment.table_generations=1")["table2"]
    assert result["adversary_settings"] == {"learning_rate": 0.03, "covariance": 1, "adversary": 0.1}


def test_paper2s_fronts_share_a_start_and_count_their_work(run):
    results = run("paper2", *SECOND)
    result = results["pc_fronts"]
    walk, *others = result["fronts"].values()
    assert list(result["fronts"]) == ["PC", "MGD-2", "MGD-4"]
    assert (walk["cost"]["gradient_steps"], walk["cost"]["hessian_products"]) == (2 * 2 * 2, 2 * 2 * 5)
    assert is_front(walk["losses"])
    for front, steps in zip(others, (2, 4), strict=True):
        assert front["generations"][0] == [pytest.approx(result["start"])]
        assert front["cost"]["gradient_steps"] == 2 * steps * sum(map(len, front["generations"][:-1]))
        assert front["cost"]["hessian_products"] == 0

    fronts = results["pc_iterations"]["fronts"]
    assert fronts["PC-5"] == walk
    assert {name: front["cost"]["hessian_products"] for name, front in fronts.items()} == {"PC-5": 20, "PC-2": 8}
    assert fronts["PC-5"]["losses"] != fronts["PC-2"]["losses"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["search", "experiment=figure9"], "figure4"),
        (["train", "experiment=table1"], "fairfront search"),
        (["search", "experiment=table1", "resume=true"], "cannot resume"),
        (["search", "experiment=table1", "experiment.lambda=1"], "experiment.lambdas"),
        (["search", "experiment=table1", "method.dominance=validation"], "training losses"),
        (["search", "experiment=table1", "objectives=[di,ndcg]"], "then one gap"),
        (["search", "experiment=table1", "logger=tensorboard"], "no logs"),
        (["search", "experiment=table1", "method=heads"], "its own methods"),
        (["search", "experiment=paper2", "objectives=[ndcg,di,efpr]"], "two objectives"),
        (["search", "experiment=paper2", "experiment.walk.krylov=lu"], "experiment.walk.krylov"),
    ],
)
def test_bad_keys_are_refused_before_anything_is_written(cli, words, message):
    status, printed = cli(*words, *TINY)
    assert status == 2
    assert message in printed
    assert not Path("run").exists()

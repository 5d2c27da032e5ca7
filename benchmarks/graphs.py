"""Plain graphs: the default against trees where structure matters, and on three usual sets of the fair-GNN field."""

import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.stats import rankdata, zscore

import fairfront
from benchmarks.harness import Lab, Rows
from benchmarks.peers import graph_trees
from fairfront.front.limits import best
from fairfront.measures import MEASURES, Groups, Sample, measure

GRAPHS = {
    "german": (
        "german.csv",
        "german_edges.txt.gz",
        {"data.columns.label": "GoodCustomer", "data.spam": "1", "groups.column": "Gender"},
    ),
    "bail": ("bail.csv", "bail_edges.txt.gz", {"data.columns.label": "RECID", "groups.column": "WHITE"}),
    "nba": (
        "nba.csv",
        "nba_relationship.txt",
        {"data.columns": {"label": "SALARY", "node_id": "user_id"}, "data.unknown": "-1", "groups.column": "country"},
    ),
}
SPLITS = {"german": range(100, 105), "bail": range(100, 103), "nba": range(100, 110)}
AUROC, SIDE = MEASURES["auroc"], 100
Case = tuple[pd.DataFrame, np.ndarray]  # nodes with `label`, `split` and `group`, and (2, edges) of row numbers


def run(lab: Lab) -> dict[str, Rows]:
    return {"structure": structure(lab), "graphs": fairness(lab)}


def structure(lab: Lab) -> Rows:
    cases = {"Tolokers": list(tolokers(lab.data / "graphs" / "tolokers"))}
    cases |= {f"synthetic: {kind}": [synthetic(kind, 11)] for kind in ("mines", "homophily", "two hops")}
    rows: Rows = []
    for name, splits in cases.items():
        ours, theirs, seconds = np.mean([_against_trees(lab, *case) for case in splits], 0)
        figures = {"default": f"{ours:.3f}", "trees": f"{theirs:.3f}", "seconds a split": f"{seconds:.0f}"}
        rows.append({"graph": name, "splits": len(splits), **figures})
    return rows


def tolokers(folder: Path) -> Iterator[Case]:
    nodes, edges, splits = (pd.read_csv(folder / f, sep="\t") for f in ("nodes.tsv", "edges.tsv.gz", "splits.tsv.gz"))
    nodes = nodes.drop(columns="id").rename(columns={"banned": "label", "english_tested": "group"})
    return ((nodes.assign(split=splits[name]), edges.to_numpy().T) for name in splits.columns[1:])


def synthetic(kind: str, seed: int) -> Case:
    """A graph whose nodes' own features say little or nothing of their labels."""
    random, count = np.random.default_rng(seed), SIDE**2
    x, label = random.normal(size=(count, 8)), random.random(count) < 0.2
    if kind == "mines":  # half of the cells of a board show how many of their neighbours are mines
        cell = np.arange(count).reshape(SIDE, SIDE)
        pairs = [(cell[1:], cell[:-1]), (cell[:, 1:], cell[:, :-1])]
        pairs += [(cell[1:, 1:], cell[:-1, :-1]), (cell[1:, :-1], cell[:-1, 1:])]
        edges = np.hstack([np.reshape(pair, (2, -1)) for pair in pairs])
        mines = np.bincount(edges.ravel(), label[edges[::-1].ravel()], count).clip(0, 5).astype(int)
        x = np.eye(7)[np.where(random.random(count) < 0.5, 6, mines)]
    elif kind == "homophily":  # like links to like
        edges = random.integers(count, size=(2, 6 * count))
        chance = np.array([[0.5, 0.15], [0.15, 1]])[tuple(label[edges] * 1)]
        edges, x = edges[:, random.random(len(chance)) < chance], x + 0.15 * label[:, None]
    else:  # the label follows products of features two hops away
        edges = random.integers(count, size=(2, 2 * count))
        links = csr_array((np.ones(4 * count), np.hstack([edges, edges[::-1]])), shape=(count, count))
        mean = links / links.sum(1).clip(1)[:, None]
        signal = zscore(mean @ (mean @ (x[:, 0] * x[:, 1]))) + zscore(mean @ ((x[:, 2] > 0.5) * (mean @ x[:, 3])))
        label = rankdata(signal + 0.4 * random.normal(size=count)) > 0.8 * count
    split = random.choice(["train", "validation", "test"], count, p=[0.5, 0.25, 0.25])
    nodes = pd.DataFrame(x).add_prefix("x")
    return nodes.assign(label=label * 1, split=split, group=random.integers(2, size=count)), edges


def _against_trees(lab: Lab, nodes: pd.DataFrame, edges: np.ndarray) -> tuple[float, float, float]:
    """The test AUROC of the default and of the trees, and the seconds of our search."""
    pd.DataFrame(edges.T, columns=["source", "target"]).to_csv(path := lab.scratch / "edges.csv", index=False)
    start = time.perf_counter()
    front = fairfront.search(nodes, out=lab.folder(), data="graph", **{"data.edges": path, "groups.column": "group"})
    seconds = time.perf_counter() - start
    x = pd.get_dummies(nodes.drop(columns=["label", "split", "group"])).to_numpy(float)
    labels, test = nodes.label.to_numpy(), np.flatnonzero(nodes.split == "test")
    scores = graph_trees.scores(x, edges, labels, nodes.split.to_numpy())[test]
    sample = Sample(labels[test], nodes.group.to_numpy()[test], test, Groups(["0", "1"]))
    return best(front.models, AUROC).test["auroc"], measure(sample, scores, scores > 0)["auroc"], seconds


def fairness(lab: Lab) -> Rows:
    """Test figures of the best validation AUROC: with no limit, and with `di` within 0.02 or as near as any is."""
    rows: Rows = []
    for name, (nodes, edges, keys) in GRAPHS.items():
        folder, tests = lab.data / "graphs" / name, []
        keys = {**keys, "data": "graph", "data.edges": folder / edges, "logger": "none"}
        for seed in SPLITS[name]:
            models = fairfront.search(folder / nodes, seed=seed, out=lab.folder(), **keys).models
            reach = max(0.02, min(model.validation["di"] for model in models))
            chosen = best(models, AUROC), best([m for m in models if m.validation["di"] <= reach], AUROC)
            tests.append([model.test[key] for model in chosen for key in ("auroc", "di")])
        header = ("AUROC", "di", "AUROC, di limited", "di, limited")
        means = {title: f"{mean:.3f}" for title, mean in zip(header, np.mean(tests, 0), strict=True)}
        rows.append({"graph": name, "splits": len(tests), **means})
    return rows

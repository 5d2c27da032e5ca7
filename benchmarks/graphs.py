"""Three plain graphs: the default front beside the adversary's, with a constant model for scale."""

import numpy as np

import fairfront
from benchmarks.harness import Lab, Rows
from fairfront.front.selection import best
from fairfront.measures import Sample, summarise, tally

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
SHOWN = ("auroc", "ndcg", "recall", "di", "efpr", "efnr")


def run(lab: Lab) -> dict[str, Rows]:
    rows: Rows = []
    for name, (nodes, edges, keys) in GRAPHS.items():
        folder = lab.data / "graphs" / name
        keys = {**keys, "data": "graph", "data.edges": folder / edges, "logger": "none"}
        tests: dict[str, list] = {}
        for seed in SPLITS[name]:
            for method in ("heads", "adversarial"):
                front = fairfront.search(folder / nodes, method=method, seed=seed, out=lab.folder(), **keys)
                reach = max(0.02, min(model.validation["di"] for model in front.models))
                fair = best([model for model in front.models if model.validation["di"] <= reach], "auroc")
                label = method.replace("heads", "default")
                tests.setdefault(f"{label}, best AUROC", []).append(best(front.models, "auroc").test)
                tests.setdefault(f"{label}, di within 0.02", []).append(fair.test)
            tests.setdefault("constant, flags nothing", []).append(_constant(front.summary.data.counts["test"]))
        for label, figures in tests.items():
            rows.append(
                {
                    "graph": f"{name} ({len(figures)} splits)",
                    "model": label,
                    **{n: f"{np.mean([f[n] for f in figures]):.3f}" for n in SHOWN},
                }
            )
    return {"graphs": rows}


def _constant(counts: dict[str, dict[str, int]]) -> dict:
    cell = np.repeat(
        np.arange(2 * len(counts)), [group[label] for group in counts.values() for label in ("genuine", "spam")]
    )
    scores = np.zeros(len(cell))
    return summarise(tally(Sample(cell % 2, cell // 2, cell, len(counts)), scores, scores > 0), list(counts))[0]

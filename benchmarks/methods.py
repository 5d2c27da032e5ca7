"""Every method by test hypervolume against optimisation time."""

import time
from dataclasses import dataclass

import pandas as pd
import torch
from matplotlib.figure import Figure

import fairfront
from benchmarks.harness import ROOT, SEEDS, YELP, Lab, Referee, Rows
from benchmarks.peers.mgda import descend
from benchmarks.peers.stock import StockGnn
from fairfront.front.pareto import costs, efficient, hypervolume

# SciPy's QP is the faster, and the methods that solve the most QPs gain the most from it.
PAPERS = {
    "Algorithm 2": {"method": "stochastic", "strategy.solver": "scipy"},
    "predictor-corrector": {"method": "predictor_corrector", "strategy.solver": "scipy"},
    "weighted": {"method": "weighted"},
    "adversarial": {"method": "adversarial"},
}
WARM_STARTS = (50, 100, 200, 400, None)


@dataclass(frozen=True)
class Point:
    method: str
    seconds: float
    volume: float


def run(lab: Lab) -> dict[str, Rows]:
    results = {}
    for name in YELP:
        for gap in ("efpr", "xndcg"):
            keys = {"objectives": ["ndcg", gap], "seed": SEEDS[0], "logger": "none"}
            runs = [
                (method, {"model": "paper", **more})
                for method, more in list(PAPERS.items())[: None if gap == "efpr" else 2]
            ]
            runs += [
                ("default", {"warm_start": steps, **({"steps": 10} if steps else {})})
                for steps in (WARM_STARTS if gap == "efpr" else [None])
            ]
            summaries = [
                (method, fairfront.search(lab.table(name, SEEDS[0]), out=lab.folder(), **keys, **more).summary)
                for method, more in runs
            ]
            results[name, gap] = [Point(method, s.seconds, s.hypervolume["test"] or 0) for method, s in summaries]
        results[name, "efpr"].append(_torchjd(pd.read_csv(lab.table(name, SEEDS[0]))))
    _draw({name: results[name, "efpr"] for name in YELP})
    tables: dict[str, Rows] = {"methods": [], "continuation": [], "overtaking": []}
    for (name, gap), points in results.items():
        last = {point.method: point for point in points}
        cells = {method: f"{p.volume:.4f} in {p.seconds:.1f} s" for method, p in last.items()}
        tables["methods"].append(
            {"data": name, "gap": gap, **{m: cells.get(m, "") for m in ("default", *PAPERS, "TorchJD MGDA")}}
        )
        walk, evolve = last["predictor-corrector"], last["Algorithm 2"]
        tables["continuation"].append(
            {
                "data": name,
                "gap": gap,
                "share of Algorithm 2's hypervolume": f"{walk.volume / evolve.volume:.1%}",
                "speed-up": f"{evolve.seconds / walk.seconds:.1f}",
            }
        )
        if gap == "efpr":
            row: dict[str, object] = {
                "data": name,
                "best of the papers' methods": max(PAPERS, key=lambda m: last[m].volume),
            }
            for method in PAPERS:
                reached = [p.seconds for p in points if p.method == "default" and p.volume >= last[method].volume]
                row[method] = f"{last[method].seconds / min(reached):.1f}" if reached else "not reached"
            tables["overtaking"].append(row)
    return tables


def _torchjd(table: pd.DataFrame) -> Point:
    torch.manual_seed(SEEDS[0])
    model = StockGnn(table)
    referee, start = Referee(table, model.newcomer), time.perf_counter()
    judged = [referee(scores) for scores in descend(model, ("ndcg", "efpr"), warm_start=40, steps=20)]
    kept = efficient(costs([model["validation"] for model in judged], ["ndcg", "efpr"]))
    return Point(
        "TorchJD MGDA",
        time.perf_counter() - start,
        hypervolume([judged[i]["test"] for i in kept], ["ndcg", "efpr"]) or 0,
    )


def _draw(results: dict[str, list[Point]]) -> None:
    figure = Figure(figsize=(11, 3.6), layout="constrained")
    for axes, (name, points) in zip(figure.subplots(1, len(results)), results.items(), strict=True):
        for method, marker in zip(("default", *PAPERS, "TorchJD MGDA"), "osD^vx", strict=True):
            mine = [point for point in points if point.method == method]
            axes.plot(
                [p.seconds for p in mine],
                [p.volume for p in mine],
                marker=marker,
                label=method,
                linestyle="-" if len(mine) > 1 else "",
            )
        axes.set(title=name, xscale="log", xlabel="seconds of optimisation")
        axes.spines[["top", "right"]].set_visible(False)
    figure.axes[0].set_ylabel("test hypervolume, ndcg and efpr")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=6, frameon=False)
    figure.savefig(ROOT / "docs/hypervolume.png", dpi=110)

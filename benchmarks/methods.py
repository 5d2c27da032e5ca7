"""Every method by test hypervolume against optimisation time."""

from dataclasses import dataclass
from pathlib import Path

import torch
from matplotlib.figure import Figure

import fairfront
from benchmarks.harness import ROOT, SEEDS, YELP, Lab, Rows, session

# SciPy's QP is the faster, and the methods that solve the most QPs gain the most from it.
PAPERS = {
    "Algorithm 2": {"method": "stochastic", "strategy.solver": "scipy"},
    "predictor-corrector": {"method": "predictor_corrector", "strategy.solver": "scipy"},
    "weighted": {"method": "weighted"},
    "adversarial": {"method": "adversarial"},
}
VIEW = "hindsight"  # the papers' setting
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
            keys = {"objectives": ["ndcg", gap], "seed": SEEDS[0], "logger": "none", "view": VIEW}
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
        results[name, "efpr"].append(_torchjd(lab.table(name, SEEDS[0])))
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


def _torchjd(table: Path) -> Point:
    """One descent, with every fourth step's model as a candidate."""
    keys = {
        "strategy": "torchjd",
        "strategy.aggregator._target_": "torchjd.aggregation.MGDA",
        "strategy.learning_rate": 0.01,
    }
    # It gets our model, surrogates, mini-batches and warm start, so that only the aggregation differs.
    search = session("train", table, model="paper", objectives=["ndcg", "efpr"], seed=SEEDS[0], view=VIEW, **keys)
    training = search.training
    training.meter.reset()
    start = training.warm_start(None)
    weights = torch.cat([start, *training.trace(start, search.strategy, 240, trail=True)[1]][::4])
    ids = [f"m{i:03}" for i in range(len(weights))]
    measured = training.evaluator.front(ids, lambda i, part: training.scores(weights[i], part))
    return Point("TorchJD MGDA", training.meter.seconds, measured.hypervolume["test"] or 0)


def _draw(results: dict[str, list[Point]]) -> None:
    figure = Figure(figsize=(11, 3.6), layout="constrained")
    for axes, (name, points) in zip(figure.subplots(1, len(results)), results.items(), strict=True):
        for method, marker in zip(("default", *PAPERS, "TorchJD MGDA"), "osD^vx", strict=True):
            mine = sorted((point for point in points if point.method == method), key=lambda point: point.seconds)
            axes.plot(
                [p.seconds for p in mine],
                [p.volume for p in mine],
                marker=marker,
                label=method,
                linestyle="-" if len(mine) > 1 else "",
            )
        axes.set(title=name, xscale="log", xlabel="seconds of optimisation")
        axes.set_xticks([0.5, 1, 3, 10, 30, 60], ["0.5", "1", "3", "10", "30", "60"])
        axes.minorticks_off()
        axes.spines[["top", "right"]].set_visible(False)
    figure.axes[0].set_ylabel("test hypervolume, ndcg and efpr")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=6, frameon=False)
    figure.savefig(ROOT / "outputs/hypervolume.png", dpi=110)

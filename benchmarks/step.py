"""One full-batch five-objective step against stock PyG; on a GPU, also a generation of 64 children."""

import statistics
import time
from collections.abc import Callable
from itertools import pairwise

import pandas as pd
import torch

from benchmarks.harness import SEEDS, YELP, Lab, Rows, session
from benchmarks.peers.stock import StockGnn
from fairfront.methods.search import Search

KEYS = {
    "model": "paper",
    "view": "hindsight",
    "objectives": ["ndcg", "di", "efpr", "efnr", "xndcg"],
    "batch_size": None,
    "strategy.tolerance": 0,
}
STEPS, CHILDREN = 12, 64


def run(lab: Lab) -> dict[str, Rows]:
    rows: Rows = []
    for device in ["cpu", *["cuda"] * torch.cuda.is_available()]:
        for name in YELP:
            path = lab.table(name, SEEDS[0])
            stock = _median(StockGnn(pd.read_csv(path), device).gradients)
            for models in (1, CHILDREN) if device == "cuda" else (1,):
                ours = _step(
                    session("train", path, **KEYS, trainer={"accelerator": device.replace("cuda", "gpu")}), models
                )
                rows.append(
                    {
                        "data": name,
                        "device": device,
                        "models": models,
                        "stock PyG": f"{stock * models:.3f} s",
                        "fairfront": f"{ours:.3f} s",
                        "speed-up": f"{stock * models / ours:.1f}",
                    }
                )
    return {"step": rows}


def _step(made: Search, models: int) -> float:
    """The median time between steps inside the Trainer, so with the QP and the update, which the peer leaves out."""
    ticks: list[float] = []
    start = made.training.warm_start(100).expand(models, -1)
    made.training.fit(start, made.strategy, STEPS, observe=lambda *_: ticks.append(time.perf_counter()))
    return statistics.median(b - a for a, b in pairwise(ticks))


def _median(work: Callable[[], object]) -> float:
    seconds = []
    for _ in range(4):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds[1:])

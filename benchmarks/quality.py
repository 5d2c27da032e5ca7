"""The default search in hindsight against LightGBM with per-group thresholds: what each catches, and how fast."""

import numpy as np
import pandas as pd

from benchmarks.harness import SEEDS, YELP, Judged, Lab, Referee, Rows, process
from benchmarks.peers.trees import OFFSETS
from fairfront import Front

SINGLE = [{"di": 0.02}, {"efpr": 0.02}, {"efnr": 0.02}]
JOINT = [{"efpr": 0.05, "efnr": 0.05}, *({gap: 0.05, "xndcg": 0.03} for gap in ("di", "efpr", "efnr"))]


def run(lab: Lab) -> dict[str, Rows]:
    tables: dict[str, Rows] = {"quality": [], "joint": [], "speed": []}
    for name in YELP:
        fronts: dict[str, list[list[Judged]]] = {"LightGBM": [], "fairfront": []}
        costs = []
        for seed in SEEDS:
            path, out, saved = lab.table(name, seed), lab.folder(), lab.scratch / "trees.npz"
            costs.append(
                [
                    *process("benchmarks.peers.trees", path, saved),
                    *process(
                        "fairfront", "search", f"data.path={path}", "view=hindsight", f"seed={seed}", f"out={out}"
                    ),
                ]
            )
            peer = dict(np.load(saved))
            referee = Referee(pd.read_csv(path), peer["newcomer"])
            fronts["LightGBM"].append([referee(peer["scores"] - offset * peer["newcomer"]) for offset in OFFSETS])
            fronts["fairfront"].append([{"validation": m.validation, "test": m.test} for m in Front(out).models])
        means = {who: np.mean([_headline(front) for front in runs], 0) for who, runs in fronts.items()}
        header = ["AUROC", "recall", *(f"recall, {gap} within 0.02" for (gap,) in SINGLE)]
        for who, values in means.items():
            tables["quality"].append(
                {"data": name, "": who, **{h: f"{v:.4f}" for h, v in zip(header, values, strict=True)}}
            )
            tables["joint"].append(
                {
                    "data": name,
                    "": who,
                    **{
                        ", ".join(f"{g} {v}" for g, v in limits.items()): _joint(fronts[who], limits)
                        for limits in JOINT
                    },
                }
            )
        lead = means["fairfront"] - means["LightGBM"]
        tables["quality"].append(
            {"data": name, "": "**lead**", **{h: f"**{v:+.4f}**" for h, v in zip(header, lead, strict=True)}}
        )
        theirs, _, ours, memory = np.mean(costs, 0)
        fewest = min(map(len, fronts["fairfront"]))
        tables["speed"].append(
            {
                "data": name,
                "LightGBM": f"{theirs:.1f} s",
                "fairfront": f"{ours:.1f} s",
                "speed-up": f"{theirs / ours:.2f}",
                "peak memory": f"{memory:.2f} GiB",
                "models, at least": fewest,
            }
        )
    return tables


def _excess(model: Judged, limits: dict[str, float]) -> float:
    return max([0.0, *((model["validation"][gap] or 0) - limit for gap, limit in limits.items())])


def _within(front: list[Judged], limits: dict[str, float]) -> Judged:
    """The best validation recall among the models within the limits, or else among those nearest to them."""
    return min(front, key=lambda model: (_excess(model, limits), -(model["validation"]["recall"] or 0)))


def _headline(front: list[Judged]) -> list[float | None]:
    strongest = max(front, key=lambda model: model["validation"]["auroc"] or 0)
    return [strongest["test"]["auroc"], *(_within(front, limits)["test"]["recall"] for limits in ({}, *SINGLE))]


def _joint(fronts: list[list[Judged]], limits: dict[str, float]) -> str:
    met = [m["test"]["recall"] or 0 for m in (_within(front, limits) for front in fronts) if not _excess(m, limits)]
    return f"{np.mean(met):.3f} ({len(met)} of {len(fronts)})" if met else "never met"

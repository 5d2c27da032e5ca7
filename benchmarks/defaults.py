"""Predictor-corrector against Algorithm 2, each exactly as it is configured, and so with cvxpylayers' QP."""

import fairfront
from benchmarks.harness import SEEDS, YELP, Lab, Rows


def run(lab: Lab) -> dict[str, Rows]:
    rows: Rows = []
    for name in YELP[1:]:
        keys = {"model": "paper", "objectives": ["ndcg", "efpr"], "seed": SEEDS[0], "view": "hindsight"}
        walk, evolve = (
            fairfront.search(lab.table(name, SEEDS[0]), method=method, out=lab.folder(), **keys).summary
            for method in ("predictor_corrector", "stochastic")
        )
        rows.append(
            {
                "data": name,
                "Algorithm 2": f"{evolve.seconds:.1f} s",
                "predictor-corrector": f"{walk.seconds:.1f} s",
                "share of Algorithm 2's hypervolume": f"{walk.hypervolume['test'] / evolve.hypervolume['test']:.1%}",
                "speed-up": f"{evolve.seconds / walk.seconds:.1f}",
            }
        )
    return {"defaults": rows}

"""How often a limit holds on test reviewers, and what the confidence costs."""

import numpy as np

import fairfront
from benchmarks.harness import Lab, Rows

SPLITS, LIMIT = range(100, 120), 0.04


def run(lab: Lab) -> dict[str, Rows]:
    path = lab.data / "yelp/YelpChi/metadata.gz"
    fronts = [fairfront.search(path, data="yelp", seed=seed, logger="none", out=lab.folder()) for seed in SPLITS]
    rows: Rows = []
    for confidence in (0.95, None):
        chosen = []
        for front in fronts:
            try:
                chosen.append(front.select(efpr=LIMIT, confidence=confidence).test)
            except fairfront.FairfrontError:
                continue
        rows.append(
            {
                "confidence": confidence or "null",
                "a model qualified": f"{len(chosen)} of {len(fronts)}",
                "the limit held on test": f"{sum(test['efpr'] <= LIMIT for test in chosen)} of {len(fronts)}",
                "mean test recall": f"{np.mean([test['recall'] for test in chosen]):.4f}",
            }
        )
    return {"selection": rows}

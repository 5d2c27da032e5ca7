"""`audit` against fairlearn's bootstrap, which is timed on a few resamples and scaled."""

import time

import numpy as np
import pandas as pd
from fairlearn.metrics import MetricFrame, false_positive_rate, selection_rate, true_positive_rate

import fairfront
from benchmarks.harness import SEEDS, Lab, Rows

RESAMPLES, TIMED = 1000, 3


def run(lab: Lab) -> dict[str, Rows]:
    table = pd.read_csv(lab.table("YelpZip", SEEDS[0]))
    table["group"] = table.groupby("user_id").user_id.transform("size") == 1
    table["score"] = np.random.default_rng(0).normal(table.label + 0.5 * table.group)
    table["flag"] = table.score > table.score.quantile(1 - table.label.mean())
    rates = {"di": selection_rate, "efpr": false_positive_rate, "efnr": true_positive_rate}
    seconds = []
    for extra in ({}, {"n_boot": TIMED, "ci_quantiles": [0.025, 0.975]}):
        start = time.perf_counter()
        frame = MetricFrame(
            metrics=rates, y_true=table.label, y_pred=table.flag, sensitive_features=table.group, **extra
        )
        seconds.append(time.perf_counter() - start)
    theirs, start = (seconds[1] - seconds[0]) / TIMED * RESAMPLES, time.perf_counter()
    audit = fairfront.audit(table, resamples=RESAMPLES)
    ours, apart = (
        time.perf_counter() - start,
        max(abs(audit.measures[gap] - size) for gap, size in frame.difference().items()),
    )
    return {
        "audit": [
            {
                "fairlearn, three rates": f"{theirs:.0f} s",
                "fairfront, every measure": f"{ours:.1f} s",
                "speed-up": f"{theirs / ours:.0f}",
                "largest difference in a gap": f"{apart:.0e}",
            }
        ]
    }

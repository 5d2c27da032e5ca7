"""LightGBM on neighbourhood features, then one threshold for each group.

python -m benchmarks.peers.trees TABLE.csv SCORES.npz saves its scores, and the validation figures of 121 offsets.
"""

import sys

import lightgbm
import numpy as np
import pandas as pd

from benchmarks.peers.features import behaviour

OFFSETS = np.linspace(0, 3, 121)


def main(source: str, out: str) -> None:
    table = pd.read_csv(source)
    f = behaviour(table)
    reviews = pd.DataFrame(f.review)
    around = [reviews.groupby(key).transform("mean").to_numpy() for key in (f.author_of, f.product_of)]
    x = np.hstack([f.review, f.reviewer[f.author_of], f.product[f.product_of], *around])
    label, fit, tune = table.label.to_numpy(), *((table.split == part).to_numpy() for part in ("train", "validation"))
    booster = lightgbm.train(
        {"objective": "binary", "learning_rate": 0.05, "verbose": -1},
        lightgbm.Dataset(x[fit], label[fit]),
        1000,
        valid_sets=[lightgbm.Dataset(x[tune], label[tune])],
        callbacks=[lightgbm.early_stopping(30, verbose=False)],
    )
    scores = booster.predict(x, raw_score=True)
    held, newcomer = scores[tune], f.newcomer[tune]
    cell = 2 * newcomer + label[tune]
    flagged = []
    for offset in OFFSETS:
        moved = held - offset * newcomer
        flagged.append(np.bincount(cell, moved > np.quantile(moved, 1 - label[fit].mean()), 4))
    np.savez(out, scores=scores, newcomer=f.newcomer, flagged=flagged)


if __name__ == "__main__":
    main(*sys.argv[1:])

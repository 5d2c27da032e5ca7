"""LightGBM on point-in-time features, then one threshold for each group: the peer for reviews as they arrive.

python -m benchmarks.peers.live_trees PAST.csv FUTURE.csv SCORES.npz [rates]
It trains up to PAST's last day, weighting by age, and validates on half of the reviewers of its last quarter. With
`rates` it also reads each product's spam rates. It saves FUTURE's `newcomer`, and its scores less their threshold:
`free` with no limit, and `efpr` for the offset with the best validation recall at a gap within 0.02.
"""

import sys

import lightgbm
import numpy as np
import pandas as pd

LIMIT = 0.02
LABEL_DELAY = 30  # days; from 1 to 90, the peer does about as well
ALWAYS = 50_000


class Past:
    """For each review, those of the same owner that are dated before it."""

    def __init__(self, owner: pd.Series, day: np.ndarray) -> None:
        self._key = (pd.factorize(owner)[0].astype(np.int64) << 20) + day + 2**19
        self._order = np.argsort(self._key)
        self._sorted, self._day = self._key[self._order], day
        self.first, self.end = self.since(ALWAYS), self.since(0)
        self.count = self.end - self.first

    def since(self, days: int) -> np.ndarray:
        place = np.empty(len(self._key), np.int64)
        place[self._order] = np.searchsorted(self._sorted, self._sorted - days)
        return place

    def total(self, values: np.ndarray, start: np.ndarray | None = None, end: np.ndarray | None = None) -> np.ndarray:
        running = np.append(0, np.cumsum(values[self._order], dtype=float))
        return running[self.end if end is None else end] - running[self.first if start is None else start]

    def mean(self, values: np.ndarray, prior: float = 0.0, start: np.ndarray | None = None) -> np.ndarray:
        return (self.total(values, start) + prior) / (self.end - (self.first if start is None else start) + 1)

    def waits(self) -> list[np.ndarray]:
        days = self._day[self._order]
        return [np.where(self.count > 0, self._day - days[at], -1) for at in (self.first, self.end - 1)]


def features(table: pd.DataFrame, day: np.ndarray, labels: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """The features, and whether each review is by a newcomer. `labels` is NaN where it is not known."""
    stars, author, product = table.rating.to_numpy(float), Past(table.user_id, day), Past(table.product_id, day)
    newcomer, off = author.count == 0, stars - product.mean(stars, 4)
    columns = [stars, abs(stars - 3) == 2, off, abs(off), day % 7]
    for past in (author, product):
        mean = past.mean(stars, 4)
        columns += [past.count, mean, past.mean(stars**2, 17) - mean**2, *past.waits()]
        columns += [past.mean(values) for values in (stars == 5, stars == 1, abs(off))]
        columns += [past.end - past.since(days) for days in (3, 30, 365)]
    for start in map(product.since, (3, 30, 365, ALWAYS)):
        columns += [product.mean(v, p, start) for v, p in ((off, 0), (np.log1p(author.count), 0.8), (newcomer, 0.4))]
    columns += [author.mean(columns[-1], 0.4), author.mean(np.log1p(product.count), 5)]
    once, often = (product.total(off * who) / (product.total(who) + 3) for who in (newcomer, author.count > 1))
    columns += [once - often, (once - often) * np.sign(stars - 3)]
    if labels is not None:
        known, spam, usual, end = ~np.isnan(labels), labels == 1, np.nanmean(labels), product.since(LABEL_DELAY)
        for start in map(product.since, (LABEL_DELAY + 365, ALWAYS)):
            for who in (known, known & newcomer):
                columns.append(
                    (product.total(spam & who, start, end) + 5 * usual) / (product.total(who, start, end) + 5)
                )
        columns.append(author.mean(columns[-2], usual))
    return np.column_stack(columns).astype(np.float32), newcomer


def main(past_path: str, future_path: str, out: str, rates: str = "") -> None:
    past, future = pd.read_csv(past_path), pd.read_csv(future_path)
    table = pd.concat([past, future.assign(label=np.nan)], ignore_index=True)
    day, label = pd.to_datetime(table.date).to_numpy("datetime64[D]").astype(np.int64), table.label.to_numpy()
    x, newcomer = features(table, day, label if rates else None)
    old = np.arange(len(table)) < len(past)
    held = old & (day >= np.quantile(day[old], 0.75)) & (pd.factorize(table.user_id)[0] % 2 == 0)
    fit = old & ~held
    booster = lightgbm.train(
        {"objective": "binary", "learning_rate": 0.05, "min_data_in_leaf": 100, "verbose": -1},
        lightgbm.Dataset(x[fit], label[fit], weight=np.exp((day[fit] - day[old].max()) / 700)),
        1000,
        valid_sets=[lightgbm.Dataset(x[held], label[held])],
        callbacks=[lightgbm.early_stopping(30, verbose=False)],
    )
    scores, new = (booster.predict(x[rows], raw_score=True) for rows in (held, ~old))
    cell, options = 2 * newcomer[held] + label[held].astype(int), []
    for offset in np.linspace(0, 3, 121):
        moved = scores - offset * newcomer[held]
        threshold = np.quantile(moved, 1 - label[old].mean())
        flagged = np.bincount(cell, moved > threshold, 4)
        gap = np.ptp((flagged / np.bincount(cell))[::2])
        options.append((max(gap, LIMIT), -flagged[1::2].sum(), offset, threshold))
    chosen = {"free": options[0][2:], "efpr": min(options)[2:]}
    np.savez(out, newcomer=newcomer[~old], **{k: new - o * newcomer[~old] - t for k, (o, t) in chosen.items()})


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Which rows train, validate and test."""

import numpy as np

from fairfront.errors import InputError
from fairfront.features.segments import Segments
from fairfront.tables import Table

PARTS = ("train", "validation", "test")
SHARES = (0.5, 0.2, 0.3)
_SPELLINGS = {"train": 0, "training": 0, "validation": 1, "valid": 1, "val": 1, "dev": 1, "test": 2, "testing": 2}


def read_split(table: Table, column: str) -> np.ndarray:
    """The part of each row as its index in `PARTS`, or -1 for an empty cell."""
    text = table.text(column)
    for code, name in enumerate(text.names):
        if name.lower() not in _SPELLINGS:
            where = table.where(int(np.argmax(text.codes == code)))
            raise InputError(f"Column {column!r} holds {name!r} ({where}); a split is train, validation or test.")
    return np.array([*(_SPELLINGS[name.lower()] for name in text.names), -1], np.int8)[text.codes]


def split_by_cluster(cluster: np.ndarray, group: np.ndarray, labels: np.ndarray, seed: int) -> np.ndarray:
    """Deal whole clusters into the parts, ten alike clusters at a time, so that spam rate and group bias match."""
    random = np.random.default_rng(seed)
    clusters = Segments(cluster)
    spam, labelled = (clusters.sum(mask).astype(np.int64).clip(max=2**20 - 1) for mask in (labels == 1, labels >= 0))
    stratum = clusters.mean(group).round().astype(np.int64) << 40 | spam << 20 | labelled
    shuffled = random.permutation(len(clusters))
    order = shuffled[np.argsort(stratum[shuffled], kind="stable")]
    # Any run of this hand is near 50/20/30, so that small strata are spread over all the parts too.
    hand = np.roll([0, 2, 0, 1, 0, 2, 0, 1, 0, 2], random.integers(10))
    part = np.empty(len(clusters), np.int8)
    part[order] = np.resize(hand, len(order))
    return part[cluster]


def split_by_time(day: np.ndarray | None) -> np.ndarray:
    """The earliest half trains and the latest 30% tests. No day is divided."""
    if day is None or np.isnan(day).any():
        raise InputError(
            "split=time needs a date for every review. Fill the date column, or map it with data.columns.date."
        )
    return np.searchsorted(np.quantile(day, np.cumsum(SHARES)[:2], method="lower"), day).astype(np.int8)

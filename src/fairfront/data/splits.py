"""Which rows train, validate and test."""

from collections.abc import Sequence

import numpy as np

from fairfront.errors import InputError
from fairfront.features.segments import Segments
from fairfront.tables import Table

PARTS = ("train", "validation", "test")
SHARES = (0.5, 0.2, 0.3)
LIVE_SHARES = (0.72, 0.2, 0.08)  # the exported model learns from all three, once they have been measured
_SPELLINGS = {"train": 0, "training": 0, "validation": 1, "valid": 1, "val": 1, "dev": 1, "test": 2, "testing": 2}
_SPELLINGS["unused"] = -1
EMPTY = -2


def read_split(table: Table, column: str) -> np.ndarray:
    """The part of each row as its index in `PARTS`, -1 if it is unused, or `EMPTY`."""
    text = table.text(column)
    for code, name in enumerate(text.names):
        if name.lower() not in _SPELLINGS:
            where = table.where(int(np.argmax(text.codes == code)))
            raise InputError(
                f"Column {column!r} holds {name!r} ({where}); a split is train, validation, test or unused."
            )
    return np.array([*(_SPELLINGS[name.lower()] for name in text.names), EMPTY], np.int8)[text.codes]


def split_by_cluster(
    cluster: np.ndarray, group: np.ndarray, labels: np.ndarray, shares: Sequence[float], seed: int
) -> np.ndarray:
    """Deal whole clusters into the parts, alike ones in turn, so that spam rate and group bias match. -1 is unused."""
    random = np.random.default_rng(seed)
    clusters = Segments(cluster)
    spam, labelled = (clusters.sum(mask).astype(np.int64).clip(max=2**20 - 1) for mask in (labels == 1, labels >= 0))
    stratum = clusters.mean(group).round().astype(np.int64) << 40 | spam << 20 | labelled
    shuffled = random.permutation(len(clusters))
    order = shuffled[np.argsort(stratum[shuffled], kind="stable")]
    if tuple(shares) == SHARES:
        # Any run of this hand is near 50/20/30, so that small strata are spread over all the parts too.
        hand = np.roll([0, 2, 0, 1, 0, 2, 0, 1, 0, 2], random.integers(10))
    else:  # so is any run of the golden ratio's multiples, for any shares
        spread = (random.random() + np.arange(len(order)) * (5**0.5 - 1) / 2) % 1
        hand = np.array([0, 1, 2, -1])[np.searchsorted(np.cumsum(shares), spread)]
    part = np.empty(len(clusters), np.int8)
    part[order] = np.resize(hand, len(order))
    return part[cluster]


def split_by_time(day: np.ndarray | None, among: np.ndarray, shares: Sequence[float]) -> np.ndarray:
    """The parts follow each other, with these shares of the rows `among`. No stamp is divided.

    What the shares leave over is the earliest stretch, which is in no part and serves as history.
    """
    if day is None or np.isnan(day).any():
        raise InputError(
            "split=time needs a date for every review. Fill the date column, or map it with data.columns.date."
        )
    unused = max(0.0, round(1 - sum(shares), 9))
    cuts = np.quantile(day[among], np.cumsum([unused, *shares[:2]]).clip(max=1), method="lower")
    return np.searchsorted(cuts if unused else [-np.inf, *cuts[1:]], day).astype(np.int8) - 1


def slices_of_time(day: np.ndarray, count: int) -> np.ndarray:
    """For rows in time order, the number of each one's slice. Slices are about equal, and divide no stamp."""
    return np.searchsorted(np.unique(day[np.arange(1, count) * len(day) // count]) if len(day) else [], day)

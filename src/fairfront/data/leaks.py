"""Finding a feature that gives the label away."""

import numpy as np

from fairfront.data.records import Column, Records
from fairfront.tables import Text

LEAK = 0.98
_FEWEST = 10  # of each class; with fewer, chance alone can match the labels


def find_leaks(records: Records, training: np.ndarray, *, chosen: bool) -> tuple[list[str], list[str]]:
    """The columns that copy the label and that the user has not `chosen` by name; and a note on every such column."""
    found = {name: share for name, c in records.features.items() if (share := agreement(c, training)) >= LEAK}
    outcome = (
        "It is used because data.features lists it."
        if chosen
        else "It is left out; list it in data.features to use it."
    )
    notes = [
        f"Column {name!r} is a likely leak: alone it predicts the training labels with {share:.1%} balanced accuracy. "
        f"{outcome}"
        for name, share in found.items()
    ]
    return [] if chosen else list(found), notes


def agreement(column: Column, labels: np.ndarray) -> float:
    """The balanced accuracy, on labelled rows, of the best rule that reads this column alone."""
    known = labels >= 0
    spam = labels[known] == 1
    if min(spam.sum(), (~spam).sum()) < _FEWEST:
        return 0.5
    levels, level = np.unique((column.codes if isinstance(column, Text) else column)[known], return_inverse=True)
    excess = np.bincount(level, np.where(spam, 1 / spam.sum(), -1 / (~spam).sum()))
    if isinstance(column, Text):
        # With few rows for each value, as in a column of names, every value "predicts" its own label.
        return 0.5 + float(np.abs(excess).sum()) / 4 if len(levels) * _FEWEST <= len(spam) else 0.5
    return 0.5 + float(np.abs(np.cumsum(excess)).max()) / 2

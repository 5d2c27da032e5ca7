"""What labels said of each product, as of each of a few dates: how much more spam it drew than its reviews explain.

A review reads the last entry before its stamp, so it sees no label that was not yet known, and never its own. Entries
are as far apart as a detector's searches are, which makes them as stale in training as they will be in use.
"""

from dataclasses import dataclass

import numpy as np

PSEUDO_COUNT = 4.0
FADING = (1.0, 0.5)  # what a product's earlier entries keep at each new one
_FACETS = {"": 1, " from similar authors": 2, " in this tone": 3, " from similar authors, in this tone": 6}
_STARTS = np.cumsum([0, *_FACETS.values()])
NAMES = tuple(f"{when} spam on the product{facet}" for when in ("known", "recent") for facet in _FACETS)


@dataclass(frozen=True)
class Ledger:
    cuts: np.ndarray  # ascending stamps
    products: np.ndarray  # ascending hashes of the ids
    entries: np.ndarray  # ascending: product * len(cuts) + cut, where the product gained labels; -1 comes first
    excess: np.ndarray  # (entries, fadings * levels): the log of spam seen over spam expected

    def places(self, products: np.ndarray) -> np.ndarray:
        """The number of each product's hash here, or -1."""
        place = np.searchsorted(self.products, products).clip(max=len(self.products) - 1)
        return np.where(self.products[place] == products, place, -1)

    def read(self, place: np.ndarray, day: np.ndarray, returning: np.ndarray, stars: np.ndarray) -> np.ndarray:
        """(len(NAMES), rows). A product with no entry yet is ordinary."""
        first = place.clip(0) * len(self.cuts)
        entry = np.searchsorted(self.entries, first + np.searchsorted(self.cuts, day)) - 1
        entry *= (self.entries[entry] >= first) & (place >= 0)
        columns = np.concatenate([_levels(returning, stars) + k * _STARTS[-1] for k in range(len(FADING))])
        return self.excess.ravel()[entry * self.excess.shape[1] + columns]


def fit_ledger(
    products: np.ndarray,
    product: np.ndarray,
    known: np.ndarray,
    written: np.ndarray,
    stars: np.ndarray,
    spam: np.ndarray,
    cuts: np.ndarray,
) -> Ledger:
    """From labelled reviews: each one's code in `products`, the stamp from which its label was `known`, the reviews
    that its author had `written` before, and its rating from 0 to 4.
    """
    period = np.searchsorted(cuts, known)
    stratum = (period * 4 + np.minimum(np.log2(written + 1), 3).astype(np.intp)) * 5 + stars.round().astype(np.intp)
    # A reviewer's labels mostly agree, so many reviews by one reviewer are less evidence than they seem.
    weight = (written + 1.0) ** -0.5
    rate = np.bincount(stratum, weight * spam) / np.bincount(stratum, weight).clip(1e-9)
    key = product.astype(np.int64) * len(cuts) + period
    present = np.bincount(key) > 0
    entries, entry = np.flatnonzero(present), (np.cumsum(present) - 1)[key]
    # The finest facet's cells are summed into the others'.
    cell = entry * 6 + _levels(written > 0, stars)[-1] - _STARTS[-2]
    fine = np.stack(
        [np.bincount(cell, weight * v, 6 * len(entries)).reshape(-1, 2, 3) for v in (spam, rate[stratum])], 1
    )
    gained = np.concatenate([fine.sum((2, 3))[..., None], fine.sum(3), fine.sum(2), fine.reshape(-1, 2, 6)], 2)
    totals = np.zeros((len(products), 2, len(FADING), _STARTS[-1]), np.float32)
    excess = np.zeros((1 + len(entries), len(FADING) * _STARTS[-1]), np.float32)
    owner, when = np.divmod(entries, len(cuts))
    # Entries may come close together, so they fade by the share of all labels that came with them.
    pace = np.bincount(period, minlength=len(cuts)) / len(period) * 10
    for cut in range(len(cuts)):
        at = np.flatnonzero(when == cut)
        totals *= (np.array(FADING) ** pace[cut])[:, None]
        totals[owner[at]] += gained[at, :, None]
        seen, due = np.moveaxis(totals[owner[at]] + PSEUDO_COUNT, 1, 0)
        excess[1 + at] = np.log(seen / due).reshape(len(at), excess.shape[1])
    return Ledger(cuts, products, np.append(-1, entries), excess)


def _levels(returning: np.ndarray, stars: np.ndarray) -> np.ndarray:
    """(facets, rows): the column of each review in each way of dividing a product's reviews."""
    kind, tone = returning.astype(np.intp), np.sign(stars.round() - 2).astype(np.intp) + 1
    return np.stack([np.zeros_like(kind), kind, tone, kind * 3 + tone]) + _STARTS[:-1, None]

"""What training labels say of each product: how much more spam it drew than its reviews' authors and ratings explain.

A review reads tables built without its author's fold, in training and in use, so none sees its own label or its
author's.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fairfront.features.behaviour import Behaviour, Features

FOLDS = 8
PSEUDO_COUNT = 4.0


@dataclass(frozen=True)
class Priors:
    products: np.ndarray  # (products,) ascending hashes of the ids
    periods: np.ndarray  # ascending days that divide the training reviews into equal shares
    tables: dict[str, np.ndarray]  # (folds, products, levels): the log of spam seen over spam expected

    @property
    def folded(self) -> bool:
        """Format 1 has one table for all folds."""
        return next(iter(self.tables.values())).ndim == 3

    def of_reviews(self, behaviour: Behaviour, products: np.ndarray, author: np.ndarray) -> Features:
        """Look up each review; an unseen product counts as ordinary. `products` and `author` are hashes of ids."""
        place = np.searchsorted(self.products, products).clip(max=len(self.products) - 1)
        row, seen = (a[behaviour.products.codes] for a in (place, self.products[place] == products))
        if self.folded:
            row += _fold(author) * len(self.products)
        for name, level, levels in _facets(behaviour, self.periods):
            yield name, self.tables[name].ravel()[row * levels + level] * seen


def fit_priors(behaviour: Behaviour, products: np.ndarray, author: np.ndarray, labels: np.ndarray) -> Priors:
    """`labels` is -1 outside the training rows."""
    rows = np.flatnonzero(labels >= 0)
    spam, fold = labels[rows], _fold(author[rows])
    stratum = np.minimum(np.log2(behaviour.visits[rows]), 3).astype(np.intp) * 5
    stratum += 0 if behaviour.stars is None else behaviour.stars[rows].round().astype(np.intp)
    # A reviewer's labels mostly agree, so many reviews by one reviewer are less evidence than they seem.
    weight = behaviour.reviewers.sizes[behaviour.reviewers.codes[rows]] ** -0.5
    views = []  # without each fold: the spam seen and expected in each row
    for left_out in range(FOLDS):
        counted = weight * (fold != left_out)
        rate = np.bincount(stratum, counted * spam) / np.bincount(stratum, counted).clip(1e-9)
        views.append((counted * spam, counted * rate[stratum]))
    periods = np.empty(0) if behaviour.day is None else np.quantile(behaviour.day[rows], np.arange(1, 16) / 16)
    tables = {}
    for name, level, levels in _facets(behaviour, periods):
        cell, cells = (behaviour.products.codes * levels + level)[rows], len(products) * levels
        excess = [_excess(*(np.bincount(cell, spam, cells) for spam in view)) for view in views]
        tables[name] = np.reshape(excess, (FOLDS, -1, levels))
    return Priors(products, periods, tables)


def _fold(author: np.ndarray) -> np.ndarray:
    return (author % np.uint64(FOLDS)).astype(np.intp)


def _excess(seen: np.ndarray, due: np.ndarray) -> np.ndarray:
    return np.log((seen + PSEUDO_COUNT) / (due + PSEUDO_COUNT), dtype=np.float32)


def _facets(behaviour: Behaviour, periods: np.ndarray) -> Iterator[tuple[str, np.ndarray, int]]:
    """The ways to divide a product's reviews: a name, each review's level, and the number of levels."""
    returning = (behaviour.visits > 1).astype(np.intp)
    yield "known spam on the product", np.zeros_like(returning), 1
    yield "known spam on the product from similar authors", returning, 2
    tone = None if behaviour.stars is None else np.sign(behaviour.stars.round() - 2).astype(np.intp) + 1
    if behaviour.stars is not None and tone is not None:
        yield "known spam on the product with this rating", behaviour.stars.round().astype(np.intp), 5
        yield "known spam on the product from similar authors, in this tone", returning * 3 + tone, 6
    if behaviour.day is not None:
        period = np.searchsorted(periods, behaviour.day)
        yield "known spam on the product around this date", period, 16
        yield "known spam on the product in this era", period // 4, 4
        if tone is not None:
            yield "known spam on the product around this date, in this tone", period // 2 * 3 + tone, 24

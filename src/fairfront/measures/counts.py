"""Counts of flagged rows, and every rate as a ratio of sums of them.

Rows are counted in slices (blocks of reviewers, or periods), whose differences give a rate's error or its drift.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from fairfront.measures.definitions import Groups

# The numerator and denominator of each rate, over the cells of `Confusion.table`.
RATES = {
    "flag_rate": ((0, 0, 0, 0, 0, 1), (0, 0, 0, 0, 1, 1)),
    "fpr": ((0, 0, 1, 0, 0, 0), (1, 0, 1, 0, 0, 0)),
    "recall": ((0, 0, 0, 1, 0, 0), (0, 1, 0, 1, 0, 0)),
    "precision": ((0, 0, 0, 1, 0, 0), (0, 0, 1, 1, 0, 0)),
    "accuracy": ((1, 0, 0, 1, 0, 0), (1, 1, 1, 1, 0, 0)),
    "f1": ((0, 0, 0, 2, 0, 0), (0, 1, 1, 2, 0, 0)),
}
_WEIGHTED_FLAG_RATE = ((0, 0, 1, 1, 0, 0), (1, 1, 1, 1, 0, 0))
# plain: labelled rows speak for themselves. stratified: they are a sample of the rows, whose flags are all known.
# weighted: the rows are themselves a weighted sample of the traffic.
Design = Literal["plain", "stratified", "weighted"]


def ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    return numerator / np.where(denominator > 0, denominator, np.nan)


@dataclass(frozen=True)
class Tally:
    """One figure in each column of `Groups`. A figure with an empty denominator is NaN."""

    numerator: np.ndarray  # (..., slices, columns)
    denominator: np.ndarray

    @cached_property
    def totals(self) -> tuple[np.ndarray, np.ndarray]:
        """The numerator and denominator over all slices. einsum sums narrow columns several times faster than sum."""
        return np.einsum("...sc->...c", self.numerator), np.einsum("...sc->...c", self.denominator)

    @cached_property
    def value(self) -> np.ndarray:
        return ratio(*self.totals)

    @cached_property
    def influence(self) -> np.ndarray:
        """(..., slices, columns): the first-order change in the figure if a slice counted twice."""
        return ratio(self.numerator - self.value[..., None, :] * self.denominator, self.totals[1][..., None, :])

    def resampled(self, draws: np.ndarray) -> np.ndarray:
        """(resamples, columns), given how often each resample draws each slice."""
        return ratio(draws @ self.numerator, draws @ self.denominator)

    def covariance(self) -> np.ndarray:
        """(..., columns, columns), if the slices are independent."""
        slices = self.influence.shape[-2]
        return self.influence.swapaxes(-1, -2) @ self.influence * slices / max(slices - 1, 1)


@dataclass(frozen=True)
class Counts:
    """The channels are: rows; the weights of genuine rows and of spam; and, if there are weights, their squares."""

    flagged: np.ndarray  # (..., slices, groups, channels)
    totals: np.ndarray  # (slices, groups, channels)
    design: Design


class Confusion:
    """The rates of some `Counts`, and their errors if rows were independent."""

    def __init__(self, counts: Counts, groups: Groups) -> None:
        self._design, self._membership = counts.design, groups.membership
        flagged = counts.flagged.astype(np.float64)
        self._cells = np.stack([(counts.totals - flagged).clip(0), flagged], -2)  # (..., slices, groups, 2, channels)
        self._whole = np.einsum("...sgfc->...gfc", self._cells)

    @cached_property
    def table(self) -> np.ndarray:
        """(..., slices, columns, 6): genuine and spam rows passed, the same flagged, and all rows passed and flagged.

        Under stratification, each group's labels are scaled to its known numbers of passed and flagged rows. A slice
        then holds its first-order share of that estimate, so that slices still give the error.
        """
        rows, labels = self._cells[..., 0], self._cells[..., 1:3]
        if self._design == "stratified":
            share, scale = self._strata
            labels = rows[..., None] * share + scale * (labels - share * labels.sum(-1, keepdims=True))
        return self._in_columns(labels, rows)

    def influence_of_flags(self, name: str) -> np.ndarray:
        """`Tally.influence` under stratification, if slices differed in their flags and not in the labels drawn."""
        if self._design != "stratified":
            return self.tally(name).influence
        table = self._in_columns(self._cells[..., :1] * self._strata[0], self._cells[..., 0])
        return Tally(*(table @ terms for terms in self._terms(name))).influence

    def tally(self, name: str) -> Tally:
        numerator, denominator = (np.einsum("...k,k->...", self.table, terms) for terms in self._terms(name))
        return Tally(numerator, denominator)

    def tallies(self) -> dict[str, Tally]:
        return {name: self.tally(name) for name in RATES}

    def errors(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        """(..., columns) twice: a rate's variance over p(1 - p), from the traffic's size and from labelling a sample.

        Their sum is one over the effective number of rows. One row is added to each cell to find it, so that it
        exists at rates of 0 and 1, and is taken out again at the end.
        """
        table, excess = self._smoothed
        numerator, denominator = self._terms(name)
        size = table @ denominator
        rate = ratio(table @ numerator, size)
        pull = ratio(numerator - rate[..., None] * denominator, size[..., None])
        scale = ratio(size, rate * (1 - rate) * (np.einsum("...sck->...ck", self.table) @ denominator))
        if self._design == "stratified":
            labelling = (excess * (pull[..., 1:4:2] - pull[..., 0:4:2]) ** 2).sum(-1)
        else:
            labelling = (excess * pull[..., :4] ** 2).sum(-1)
        return scale * (table * pull**2).sum(-1), scale * labelling

    @cached_property
    def _strata(self) -> tuple[np.ndarray, np.ndarray]:
        """Each label's share of a group's passed and flagged rows, and the rows that a unit of weight stands for.

        A stratum with no labels takes its group's shares.
        """
        whole = self._whole[..., None, :, :, :]
        known = whole[..., 1:3].sum(-1, keepdims=True)
        like = np.where(known > 0, whole[..., 1:3], whole[..., 1:3].sum(-2, keepdims=True))
        return np.nan_to_num(ratio(like, like.sum(-1, keepdims=True))), np.nan_to_num(ratio(whole[..., :1], known))

    @cached_property
    def _smoothed(self) -> tuple[np.ndarray, np.ndarray]:
        """The whole table with a row of the usual weight added to each cell, and the variance that weights add."""
        rows, weights, squares = self._whole[..., :1], self._whole[..., 1:3], self._whole[..., -2:]
        usual = np.nan_to_num(ratio(squares.sum(-1, keepdims=True), weights.sum(-1, keepdims=True)), nan=1)
        weights, squares = weights + usual, squares + usual**2
        if self._design == "stratified":
            total = weights.sum(-1, keepdims=True)
            scale = (rows + 2) / total
            excess = ((scale**2 * squares - scale * weights) * (1 - weights / total) ** 2).sum(-1).clip(0)
            weights = scale * weights
        else:
            excess = (squares - weights).reshape(*weights.shape[:-2], 4)
        return self._in_columns(weights, rows[..., 0] + 1), self._membership @ excess

    def _in_columns(self, labels: np.ndarray, rows: np.ndarray) -> np.ndarray:
        table = np.concatenate([labels.reshape(*labels.shape[:-2], 4), rows], -1)
        return np.moveaxis(np.tensordot(table, self._membership, (-2, 1)), -1, -2)

    def _terms(self, name: str) -> np.ndarray:
        return np.array(
            _WEIGHTED_FLAG_RATE if (name, self._design) == ("flag_rate", "weighted") else RATES[name], float
        )

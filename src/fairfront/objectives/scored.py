"""A batch's scores, with the soft quantities that objectives share. Each is computed once, when first asked for."""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor
from torch.nn.functional import softplus

from fairfront.objectives.grid import ScoreGrid

TEMPERATURE = 0.1  # of a soft flag or rank, in standard deviations of the group's scores
_SHARPEST = 0.5  # the least temperature, in steps of the grid


@dataclass(frozen=True)
class Cells:
    """The (group, label) cell of each row in a batch. A batch samples each cell, and weights restore their sizes."""

    cell: Tensor  # (rows,): 2 * group + label
    weight: Tensor  # (groups, 2), float64: the rows that one sampled row stands for
    counts: Tensor  # (groups, 2), float64: the rows of the whole part
    ideal: Tensor  # (groups,), float64: the DCG of a perfect ranking
    budget: float
    bins: int
    row_weight: Tensor | None = None  # (rows,): a further factor, where a cell's rows do not count alike
    threshold: float | None = None  # flag above this score, whatever the budget

    @cached_property
    def sign(self) -> Tensor:
        """(rows,): 1 for a genuine row, and -1 for spam."""
        return (1 - 2 * (self.cell % 2)).float()

    @cached_property
    def share(self) -> Tensor:
        """(rows,): how much of the whole part each row stands for."""
        share = (self.weight / self.counts.sum()).flatten()[self.cell].float()
        return share if self.row_weight is None else share * self.row_weight


@dataclass(frozen=True)
class Grouping:
    """Other groups for a batch's rows: a factor's levels, or the groups for which an objective is defined."""

    pool: Tensor  # (new groups, groups), float64: 1 where a group belongs to a new one
    rows: Tensor | None  # the positions of the rows that remain, if any are left out
    cells: Cells
    traffic: "Grouping | None" = None


@dataclass
class Scored:
    scores: Tensor  # (population, rows)
    cells: Cells
    hidden: tuple[Tensor, ...] = ()  # the representation (population, rows, width), in runs of rows
    own: Tensor | None = None  # (population, count): weights that belong to an objective
    unlabelled: "Scored | None" = None  # a sample of all traffic, held as genuine, if some of it has no label

    @property
    def traffic(self) -> "Scored":
        """The rows on which the budget is spent. Read nothing of their labels."""
        return self.unlabelled or self

    def regrouped(self, grouping: Grouping) -> "Scored":
        """The same scores and flags, in other groups."""
        kept = slice(None) if grouping.rows is None else grouping.rows
        hidden = self.hidden if grouping.rows is None or not self.hidden else (torch.cat(self.hidden, 1)[:, kept],)
        traffic = self.traffic.regrouped(grouping.traffic) if grouping.traffic else None
        return _Regrouped(
            self.scores[:, kept], grouping.cells, hidden, self.own, traffic, whole=self, pool=grouping.pool
        )

    @cached_property
    def grid(self) -> ScoreGrid:
        return ScoreGrid(
            self.scores, self.cells.cell, self.cells.counts.numel(), self.cells.bins, self.cells.row_weight
        )

    @cached_property
    def histogram(self) -> Tensor:
        """(population, groups, 2, bins), in rows of the whole part."""
        return self.grid.counts.unflatten(1, (-1, 2)) * self.cells.weight[..., None]

    def total(self, values: Tensor) -> Tensor:
        """Sum (population, rows) values over each cell of the whole part: (population, groups, 2)."""
        values = values if self.cells.row_weight is None else values * self.cells.row_weight
        sums = values.new_zeros(len(values), self.cells.counts.numel()).index_add(1, self.cells.cell, values)
        return sums.unflatten(1, (-1, 2)) * self.cells.weight

    @cached_property
    def flagged(self) -> Tensor:
        """(population, groups, 2): soft flags at the threshold that spends the budget on all traffic."""
        soft = torch.sigmoid((self.grid.nodes - self.traffic._threshold)[:, None] / self.traffic._temperature)
        return (self.histogram * soft[:, :, None]).sum(-1)

    @cached_property
    def probable(self) -> Tensor:
        """(population, groups, 2): the sum of sigmoid(score), which is the papers' soft flag (Eq. 7)."""
        return (self.histogram * torch.sigmoid(self.grid.nodes)[:, None, None]).sum(-1)

    @cached_property
    def ndcg(self) -> Tensor:
        """(population, groups): NDCG within each group, on soft ranks."""
        rank = self._above.clamp(min=0.5) + 0.5
        return (self.histogram[:, :, 1] / torch.log2(rank + 1)).sum(-1) / self.cells.ideal

    def pairwise(self, *, within_groups: bool) -> Tensor:
        """Eq. 4, the mean of softplus(genuine - spam) over all pairs: (population, groups), or (population, 1)."""
        # A clamped score that is on the wrong side loses to every review of the other class, linearly.
        excess = self.total(torch.relu(self.grid.overflow * self.cells.sign))
        histogram, counts = self.histogram, self.cells.counts
        if not within_groups:
            histogram, excess, counts = (
                histogram.sum(1, keepdim=True),
                excess.sum(1, keepdim=True),
                counts.sum(0, keepdim=True),
            )
        pairs = (self.grid.against(histogram[:, :, 0], softplus) * histogram[:, :, 1]).sum(-1)
        return pairs / (counts[:, 0] * counts[:, 1]) + (excess / counts).sum(-1)

    @cached_property
    def _by_group(self) -> Tensor:
        return self.histogram.sum(2)

    @cached_property
    def _temperature(self) -> Tensor:
        """(population, groups, 1). Tied to each group's own spread, gradient and all.

        Otherwise a model could blur a group's soft flags and ranks by shrinking its scores, and change no decision.
        """
        shares = self._by_group / self.cells.counts.sum(1, keepdim=True).clamp(min=1)
        offset = self.grid.steps - (shares * self.grid.steps).sum(2, keepdim=True)
        variance = (shares * offset**2).sum(2, keepdim=True)
        return (TEMPERATURE**2 * variance).clamp(min=_SHARPEST**2).sqrt() * self.grid.spacing[..., None]

    @cached_property
    def _above(self) -> Tensor:
        """(population, groups, bins): the soft count of each group's rows above each node."""
        return self.grid.against(self._by_group, lambda difference: torch.sigmoid(difference / self._temperature))

    @cached_property
    def _threshold(self) -> Tensor:
        if self.cells.threshold is not None:
            return self.grid.nodes.new_full((len(self.scores), 1), self.cells.threshold)
        wanted, temperature = self.cells.budget * self.cells.counts.sum(), self._temperature
        reach = 2 * temperature.detach().amin(1)
        threshold = self.grid.nodes.gather(1, (self._above.detach().sum(1) - wanted).abs().argmin(1, keepdim=True))
        # Newton's method. Its last two steps carry the first and second derivatives of the root.
        for tracked in (False, False, True, True):
            with torch.set_grad_enabled(tracked and torch.is_grad_enabled()):
                soft = torch.sigmoid((self.grid.nodes - threshold)[:, None] / temperature)
                flags = self._by_group * soft
                slope = ((flags * (1 - soft)).sum(2, keepdim=True) / temperature).sum(1).clamp(min=1e-30)
                threshold = threshold + ((flags.sum((1, 2))[:, None] - wanted) / slope).clamp(-reach, reach)
        return threshold


@dataclass(kw_only=True)
class _Regrouped(Scored):
    whole: Scored
    pool: Tensor

    @cached_property
    def flagged(self) -> Tensor:
        return self.pool @ self.whole.flagged

"""Objectives that close a gap between groups."""

import math
from dataclasses import dataclass
from typing import Literal

from torch import Tensor

from fairfront.objectives.base import Objective
from fairfront.objectives.scored import Scored
from fairfront.options import Amount


@dataclass(kw_only=True)
class Gap(Objective):
    """The largest group's figure minus the smallest's. `smoothing` rounds the kink at zero, over about that width."""

    surrogate: Literal["budget", "paper"]
    smoothing: Amount
    is_gap = True

    def spread(self, figures: Tensor) -> Tensor:
        if not self.smoothing:
            return figures.amax(1) - figures.amin(1)
        scaled = figures / self.smoothing
        return self.smoothing * (scaled.logsumexp(1) + (-scaled).logsumexp(1) - 2 * math.log(figures.shape[1]))


@dataclass(kw_only=True)
class RateGap(Gap):
    """The gap in soft flag rates among all (Eq. 6), genuine (Eq. 8) or spam (Eq. 9) reviews."""

    among: Literal["all", "genuine", "spam"]

    def __call__(self, scored: Scored) -> Tensor:
        scored = scored.traffic if self.among == "all" else scored
        flags = scored.flagged if self.surrogate == "budget" else scored.probable
        labels = {"all": slice(0, 2), "genuine": slice(0, 1), "spam": slice(1, 2)}[self.among]
        return self.spread(flags[..., labels].sum(-1) / scored.cells.counts[:, labels].sum(-1))

    def needs(self) -> tuple[int, ...]:
        return {"all": (), "genuine": (0,), "spam": (1,)}[self.among]


@dataclass(kw_only=True)
class NdcgGap(Gap):
    """The gap in NDCG on soft ranks; or, as in the papers, in each group's pairwise loss."""

    def __call__(self, scored: Scored) -> Tensor:
        return self.spread(scored.ndcg if self.surrogate == "budget" else scored.pairwise(within_groups=True))

    def needs(self) -> tuple[int, ...]:
        return (1,) if self.surrogate == "budget" else (0, 1)

"""Objectives that reward catching spam."""

from dataclasses import dataclass

from torch import Tensor
from torch.nn.functional import softplus

from fairfront.objectives.base import Objective
from fairfront.objectives.scored import Scored


@dataclass(kw_only=True)
class Pairwise(Objective):
    """The surrogate of NDCG (Burkholder et al., Eq. 4), over all pairs of a spam and a genuine review."""

    def __call__(self, scored: Scored) -> Tensor:
        return scored.pairwise(within_groups=False)[:, 0]


@dataclass(kw_only=True)
class Recall(Objective):
    """The soft share of spam that the budget misses."""

    def __call__(self, scored: Scored) -> Tensor:
        return 1 - scored.flagged[..., 1].sum(1) / scored.cells.counts[:, 1].sum()


@dataclass(kw_only=True)
class Logistic(Objective):
    """Cross-entropy. The warm start trains on it: it is cheap, and calibrated scores make the best group thresholds."""

    def __call__(self, scored: Scored) -> Tensor:
        return softplus(scored.scores * scored.cells.sign) @ scored.cells.share.to(scored.scores.dtype)

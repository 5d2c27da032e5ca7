"""FairGNN's two fairness terms (Dai and Wang, WSDM 2021), for any number of groups."""

from dataclasses import dataclass

import torch
from torch import Tensor

from fairfront.objectives.base import Objective
from fairfront.objectives.scored import Scored


@dataclass(kw_only=True)
class Adversary(Objective):
    """The log loss of a linear guess at the group from the model's representation.

    The gradient is reversed on its way into the model, so one descent step improves the guesser and foils it.
    """

    def parameter_count(self, hidden: int, groups: int) -> int:
        return (hidden + 1) * groups

    def __call__(self, scored: Scored) -> Tensor:
        assert scored.own is not None
        hidden = torch.cat(scored.hidden, 1)
        guesser = scored.own.unflatten(1, (hidden.shape[2] + 1, -1))
        logits = torch.baddbmm(guesser[:, -1:], 2 * hidden.detach() - hidden, guesser[:, :-1]).transpose(1, 2)
        truth = (scored.cells.cell // 2).expand(len(logits), 1, -1)
        losses = -logits.contiguous().log_softmax(1).gather(1, truth)[:, 0]
        return scored.total(losses).sum((1, 2)) / scored.cells.counts.sum()


@dataclass(kw_only=True)
class Covariance(Objective):
    """The absolute covariance between membership of a group and the predicted probability, averaged over groups."""

    def __call__(self, scored: Scored) -> Tensor:
        rows = scored.cells.counts.sum()
        joint, share = scored.probable.sum(2) / rows, scored.cells.counts.sum(1) / rows
        return (joint - share * joint.sum(1, keepdim=True)).abs().mean(1)

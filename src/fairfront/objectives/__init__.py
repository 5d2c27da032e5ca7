"""Differentiable surrogates of the measures. They give gradients only: no reported figure comes from here."""

from fairfront.objectives.adversary import Adversary, Covariance
from fairfront.objectives.base import Objective
from fairfront.objectives.gaps import NdcgGap, RateGap
from fairfront.objectives.quality import Logistic, Pairwise, Recall
from fairfront.objectives.scored import Cells, Grouping, Scored

__all__ = [
    "Adversary",
    "Cells",
    "Covariance",
    "Grouping",
    "Logistic",
    "NdcgGap",
    "Objective",
    "Pairwise",
    "RateGap",
    "Recall",
    "Scored",
]

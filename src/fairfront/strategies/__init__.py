"""Ways to turn several objectives into one step. A strategy sees a `Problem`, and nothing of graphs or Lightning."""

from fairfront.strategies.adversarial import Adversarial
from fairfront.strategies.aggregated import Aggregated
from fairfront.strategies.base import MultiGradient, Step
from fairfront.strategies.constrained import Constrained
from fairfront.strategies.mgd import Mgd
from fairfront.strategies.predictor_corrector import PredictorCorrector
from fairfront.strategies.problem import Evaluation, Problem
from fairfront.strategies.weighted import Summed, Weighted

__all__ = [
    "Adversarial",
    "Aggregated",
    "Constrained",
    "Evaluation",
    "Mgd",
    "MultiGradient",
    "PredictorCorrector",
    "Problem",
    "Step",
    "Summed",
    "Weighted",
]

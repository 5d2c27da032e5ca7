"""The two papers' experiments, with the algorithms as printed. `conf/experiment/` holds their settings."""

from fairfront.experiments.base import Experiment, Result
from fairfront.experiments.paper1 import Paper1
from fairfront.experiments.paper2 import Paper2
from fairfront.experiments.running import run_experiment

__all__ = ["Experiment", "Paper1", "Paper2", "Result", "run_experiment"]

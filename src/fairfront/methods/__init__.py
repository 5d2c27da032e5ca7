"""Ways to find a front. Each trains through the workbench, and returns its candidates."""

from fairfront.methods.base import Method, Plan, Single
from fairfront.methods.grids import AdversarialGrid, WeightedGrid
from fairfront.methods.heads import Heads
from fairfront.methods.stochastic import Stochastic
from fairfront.methods.walk import Walk

__all__ = ["AdversarialGrid", "Heads", "Method", "Plan", "Single", "Stochastic", "Walk", "WeightedGrid"]

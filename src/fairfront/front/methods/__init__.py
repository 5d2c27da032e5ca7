"""Ways to find a front. Each trains through the workbench, and returns its candidates."""

from fairfront.front.methods.base import Method, Plan, Single
from fairfront.front.methods.grids import AdversarialGrid, WeightedGrid
from fairfront.front.methods.heads import Heads
from fairfront.front.methods.stochastic import Stochastic
from fairfront.front.methods.walk import Walk

__all__ = ["AdversarialGrid", "Heads", "Method", "Plan", "Single", "Stochastic", "Walk", "WeightedGrid"]

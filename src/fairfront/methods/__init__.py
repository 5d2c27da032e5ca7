"""Ways to find a front. Each trains through a `Training`, and returns its candidates."""

from fairfront.methods.base import Candidates, Method, Plan, Single
from fairfront.methods.grids import AdversarialGrid, WeightedGrid
from fairfront.methods.heads import Heads
from fairfront.methods.stochastic import Stochastic
from fairfront.methods.walk import Walk

__all__ = ["AdversarialGrid", "Candidates", "Heads", "Method", "Plan", "Single", "Stochastic", "Walk", "WeightedGrid"]

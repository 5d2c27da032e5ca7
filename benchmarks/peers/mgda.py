"""TorchJD's MGDA as a strategy.

It gets fairfront's model, surrogates, mini-batches and warm start, so that only the aggregation differs. On the stock
GNN with the papers' surrogates it lowers every logit, closes no real gap, and is far slower.
"""

from dataclasses import dataclass

from torchjd.aggregation import MGDA

from fairfront.strategies import MultiGradient, Problem, Step


@dataclass(kw_only=True)
class Mgda(MultiGradient):
    def step(self, problem: Problem) -> Step:
        return Step(MGDA()(problem.jacobian()[0])[None])

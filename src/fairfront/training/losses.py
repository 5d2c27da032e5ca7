"""Joins a network, objectives and batches into the problem that a strategy sees."""

from collections.abc import Mapping
from dataclasses import replace

from torch import Tensor
from torch.nn.functional import pad

from fairfront.models import Inputs, Network
from fairfront.objectives import Objective, Pairwise, Scored
from fairfront.strategies import Evaluation, Problem
from fairfront.training.batches import Batch, Batches


class Losses:
    """A model's flat weights are the network's, then those of any objective that has its own."""

    def __init__(self, network: Network, objectives: Mapping[str, Objective], batches: Batches) -> None:
        self.network, self.objectives, self.batches = network, objectives, batches
        self._gaps = tuple(objective.is_gap for objective in objectives.values())
        self._own = [0] * len(objectives)

    def extend(self, weights: Tensor) -> Tensor:
        """Append the objectives' own first weights to the network's."""
        if any(type(o).parameter_count is not Objective.parameter_count for o in self.objectives.values()):
            hidden = self.network(weights[:1], self.batches.batch().inputs)[1][0].shape[2]
            self._own = [o.parameter_count(hidden, len(self.batches.cells.counts)) for o in self.objectives.values()]
        return pad(weights, (0, sum(self._own)))

    def problem(self, weights: Tensor, batch: Batch | None = None) -> Problem:
        """On a batch; by default the first, which serves as a fixed sample."""
        step, _, inputs = batch or self.batches.batch()
        return Problem(
            tuple(self.objectives), lambda w: self._evaluate(w, inputs), weights, self._gaps, step, self.batches.sampled
        )

    def _evaluate(self, weights: Tensor, inputs: list[Inputs]) -> Evaluation:
        shared, *own = (
            weights.split([self.network.size, *self._own], 1) if any(self._own) else [weights] * (len(self._own) + 1)
        )
        scores, hidden = self.network(shared, inputs)
        scored = Scored(scores, self.batches.cells, hidden)
        values = [
            objective(replace(scored, own=mine) if count else scored)
            for objective, mine, count in zip(self.objectives.values(), own, self._own, strict=True)
        ]
        return Evaluation(values, scores, lambda: Pairwise()(scored))

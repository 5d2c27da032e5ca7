"""Joins a network, objectives and batches into the problem that a strategy sees."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from fairfront.models import Inputs
from fairfront.objectives import Grouping, Objective, Pairwise, Scored
from fairfront.strategies import Evaluation, Problem
from fairfront.training.batches import Batch, Batches, defined
from fairfront.training.distributed import Shared, gathered


@dataclass
class Losses:
    """A model's flat weights are the network's, then those of any objective that has its own.

    `levels` gives each group's level, for an objective with groups of its own. Levels in which an objective is
    undefined are left out of it, and with none left it is zero.
    """

    objectives: Mapping[str, Objective]
    levels: Mapping[str, np.ndarray]
    batches: Batches

    def __post_init__(self) -> None:
        self.network = self.batches.readers.network
        self._gaps = tuple(objective.is_gap for objective in self.objectives.values())
        self._groupings: dict[bytes, Grouping] = {}
        self._keys = [self._group(name, objective) for name, objective in self.objectives.items()]
        self._own = [0] * len(self.objectives)
        if any(type(o).parameter_count is not Objective.parameter_count for o in self.objectives.values()):
            hidden = self.network(self.network.initial.to(self.batches.device), self.batches.batch().inputs)[1]
            self._own = [o.parameter_count(hidden[0].shape[2], self.batches.groups) for o in self.objectives.values()]

    def extend(self, weights: Tensor) -> Tensor:
        """Append the objectives' own first weights to the network's."""
        return pad(weights, (0, self.network.size + sum(self._own) - weights.shape[1]))

    def problem(self, weights: Tensor, batch: Batch | None = None, noise: int | None = None) -> Problem:
        """On a batch; by default the first, which serves as a fixed sample. `noise` fixes a training step's dropout."""
        step, _, inputs = batch or self.batches.batch()
        evaluate = partial(self._evaluate, inputs=inputs, noise=noise)
        return Problem(tuple(self.objectives), evaluate, weights, self._gaps, step, self.batches.sampled)

    def footprint(self, weights: Tensor) -> int:
        """The bytes that autograd keeps for one model's step, and those of its Jacobian."""
        saved: dict[int, int] = {}

        def count(tensor: Tensor) -> Tensor:
            saved[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage().nbytes()
            return tensor

        with torch.enable_grad(), torch.autograd.graph.saved_tensors_hooks(count, lambda tensor: tensor):
            objectives = self.problem(self.extend(weights[:1])).values.shape[1]
        return sum(saved.values()) + 8 * objectives * weights.shape[1]

    def _group(self, name: str, objective: Objective) -> bytes | None:
        level = self.levels.get(name, np.arange(self.batches.groups))
        kept = defined(self.batches.counts, level, objective.needs())
        if name not in self.levels and (kept.all() or not (objective.is_gap or objective.needs())):
            return None
        key = level.tobytes() + kept.tobytes()
        if kept.any() and key not in self._groupings:
            self._groupings[key] = self.batches.grouping(level, kept)
        return key

    def _evaluate(self, weights: Tensor, inputs: list[Inputs], noise: int | None) -> Evaluation:
        shared, *own = (
            weights.split([self.network.size, *self._own], 1) if any(self._own) else [weights] * (len(self._own) + 1)
        )
        scores, scored = self._score(shared, inputs, noise)
        views = {None: scored} | {key: scored.regrouped(grouping) for key, grouping in self._groupings.items()}
        values = [
            objective(replace(views[key], own=mine) if count else views[key]) if key in views else 0 * scores[:, 0]
            for objective, key, mine, count in zip(self.objectives.values(), self._keys, own, self._own, strict=True)
        ]
        return Evaluation(values, scores, lambda: Pairwise()(scored))

    def _score(self, weights: Tensor, inputs: list[Inputs], noise: int | None) -> tuple[Tensor, Scored]:
        batches, sharded = self.batches, self.batches.shard[1] > 1
        scores, hidden = self.network(Shared.apply(weights) if sharded else weights, inputs, noise)
        scores = scores.to(weights.dtype)
        if sharded:
            scores, joined = (gathered(x, batches.mine, batches.length) for x in (scores, torch.cat(hidden, 1)))
            hidden = (joined,)
        if batches.traffic is None:
            return scores, Scored(scores, batches.cells, hidden)
        labelled = len(batches.cells.cell)
        hidden = ((hidden[0] if len(hidden) == 1 else torch.cat(hidden, 1))[:, :labelled],)
        traffic = Scored(scores[:, labelled:], batches.traffic)
        return scores, Scored(scores[:, :labelled], batches.cells, hidden, unlabelled=traffic)

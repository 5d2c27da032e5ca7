"""The default method: a whole front for the price of one model."""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import torch

from fairfront.data.graph import Graph
from fairfront.front.finish import Candidates
from fairfront.methods.base import Method, Plan
from fairfront.methods.thresholds import AMONG, Ranked, ladder
from fairfront.models.heads import Head, Trunk, fit_trunk, through_trunk
from fairfront.options import Count, Fraction
from fairfront.strategies import Constrained
from fairfront.training.workbench import Workbench

_UNLIMITED = 1e6
_WHITENING_ROWS = 16384
# A gap that is closed on training rows is often still open on others, so the tightest heads also go a little further.
_TIGHT, _OVERSHOOT = 0.02, 1.25


@dataclass(kw_only=True)
class Heads(Method):
    """Fit one trunk, then many linear heads on its score and `directions` more of its representation.

    Per-group thresholds give a rung for each rate gap at each of `levels`, so the front is never worse than they are.
    Trained heads start from those rungs, and cover what thresholds cannot: each pair of gaps, and all of them, at
    each of `joint_levels`, and any gap that has no rungs. Heads that are blind to the group start from the trunk.
    """

    directions: Count
    levels: list[Fraction]
    joint_levels: list[Fraction]
    strategies = Constrained

    def search(self, bench: Workbench, plan: Plan) -> Candidates:
        assert isinstance(plan.strategy, Constrained)
        trunk, heads = self._on_trunk(bench, bench.warm_start(plan.warm_start))
        gaps = [name for name, objective in bench.objectives.items() if objective.is_gap]
        rungs = self._rungs(heads, [gap for gap in gaps if gap in AMONG and bench.dataset.recipe.rule.aware])
        sets = dict.fromkeys([*combinations(gaps, 2), *([tuple(gaps)] if len(gaps) > 1 else [])])
        goals = [(chosen, level) for chosen in sets for level in self.joint_levels]
        goals += [((gap,), level) for gap in gaps if (gap, 0.0) not in rungs for level in self.levels[::2]]

        flat = np.zeros(heads.network.named(heads.network.initial)["weight"].shape[1])
        found = [_with_offsets(heads, list({(o + 0.0).tobytes(): o for o in (flat, *rungs.values())}.values()))]
        if goals:
            # Of a head's gaps, the one that needs the widest offsets sets its start.
            starts = [max((rungs.get((gap, level), flat) for gap in chosen), key=np.ptp) for chosen, level in goals]
            limits: dict = {gap: [level if gap in chosen else _UNLIMITED for chosen, level in goals] for gap in gaps}
            start = _with_offsets(heads, starts)
            trained = heads.fit(start, replace(plan.strategy, limits=limits), plan.steps, title="heads")
            tight = [i for i, (_, level) in enumerate(goals) if level < _TIGHT]
            found += [trained, torch.lerp(start, trained, _OVERSHOOT)[tight]]
        return Candidates(heads, torch.cat(found), trunk=trunk)

    def _on_trunk(self, bench: Workbench, weights: torch.Tensor) -> tuple[Trunk, Workbench]:
        dataset = bench.dataset
        sample = bench.reader(dataset.train.graph).runs(dataset.train.rows[:_WHITENING_ROWS])
        trunk = fit_trunk(bench.network, weights, sample, self.directions)
        graphs: dict[int, Graph] = {}
        for graph in (part.graph for part in dataset.parts.values()):
            if id(graph.own.x) not in graphs:
                graphs[id(graph.own.x)] = through_trunk(bench.network, trunk, graph, bench.reader(graph))
        parts: dict = {name: replace(part, graph=graphs[id(part.graph.own.x)]) for name, part in dataset.parts.items()}
        head = Head(groups=len(dataset.groups) if dataset.recipe.rule.aware else 1)
        return trunk, replace(bench, dataset=replace(dataset, **parts), model=head)

    def _rungs(self, heads: Workbench, gaps: list[str]) -> dict[tuple[str, float], np.ndarray]:
        training, validation = (
            Ranked(part, part.graph.own.x[part.rows, 0], len(heads.dataset.groups), heads.budget)
            for part in (heads.dataset.train, heads.dataset.validation)
        )
        levels = sorted({0.0, *self.levels, *self.joint_levels}, reverse=True)
        return {
            (gap, level): offsets
            for gap in gaps
            for level, offsets in zip(levels, ladder(training, validation, gap, levels), strict=True)
        }


def _with_offsets(heads: Workbench, offsets: list[np.ndarray]) -> torch.Tensor:
    """Heads that give the trunk's score plus an offset for each group."""
    weights = heads.network.initial.repeat(len(offsets), 1)
    heads.network.named(weights)["weight"][..., -1] = torch.from_numpy(np.array(offsets))
    return weights.to(heads.device)

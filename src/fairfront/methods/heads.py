"""The default method: a whole front for the price of one model."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import torch
from torch import Tensor

from fairfront.data.graph import Part
from fairfront.data.recipe import GIVEN_SCORE
from fairfront.forward import HEAD, Trunk
from fairfront.measures import split_name
from fairfront.methods.base import Candidates, Method, Plan
from fairfront.methods.thresholds import PATH, OffsetPath, Ranked
from fairfront.models import Network
from fairfront.models.heads import Head, fit_trunk, through_trunk
from fairfront.options import Count, Fraction
from fairfront.strategies import Constrained
from fairfront.training.batches import Readers
from fairfront.training.fitting import Training
from fairfront.training.options import RATE_GAPS

Gaps = tuple[str, ...]
_UNLIMITED = 1e6
_TRAINING_ROWS, _WHITENING_ROWS = 65536, 8192
# A gap that is closed on training rows is often still open on others, so the tightest heads also go a little further.
_TIGHT, _OVERSHOOT = 0.02, 1.25


@dataclass(kw_only=True)
class Heads(Method):
    """Fit one trunk, then many linear heads on its score and `directions` more of its representation.

    Per-group thresholds give a head for each rate gap at each of `levels`, so the front is never worse than they are;
    so do those on a score that the table came with. Trained heads start from them, and cover what thresholds cannot:
    sets of gaps at each of `joint_levels`, and any other gap. Heads that are blind to the group start from the trunk.
    """

    directions: Count
    levels: list[Fraction]
    joint_levels: list[Fraction]
    strategies = Constrained

    def search(self, training: Training, plan: Plan) -> Candidates:
        assert isinstance(plan.strategy, Constrained)
        heads = self._on_trunk(training, training.warm_start(plan.warm_start))
        assert heads.trunk is not None
        gaps = [name for name, objective in heads.objectives.items() if objective.is_gap]
        rates = [gap for gap in gaps if split_name(gap)[0] in RATE_GAPS and heads.dataset.recipe.rule.aware]
        alone, together = [(gap,) for gap in rates], _across_factors(rates)
        limits = sorted({0.0, *self.levels, *self.joint_levels}, reverse=True)
        score, given = np.zeros((2, heads.network.named(heads.network.initial)[HEAD].shape[2]))
        score[[0, -1]], given[-2] = (1 / heads.trunk.projection[0, 0], heads.trunk.centre[0]), 1  # the trunk's logit
        own = _Offsets(heads, score, alone + together)
        found = [own.heads([own.none, *(path.least(limit) for path in own.paths.values() for limit in limits)])]
        if heads.trunk.given is not None:
            # A user's score need not be calibrated within groups, so offsets either way may catch more.
            theirs = _Offsets(heads, given, alone + together, np.concatenate([PATH, -PATH[1:200]]))
            picks = [
                pick(limit) for path in theirs.paths.values() for pick in (path.least, path.best) for limit in limits
            ]
            found.append(theirs.heads([theirs.none, *picks]))
        goals = [(chosen, limit) for chosen in _sets(gaps) for limit in self.joint_levels]
        goals += [((gap,), limit) for gap in gaps if gap not in rates for limit in self.levels[::2]]
        if goals:
            # Of a head's gaps, the one that needs the widest offsets sets its start.
            start, drift = (np.array(x) for x in zip(*(own.start(*goal) for goal in goals), strict=True))
            held: dict = {gap: [limit if gap in chosen else _UNLIMITED for chosen, limit in goals] for gap in gaps}
            first = own.heads(start - drift, distinct=False)
            trained = heads.fit(first, replace(plan.strategy, limits=held), plan.steps, title="heads")
            beyond, tight = torch.lerp(first, trained, _OVERSHOOT), [limit < _TIGHT for _, limit in goals]
            moved = own.heads(start, distinct=False) - first
            found += [trained + moved, (beyond + moved)[tight]]
        return Candidates(heads, torch.cat(found))

    def _on_trunk(self, training: Training, weights: Tensor) -> Training:
        dataset, graph = training.dataset, training.dataset.train.graph
        train = _thinned(dataset.train, latest=dataset.fresh is not None)
        sample = training.readers(graph, training.device).runs(train.rows[:: -(-len(train.rows) // _WHITENING_ROWS)])
        given = None if dataset.given is None else graph.own.names.index(GIVEN_SCORE)
        trunk = fit_trunk(training.network, weights, sample, self.directions, given)
        readers = heads_on(training, trunk, [train, dataset.validation, dataset.test])
        return replace(training, dataset=replace(dataset, train=train), readers=readers, trunk=trunk)


def heads_on(training: Training, trunk: Trunk, parts: Sequence[Part]) -> Readers:
    """The readers of heads, for the traffic of these parts."""
    pairs = []
    for graph in {id(part.graph): part.graph for part in parts if len(part.traffic)}.values():
        wanted = np.zeros(len(graph), bool)
        wanted[np.concatenate([part.traffic for part in parts if part.graph is graph])] = True
        reader = training.readers(graph, training.device)
        pairs.append((graph, through_trunk(training.network, trunk, graph, reader, np.flatnonzero(wanted))))
    groups = len(training.dataset.groups) if training.dataset.recipe.rule.aware else 1
    return Readers(Network(Head(pairs[0][1].own.x.shape[1], groups)), pairs)


class _Offsets:
    """Heads that add an offset for each group to one linear `score` of the features.

    Validation rows place them along a path. Training rows fix its direction, unless they are older than the
    validation rows or less like the traffic.
    """

    def __init__(self, heads: Training, score: np.ndarray, wanted: Iterable[Gaps], steps: np.ndarray = PATH) -> None:
        self._heads, self._score, dataset = heads, score, heads.dataset
        self.none = np.zeros(heads.network.size // len(score))
        weights = torch.tensor(np.tile(score, len(self.none)), dtype=torch.float32, device=heads.device)
        scores, budget = [heads.scores(weights, part) for part in (dataset.train, dataset.validation)], heads.budget
        if heads.threshold is not None and score[0]:
            budget = float((scores[1] > heads.threshold).mean())
        past, self._recent = (
            Ranked(part, own, len(dataset.groups), budget)
            for part, own in zip((dataset.train, dataset.validation), scores, strict=True)
        )
        self.paths: dict[Gaps, OffsetPath] = {}
        self._drift: dict[Gaps, np.ndarray] = {}
        for gaps in wanted:
            rate, levels = split_name(gaps[0])[0], [heads.levels.get(gap, np.arange(len(self.none))) for gap in gaps]
            closing = earlier = past.closing(rate, levels)
            if dataset.fresh is not None or dataset.validation.weights is not None:
                closing = self._recent.closing(rate, levels)
            self.paths[gaps] = self._recent.path(rate, levels, steps[:, None] * closing)
            self._drift[gaps] = closing - earlier

    def start(self, gaps: Gaps, limit: float) -> tuple[np.ndarray, np.ndarray]:
        """The widest offsets that any of these gaps needs, and how much of them training rows do not call for."""
        starts = [(path.least(limit), self._drift[own]) for own, path in self.paths.items() if set(own) <= set(gaps)]
        return max(starts, key=lambda start: np.ptp(start[0]), default=(self.none, self.none))

    def heads(self, offsets: Iterable[np.ndarray], *, distinct: bool = True) -> Tensor:
        rows = np.array(list({(row + 0.0).tobytes(): row for row in offsets}.values() if distinct else offsets))
        weights = np.tile(self._score, (*rows.shape, 1))
        weights[..., -1] += rows
        if self._heads.threshold is not None:  # keep the share that is flagged
            moved = rows.any(1) | (not self._score[0])
            weights[..., -1] += (moved * (self._heads.threshold - self._recent.thresholds(rows)))[:, None]
        return torch.tensor(weights, dtype=torch.float32, device=self._heads.device).flatten(1)


def _across_factors(gaps: Sequence[str]) -> list[Gaps]:
    """Each kind of gap that is asked for by several factors."""
    kinds = dict.fromkeys(split_name(gap)[0] for gap in gaps)
    sets = [tuple(gap for gap in gaps if split_name(gap)[0] == kind and split_name(gap)[1]) for kind in kinds]
    return [chosen for chosen in sets if len(chosen) > 1]


def _sets(gaps: Sequence[str]) -> list[Gaps]:
    """The gaps to hold at once: pairs, each kind by all factors, all kinds by each factor, and all of them."""
    factors = dict.fromkeys(split_name(gap)[1] for gap in gaps)
    by_factor = [tuple(gap for gap in gaps if split_name(gap)[1] == factor) for factor in factors]
    pairs = combinations(gaps if len(gaps) <= 4 else by_factor[0], 2)
    return [chosen for chosen in dict.fromkeys([*pairs, *_across_factors(gaps), *by_factor, tuple(gaps)]) if chosen[1:]]


def _thinned(part: Part, *, latest: bool) -> Part:
    """Enough rows for heads: the latest, or an even spread."""
    few = slice(-_TRAINING_ROWS, None) if latest else slice(None, None, -(-len(part.rows) // _TRAINING_ROWS))
    rows, traffic = part.rows[few], part.traffic
    if len(traffic) == len(part.rows):
        traffic = rows
    else:
        traffic = np.union1d(traffic[traffic >= rows[0]] if latest else traffic, rows)
    return Part(part.graph, rows, part.labels[few], None if part.weights is None else part.weights[few], traffic)

"""Which fairness criteria can hold together: Theorems 3.1 and 3.2 of Burkholder et al., and their corollaries.

For the linearised GNN, logits are W^K X theta. Each criterion asks that some rows r have r . theta = 0. If every row is
zero, the criteria hold for all weights, which is the paper's certificate. Otherwise they hold in the rows' null space,
and are compatible if that space still tells spam from genuine rows. A criterion may have groups of its own
(Corollary 3.1.1): its rows then compare the levels of one factor.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from statistics import NormalDist

import numpy as np

from fairfront.data.dataset import Dataset
from fairfront.data.graph import Part
from fairfront.errors import InputError
from fairfront.measures import GAPS, Groups, Sample, split_name
from fairfront.measures.ranking import ascending

CAVEAT = "The certificate speaks of the mean logits of a linear model, not of flag rates."
_UNSAMPLED = " It rests on the labelled rows, which are no random sample of the traffic."
_UNMARKED = " Only spam is marked, so it takes every other row for genuine."
_PROOF = (
    "the difference between spam and genuine rows is a sum of these criteria's own differences, "
    "so any weights that meet them all give both classes the same mean logit"
)
_ZERO = 1e-6  # in whitened units
_TRAINING_ROWS = 32_768  # a larger training part is sampled, cell by cell
_FIRST_LOOK = 8192  # validation rows; all are read for a witness that these cannot tell from chance


@dataclass(frozen=True)
class Verdict:
    criteria: list[str]
    holds_for_all_weights: bool
    compatible: bool
    separation_kept: float
    witness_auroc: float | None  # on validation rows
    witness_interval: tuple[float, float] | None  # 95%, for all the sets at once, clustered by reviewer
    witness: dict[str, float] | None  # weights that meet the criteria exactly
    proof: dict[str, float] | None  # the class-mean difference as a sum of the criteria's rows
    reason: str

    def headline(self) -> str:
        """For a set that is not compatible. Only a proof rules it out; otherwise the data shows no witness."""
        names, together = " + ".join(self.criteria), " together" * (len(self.criteria) > 1)
        return (
            f"{names} cannot hold{together}"
            if self.proof is not None
            else f"{names} could not be shown to hold{together}"
        )


@dataclass(frozen=True)
class Certificate:
    layers: int
    groups: list[str]
    sets: list[Verdict]
    caveat: str = CAVEAT

    def conflicts(self) -> list[Verdict]:
        """The smallest sets that are not compatible. Every other such set contains one of them."""
        failed = [verdict for verdict in self.sets if not verdict.compatible]
        return [v for v in failed if not any(set(other.criteria) < set(v.criteria) for other in failed)]


def criterion_rows(means: np.ndarray, counts: np.ndarray, criterion: str) -> dict[int, np.ndarray]:
    """Each group's difference from the first (Eqs. 13 and 17), from (groups, 2, features) cell means.

    A group that lacks a class which the criterion needs has no row.
    """
    mixes = {"di": counts / counts.sum(1, keepdims=True).clip(1e-12), "efpr": [1, 0], "efnr": [0, 1], "xndcg": [1, -1]}
    weights = np.broadcast_to(mixes[criterion], counts.shape)
    figures = np.einsum("gl,glf->gf", weights, means)
    present = np.flatnonzero(((counts > 0) | (weights == 0)).all(1) & counts.any(1))
    return {int(group): figures[group] - figures[present[0]] for group in present[1:]}


def certify(dataset: Dataset, objectives: Sequence[str], layers: int) -> Certificate:
    """For the gaps among `objectives`. Witnesses come from training labels, and are judged on validation labels."""
    groups = Groups(dataset.groups, dataset.profile.factors)
    criteria = [name for name, measure in groups.measures.items() if measure.gap and name in objectives]
    if unknown := [name for name in objectives if split_name(name)[0] in GAPS and name not in criteria]:
        known = ", ".join(name for name, measure in groups.measures.items() if measure.gap)
        raise InputError(f"objectives names {unknown[0]}, which is no gap between these groups. Choose from {known}.")
    sums, counts, whiten, names = _moments(dataset.train, len(groups.names), layers)
    separation = np.diff(sums.sum(0) / counts.sum(0)[:, None], axis=0)[0] @ whiten

    def rows_of(criterion: str) -> dict[str, np.ndarray]:
        gap, factor = split_name(criterion)
        member, levels = groups.membership[groups.spans[factor]], groups.levels(factor)
        means = np.tensordot(member, sums, 1) / (member @ counts).clip(1e-12)[..., None]
        return {f"{criterion}: {levels[k]}": r @ whiten for k, r in criterion_rows(means, member @ counts, gap).items()}

    rows, sets = {criterion: rows_of(criterion) for criterion in criteria}, _sets(criteria)
    # With 15 sets, 15 separate intervals would often let noise pass for a witness.
    z = NormalDist().inv_cdf(1 - 0.025 / max(len(sets), 1))
    sizes = dict.fromkeys(min(size, len(dataset.validation.rows)) for size in (_FIRST_LOOK, 2**62))
    looks = [_HeldOut(dataset.validation, layers, size) for size in sizes]

    def verdict(chosen: list[str]) -> Verdict:
        system = {name: row for criterion in chosen for name, row in rows[criterion].items()}
        matrix = np.array(list(system.values())).reshape(len(system), len(separation))
        always = bool(np.abs(matrix).max(initial=0) < _ZERO)
        mix = np.zeros(len(matrix)) if always else np.linalg.lstsq(matrix.T, separation, rcond=1e-9)[0]
        free = separation - mix @ matrix
        kept = float(np.linalg.norm(free) / max(float(np.linalg.norm(separation)), _ZERO))
        if kept < _ZERO:
            proof = dict(zip(system, mix.tolist(), strict=True))
            return Verdict(chosen, always, False, 0.0, None, None, None, proof, _PROOF)
        witness = whiten @ free / np.linalg.norm(free)
        for look in looks:
            value, error, fewest = look.auroc(witness)
            # A first look must clear the bar by so much that all the rows would not disagree.
            if compatible := value - z * error * (1 if look is looks[-1] else 1.5) > 0.5 and fewest > z**2:
                break
        reason = (
            f"the best weights that meet them keep {kept:.0%} of the separation, and their validation AUROC of "
            f"{value:.2f} {'is above' if compatible else 'cannot be told from'} chance"
        )
        weights = {name: weight for name, weight in zip(names, witness.tolist(), strict=True) if name}
        interval = value - z * error, value + z * error
        return Verdict(chosen, always, compatible, kept, value, interval, weights, None, reason)

    caveat = CAVEAT + _UNSAMPLED * (not dataset.profile.certifies) + _UNMARKED * (dataset.profile.labels == "spam_only")
    return Certificate(layers, list(groups.names), [verdict(chosen) for chosen in sets], caveat)


def _sets(criteria: list[str]) -> list[list[str]]:
    """Every set of up to six criteria. Of more: those within one factor or one gap, every pair, and the whole."""

    def wanted(chosen: Sequence[str]) -> bool:
        gaps, factors = (set(own) for own in zip(*map(split_name, chosen), strict=True))
        return len(criteria) <= 6 or len(chosen) == 2 or len(factors) == 1 or len(gaps) == 1

    most = min(len(criteria) - 1, 5 if len(criteria) <= 6 else len(GAPS))
    proper = [list(chosen) for size in range(most) for chosen in combinations(criteria, size + 1) if wanted(chosen)]
    return proper + [criteria] * bool(criteria)


@dataclass(frozen=True)
class _HeldOut:
    """`size` of a part's labelled rows, evenly spread."""

    part: Part
    layers: int
    size: int

    def auroc(self, weights: np.ndarray) -> tuple[float, float, int]:
        """The AUROC of these weights, its standard error by reviewer, and the size of the smaller class."""
        x, sample = self._read
        scores = np.einsum("rf,f->r", x, weights.astype(np.float32))
        order = ascending(scores)
        values, influences = sample.rank(scores[order], order, ["auroc"], ["auroc"])
        variance = np.square(influences["auroc"][: sample.blocks, 0]).sum() * sample.blocks / max(sample.blocks - 1, 1)
        return float(values["auroc"][0]), float(variance**0.5), int(np.bincount(sample.labels, minlength=2).min())

    @cached_property
    def _read(self) -> tuple[np.ndarray, Sample]:
        part, at = self.part, _spread(len(self.part.rows), self.size)
        weights = None if part.weights is None else part.weights[at]
        sample = Sample(part.labels[at], np.zeros_like(at), part.graph.cluster[part.rows[at]], Groups(["all"]), weights)
        return part.graph.propagate(self.layers, part.rows[at])[0], sample


def _moments(part: Part, groups: int, layers: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[str]]:
    """Each cell's sums (groups, 2, features) and weight; the matrix that whitens the rows; and the features' names.

    Whitening drops the directions that do not vary.
    """
    cell, weights = part.groups * 2 + part.labels, np.ones(len(part.rows)) if part.weights is None else part.weights
    counts = np.bincount(cell, weights, 2 * groups)
    members = [np.flatnonzero(cell == k) for k in range(2 * groups)]
    most = len(cell) if len(cell) <= _TRAINING_ROWS else max(_TRAINING_ROWS // len(members), 1024)
    at = np.sort(np.concatenate([own[_spread(len(own), most)] for own in members]))
    cell, weights = cell[at], weights[at]
    weights = weights * counts[cell] / np.bincount(cell, weights, 2 * groups)[cell]
    x, names = part.graph.propagate(layers, part.rows[at])
    weighted = x * weights[:, None]
    sums = np.array([weighted[cell == k].sum(0) for k in range(2 * groups)])
    mean = sums.sum(0) / counts.sum()
    values, vectors = np.linalg.eigh(weighted.T @ x / counts.sum() - np.outer(mean, mean))
    varies = values > max(1e-8 * values.max(), 1e-12)
    return sums.reshape(groups, 2, -1), counts.reshape(groups, 2), vectors[:, varies] / np.sqrt(values[varies]), names


def _spread(count: int, most: int) -> np.ndarray:
    """Up to `most` of `count` places, evenly spaced."""
    return np.arange(min(count, most)) * count // max(min(count, most), 1)

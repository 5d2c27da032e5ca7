"""Which fairness criteria can hold together: Theorems 3.1 and 3.2 of Burkholder et al., and their corollaries.

For the linearised GNN, logits are W^K X theta. Each criterion asks that some rows r have r . theta = 0. If every row is
zero, the criteria hold for all weights, which is the paper's certificate. Otherwise they hold in the rows' null space,
and are compatible if that space still tells spam from genuine rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import NormalDist

import numpy as np

from fairfront.data.dataset import Dataset
from fairfront.data.graph import Graph, Part
from fairfront.measures import Sample, tally

CAVEAT = "The certificate speaks of the mean logits of a linear model, not of flag rates."
_PROOF = (
    "the difference between spam and genuine rows is a sum of these criteria's own differences, "
    "so any weights that meet them all give both classes the same mean logit"
)
_ZERO = 1e-6  # in whitened units
_RUN = 65536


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


def propagate(graph: Graph, layers: int) -> np.ndarray:
    """The scored rows of W^K X, by K sparse products."""
    x, operator = graph.features(), graph.mean_operator()
    for _ in range(layers):
        x = operator @ x
    return x[: len(graph)]


def criterion_rows(means: np.ndarray, counts: np.ndarray, criterion: str) -> dict[int, np.ndarray]:
    """Each group's difference from the first (Eqs. 13 and 17), from (groups, 2, features) cell means.

    A group that lacks a class which the criterion needs has no row.
    """
    mix = {"di": counts / counts.sum(1, keepdims=True).clip(1), "efpr": [1, 0], "efnr": [0, 1], "xndcg": [1, -1]}[
        criterion
    ]
    weights = np.broadcast_to(mix, counts.shape)
    figures = np.einsum("gl,glf->gf", weights, means)
    present = np.flatnonzero(((counts > 0) | (weights == 0)).all(1) & counts.any(1))
    return {int(group): figures[group] - figures[present[0]] for group in present[1:]}


def certify(dataset: Dataset, criteria: Sequence[str], layers: int) -> Certificate:
    """Rows and witnesses come from training labels, and witnesses are judged on validation labels."""
    train, validation, groups = dataset.train, dataset.validation, dataset.groups
    x = propagate(train.graph, layers)
    held_out = (x if validation.graph.own.x is train.graph.own.x else propagate(validation.graph, layers))[
        validation.rows
    ]
    counts = train.counts(len(groups))
    means, whiten = _moments(x, train, counts)
    separation = np.diff(np.einsum("gl,glf->lf", counts / counts.sum(0), means), axis=0)[0] @ whiten
    rows = {
        criterion: {
            f"{criterion}: {groups[g]}": row @ whiten for g, row in criterion_rows(means, counts, criterion).items()
        }
        for criterion in criteria
    }
    sets = [list(chosen) for size in range(len(criteria)) for chosen in combinations(criteria, size + 1)]
    # With 15 sets, 15 separate intervals would often let noise pass for a witness.
    z = NormalDist().inv_cdf(1 - 0.025 / max(len(sets), 1))
    sample = Sample(validation.labels, np.zeros_like(validation.labels, np.int64), validation.clusters, 1)
    names = _feature_names(train.graph, layers)

    def verdict(chosen: list[str]) -> Verdict:
        system = {name: row for criterion in chosen for name, row in rows[criterion].items()}
        matrix = np.array(list(system.values())).reshape(len(system), len(separation))
        always = bool(np.abs(matrix).max(initial=0) < _ZERO)
        mix = np.zeros(len(matrix)) if always else np.linalg.lstsq(matrix.T, separation, rcond=1e-9)[0]
        free = separation - mix @ matrix
        kept = float(np.linalg.norm(free) / max(float(np.linalg.norm(separation)), _ZERO))
        if kept < _ZERO:
            reason = _PROOF
            return Verdict(
                chosen, always, False, 0.0, None, None, None, dict(zip(system, mix.tolist(), strict=True)), reason
            )
        witness = whiten @ free / np.linalg.norm(free)
        scores = np.einsum("rf,f->r", held_out, witness.astype(np.float32))
        auroc = tally(sample, scores, sample.spam, errors=["auroc"], overall=False)["auroc"]
        value, margin = float(auroc.value[0]), z * float(auroc.covariance()[0, 0]) ** 0.5
        compatible = value - margin > 0.5 and min(sample.spam.sum(), (~sample.spam).sum()) > z**2
        reason = (
            f"the best weights that meet them keep {kept:.0%} of the separation, and their validation AUROC of "
            f"{value:.2f} {'is above' if compatible else 'cannot be told from'} chance"
        )
        weights = {name: weight for name, weight in zip(names, witness.tolist(), strict=True) if name}
        return Verdict(
            chosen, always, bool(compatible), kept, value, (value - margin, value + margin), weights, None, reason
        )

    return Certificate(layers, list(groups), [verdict(chosen) for chosen in sets])


def _moments(x: np.ndarray, part: Part, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Cell means (groups, 2, features), and the matrix that whitens the rows, less directions that do not vary."""
    cell, sums, products = (
        part.groups * 2 + part.labels,
        np.zeros((counts.size, x.shape[1])),
        np.zeros((x.shape[1],) * 2),
    )
    for start in range(0, len(cell), _RUN):
        run = x[part.rows[start : start + _RUN]].astype(np.float64)
        sums += (cell[start : start + _RUN] == np.arange(counts.size)[:, None]) @ run
        products += run.T @ run
    mean = sums.sum(0) / len(cell)
    values, vectors = np.linalg.eigh(products / len(cell) - np.outer(mean, mean))
    varies = values > max(1e-8 * values.max(), 1e-12)
    return sums.reshape(*counts.shape, -1) / counts.clip(1)[..., None], vectors[:, varies] / np.sqrt(values[varies])


def _feature_names(graph: Graph, layers: int) -> list[str]:
    """After an odd number of hops a review holds its author's and product's features, which share columns."""
    return graph.column_names(graph.hubs if graph.hubs and layers % 2 else [graph.own])

"""Format 1, read as format 2. Its runs and detectors are all in hindsight, which is what new fields default to."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from fairfront.data.recipe import Recipe
from fairfront.errors import InputError
from fairfront.files import read_arrays, read_json
from fairfront.forward import Architecture, Member, from_format1
from fairfront.measures import MEASURES, RATES, Figures, Groups, Measure
from fairfront.measures.counts import Confusion, Counts, ratio
from fairfront.measures.evidence import Error, Evidence


@dataclass(frozen=True)
class _Blueprint:
    recipe: Recipe
    model: dict[str, Any]
    trunk: dict[str, np.ndarray] | None


@dataclass(frozen=True)
class _Listed:
    id: str
    threshold: float
    validation: Figures
    groups: dict[str, dict[str, Figures]]


@dataclass(frozen=True)
class _Labels:
    counts: dict[str, dict[str, dict[str, int]]]


@dataclass(frozen=True)
class _Front:
    objectives: list[str]
    budget: float
    data: _Labels
    models: list[_Listed]


@dataclass(frozen=True)
class _Moments:
    values: dict[str, np.ndarray]
    covariances: dict[str, np.ndarray]


@dataclass(frozen=True)
class _Stored:
    validation: _Moments


def read_model(blueprint: Path, weights: Path) -> tuple[Recipe, Architecture, Member]:
    """From `model.safetensors` and a `.ckpt` that holds one flat vector."""
    shared = read_arrays(blueprint, _Blueprint)
    return shared.recipe, *from_format1(shared.model, shared.trunk, read_arrays(weights, np.ndarray), shared.recipe)


def plugins_among(names: list[str]) -> dict[str, Measure]:
    """Format 1 gave a plug-in's figures, and no definition."""
    return {name: Measure(name, name, name, 1) for name in names if name not in MEASURES}


def read_evidence(summary: Path, evidence: Path) -> Evidence:
    """Counts follow from the stored rates, and design effects from the stored variances. There is one budget.

    Nothing tells how alike the models are, so bounds treat them as independent, which errs on the wide side.
    """
    front, stored = read_json(summary, _Front), read_arrays(evidence, dict[str, _Stored])
    ids = [model.id for model in front.models]
    if not ids or set(ids) != set(stored):
        raise InputError(f"{summary} and {evidence} list different models. Restore the run.")
    moments = [stored[name].validation for name in ids]
    validation, test = (_counts(front, part) for part in ("validation", "test"))
    confusion = Confusion(validation, Groups(list(front.data.counts["validation"])))

    def variance(name: str) -> np.ndarray:
        return np.array([np.diag(m.covariances[name]) for m in moments])

    def effect(name: str) -> np.ndarray:
        rate = confusion.tally(name).value[:, 0]
        return np.nan_to_num(ratio(variance(name), rate * (1 - rate) * confusion.errors(name)[0][:, 0])).clip(1)

    def error(value: np.ndarray, variance: np.ndarray) -> Error:
        return Error(value, variance, np.zeros_like(value[:, None]))

    effects = {name: effect(name) for name in RATES if name in moments[0].covariances}
    effects |= dict.fromkeys(RATES.keys() - effects.keys(), np.max(list(effects.values()), 0))
    errors = {"ndcg": error(np.array([m.values["ndcg"] for m in moments]), variance("ndcg"))}
    for name in plugins_among(front.objectives):
        value = np.array([[model.validation[name]] for model in front.models], float)
        errors[name] = error(value, value * np.nan)
    thresholds = np.array([[model.threshold] for model in front.models])
    return Evidence(ids, np.array([front.budget]), thresholds, validation, test, effects, errors, {}, drifts=False)


def _counts(front: _Front, part: str) -> Counts:
    def with_rows(labels: np.ndarray) -> np.ndarray:
        return np.concatenate([labels.sum(-1, keepdims=True), labels], -1)

    sizes = np.array([[own["genuine"], own["spam"]] for own in front.data.counts[part].values()], float)
    rates = np.array([[[own["fpr"], own["recall"]] for own in m.groups[part].values()] for m in front.models], float)
    return Counts(with_rows((np.nan_to_num(rates) * sizes).round())[:, None, None], with_rows(sizes)[None], "plain")

"""Choosing the best model whose limits hold on new reviewers.

Fixed-sequence testing (Laufer-Goldshtein et al., "Efficiently Controlling Multiple Risks with Pareto Testing"): put the
models in order on training data, safest first; test each on validation data at the full level; stop at the first
failure. The chance that any model passes wrongly is then that of one test, however many models were searched.
The order takes one thing from validation data, a shift common to all models, so this holds closely but not exactly.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import takewhile

import numpy as np

from fairfront.errors import FairfrontError, InputError
from fairfront.front.run import Entry, Run
from fairfront.measures import GAPS
from fairfront.measures.bounds import Evidence, bounds
from fairfront.options import Fraction


class NoModelError(FairfrontError):
    """No model meets the limits."""


@dataclass(frozen=True, kw_only=True)
class Limits:
    """Ceilings on the gaps, and floors on the rest. `group_recall` is a floor on every group's recall."""

    di: Fraction | None = None
    efpr: Fraction | None = None
    efnr: Fraction | None = None
    xndcg: Fraction | None = None
    di_ratio: Fraction | None = None
    recall: Fraction | None = None
    precision: Fraction | None = None
    group_recall: Fraction | None = None
    recall_of: dict[str, Fraction] = field(default_factory=dict)

    def given(self) -> dict[str, float]:
        single = {name: value for name, value in vars(self).items() if name != "recall_of" and value is not None}
        return single | {f"recall_of.{group}": value for group, value in self.recall_of.items()}


@dataclass(frozen=True)
class Column:
    """One limitable figure of every model. NaN is undefined, and meets no limit."""

    sign: int  # 1 if its limit is a ceiling, -1 if a floor
    value: np.ndarray  # on validation rows
    bound: np.ndarray  # the worst that it may be
    guess: np.ndarray  # from training rows
    scale: float  # the usual distance from value to bound


def columns(run: Run, confidence: float | None) -> dict[str, Column]:
    grounds = [run.grounds[model.id] for model in run.models]
    names = grounds[0].validation.values
    values = {name: np.array([g.validation.values[name] for g in grounds]) for name in names}
    covariances = {name: np.array([g.validation.covariances[name] for g in grounds]) for name in names}
    training = {name: np.array([g.training[name] for g in grounds]) for name in names}
    # Training rows flatter, or slight, a group alike in every model. Left in, that shift would put the
    # "safest" model well to one side of a closed gap, where its test fails and ends the sequence at once.
    centred = {name: figure - _median(figure - values[name]) for name, figure in training.items()}
    value, bound, guess = (
        bounds(Evidence(figures, covariances), run.groups, level)
        for figures, level in ((values, None), (values, confidence), (centred, None))
    )
    return {
        n: Column(1 if n in GAPS else -1, value[n], bound[n], guess[n], float(_median(abs(bound[n] - value[n]))) or 1.0)
        for n in value
    }


def passing(table: Mapping[str, Column], limits: Mapping[str, float], *, in_sequence: bool) -> list[int]:
    """The models that qualify. The report's script follows this function line for line."""
    count = len(table["recall"].value)
    holds, safety = np.ones(count, bool), np.full(count, np.inf)
    for name, limit in limits.items():
        column = table[name]
        holds &= column.sign * (limit - column.bound) >= 0
        safety = np.minimum(safety, np.nan_to_num(column.sign * (limit - column.guess) / column.scale, nan=-1e9))
    if not in_sequence:
        return np.flatnonzero(holds).tolist()
    return sorted(takewhile(lambda i: holds[i], np.argsort(-safety, kind="stable").tolist()))


def best(models: list[Entry], maximize: str) -> Entry:
    """The first of the models with the highest validation figure."""
    return max(models, key=lambda model: model.validation[maximize] or 0)


def choose(
    run: Run, limits: Mapping[str, float], maximize: str, confidence: float | None, model: str | None
) -> tuple[Entry, dict[str, float]]:
    """The chosen model, and its bound on each limited figure."""
    table, ids = columns(run, confidence), [entry.id for entry in run.models]
    if unknown := [name for name in limits if name not in table]:
        raise InputError(f"limits.{unknown[0]} names no group of this run. The groups are: {', '.join(run.groups)}.")
    if model is not None and model not in ids:
        raise InputError(f"There is no model {model} in {run.folder.summary}. Its ids run from {ids[0]} to {ids[-1]}.")
    qualified = passing(table, limits, in_sequence=confidence is not None and model is None)
    if model is not None and ids.index(model) not in qualified:
        reach = ", ".join(f"{name} may be {table[name].bound[ids.index(model)]:.3f}" for name in limits)
        raise NoModelError(f"Model {model} does not meet the limits: {reach}.")
    if not qualified:
        raise NoModelError(_diagnose(table, columns(run, None), limits, confidence))
    chosen = run.models[ids.index(model)] if model else best([run.models[i] for i in qualified], maximize)
    return chosen, {name: float(table[name].bound[ids.index(chosen.id)]) for name in limits}


def _diagnose(
    table: Mapping[str, Column], plain: Mapping[str, Column], limits: Mapping[str, float], confidence: float | None
) -> str:
    def tightest(name: str, others: Mapping[str, float]) -> float | None:
        sign, bound = table[name].sign, table[name].bound
        options = (sign * step / 1000 for step in sorted({math.ceil(sign * b * 1000) for b in bound[~np.isnan(bound)]}))
        return next(
            (o for o in options if passing(table, {**others, name: o}, in_sequence=confidence is not None)), None
        )

    lines = ["No model meets the limits" + (f" with {confidence:.0%} confidence." if confidence else ".")]
    for others, how in ((limits, "with the other limits as they are"), ({}, "even on its own")):
        found = {name: tightest(name, others) for name in limits}
        binding = {n: t for n, t in found.items() if t is not None and table[n].sign * (t - limits[n]) > 0}
        lines += [
            f"limits.{n}={limits[n]:g} binds: the tightest that can be met{f' {how}' * (len(limits) > 1)} is {t:g}."
            for n, t in binding.items()
        ]
        if binding:
            break
    else:
        lines.append("The limits bind together, or a figure is undefined: loosening any one of them is not enough.")
    if confidence and (close := passing(plain, limits, in_sequence=False)):
        margins = ", ".join(f"{table[name].scale:.3f} for {name}" for name in limits)
        lines.append(
            f"The cause is too little data: {len(close)} models meet the limits on validation rows, but the margin of "
            f"error is about {margins}. Add labels, lower the confidence, or set confidence=null to trust the figures."
        )
    else:
        lines.append(
            "The cause is the models, not the amount of data: no model found comes close, "
            "even on its validation figures."
        )
    return "\n".join(lines)


def _median(values: np.ndarray) -> np.ndarray:
    """Over the models. An undefined figure counts as zero."""
    return np.median(np.nan_to_num(values), axis=0)

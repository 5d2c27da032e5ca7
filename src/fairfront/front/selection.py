"""Choosing the best model whose limits hold on new traffic, and saying what it promises."""

import difflib
import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from fairfront.data.profile import Profile
from fairfront.errors import FairfrontError, InputError
from fairfront.front.advice import advise
from fairfront.front.budgets import models_at, step_of
from fairfront.front.chance import beats_chance
from fairfront.front.findings import levelled_down
from fairfront.front.limits import Limitable, Limits, best, columns, group_floors, is_share, passing, tabulate_bounds
from fairfront.front.run import Entry, Run, groups_of, measures_of
from fairfront.measures import RANKINGS, Figures, Measure, defined
from fairfront.measures.evidence import Bounds, Evidence
from fairfront.options import Confidence, Positive, Share, leaves


class NoModelError(FairfrontError):
    """No model meets the limits."""


@dataclass(frozen=True, kw_only=True)
class SelectOptions:
    limits: dict[str, Any] = field(default_factory=dict)  # name: number or None; "recall_of" holds group: number
    maximize: str = "recall"
    confidence: Confidence | None = 0.95
    id: str | None = None
    budget: Share | None = None
    per_day: Positive | None = None
    remove: Share | None = None

    def __post_init__(self) -> None:
        if self.budget is not None and self.per_day is not None:
            raise InputError("budget and per_day both say how much to flag. Give one of them.")
        self.given()

    def given(self) -> dict[str, float]:
        """The limits that are set, by their dotted names."""
        limits = {name: limit for name, limit in leaves(self.limits) if limit is not None}
        for name, limit in limits.items():
            if isinstance(limit, bool) or not (isinstance(limit, int | float) and math.isfinite(limit)):
                raise InputError(f"limits.{name}={limit} is not allowed: expected a number, such as 0.05.")
        return {name: float(limit) for name, limit in limits.items()}


@dataclass(frozen=True)
class Tier:
    """The flags that lead to one action: "remove" is above its own threshold, and "moderate" between the two."""

    budget: float
    threshold: float
    validation: Figures
    test: Figures
    groups: dict[str, dict[str, Figures]]
    bounds: Figures


@dataclass(frozen=True)
class Description:
    """`detector.json`. `validation` is what the detector promises."""

    id: str
    threshold: float
    validation: Figures
    test: Figures
    groups: dict[str, dict[str, Figures]]
    budget: float
    maximize: str
    confidence: float | None
    limits: dict[str, float]
    bounds: dict[str, float]  # on the limited figures
    method: str
    seed: int
    data: Profile
    warnings: list[str] = field(default_factory=list)
    view: str = "hindsight"
    worst: Figures = field(default_factory=dict)  # the bound on every figure that has one, limited or not
    flag_range: tuple[float, float] | None = None  # of the share flagged, two-sided
    tiers: dict[str, Tier] = field(default_factory=dict)
    plugins: dict[str, Measure] = field(default_factory=dict)
    levels: dict[str, dict[str, dict[str, Figures]]] = field(default_factory=dict)
    strongest: Entry | None = None  # the model that no limits would give at this budget
    caveats: list[str] = field(default_factory=list)  # `data.caveats()`, for those who read the file

    def __post_init__(self) -> None:
        if not (0 <= self.budget <= 1 and math.isfinite(self.threshold)):
            raise ValueError("budget must be a share, and threshold a number")

    @property
    def promised(self) -> float:
        """The share of rows that it expects to flag."""
        rate = self.validation.get("flag_rate")
        return self.budget if rate is None else rate

    @property
    def measures(self) -> dict[str, Measure]:
        floors = {name: measure for name, (measure, _) in group_floors(groups_of(self.data)).items()}
        return measures_of(self.data, self.plugins, self.validation) | floors


def describe(run: Run, options: SelectOptions) -> Description:
    """Choose a model, or say what would let one be chosen."""
    summary, limits, confidence = run.summary, options.given(), options.confidence
    check_terms(options, summary.data, summary.measures, summary.plugins)
    asked, words = _budget(run, options)
    step = step_of(run, asked, words)
    table, models = columns(run, confidence, asked), models_at(run, run.evidence, step)
    _check_id(run, options.id)
    goal, index = summary.measures[options.maximize], _choose(run, table, models, options, step)
    model, strongest = models[index], best(models, goal)
    budget = float(run.evidence.budgets[step])
    budget = (model.validation["flag_rate"] or 0) if math.isnan(budget) else budget
    tiers = _tiers(run, index, step, budget, options)
    spent = Bounds(run.evidence, groups_of(summary.data), [step]).ends("flag_rate", confidence and (1 + confidence) / 2)
    return Description(
        id=model.id,
        threshold=model.threshold,
        validation=model.validation,
        test=model.test,
        groups=model.groups,
        budget=budget,
        maximize=options.maximize,
        confidence=confidence,
        limits=limits,
        bounds={name: float(table[name].bound[index]) for name in limits},
        method=summary.method,
        seed=summary.seed,
        data=summary.data,
        warnings=[
            *_chance(run, model),
            *levelled_down(strongest, model),
            *_cautions(run, model, table, limits, tiers),
            *_spending(model, budget, asked, words),
            *summary.notes,
        ],
        view=summary.data.view,
        worst={name: defined(column.bound[index]) for name, column in table.items()},
        flag_range=(float(spent[0][index, 0, -1]), float(spent[1][index, 0, -1])) if confidence else None,
        tiers=tiers,
        plugins=summary.plugins,
        levels=model.levels,
        strongest=strongest,
        caveats=summary.data.caveats(),
    )


def check_terms(
    options: SelectOptions, data: Profile, measures: Mapping[str, Measure], plugins: Collection[str]
) -> None:
    """Refuse a limit or a goal that no run with these `measures` could answer."""
    groups, goals = groups_of(data), [name for name, measure in measures.items() if measure.sign]
    known = [*(name for name in goals if name not in RANKINGS), "group_recall"]
    for name, limit in options.given().items():
        if name.startswith("recall_of."):
            if name not in group_floors(groups):
                raise InputError(f"limits.{name} names no group. The groups are: {', '.join(groups.names)}.")
        elif name not in known:
            close = "".join(f"Did you mean limits.{word}? " for word in difflib.get_close_matches(name, known, n=1))
            raise InputError(f"There is no key limits.{name}. {close}Choose from: {', '.join(known)}, recall_of.GROUP.")
        if is_share(name, plugins) and not 0 <= limit <= 1:
            raise InputError(f"limits.{name}={limit:g} is not allowed: expected a share from 0 to 1, such as 0.05.")
    if options.maximize not in goals:
        raise InputError(f"maximize={options.maximize} is not allowed: choose from {', '.join(goals)}.")


def _budget(run: Run, options: SelectOptions) -> tuple[float | None, str]:
    """The share to flag that was asked for, if any, and the key that asked."""
    if options.per_day is None:
        return options.budget, "" if options.budget is None else f"budget={options.budget:g}"
    asked, daily = f"per_day={options.per_day:g}", run.summary.data.per_day
    if not daily:
        raise InputError(f"{asked} needs a run on a table with dates. Give a share instead, as in budget=0.02.")
    if options.per_day >= daily:
        raise InputError(f"{asked} would flag everything: about {round(daily, 2):,g} reviews arrive a day. Lower it.")
    return options.per_day / daily, asked


def _check_id(run: Run, id: str | None) -> None:
    ids = [model.id for model in run.models]
    if id is not None and id not in ids:
        raise InputError(f"There is no model {id} in {run.folder.summary}. Its ids run from {ids[0]} to {ids[-1]}.")


def _choose(run: Run, table: Mapping[str, Limitable], models: list[Entry], options: SelectOptions, step: int) -> int:
    limits, ids = options.given(), [model.id for model in models]
    if refused := [name for name in limits if table[name].refusal]:
        raise NoModelError(f"limits.{refused[0]} cannot be certified. {table[refused[0]].refusal}")
    qualified = passing(table, limits)
    if options.id is not None:
        if (index := ids.index(options.id)) not in qualified:
            reach = ", ".join(f"{name} may be {table[name].bound[index]:.3f}" for name in limits)
            raise NoModelError(f"Model {options.id} does not meet the limits: {reach}.")
        return index
    if not qualified:
        raise NoModelError(advise(run, table, limits, options.confidence, step))
    if all(models[i].validation[options.maximize] is None for i in qualified):
        raise InputError(f"maximize={options.maximize} is undefined for these models. Choose another figure.")
    return ids.index(best([models[i] for i in qualified], run.summary.measures[options.maximize]).id)


def _tiers(run: Run, index: int, step: int, budget: float, options: SelectOptions) -> dict[str, Tier]:
    if options.remove is None:
        return {}
    evidence, stricter = run.evidence, step_of(run, options.remove, f"remove={options.remove:g}")
    removed = float(evidence.budgets[stricter])
    if options.remove >= budget or removed >= budget:
        raise InputError(f"remove={options.remove:g} must be under the budget of {budget:.4g}, of which it is a part.")

    def tier(source: Evidence, at: int, share: float) -> Tier:
        model, measures = models_at(run, source, at)[index], run.summary.measures
        own = [name for name, measure in measures.items() if measure.on_flags and name not in run.summary.plugins]
        bounds = tabulate_bounds(run, Bounds(source, groups_of(run.summary.data), [at]), options.confidence, own)
        trusted = run.summary.data.certifies or options.confidence is None
        worst = {n: defined(b[index, 0]) if trusted or not m.needs_labels else None for n, (m, b) in bounds.items()}
        validation, test = ({name: figures[name] for name in own} for figures in (model.validation, model.test))
        groups = {
            part: {group: {name: figures[name] for name in own if name in figures} for group, figures in each.items()}
            for part, each in model.groups.items()
        }
        return Tier(share, model.threshold, validation, test, groups, worst)

    return {
        "remove": tier(evidence, stricter, removed),
        "moderate": tier(evidence.between(step, stricter), 0, round(budget - removed, 12)),
    }


def _chance(run: Run, model: Entry) -> list[str]:
    if model.test["auroc"] is None:
        labelled = run.evidence.test.totals[..., 1:3].any()  # if not, the run has a note that says so
        return ["The test rows lack spam or genuine ones, so they confirm nothing."] if labelled else []
    if beats_chance(model.test, run.evidence.test.totals):
        return []
    return [
        f"This detector is no better than chance on the test rows: its AUROC is {model.test['auroc']:.2f}, and it "
        f"flags {model.test['recall']:.1%} of spam against {model.test['fpr']:.1%} of genuine ones. "
        "Do not act on its flags before an audit on fresh labels shows otherwise."
    ]


def _cautions(
    run: Run, model: Entry, table: Mapping[str, Limitable], limits: Limits, tiers: dict[str, Tier]
) -> list[str]:
    cautions = []
    if not run.summary.data.certifies and any(table[name].measure.needs_labels for name in limits):
        cautions.append("The limits were met on the labelled rows only, and say nothing of the rest of the traffic.")
    if any(table[name].measure.figure == "ndcg" for name in limits):
        rows = run.evidence.validation.totals[..., 1:3].sum()
        cautions.append(
            f"NDCG rises with the length of a ranking, so the limit on the ranking gap holds for rankings of about "
            f"{rows:,.0f} {run.summary.data.unit}s, as in validation. The gap is usually wider in shorter ones."
        )
    for name, limit in limits.items() if tiers else ():
        bound = tiers["remove"].bounds.get(name)
        if table[name].measure.figure and bound is not None and table[name].measure.sign * (limit - bound) < 0:
            cautions.append(
                f"limits.{name}={limit:g} holds for all flags together. "
                f"Among removals alone, the {table[name].measure.title} may be {bound:.3f}."
            )
    return cautions


def _spending(model: Entry, budget: float, asked: float | None, words: str) -> list[str]:
    spent = model.validation["flag_rate"] or 0
    notes = []
    if asked is not None and not math.isclose(asked, budget, rel_tol=1e-3):
        notes.append(f"{words} is rounded down to a budget of {budget:.4g}, the nearest that the run has figures for.")
    if abs(spent - budget) > budget / 10:
        notes.append(f"It flags {spent:.2%} for a budget of {budget:.2%}, as validation has tied scores or few rows.")
    return notes

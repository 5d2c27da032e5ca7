"""A table made ready for training: its parts, the recipe that built them, and a profile for people."""

from dataclasses import dataclass, replace
from itertools import cycle

import numpy as np

from fairfront.data.division import Division, divide, without_late_dates
from fairfront.data.graph import Graph, Part
from fairfront.data.groups import assign_groups, fit_groups, levels_of_groups, too_small
from fairfront.data.labels import kind_of_labels
from fairfront.data.leaks import find_leaks
from fairfront.data.options import DatasetOptions
from fairfront.data.profile import Profile
from fairfront.data.recipe import GIVEN_SCORE, Recipe, fit_recipe
from fairfront.data.records import Records
from fairfront.data.replay import as_of_today, replay
from fairfront.data.reviews import Reviews, load_reviews
from fairfront.data.splits import PARTS, slices_of_time
from fairfront.errors import InputError
from fairfront.features.tracker import earlier
from fairfront.tables import stamps_of

_PERIODS = 4  # of each part that measures; their spread shows the drift
_RECENT = 0.1  # the share of the table that stands for today's traffic
# A label's emphasis falls to 1/e after this many later labels, times the square root of all their number.
_MEMORY, _FRESH_MEMORY = 160, 80


@dataclass(frozen=True)
class Dataset:
    train: Part
    validation: Part
    test: Part
    recipe: Recipe
    profile: Profile
    split: np.ndarray  # (rows,) index in PARTS, in the input's order; -1 is in no part
    fresh: Part | None  # all labels, if the exported model is to be brought up to date
    budget: float  # the spam rate
    given: np.ndarray | None = None  # (rows,) the score of a detector that exists, as a model reads it
    given_flags: np.ndarray | None = None
    recent: Part | None = None  # with `fresh`: unlabelled traffic like tomorrow's, on which that model is calibrated

    @property
    def parts(self) -> dict[str, Part]:
        return dict(zip(PARTS, (self.train, self.validation, self.test), strict=True))

    @property
    def groups(self) -> tuple[str, ...]:
        return self.recipe.groups


def load_dataset(data: object, options: DatasetOptions) -> Dataset:
    return make_dataset(load_reviews(data, options), options)


def make_dataset(reviews: Reviews, options: DatasetOptions) -> Dataset:
    reviews = without_late_dates(reviews)
    records, live = reviews.records, reviews.live
    cluster = records.authors() if reviews.kind == "reviews" else np.arange(records.rows)
    # In hindsight under split=time, each stage sees only the reviews written up to its end.
    staged = divide(reviews, None, cluster, options) if options.split == "time" and not live else None
    stages = [staged.part <= k for k in range(3)] if staged else [np.ones(records.rows, bool)]
    views = [records if seen.all() else records.take(np.flatnonzero(seen)) for seen in stages]
    if staged and "score" in records.values:
        raise InputError("data.columns.score cannot be split by time in hindsight. Leave view or split out.")
    rule = fit_groups(options.groups, views[0], live=live)
    counts = None
    if live:
        owners = {"activity": records.ids["user_id"], "popularity": records.ids["product_id"]}
        counts = {by: earlier(owners[by].codes, records.values["date"]) + 1 for by in {"activity", *rule.bands}}
    groups, names = assign_groups(rule, views, counts)
    division = staged or divide(reviews, groups[0], cluster, options)

    training = np.where(division.counted & (division.part == 0), division.labels, -1)
    _refuse_backwards(records, training, reviews.roles.columns)
    leaks, notes = find_leaks(records, training, chosen=options.data.features is not None)
    views = [replace(v, features={name: c for name, c in v.features.items() if name not in leaks}) for v in views]
    recipe = fit_recipe(reviews.kind, views[0], reviews.roles.columns, rule, names, training[stages[0]])
    recipe.reading = reviews.reading
    if counts:
        graphs = [replay(replace(reviews, records=views[0]), recipe, division, groups[0], counts["activity"] - 1)]
    else:
        graphs = [recipe.graph(views[0], groups[0], training[stages[0]])]
        graphs += [recipe.graph(view, group) for view, group in zip(views[1:], groups[1:], strict=True)]
    parts = [_part(reviews, division, *stage) for stage in zip(range(3), cycle(graphs), cycle(stages))]

    whole, sizes = graphs[-1], {name: _counts(part, names) for name, part in zip(PARTS, parts, strict=True)}
    complete = (records.values["label"] >= 0).all()
    lines = whole.table.x if whole.table else whole.own.x if complete else whole.lines(np.arange(len(whole)))
    profile = Profile(
        source=records.name,
        unit="review" if reviews.kind == "reviews" else "node",
        sha256=records.fingerprint(),
        totals=_totals(records, whole),
        split=division.how,
        grouping=rule.describe(),
        aware=rule.aware,
        counts=sizes,
        notes=(
            *notes,
            *reviews.notes,
            *_notes(reviews, recipe, division),
            *too_small(sizes["validation"], " in validation"),
        ),
        view=recipe.view,
        labels=kind_of_labels(records, lines, cluster, options.seed),
        columns=reviews.roles.listing | dict.fromkeys(leaks, "left out: it is a likely leak of the label"),
        factors=levels_of_groups(rule, views[-1], groups[-1], len(names), counts),
        per_day=_per_day(records),
        spans=_spans(records, division) if live else {},
    )
    split = np.full(reviews.size, -1, np.int8)
    split[reviews.positions] = division.part
    # Only a weighted sample, if there is one, knows the traffic's spam rate.
    rated = parts[1] if parts[1].weights is not None and parts[0].weights is None else parts[0]
    given = whole.own.x[:, whole.own.names.index(GIVEN_SCORE)].copy() if "score" in recipe.columns else None
    flags = records.values["flag"] == 1 if "flag" in records.values else None
    fresh, recent = None, None
    if counts and division.ordered:
        fresh, recent = _fresh(reviews, recipe, division, whole, counts["activity"] - 1)
    budget = float(np.average(rated.labels, weights=rated.weights))
    return Dataset(parts[0], parts[1], parts[2], recipe, profile, split, fresh, budget, given, flags, recent)


def _part(reviews: Reviews, division: Division, k: int, graph: Graph, seen: np.ndarray) -> Part:
    values = reviews.records.values
    rows, traffic = (np.flatnonzero(m[seen]) for m in (division.counted & (division.part == k), division.traffic[k]))
    weights = values["weight"][seen][rows] if "weight" in values else None
    return Part(
        graph,
        rows,
        division.labels[seen][rows],
        weights=weights if weights is not None and len(rows) and (weights > 0).all() else None,
        traffic=traffic,
        periods=slices_of_time(values["date"][traffic], _PERIODS) if k and reviews.live else None,
        emphasis=None if k else _emphasis(graph, rows, _MEMORY if reviews.live else None),
    )


def _fresh(
    reviews: Reviews, recipe: Recipe, division: Division, graph: Graph, written: np.ndarray
) -> tuple[Part, Part]:
    day, rows = reviews.records.values["date"], np.flatnonzero(division.labels >= 0)
    latest = np.arange(np.searchsorted(day, day[int((1 - _RECENT) * len(day))]), len(day))
    today = as_of_today(reviews, recipe, graph, written, latest)
    return (
        Part(graph, rows, division.labels[rows], emphasis=_emphasis(graph, rows, _FRESH_MEMORY)),
        Part(today, rows[:0], division.labels[:0], traffic=np.arange(len(latest))),
    )


def _emphasis(graph: Graph, rows: np.ndarray, memory: float | None) -> np.ndarray | None:
    """One reviewer's labels mostly agree, so a prolific one is overfitted; and old labels say less of tomorrow."""
    sizes = np.bincount(graph.cluster)[graph.cluster[rows]]
    if memory:
        return sizes**-0.3 * np.exp(np.linspace(-(len(rows) ** 0.5) / memory, 0, len(rows)))
    return sizes**-0.3 if sizes.max() > 1 else None


def _counts(part: Part, groups: list[str]) -> dict[str, dict[str, int]]:
    counts = part.counts(len(groups)).tolist()
    return {group: {"genuine": genuine, "spam": spam} for group, (genuine, spam) in zip(groups, counts, strict=True)}


def _refuse_backwards(records: Records, training: np.ndarray, columns: dict[str, str]) -> None:
    if "score" in columns:
        spam, genuine = (records.values["score"][training == k] for k in (1, 0))
        if (spam > np.median(genuine)).mean() < (spam < np.median(genuine)).mean() - 2 / len(spam) ** 0.5:
            raise InputError(
                f"Column {columns['score']!r} is lower for spam than for genuine rows. "
                "A detector's score must be high for spam: negate the column, or name another."
            )


def _totals(records: Records, graph: Graph) -> dict[str, int]:
    labels = records.values["label"]
    totals = {"labelled": int((labels >= 0).sum()), "spam": int((labels == 1).sum())}
    if "user_id" not in records.ids:
        return {"nodes": records.rows, "edges": graph.edges.shape[1], **totals}
    reviewers, products = (len(records.ids[role].keys) for role in ("user_id", "product_id"))
    return {"reviews": records.rows, "reviewers": reviewers, "products": products, **totals}


def _per_day(records: Records) -> float | None:
    day = records.values.get("date", np.empty(0))
    if not len(day := day[~np.isnan(day)]):
        return None
    first, last = np.floor(np.quantile(day[:: 1 + len(day) // 50_000], [1 - _RECENT, 0.999], method="lower"))
    return float(((day >= first) & (day < last + 1)).sum() / (last + 1 - first))


def _spans(records: Records, division: Division) -> dict[str, tuple[str, str]]:
    days = {name: records.values["date"][rows] for name, rows in zip(PARTS, division.traffic, strict=True)}
    ends = {name: stamps_of(np.floor(day[[0, -1]])) for name, day in days.items() if len(day)}
    return {name: (str(first), str(last)) for name, (first, last) in ends.items()}


def _notes(reviews: Reviews, recipe: Recipe, division: Division) -> list[str]:
    notes = []
    if absent := [role for role in ("rating", "date") if role not in recipe.ranges and recipe.kind == "reviews"]:
        notes.append(f"No varying {' or '.join(absent)} was found, so the features that need one are left out.")
    if recipe.gaps:
        notes.append(f"Empty cells in {', '.join(recipe.gaps)} count as a typical value, and a feature marks them.")
    if (author := reviews.records.ids.get("user_id")) and (anonymous := int((author.codes < 0).sum())):
        notes.append(f"{anonymous:,} reviews are anonymous, and each counts as its author's only one.")
    if reviews.live and not division.ordered:
        notes.append("The rows that measure are no later than those that train, so new reviews may do somewhat worse.")
    return notes

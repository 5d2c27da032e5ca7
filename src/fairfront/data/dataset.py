"""A table made ready for training: its three parts, the recipe that built them, and a profile for people."""

from dataclasses import dataclass, replace
from itertools import cycle

import numpy as np

from fairfront.data.graph import Part
from fairfront.data.groups import assign_groups, fit_groups, too_small
from fairfront.data.leaks import LEAK, agreement
from fairfront.data.options import DataOptions, GroupOptions
from fairfront.data.reading import Source, locate, read_for_training
from fairfront.data.recipe import Recipe, fit_recipe
from fairfront.data.records import Records
from fairfront.data.splits import PARTS, split_by_cluster, split_by_time
from fairfront.data.synthetic import synthetic_reviews
from fairfront.errors import InputError
from fairfront.options import listed


@dataclass(frozen=True)
class Profile:
    source: str
    unit: str  # "review" or "node"
    sha256: str
    totals: dict[str, int]
    split: str
    grouping: str
    aware: bool
    counts: dict[str, dict[str, dict[str, int]]]  # part: group: "genuine" or "spam": labelled rows
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Dataset:
    train: Part
    validation: Part
    test: Part
    recipe: Recipe
    profile: Profile
    split: np.ndarray  # (rows,) index in PARTS, in the input's order; -1 is in no part

    @property
    def parts(self) -> dict[str, Part]:
        return dict(zip(PARTS, (self.train, self.validation, self.test), strict=True))

    @property
    def groups(self) -> tuple[str, ...]:
        return self.recipe.groups


def load_dataset(data: object, options: DataOptions, grouping: GroupOptions, split: str, seed: int) -> Dataset:
    """Read `data`, or the file that the keys name, or else synthetic reviews."""
    located = locate(data, options)
    source = located or Source("reviews", synthetic_reviews(options.size, seed))
    records, columns, ignored = read_for_training(source, options, listed(grouping.column))
    order = records.order()
    records, unit = records.take(order), "review" if source.kind == "reviews" else "node"
    labels = records.values["label"]
    _refuse_one_class(labels, f"in column {columns['label']!r}")

    part, how = _given_split(records, columns, order, by_time=split == "time")
    # Under split=time each stage sees only the reviews written up to its end.
    stages = [part <= k for k in range(3)] if split == "time" and part is not None else [np.ones(records.rows, bool)]
    views = [records if seen.all() else records.take(np.flatnonzero(seen)) for seen in stages]
    rule = fit_groups(grouping, views[0])
    groups, names = assign_groups(rule, views)
    if part is None:
        cluster = records.ids["user_id"].codes if unit == "review" else np.arange(records.rows)
        part, how = split_by_cluster(cluster, groups[0], labels, seed), f"by {'reviewer' if unit == 'review' else unit}"
    for k in (0, 1):
        _refuse_one_class(labels[part == k], f"in the {PARTS[k]} part")

    training = np.where(part == 0, labels, -1)
    leaks, notes = _leaks(records, training, chosen=options.features is not None)
    features = {name: column for name, column in views[0].features.items() if name not in leaks}
    recipe = fit_recipe(source.kind, replace(views[0], features=features), columns, rule, names)
    graphs = [recipe.graph(views[0], groups[0], training[stages[0]])]
    graphs += [recipe.graph(view, group) for view, group in zip(views[1:], groups[1:], strict=True)]
    parts = []
    for k, graph, seen in zip(range(3), cycle(graphs), cycle(stages)):
        rows = np.flatnonzero((part[seen] == k) & (labels[seen] >= 0))
        parts.append(Part(graph, rows, labels[seen][rows]))

    counts = {name: _counts(p, names) for name, p in zip(PARTS, parts, strict=True)}
    profile = Profile(
        source=records.name if located else "synthetic reviews",
        unit=unit,
        sha256=records.fingerprint(),
        totals=_totals(records, graphs[-1].edges.shape[1]),
        split=how,
        grouping=rule.describe(),
        aware=rule.aware,
        counts=counts,
        notes=(*notes, *_notes(records, recipe, ignored, counts["validation"])),
    )
    in_input_order = np.empty_like(part)
    in_input_order[order] = part
    return Dataset(parts[0], parts[1], parts[2], recipe, profile, in_input_order)


def _given_split(
    records: Records, columns: dict[str, str], order: np.ndarray, *, by_time: bool
) -> tuple[np.ndarray | None, str]:
    """The split that the table's own column, or its dates, give; and how it was made."""
    if "split" not in columns:
        return split_by_time(records.values.get("date")) if by_time else None, "by time"
    part, column = records.values["split"], columns["split"]
    if by_time:
        raise InputError(f"split=time conflicts with column {column!r}: add data.ignore={column}.")
    if (lost := (part < 0) & (records.values["label"] >= 0)).any():
        raise InputError(f"Column {column!r} is empty in row {order[lost].min() + 1}, which has a label. Fill it in.")
    return part, "as given in the table"


def _counts(part: Part, groups: list[str]) -> dict[str, dict[str, int]]:
    counts = part.counts(len(groups)).tolist()
    return {group: {"genuine": genuine, "spam": spam} for group, (genuine, spam) in zip(groups, counts, strict=True)}


def _refuse_one_class(labels: np.ndarray, where: str) -> None:
    spam, genuine = (int((labels == k).sum()) for k in (1, 0))
    if not (spam and genuine):
        raise InputError(
            f"Training needs labels of both classes, but there are {spam} spam and {genuine} genuine {where}."
        )


def _leaks(records: Records, training: np.ndarray, *, chosen: bool) -> tuple[list[str], list[str]]:
    """Name the columns that copy the label. Those that the user did not ask for by name are left out."""
    found = {name: share for name, c in records.features.items() if (share := agreement(c, training)) >= LEAK}
    outcome = (
        "It is used because data.features lists it."
        if chosen
        else "It is left out; list it in data.features to use it."
    )
    notes = [
        f"Column {name!r} is a likely leak: alone it predicts the training labels with {share:.1%} balanced accuracy. "
        f"{outcome}"
        for name, share in found.items()
    ]
    return [] if chosen else list(found), notes


def _totals(records: Records, edges: int) -> dict[str, int]:
    labels = records.values["label"]
    totals = {"labelled": int((labels >= 0).sum()), "spam": int((labels == 1).sum())}
    if "user_id" not in records.ids:
        return {"nodes": records.rows, "edges": edges, **totals}
    reviewers, products = (len(records.ids[role].keys) for role in ("user_id", "product_id"))
    return {"reviews": records.rows, "reviewers": reviewers, "products": products, **totals}


def _notes(records: Records, recipe: Recipe, ignored: list[str], validation: dict[str, dict[str, int]]) -> list[str]:
    notes = [f"Ignored columns: {', '.join(ignored)}. Add any to data.features to use it."] if ignored else []
    if absent := [role for role in ("rating", "date") if role not in recipe.ranges and recipe.kind == "reviews"]:
        notes.append(f"No varying {' or '.join(absent)} was found, so the features that need one are left out.")
    if recipe.gaps:
        notes.append(f"Empty cells in {', '.join(recipe.gaps)} count as a typical value, and a feature marks them.")
    return notes + too_small(validation, " in validation")

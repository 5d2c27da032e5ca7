"""A table made ready for training: its three parts, the recipe that built them, and a profile for people."""

from dataclasses import dataclass, replace

import numpy as np

from fairfront.data.graph import Part
from fairfront.data.groups import fit_groups, recode
from fairfront.data.leaks import LEAK, agreement
from fairfront.data.options import DataOptions, GroupOptions
from fairfront.data.reading import Source, locate, read_for_training
from fairfront.data.recipe import Recipe, fit_recipe
from fairfront.data.records import Records
from fairfront.data.splits import PARTS, split_by_cluster, split_by_time
from fairfront.data.synthetic import synthetic_reviews
from fairfront.errors import InputError
from fairfront.options import listed

FEW = 30  # validation rows of one class in one group; a rate on fewer has a standard error of up to 0.09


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
    records = records.take(order)
    labels = records.values["label"]
    _refuse_one_class(labels, f"in column {columns['label']!r}")

    part, how = records.values.get("split"), "given in the table"
    if split == "time":
        if part is not None:
            raise InputError(
                f"split=time conflicts with column {columns['split']!r}: add data.ignore={columns['split']}."
            )
        part, how = split_by_time(records.values.get("date")), "by time"
    # Under split=time each stage sees only the reviews written up to its end.
    visible = (
        [np.flatnonzero(part <= k) for k in range(3)]
        if split == "time" and part is not None
        else [np.arange(records.rows)]
    )
    views = [records.take(rows) if len(rows) < records.rows else records for rows in visible]
    rule = fit_groups(grouping, views[0])
    assigned = [rule.assign(view) for view in views]
    names = list(dict.fromkeys(name for _, present in assigned for name in present))
    if len(names) < 2:
        raise InputError(
            f"All rows fall in one group ({rule.describe()}), so there is no gap to measure. Set groups.column or groups.by."
        )
    groups = [recode(group, present, tuple(names)) for group, present in assigned]
    if part is None:
        cluster = records.ids["user_id"].codes if source.kind == "reviews" else np.arange(records.rows)
        part, how = (
            split_by_cluster(cluster, groups[0], labels, seed),
            "by reviewer" if source.kind == "reviews" else "by node",
        )
    if ((part < 0) & (labels >= 0)).any():
        row = order[(part < 0) & (labels >= 0)].min() + 1
        raise InputError(
            f"Column {columns['split']!r} is empty for a labelled row (data row {row}). Fill it, or empty the label."
        )
    for k in (0, 1):
        _refuse_one_class(labels[part == k], f"in the {PARTS[k]} part")

    training = np.where(part == 0, labels, -1)
    leaks, notes = _leaks(records, training, chosen=options.features is not None)
    kept = replace(views[0], features={name: column for name, column in views[0].features.items() if name not in leaks})
    recipe = fit_recipe(source.kind, kept, columns, rule, names)
    graphs = [recipe.graph(views[0], groups[0], training[visible[0]])]
    graphs += [recipe.graph(view, group) for view, group in zip(views[1:], groups[1:], strict=True)]
    parts = []
    for k in range(3):
        graph, seen = graphs[k % len(graphs)], visible[k % len(graphs)]
        rows = np.flatnonzero((part[seen] == k) & (labels[seen] >= 0))
        parts.append(Part(graph, rows, labels[seen][rows]))

    counts = {
        name: {
            group: {"genuine": int(g), "spam": int(s)}
            for group, (g, s) in zip(names, p.counts(len(names)), strict=True)
        }
        for name, p in zip(PARTS, parts, strict=True)
    }
    profile = Profile(
        source=records.name if located else "synthetic reviews",
        unit="review" if source.kind == "reviews" else "node",
        sha256=records.fingerprint(),
        totals=_totals(records, graphs[-1].edges.shape[1]),
        split=how,
        grouping=rule.describe(),
        aware=rule.aware,
        counts=counts,
        notes=(*notes, *_notes(records, recipe, ignored, counts["validation"])),
    )
    return Dataset(parts[0], parts[1], parts[2], recipe, profile, part[np.argsort(order)])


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
        f"Column {name!r} is a likely leak: alone it predicts the training labels with {share:.1%} balanced accuracy. {outcome}"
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
    for group, count in validation.items():
        if min(count.values()) < FEW:
            notes.append(
                f"Group {group!r} is too small to measure well: {count['spam']} spam and {count['genuine']} genuine rows in validation."
            )
    return notes

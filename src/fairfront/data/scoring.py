"""Reading new rows, and their history, for a stored recipe."""

from dataclasses import dataclass, replace

import numpy as np

from fairfront.data.graph import Graph
from fairfront.data.groups import recode
from fairfront.data.options import DataOptions
from fairfront.data.reading import ROLES, Source, find_columns, locate, read_records
from fairfront.data.recipe import Recipe, returning_share
from fairfront.data.records import Records, mix
from fairfront.errors import InputError
from fairfront.tables import Text, open_table

NO_HISTORY = "none"


@dataclass(frozen=True)
class Unscored:
    graph: Graph
    rows: np.ndarray  # the graph's row for each input row, in input order
    ids: dict[str, Text]  # by the input's column names
    group: Text
    notes: list[str]


def load_for_scoring(recipe: Recipe, data: object, history: object, options: DataOptions) -> Unscored:
    source = locate(data, replace(options, kind=recipe.kind))  # type: ignore[arg-type]
    if source is None:
        raise InputError("There is nothing to score: set data.path.")
    if recipe.kind == "graph" and source.edges is None and recipe.linked:
        raise InputError("This detector was trained with edges: set data.edges (an empty file, if there are none).")
    new, columns = _read(recipe, source, options)
    records = new
    if history is None:
        _refuse_missing_history(new, recipe)
    elif not (isinstance(history, str) and history == NO_HISTORY):
        if recipe.kind == "graph":
            raise InputError("history applies to reviews. For a plain graph, score the whole node table.")
        earlier, _ = _read(recipe, Source(recipe.kind, history), options)
        records = new.followed_by(earlier.take(_not_among(earlier, new)))
    order = records.order()
    records, rows = records.take(order), np.argsort(order)[: new.rows]

    rule, codes, names = recipe.rule, np.full(new.rows, -1), list[str]()
    group = np.zeros(records.rows, np.int64)
    if len(records.groups) == len(rule.columns):
        group, names = rule.assign(records)
        codes = group[rows]
    elif not rule.by and len(new.groups) == len(rule.columns):
        codes, names = rule.assign(new)
    graph = recipe.graph(records, recode(group, names, recipe.groups) if rule.aware else np.zeros_like(group))
    named = Text(codes.astype(np.int32), np.array(names, object), np.arange(len(names), dtype=np.uint64))
    return Unscored(graph, rows, {columns[role]: ids for role, ids in new.ids.items()}, named, _surprises(new, recipe))


def _read(recipe: Recipe, source: Source, options: DataOptions) -> tuple[Records, dict[str, str]]:
    with open_table(source.table, options) as table:
        # Columns keep the names that they had in training, unless the user renames them or the table lacks them.
        inherited = {
            role: name
            for role, name in recipe.columns.items()
            if getattr(options.columns, role) is None and table.find(name)
        }
        options = replace(options, columns=replace(options.columns, **inherited))
        roles = [role for role in ROLES[recipe.kind] if role in recipe.columns or role.endswith("_id")]
        columns = find_columns(table, options, roles, ["user_id", "product_id", *recipe.ranges])
        features = {name: levels is None for name, levels in recipe.categories.items()}
        groups = [name for name in recipe.rule.columns if recipe.rule.aware or table.find(name)]
        return read_records(table, source, options, columns, features, groups), columns


def _refuse_missing_history(new: Records, recipe: Recipe) -> None:
    share = returning_share(new)
    if share < recipe.returning / 2:
        raise InputError(
            f"Only {share:.0%} of the reviews in {new.name} are by reviewers with another review there, against "
            f"{recipe.returning:.0%} in training, so regulars would be scored as newcomers. "
            f"Give their earlier reviews with history=FILE, or set history={NO_HISTORY} if there are none."
        )


def _surprises(new: Records, recipe: Recipe) -> list[str]:
    """Values of a kind that training never saw."""
    notes = [
        f"{count:,} empty cells in {name} count as a typical value; it had none in training."
        for name, column in (new.values | new.features).items()
        if isinstance(column, np.ndarray) and name not in recipe.gaps and (count := int(np.isnan(column).sum()))
    ]
    if "rating" in recipe.ranges:
        least, _, greatest = recipe.ranges["rating"]
        if count := int(((new.values["rating"] < least) | (new.values["rating"] > greatest)).sum()):
            notes.append(
                f"{count:,} ratings lie outside training's {least:g} to {greatest:g}, and count as its nearer end."
            )
    return notes


def _not_among(earlier: Records, new: Records) -> np.ndarray:
    """The rows of the history that are not also being scored, so that no review counts twice."""
    ids = [r.ids.get("review_id") for r in (earlier, new)]
    by_id = all(column is not None and (column.codes >= 0).all() for column in ids)
    # Ids alone would not do: two exports may each number their rows from 1.
    old, fresh = (
        mix([r.ids["user_id"], r.ids["product_id"], *([r.ids["review_id"]] if by_id else r.values.values())], r.rows)
        for r in (earlier, new)
    )
    # Identical rows cancel one for one.
    order, fresh = np.argsort(old), np.sort(fresh)
    old = old[order]
    copies = np.searchsorted(fresh, old, side="right") - np.searchsorted(fresh, old)
    return order[np.arange(len(old)) - np.searchsorted(old, old) >= copies]

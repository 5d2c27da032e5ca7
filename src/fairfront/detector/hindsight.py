"""Scoring in hindsight: one graph of the new rows and their history, in which each sees all the others."""

from dataclasses import replace

import numpy as np

from fairfront.data.groups import recode
from fairfront.data.hindsight import node_keys
from fairfront.data.recipe import Recipe, returning_share
from fairfront.data.records import Records, mix
from fairfront.detector.history import NO_HISTORY, check_spelling, is_future, same_reviews, without_groups
from fairfront.detector.reasons import hindsight_wording
from fairfront.detector.verdicts import Flagger, Verdicts
from fairfront.errors import InputError
from fairfront.tables import Text

_PASTED = 0.2  # the share of rows that repeat another, from which the repeats are no coincidence
_STRANGERS = (
    "These are not the nodes that were labelled in training, so no neighbour is known to be spam, "
    "and the stated figures may not hold."
)


def score_whole(flagger: Flagger, new: Records, history: Records | None, *, explain: bool) -> Verdicts:
    """A review that is dated in the future is left out of the others' graph, where it would age them all."""
    if "date" not in new.values:
        return _score(flagger, new, history, explain)
    if history and (future := is_future(history.values["date"])).any():
        history = history.take(np.flatnonzero(~future))
    verdicts, future = _score(flagger, new, history, explain), is_future(new.values["date"])
    if future.all() or not future.any():
        return verdicts
    present = _score(flagger, new.take(np.flatnonzero(~future)), history, explain)
    rows = np.argsort(future, kind="stable")
    return Verdicts.joined([present, verdicts.take(np.flatnonzero(future))]).take(np.argsort(rows))


def _score(flagger: Flagger, new: Records, history: Records | None, explain: bool) -> Verdicts:
    recipe, rule, records = flagger.recipe, flagger.recipe.rule, new
    if history and history.rows:
        check_spelling(new, history)
        records = new.followed_by(_in_known_groups(history.take(_not_among(history, new)), recipe))
    order = records.order()
    records, rows = records.take(order), np.argsort(order)[: new.rows]
    group, named = np.zeros(records.rows, np.int64), Text.repeated(None, new.rows)
    if len(records.groups) == len(rule.columns):
        codes, names = rule.assign(records)
        group, named = recode(codes, names, recipe.groups) if rule.aware else group, Text.of(names).take(codes[rows])
    graph = recipe.graph(records, group)
    verdicts = flagger.decide(graph, rows, named, hindsight_wording(recipe, records, graph) if explain else None)
    strange = recipe.known and recipe.linked and not recipe.known.recognises(node_keys(records), graph.own)
    return replace(verdicts, notes=(_STRANGERS,)) if strange else verdicts


def refuse_missing_history(new: Records, recipe: Recipe) -> None:
    share = returning_share(new)
    if share < recipe.returning / 2:
        raise InputError(
            f"Only {share:.0%} of the reviews in {new.name} are by reviewers with another review there, against "
            f"{recipe.returning:.0%} in training, so regulars would be scored as newcomers. "
            f"Give their earlier reviews with history=FILE, or set history={NO_HISTORY} if there are none."
        )


def refuse_pasted(new: Records) -> None:
    content = _identities(new)[new.ids["user_id"].codes >= 0]
    if (repeats := len(content) - len(np.unique(content))) >= max(2, _PASTED * new.rows):
        raise InputError(
            f"{repeats:,} of the {new.rows:,} rows of {new.name} repeat another's reviewer, product, rating and date, "
            "as if it was pasted twice. Remove the repeats, or count each as a review with data.repeats=keep."
        )


def _identities(records: Records) -> np.ndarray:
    values = [records.values[role] for role in ("rating", "date") if role in records.values]
    return mix([records.ids["user_id"], records.ids["product_id"], *values], records.rows)


def _not_among(history: Records, new: Records) -> np.ndarray:
    """The rows of the history that are not also being scored. Rows with the same content cancel one for one."""
    by_id, old = same_reviews(history, new), _identities(history)
    fresh = np.sort(_identities(new)[~same_reviews(new, history)])
    order = np.flatnonzero(~by_id)[np.argsort(old[~by_id])]
    old = old[order]
    copies = np.searchsorted(fresh, old, side="right") - np.searchsorted(fresh, old)
    return order[np.arange(len(old)) - np.searchsorted(old, old) >= copies]


def _in_known_groups(history: Records, recipe: Recipe) -> Records:
    """Where the history lacks a group's column, or has a value that training did not, the group is missing."""
    groups = dict(without_groups(history, recipe).groups)
    for name, column in history.groups.items():
        levels = recipe.rule.levels.get(name) or [
            g.removeprefix(f"{name}=") for n in recipe.groups for g in n.split(" & ")
        ]
        groups[name] = Text.of([*(level if level in levels else None for level in column.names), None]).take(
            column.codes
        )
    return replace(history, groups=groups)

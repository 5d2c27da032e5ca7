"""Labels as they come: in a second table, for some rows only, or for spam alone."""

from dataclasses import replace
from typing import Literal

import numpy as np

from fairfront.data.ids import read_ids, refuse_respelled
from fairfront.data.options import DataOptions
from fairfront.data.records import Records, mix
from fairfront.errors import InputError
from fairfront.tables import Table, Text, open_table

Kind = Literal["none", "complete", "random", "sample", "selected", "spam_only"]
_CURE = "Draw rows with `fairfront sample`, label them all, and give that file as data.labels."
CAVEATS = {
    "none": f"No row has a label, so only flag rates can be measured. {_CURE}",
    "selected": "The labelled rows differ from the rest, so they are no random sample: figures that need labels "
    f"describe those rows only, and can be far from the traffic's. {_CURE}",
    "spam_only": "Only spam is marked. Figures that need labels assume that every other row is genuine, and that the "
    f"marked spam is like the spam that nobody found. {_CURE}",
}
_MOST_ROWS, _BINS = 15_000, 8
_ALARM = 2.8  # standard errors
_LEAST_SHIFT = 0.02  # standard deviations; a large table would prove differences that move no figure
_SECOND = 1 / 86_400


def kind_of_labels(records: Records, x: np.ndarray, cluster: np.ndarray, seed: int) -> Kind:
    """What the labels can speak for. `x` is (rows, columns), and `cluster` numbers the reviewers."""
    labels = records.values.get("label", np.full(records.rows, -1))
    labelled = labels >= 0
    if not labelled.any():
        return "none"
    if "weight" in records.values and (records.values["weight"][labelled] > 0).any():
        return "sample"
    if only_spam(labels):
        return "spam_only"
    if labelled.all():
        return "complete"
    span = labelled_span(records.values.get("date"), labelled)
    rows = slice(None) if span.all() else span  # a slice copies nothing
    return "selected" if is_selective(x[rows], labelled[rows], cluster[rows], seed) else "random"


def only_spam(labels: np.ndarray) -> bool:
    return bool((labels == 1).any() and (labels < 0).any() and not (labels == 0).any())


def labelled_span(day: np.ndarray | None, labelled: np.ndarray) -> np.ndarray:
    """The rows from the first date with a label to the last, and those without a date."""
    if day is None or np.isnan(day[labelled]).all():
        return np.ones(len(labelled), bool)
    return ~((day < np.nanmin(day[labelled])) | (day > np.nanmax(day[labelled])))


def is_selective(x: np.ndarray, labelled: np.ndarray, cluster: np.ndarray, seed: int) -> bool:
    """Whether the columns of `x` tell the labelled rows from the rest.

    A two-sample test by classifier: an additive model of binned columns is fitted on half of the clusters and tested on
    the others, both ways round. Errors are clustered, so labels that are missing by whole accounts raise no alarm.
    """
    random = np.random.default_rng(seed)
    sides = [np.flatnonzero(side) for side in (labelled, ~labelled)]
    if min(map(len, sides)) < 10:
        return False
    rows = np.sort(np.concatenate([random.choice(side, min(len(side), _MOST_ROWS), replace=False) for side in sides]))
    owners, owner = np.unique(cluster[rows], return_inverse=True)
    bins, known = np.array([_binned(column) for column in x[rows].T]), labelled[rows]
    # Each cluster counts as about one row in the fit, or a few prolific accounts would decide it.
    say, half = np.bincount(owner)[owner] ** -0.5, (random.random(len(owners)) < 0.5)[owner]
    if min(np.bincount(2 * half + known, minlength=4)) < 2:
        return False
    tests = []
    for held in (half, ~half):
        score = sum(_effects(column[~held], known[~held], say[~held])[column[held]] for column in bins)
        tests.append(_contrast(np.asarray(score), known[held], owner[held]))
    errors, deviations = np.mean(tests, axis=0)
    return bool(errors > _ALARM and deviations * (1 - labelled.mean()) > _LEAST_SHIFT)


def _binned(column: np.ndarray) -> np.ndarray:
    """Quantile bins. A value at an edge has its own, so that flags and counts keep their levels; so has NaN."""
    column = np.nan_to_num(column.astype(np.float64), nan=np.inf)
    ordered = np.sort(column[:: max(1, len(column) // 2000)])
    edges = np.unique(ordered[np.linspace(0, len(ordered) - 1, _BINS + 1).astype(int)])
    return np.searchsorted(edges, column, "left") + np.searchsorted(edges, column, "right")


def _effects(bins: np.ndarray, known: np.ndarray, say: np.ndarray) -> np.ndarray:
    """Each bin's lean towards labelled rows, shrunk to nothing if the column leans no more than chance would."""
    mine, theirs = (np.bincount(bins[side], say[side], 2 * _BINS + 3) for side in (known, ~known))
    share = (mine + theirs + 1) / (mine + theirs + 1).sum()
    difference = mine / mine.sum() - theirs / theirs.sum()
    chi_squared = (difference**2 / share).sum() / (1 / mine.sum() + 1 / theirs.sum())
    return difference / share * max(0, 1 - np.count_nonzero(mine + theirs) / max(chi_squared, 1e-9)) ** 2


def _contrast(score: np.ndarray, known: np.ndarray, owner: np.ndarray) -> tuple[float, float]:
    """The labelled rows' lead in mean score, in standard errors under the null, and in standard deviations."""
    if np.ptp(score) == 0:
        return 0, 0
    centred = score - score[~known].mean() * (1 - known.mean()) - score[known].mean() * known.mean()
    by_owner = np.bincount(owner, centred * np.where(known, 1 / known.sum(), -1 / (~known).sum()))
    return by_owner.sum() / max(np.linalg.norm(by_owner), 1e-12), by_owner.sum() / score.std()


def join_labels(records: Records, source: object, options: DataOptions) -> tuple[Records, list[str]]:
    """The records with a second table's labels, weights and label dates, and notes on all that did not match."""
    with open_table(source, usual=options) as table:
        roles = ("review_id", "node_id", "user_id", "product_id", "date", "rating", "label", "weight", "label_date")
        named = {role: table.find(getattr(options.columns, role) or role) or table.find(role) for role in roles}
        if named["weight"] and table.find("label"):  # a sample carries the reviews' own labels along, under their name
            named["label"] = table.find("label")
        columns = {role: name for role, name in named.items() if name}
        labels = table.labels(columns.get("label") or table.require("label", "data.columns.label"))
        if not (labels >= 0).any():
            raise InputError(f"{table.name} has no labels. Fill in its column {columns['label']!r}: 1 spam, 0 genuine.")
        keyed_by, mine, theirs = _keys(records, table, columns)
        dates = table.days(columns["label_date"]) if "label_date" in columns else np.full(len(table), np.nan)
        weights = read_weights(table, columns["weight"]) if "weight" in columns else None
        keys, verdict, notes = _verdicts(table, theirs, labels, dates, keyed_by)
        at = np.searchsorted(keys, mine).clip(max=len(keys) - 1)
        matched = keys[at] == mine
        matches = np.bincount(at[matched], minlength=len(keys))
        notes += _unmatched(table, verdict[matches == 0], len(keys), keyed_by, records.name)
        name = table.name

    own = records.values.get("label", np.full(records.rows, -1, np.int8))
    values = {"label": np.where(matched, labels[verdict][at], own)}
    if changed := int(((own >= 0) & (own != values["label"])).sum()):
        notes.append(f"{name} overrules {changed:,} labels of {records.name}.")
    empty = np.full(records.rows, np.nan)
    if "label_date" in columns or "label_date" in records.values:
        # An account may be judged before it writes a review, but that review's label cannot be known before it exists.
        known = np.maximum(dates[verdict][at], np.nan_to_num(records.values.get("date", empty), nan=-np.inf))
        kept = records.values.get("label_date", empty)
        values["label_date"] = np.where(matched & ~((own == values["label"]) & (kept < known)), known, kept)
    if weights is not None:
        drawn = (labels >= 0) & (weights > 0)
        if keyed_by == "user_id":  # an account's chance is that of each of its reviews
            weight = weights[verdict]
        else:  # reviews that the keys cannot tell apart share what was drawn of them
            weight = np.bincount(np.searchsorted(keys, theirs[drawn]), weights[drawn], len(keys)) / matches.clip(1)
        values["weight"] = np.where(matched & (weight[at] > 0), weight[at], records.values.get("weight", empty))
        if blank := int(((labels < 0) & (weights > 0)).sum()):
            notes.append(
                f"{blank:,} of the {(weights > 0).sum():,} sampled rows in {name} have no label. "
                "The figures assume that they were skipped at random, and not for being hard to judge."
            )
    return replace(records, values=records.values | values), notes


def read_weights(table: Table, column: str) -> np.ndarray:
    """Inverse chances of being drawn, and NaN outside the sample."""
    weights = table.numbers(column)
    if (bad := weights <= 0).any():
        raise InputError(
            f"Column {column!r} holds {weights[bad.argmax()]:g} ({table.where(int(bad.argmax()))}). A weight is the "
            "inverse of a row's chance of being drawn for labelling: make it positive, or empty outside the sample."
        )
    return weights


def _keys(records: Records, table: Table, columns: dict[str, str]) -> tuple[str, np.ndarray, np.ndarray]:
    """What the rows are matched on, and a key for each row of the reviews and of the labels."""
    shared = [
        role for role in columns if role in records.ids or (role in ("date", "rating") and role in records.values)
    ]
    several = "product_id" in records.ids and len(records.ids["product_id"].keys) > 1
    if exact := [role for role in shared if role in ("review_id", "node_id")][:1]:
        roles = exact
        ids = records.ids[exact[0]]
        if (ids.codes < 0).any() or np.bincount(ids.codes).max() > 1:  # these ids alone do not tell reviews apart
            roles = shared
    elif "user_id" not in shared:
        raise InputError(
            f"{table.name} and {records.name} share no review_id or user_id to match labels by. "
            "Add one to both, or name it with data.columns.review_id or data.columns.user_id."
        )
    elif "product_id" in shared or ("date" in shared and not several):
        roles = shared
    elif stray := [columns[role] for role in ("review_id", "product_id", "date") if role in columns]:
        raise InputError(
            f"{table.name} can be matched to {records.name} by account only, yet has a column {stray[0]!r}. For labels "
            "of reviews, give both tables review_id, or user_id, product_id and date. For labels of accounts, remove "
            "that column, or call it label_date if it says when the label became known."
        )
    else:
        roles = ["user_id"]
    readers = {"date": table.days, "rating": table.numbers}
    mine = {role: (records.ids | records.values)[role] for role in roles}
    theirs = {
        role: readers[role](columns[role]) if role in readers else read_ids(table, columns[role], role)
        for role in roles
    }
    for role in (role for role in roles if role in records.ids):
        named = theirs[role]
        assert isinstance(named, Text)
        refuse_respelled(named, records.ids[role], columns[role])
        if len(roles) == 1 and (empty := named.codes < 0).any():
            where = table.where(int(empty.argmax()))
            raise InputError(f"Column {columns[role]!r} of {table.name} names nobody in {where}. Remove that row.")
    return ", ".join(roles), _key(mine, records.rows), _key(theirs, len(table))


def _key(columns: dict[str, Text | np.ndarray], rows: int) -> np.ndarray:
    # A spreadsheet keeps no fractions of a second.
    if isinstance(day := columns.get("date"), np.ndarray):
        columns = columns | {"date": np.floor(day / _SECOND + 1e-4)}
    return mix(columns.values(), rows)


def _verdicts(
    table: Table, keys: np.ndarray, labels: np.ndarray, dates: np.ndarray, keyed_by: str
) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """The distinct keys that have a label, and for each the row from which on its last label has stood."""
    rows = np.flatnonzero(labels >= 0)
    rows = rows[np.lexsort((labels[rows], dates[rows], keys[rows]))]
    same, differs = keys[rows[1:]] == keys[rows[:-1]], labels[rows[1:]] != labels[rows[:-1]]
    if (undecided := same & differs & ~(dates[rows[1:]] > dates[rows[:-1]])).any():
        first, second = sorted(rows[undecided.argmax() :][:2].tolist())
        raise InputError(
            f"{table.name} labels the same {keyed_by} as spam and as genuine ({table.where(first)} and "
            f"{table.where(second)}). Remove one, or give both a label_date, so that the later one counts."
        )
    changes = rows[np.append(True, ~same | differs)]
    verdict = changes[np.append(keys[changes[1:]] != keys[changes[:-1]], True)]
    reversals = len(changes) - len(verdict)
    notes = [f"{table.name} reverses {reversals:,} earlier labels; the latest counts."] if reversals else []
    return keys[verdict], verdict, notes


def _unmatched(table: Table, rows: np.ndarray, total: int, keyed_by: str, reviews: str) -> list[str]:
    if len(rows) == total:
        raise InputError(
            f"No label in {table.name} matches a row of {reviews} by {keyed_by}. Check that the tables cover the same "
            "reviews, and spell these alike: a spreadsheet may have changed the ids or dates."
        )
    if not len(rows):
        return []
    return [
        f"{len(rows):,} of the {total:,} labels in {table.name} match no row of {reviews} by {keyed_by}, and are not "
        f"used (first: {table.where(int(rows.min()))})."
    ]

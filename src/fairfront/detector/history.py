"""Earlier reviews: a table, a store of `serve`, or a saved state."""

import hashlib
import time
from collections.abc import Iterable
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import msgspec
import numpy as np

from fairfront.data.ids import refuse_respelled
from fairfront.data.options import Columns, DataOptions
from fairfront.data.reading import Source, read_for_scoring
from fairfront.data.recipe import Recipe
from fairfront.data.records import Records, mix
from fairfront.data.stream import Stream
from fairfront.errors import InputError
from fairfront.files import read_arrays, write_arrays
from fairfront.tables import Table, Text, stamps_of

NO_HISTORY, STATE, OWN = "none", ".state", "input_"
BATCH = 500_000  # rows


@dataclass(frozen=True)
class _State:
    recipe: str  # its fingerprint
    arrays: dict[str, np.ndarray]


def is_none(history: object) -> bool:
    return isinstance(history, str) and history == NO_HISTORY


def is_state(history: object) -> bool:
    return isinstance(history, str | Path) and str(history).endswith(STATE)


def write_state(path: Path, recipe: Recipe, arrays: dict[str, np.ndarray]) -> None:
    write_arrays(path, _State(fingerprint(recipe), arrays))


def read_state(path: Path, recipe: Recipe) -> dict[str, np.ndarray]:
    state = read_arrays(path, _State)
    if state.recipe != fingerprint(recipe):
        raise InputError(f"{path} was saved for a detector of another search. Give the reviews themselves as history=.")
    return state.arrays


def fingerprint(recipe: Recipe) -> str:
    """A state means something only to the recipe that made it. All the detectors of one run share theirs."""
    encoded = msgspec.json.encode(recipe, enc_hook=lambda array: hashlib.sha256(array.tobytes()).hexdigest())
    return hashlib.sha256(encoded).hexdigest()


def batches(
    table: Table, recipe: Recipe, options: DataOptions, *, sort: bool = True
) -> AbstractContextManager[Iterable[tuple[np.ndarray, Table]]]:
    """In time order, and small enough that memory follows the state and not the table.

    Without `sort`, a small table stays whole, for the caller to sort its records, which costs less.
    """
    size = BATCH // (4 if "text" in recipe.columns else 1)
    if len(table) <= 2 * size and not sort:
        return nullcontext([(np.arange(len(table)), table)])
    return closing(table.batches(size, date_column(table, recipe, options)))  # type: ignore[type-var]


def date_column(table: Table, recipe: Recipe, options: DataOptions) -> str:
    names = [name for name in (options.columns.date, recipe.columns.get("date"), "date") if name]
    return next(filter(None, map(table.find, names)), None) or table.require(names[0], "data.columns.date")


def options_for(table: Table, recipe: Recipe, options: DataOptions) -> DataOptions:
    """A store calls each column by its role, whatever training called it, and has a `score` of its own."""
    if not {"arrival", "counted", "detector"} <= set(table.columns):
        return options
    names = {role: role for role in recipe.columns}
    if "score" in names:
        names["score"] = table.find(OWN + recipe.columns["score"]) or recipe.columns["score"]
    return replace(options, columns=Columns(**names), repeats="keep")


def read_earlier(table: Table, recipe: Recipe, options: DataOptions) -> tuple[Records, dict[str, str]]:
    """As `read_for_scoring`, though the columns of the groups may be absent."""
    lenient = replace(recipe, rule=replace(recipe.rule, aware=False))
    return read_for_scoring(table, Source(recipe.kind, table), lenient, options)


def is_future(days: np.ndarray) -> np.ndarray:
    """Whether each date has yet to come in every time zone."""
    return days > time.time() / 86400 + 1


def in_the_future(table: Table, days: np.ndarray) -> str | None:
    """A sentence that names the first row that is dated in the future, if there is one."""
    if not len(rows := np.flatnonzero(is_future(days))):
        return None
    others = f", like {len(rows) - 1:,} more" * (len(rows) > 1)
    return f"The review in {table.where(int(rows[0]))} is dated {stamps_of(days[rows[:1]])[0]}, in the future{others}."


def without_groups(history: Records, recipe: Recipe) -> Records:
    """An earlier review's group moves no live score, so the history needs none, and may have any."""
    return replace(history, groups={name: Text.repeated(None, history.rows) for name in recipe.rule.columns})


def check_spelling(new: Records, history: Records | Stream) -> None:
    """Refuse ids that the history spells in another way."""
    for role, ids in {"user_id": new.ids["user_id"], "product_id": new.ids["product_id"], **new.links}.items():
        known = partial(history.knows, role) if isinstance(history, Stream) else (history.ids | history.links)[role]
        refuse_respelled(ids, known, role, private=role in new.links)


def same_reviews(history: Records, new: Records) -> np.ndarray:
    """The rows of the history that are being scored again, by their ids.

    A review_id alone would not do: two exports may each number their rows from 1.
    """
    if not all("review_id" in records.ids for records in (history, new)):
        return np.zeros(history.rows, bool)
    old, fresh = (mix([r.ids[role] for role in ("review_id", "user_id", "product_id")], r.rows) for r in (history, new))
    return np.isin(old, fresh) & (history.ids["review_id"].codes >= 0)

"""Plain sentences for the features of a hindsight graph that are about a review or its author, and can be said truly.

Values are taken from the records, not from the scaled features. What is usual is the median of the same records.
"""

from collections.abc import Callable, Iterator

import numpy as np

from fairfront.data.graph import Graph
from fairfront.data.recipe import Recipe
from fairfront.data.records import Records
from fairfront.tables import Text

Fact = Callable[[int], str | None]  # the sentence for a row, unless the row is usual


def facts(recipe: Recipe, records: Records, graph: Graph) -> dict[str, Fact]:
    """By the name of the feature."""
    found = dict(_of_columns(recipe, records))
    if recipe.kind == "graph":
        degree = np.bincount(graph.edges.ravel(), minlength=records.rows)
        return found | {"number of neighbours": _amount("Neighbours of this node", degree)}
    return found | dict(_of_reviews(records))


def _of_columns(recipe: Recipe, records: Records) -> Iterator[tuple[str, Fact]]:
    for name, levels in recipe.categories.items():
        column = records.features[name]
        if not isinstance(column, Text):
            yield f"column {name}", _amount(f"The value of {name}", column)
            continue
        codes = {level: code for code, level in enumerate(column.names)}
        for level in levels or ():
            has = column.codes == codes.get(level, -2)
            yield f"column {name} is {level}", _trait(f"The value of {name} is {level}", has)


def _of_reviews(records: Records) -> Iterator[tuple[str, Fact]]:
    codes = records.authors()
    written = np.bincount(codes)[codes]
    yield "author's only review", _trait("This is the author's only review", written == 1)
    yield "author: number of reviews", _amount("Reviews by this author", written)
    if (rating := records.values.get("rating")) is not None:
        extreme = np.isin(rating, (np.nanmin(rating), np.nanmax(rating)))
        yield "rating", _amount("The rating", rating)
        yield "extreme rating", _trait("The rating is the highest or the lowest", extreme)
    if "date" not in records.values or np.isnan(day := np.floor(records.values["date"])).all():
        return
    _, first_of_day, of_day, daily = np.unique(
        np.stack([codes, np.nan_to_num(day)]), axis=1, return_index=True, return_inverse=True, return_counts=True
    )
    first, last, busiest = (np.full(codes.max() + 1, np.nan) for _ in range(3))
    np.fmin.at(first, codes, day)
    np.fmax.at(last, codes, day)
    np.fmax.at(busiest, codes, daily[of_day])
    # Nothing is said of the days of an author who has a review with no date.
    dated = np.where(np.isin(codes, codes[np.isnan(day)]), np.nan, 1)
    span = (last - first)[codes] * dated
    for name, words, values in (
        ("author's reviews that day", "Reviews by this author that day", daily[of_day]),
        ("author's tenure", "Days from the author's first review to this one", day - first[codes]),
        ("author: most reviews in a day", "Reviews by this author on their busiest day", busiest[codes]),
        ("author: active days", "Days on which the author wrote", np.bincount(codes[first_of_day])[codes]),
        ("author: days from first to last review", "Days from the author's first review to their last", span),
    ):
        yield name, _amount(words, values * dated)
    yield "author: wrote on one day only", _trait("The author wrote on one day only", span == 0)
    yield "author: wrote within one month only", _trait("The author's reviews all fall within 30 days", span < 30)


def _amount(words: str, values: np.ndarray) -> Fact:
    known = values[~np.isnan(values)]
    usual = _number(np.quantile(known, 0.5, method="lower")) if len(known) else None

    def say(row: int) -> str | None:
        value = _number(values[row])
        return None if np.isnan(values[row]) or value == usual else f"{words}: {value}; {usual} is usual."

    return say


def _trait(words: str, has: np.ndarray) -> Fact:
    sentence = f"{words}; that is so for {has.mean():.0%} of rows."
    return lambda row: sentence if has[row] else None


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"

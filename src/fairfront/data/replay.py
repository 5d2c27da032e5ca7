"""The live view of a training table: its reviews, replayed in time order."""

from dataclasses import replace

import numpy as np

from fairfront.data.division import Division
from fairfront.data.graph import Graph
from fairfront.data.live import Live
from fairfront.data.recipe import Recipe
from fairfront.data.reviews import Reviews
from fairfront.data.stream import Stream
from fairfront.features.given import standardiser
from fairfront.features.ledger import NAMES, Ledger, fit_ledger

_ENTRIES = 16  # dates at which the ledger is brought up to date
_SCALING_ROWS = 8000


def replay(reviews: Reviews, recipe: Recipe, division: Division, group: np.ndarray, written: np.ndarray) -> Graph:
    """Complete the recipe, and return every review's features. `written` counts each one's author's earlier reviews."""
    records, nothing = reviews.records, np.empty(0, np.float32)
    least, _, greatest = recipe.ranges.get("rating", (0, 0, 4))
    book = _ledger(reviews, recipe, division, written)
    recipe.live = Live(book, (), (), nothing, nothing, nothing, nothing, nothing, (least, greatest))
    stream, trained = Stream(recipe), np.flatnonzero(division.part == 0)
    # The earliest reviews have no past to speak of, and are unlike any that the detector will meet.
    rows = np.unique(trained[np.linspace(len(trained) // 4, len(trained) - 1, _SCALING_ROWS).astype(np.intp)])
    x, plain, _ = stream.unscaled(records, rows)
    centre, scale = np.array([standardiser(column) for column in x[rows].T.copy()], np.float32).T.copy()
    known = [column[~np.isnan(column)] for column in plain.T.copy()]
    medians, means = (np.array([f(c) if len(c) else np.nan for c in known], np.float32) for f in (np.median, np.mean))
    live = replace(recipe.live, names=stream.names, says=stream.says, centre=centre, scale=scale)
    live.standardise(x)
    recipe.live = replace(live, usual=np.median(x[rows].T.copy(), 1), medians=medians, means=means)
    return stream.graph(x, group, records)


def as_of_today(reviews: Reviews, recipe: Recipe, graph: Graph, written: np.ndarray, rows: np.ndarray) -> Graph:
    """The graph of some recent rows, had they read the ledger's last entry, as the reviews to come will.

    They then see their own labels, so they show only how tomorrow's scores will be spread, and nothing trains on them.
    """
    assert recipe.live
    live, records = recipe.live, reviews.records.take(rows)
    product, x = records.ids["product_id"], graph.lines(rows)
    place, today = live.ledger.places(product.keys)[product.codes], np.full(len(rows), np.inf)
    columns = slice(first := live.names.index(NAMES[0]), first + len(NAMES))
    x[:, columns] = live.ledger.read(place, today, written[rows] > 0, recipe.live_stars(records)).T
    live.standardise(x, columns)
    return Stream(recipe).graph(x, graph.group[rows], records)


def _ledger(reviews: Reviews, recipe: Recipe, division: Division, written: np.ndarray) -> Ledger:
    """Where the parts follow each other, all labels count once they are known; otherwise only training's ever do."""
    records, known, day = reviews.records, reviews.known(), reviews.records.values["date"]
    rows = np.flatnonzero(division.labels >= 0 if division.ordered else division.counted & (division.part == 0))
    # A detector in use learns no more labels, so none arrives in the middle of a part that measures.
    starts = [day[traffic.argmax()] for traffic in division.traffic[1:] if division.ordered and traffic.any()]
    trained = day[: np.searchsorted(day, min(starts, default=np.inf))]
    steps = trained[np.arange(1, _ENTRIES) * len(trained) // _ENTRIES]
    ends = [*(np.nextafter(start, -np.inf) for start in starts), day[-1], day[-1] + reviews.delay, known[rows].max()]
    product, stars = records.ids["product_id"], recipe.live_stars(records)[rows]
    cuts = np.unique([*steps, *ends])
    return fit_ledger(product.keys, product.codes[rows], known[rows], written[rows], stars, division.labels[rows], cuts)

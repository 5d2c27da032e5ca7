"""From records to a graph. The recipe holds all that was learned on the way, so new tables get the same features."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace

import numpy as np

from fairfront.data.graph import Block, Graph
from fairfront.data.groups import GroupRule
from fairfront.data.records import Records
from fairfront.errors import InputError
from fairfront.features.behaviour import Behaviour, Features
from fairfront.features.priors import Priors, fit_priors
from fairfront.features.segments import Segments
from fairfront.tables import Text

MOST_CATEGORIES = 32
CLIP = 5.0  # standard deviations
_RANGES = ("rating", "date")


@dataclass
class Recipe:
    kind: str
    columns: dict[str, str]  # role: the column that filled it in training
    rule: GroupRule
    groups: tuple[str, ...]
    categories: dict[str, tuple[str, ...] | None]  # the user's features: their levels, or None for numbers
    ranges: dict[str, tuple[float, float, float]]  # rating and date: least, median and greatest
    gaps: tuple[str, ...]  # columns that had empty cells in training, and so have an indicator
    returning: float  # the share of reviews whose author wrote more than one
    linked: bool  # whether a plain graph had edges
    priors: Priors | None = None
    scaling: dict[str, tuple[float, float]] = field(default_factory=dict)  # set by the first graph that is built

    def graph(self, records: Records, group: np.ndarray, labels: np.ndarray | None = None) -> Graph:
        """Build the graph of records in canonical order. Training `labels` (-1 elsewhere) fit the product priors."""
        given = list(self._given(records, group))
        if self.kind == "graph":
            return self._plain_graph(records, group, given)
        reviewers, products = (Segments(records.ids[role].codes) for role in ("user_id", "product_id"))
        behaviour = Behaviour(reviewers, products, self._stars(records), self._filled(records, "date"))
        behaviour.prepare()
        # NumPy releases the interpreter, so blocks that do not depend on each other are built side by side.
        with ThreadPoolExecutor(2) as pool:
            priors = pool.submit(self._block, self._priors(behaviour, records.ids["product_id"].keys, labels))
            hubs = [
                pool.submit(self._block, behaviour.of_reviewers(), prefix="author: ", of_row=reviewers.codes),
                pool.submit(self._block, behaviour.of_products(), prefix="product: ", of_row=products.codes),
            ]
            means: list[tuple[str, np.ndarray]] = []
            own = self._block(
                given,
                behaviour.of_reviews(),
                each=lambda name, x: means.append((f"average of {name}", reviewers.mean(x).astype(np.float32))),
            )
            habits = self._block(means, behaviour.of_habits(), prefix="author: ", of_row=reviewers.codes)
        return Graph(
            own, tuple(hub.result() for hub in hubs), records.edges, (habits, priors.result()), group, reviewers.codes
        )

    def _plain_graph(self, records: Records, group: np.ndarray, given: list[tuple[str, np.ndarray]]) -> Graph:
        low, high = np.sort(records.edges, axis=0)
        edges = np.stack(np.divmod(np.unique((low * records.rows + high)[low != high]), records.rows))
        degree = np.bincount(edges.ravel(), minlength=records.rows)
        own = self._block(given, [("number of neighbours", np.log1p(degree))])
        graph = Graph(own, (), edges, (), group, np.arange(records.rows))
        # Means over many neighbours vary little, and are left so: rescaling them would blow up their noise.
        means = Block(tuple(f"neighbours' average: {name}" for name in own.names), graph.mean_operator() @ own.x)
        return replace(graph, context=(means,))

    def _given(self, records: Records, group: np.ndarray) -> Features:
        for name, levels in self.categories.items():
            column = records.features[name]
            if isinstance(column, Text):
                codes = {level: code for code, level in enumerate(column.names)}
                yield from (
                    (f"column {name} is {level}", column.codes == codes.get(level, -2)) for level in levels or ()
                )
            else:
                yield f"column {name}", column
        for name in self.gaps:
            yield f"{name} is empty", np.isnan({**records.features, **records.values}[name])  # type: ignore[arg-type]
        if self.rule.aware and self.rule.columns:
            yield from ((f"group is {name}", group == code) for code, name in enumerate(self.groups))

    def _priors(self, behaviour: Behaviour, products: np.ndarray, labels: np.ndarray | None) -> Features:
        held_out: dict[str, np.ndarray] = {}
        if labels is not None:
            self.priors, held_out = fit_priors(behaviour, products, labels)
        assert self.priors is not None
        authors, shrink = behaviour.reviewers, behaviour.reviewers.sizes**-0.75

        def record(values: np.ndarray) -> np.ndarray:
            return (authors.sum(values) * shrink).astype(np.float32)[authors.codes]

        for name, values in self.priors.of_reviews(behaviour, products):
            for prefix, view in (("", np.asarray), ("author's record: ", record)):
                yield (
                    prefix + name,
                    view(values) if labels is None else np.where(labels >= 0, view(held_out[name]), view(values)),
                )

    def _filled(self, records: Records, role: str) -> np.ndarray | None:
        if role not in self.ranges:
            return None
        if np.isnan(records.values[role]).all():
            raise InputError(f"The {role} column of {records.name} is empty, and this detector needs it.")
        return np.nan_to_num(records.values[role], nan=self.ranges[role][1])

    def _stars(self, records: Records) -> np.ndarray | None:
        rating = self._filled(records, "rating")
        if rating is None:
            return None
        least, _, greatest = self.ranges["rating"]
        return (4 * (rating - least) / (greatest - least)).clip(0, 4)

    def _block(
        self,
        *sources: Iterable[tuple[str, np.ndarray]],
        prefix: str = "",
        of_row: np.ndarray | None = None,
        each: Callable[[str, np.ndarray], None] = lambda *_: None,
    ) -> Block:
        """Standardise features. `each` sees every finished column."""
        columns = {}
        for name, values in ((prefix + name, values) for source in sources for name, values in source):
            if name not in self.scaling:
                self.scaling[name] = _standardiser(values)
            centre, scale = self.scaling[name]
            columns[name] = column = np.empty(len(values), np.float32)
            for run in _runs(len(values)):
                np.clip((values[run] - centre) * scale, -CLIP, CLIP, out=column[run])
            column[np.isnan(column)] = 0
            each(name, column)
        x = np.empty((len(column), len(columns)), np.float32)
        for run in _runs(len(x)):
            x[run] = np.array([column[run] for column in columns.values()]).T
        return Block(tuple(columns), x, of_row)


def _runs(rows: int) -> list[slice]:
    """Slices that fit the processor's cache."""
    return [slice(start, start + 32768) for start in range(0, rows, 32768)]


def fit_recipe(kind: str, records: Records, columns: dict[str, str], rule: GroupRule, groups: list[str]) -> Recipe:
    """Note the levels and ranges of the columns. The first `Recipe.graph` learns the rest."""
    ranges = {}
    for role in _RANGES:
        known = records.values.get(role, np.empty(0))
        known = known[~np.isnan(known)]
        if len(known) and known.min() < known.max():
            ranges[role] = float(known.min()), float(np.quantile(known, 0.5, method="lower")), float(known.max())
    numbers = {name: column for name, column in records.features.items() if not isinstance(column, Text)}
    numbers |= {role: records.values[role] for role in ranges}
    return Recipe(
        kind=kind,
        columns={role: name for role, name in columns.items() if role in ranges or role.endswith("_id")},
        rule=rule,
        groups=tuple(groups),
        categories={name: _commonest(c) if isinstance(c, Text) else None for name, c in records.features.items()},
        ranges=ranges,
        gaps=tuple(name for name, column in numbers.items() if np.isnan(column).any()),
        returning=returning_share(records),
        linked=bool(records.edges.size),
    )


def returning_share(records: Records) -> float:
    if "user_id" not in records.ids:
        return 0.0
    return 1 - float((np.bincount(records.ids["user_id"].codes) == 1).sum()) / records.rows


def _standardiser(values: np.ndarray) -> tuple[float, float]:
    """A feature's centre and scale."""
    known = values[~np.isnan(values)] if np.isnan(values.max()) else values
    if not len(known) or (least := known.min()) == (greatest := known.max()):
        return 0.0, 0.0  # no weight is learned for a constant, so it stays at zero for good
    # A rare 0/1 column would be blown up, noise and all, so each is scaled as a fair coin is.
    binary = least == 0 and greatest == 1 and ((known == 0) | (known == 1)).all()
    return float(known.mean(dtype=np.float64)), 2.0 if binary else 1 / float(known.std(dtype=np.float64))


def _commonest(column: Text) -> tuple[str, ...]:
    counts = np.bincount(column.codes[column.codes >= 0], minlength=len(column.names))
    return tuple(
        column.names[code] for code in np.argsort(-counts, kind="stable")[:MOST_CATEGORIES] if counts[code] > 1
    )

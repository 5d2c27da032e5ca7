"""The hindsight view: every row's features come from the whole table."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np

from fairfront.data.graph import Block, Graph
from fairfront.data.live import CLIP
from fairfront.data.neighbours import Known, fit_known, label_block, neighbour_blocks
from fairfront.data.records import Records
from fairfront.features.behaviour import Behaviour, Features
from fairfront.features.catalogue import is_crowd
from fairfront.features.declared import Values
from fairfront.features.given import standardiser
from fairfront.features.priors import Priors, fit_priors
from fairfront.features.segments import Segments
from fairfront.features.text import Digest


@dataclass(frozen=True)
class Scaler:
    scaling: dict[str, tuple[float, float]]  # a feature's centre and scale, set when it is first seen

    def block(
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
                self.scaling[name] = standardiser(values)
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


def review_graph(
    records: Records,
    group: np.ndarray,
    given: Values,
    stars: np.ndarray | None,
    day: np.ndarray | None,
    scaler: Scaler,
    labels: np.ndarray | None,
    priors: Priors | None,
) -> tuple[Graph, Priors]:
    """With training `labels` the priors are fitted, and otherwise those given are read."""
    reviewers, products = Segments(records.authors()), Segments(records.ids["product_id"].codes)
    keys = records.ids["product_id"].keys, records.ids["user_id"].row_keys()
    behaviour = Behaviour(reviewers, products, stars, day)
    behaviour.prepare()

    def of_priors() -> tuple[Block, Priors]:
        fitted = priors if labels is None else fit_priors(behaviour, *keys, labels)
        assert fitted
        return scaler.block(_with_records(fitted.of_reviews(behaviour, *keys), reviewers)), fitted

    # NumPy releases the interpreter, so blocks that do not depend on each other are built side by side.
    with ThreadPoolExecutor(2) as pool:
        known = pool.submit(of_priors)
        hubs = [
            pool.submit(scaler.block, behaviour.of_reviewers(), prefix="author: ", of_row=reviewers.codes),
            pool.submit(scaler.block, behaviour.of_products(), prefix="product: ", of_row=products.codes),
        ]
        means: list[tuple[str, np.ndarray]] = []
        own = scaler.block(
            given.items(),
            behaviour.of_reviews(),
            each=lambda name, x: means.append((f"average of {name}", reviewers.mean(x).astype(np.float32))),
        )
        habits = scaler.block(means, behaviour.of_habits(), prefix="author: ", of_row=reviewers.codes)
    block, fitted = known.result()
    return Graph(
        own, tuple(hub.result() for hub in hubs), records.edges, (habits, block), group, reviewers.codes
    ), fitted


def plain_graph(
    records: Records, group: np.ndarray, given: Values, scaler: Scaler, labels: np.ndarray | None, known: Known | None
) -> tuple[Graph, Known | None]:
    low, high = np.sort(records.edges, axis=0)
    edges = np.stack(np.divmod(np.unique((low * records.rows + high)[low != high]), records.rows))
    degree = np.bincount(edges.ravel(), minlength=records.rows)
    own = scaler.block(given.items(), [("number of neighbours", np.log1p(degree))])
    graph, keys = Graph(own, (), edges, (), group, np.arange(records.rows)), node_keys(records)
    known = known if labels is None else fit_known(keys, own, labels)
    if known is None:  # format 1 read the neighbours' means alone
        means = Block(tuple(f"neighbours' average: {name}" for name in own.names), graph.mean_operator() @ own.x)
        return replace(graph, context=(means,)), None
    context = *neighbour_blocks(own, edges, scaler.scaling), label_block(known, keys, own, edges)
    return replace(graph, context=context), known


def node_keys(records: Records) -> np.ndarray:
    """The hashes of the nodes' ids, or else their row numbers."""
    return records.ids["node_id"].row_keys() if "node_id" in records.ids else np.arange(records.rows, dtype=np.uint64)


def sharing(records: Records, digest: Digest | None) -> Values:
    """How many other accounts share each link's value, and how many other texts are nearly the same."""
    shared, author = {}, records.authors().astype(np.int64)
    for name, link in records.links.items():
        value = link.codes + 1
        accounts = np.bincount(np.unique(author * (len(link.keys) + 1) + value) % (len(link.keys) + 1))[value]
        others = (accounts - 1) * ((value > 0) & ~is_crowd(accounts - 1, author.max() + 1))
        shared[f"link {name}: other accounts"] = np.log1p(others)
        shared[f"link {name}: reviews"] = np.log1p(np.bincount(value)[value]) * (others > 0)
    if digest:
        _, band, copies = np.unique(digest.signatures, return_inverse=True, return_counts=True)
        shared["near-copies of the text"] = np.log(np.where(digest.signatures > 0, copies[band], 1).max(1))
    return shared


def _with_records(priors: Features, authors: Segments) -> Features:
    shrink = authors.sizes**-0.75
    for name, values in priors:
        yield name, values
        yield f"author's record: {name}", (authors.sum(values) * shrink).astype(np.float32)[authors.codes]


def _runs(rows: int) -> list[slice]:
    """Slices that fit the processor's cache."""
    return [slice(start, start + 32768) for start in range(0, rows, 32768)]

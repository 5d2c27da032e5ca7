"""The live view: reviews in time order go in, and their features come out, for training, scoring and serving alike."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import accumulate, pairwise

import numpy as np

from fairfront.data.graph import Block, Graph
from fairfront.data.groups import recode
from fairfront.data.recipe import Recipe
from fairfront.data.records import Records, mix
from fairfront.features import catalogue, ledger, text
from fairfront.features.catalogue import AUTHOR, EVERYONE, PRODUCT, RECEIVED, WRITTEN, Step
from fairfront.features.declared import ONE, Derived, Stage, Totals, Values
from fairfront.features.tracker import Arrays, Slots
from fairfront.tables import Text

_RUN = 8192  # rows; their features stay in the processor's cache
_AVERAGED = 12  # of the user's columns, the most that are also averaged over each author and product
_OWN, _COPIES = "review", "copies"
_ENTITIES = {"user_id": AUTHOR, "product_id": PRODUCT}


class Stream:
    """The state of every entity. Records must come sorted by date, and none before `clock`.

    A review that equals one already seen, stamp and all, is given features but is counted once.
    """

    def __init__(self, recipe: Recipe, arrays: Mapping[str, np.ndarray] | None = None) -> None:
        assert recipe.live
        self._recipe, self._live, given = recipe, recipe.live, recipe.given_names()
        self._first = list(catalogue.activity())
        self._rest = [
            *catalogue.behaviour([name for name in given if name in recipe.knots or name == "words"][-_AVERAGED:]),
            *catalogue.links(recipe.links),
            *catalogue.copies(text.BANDS if recipe.words else 0),
        ]
        stages = [step for step in (*self._first, *self._rest) if isinstance(step, Stage)]

        def stored(prefix: str) -> Arrays | None:
            return {k.removeprefix(prefix): a for k, a in (arrays or {}).items() if k.startswith(prefix)} or None

        entities = dict.fromkeys([*(stage.entity for stage in stages), _COPIES])
        self._slots = {entity: Slots(stored(f"slots{i}.")) for i, entity in enumerate(entities)}
        self._totals = {id(stage): (stage, Totals(stage, stored(f"totals{i}."))) for i, stage in enumerate(stages)}
        self.clock = float(arrays["clock"][0]) if arrays else -np.inf
        self._blocks, self.says = _layout([*self._first, *self._rest], given, recipe)
        self.names = tuple(name for block in self._blocks for name in block)

    def absorb(self, records: Records) -> None:
        """Take in reviews that need no features."""
        for _ in self._runs(records, raw=False):
            pass

    def advance(self, records: Records, *, raw: bool = False) -> Graph:
        """The graph of these reviews, each as it stood on arrival. With `raw`, also the values as people count them."""
        rule = self._recipe.rule
        if rule.aware and rule.columns:  # an unknown group is refused before the state changes
            self._groups(records, {by: np.full(records.rows, 1) for by in rule.bands})
        x, plain, counts = self.unscaled(records, np.arange(records.rows if raw else 0))
        self._live.standardise(x)
        group, named = self._groups(records, counts)
        return replace(self.graph(x, group, records), raw=plain if raw else None, named=named)

    def unscaled(self, records: Records, plainly: np.ndarray) -> tuple[np.ndarray, np.ndarray, Values]:
        """The features before scaling; those of the rows `plainly` as people count them; and the groups' counts."""
        x, plain = (np.empty((rows, len(self.names)), np.float32) for rows in (records.rows, len(plainly)))
        counts = {by: np.empty(records.rows, np.float32) for by in ("activity", "popularity")}
        for run, values, raw in self._runs(records, raw=bool(len(plainly))):
            x[run] = np.array([values[name] for name in self.names], np.float32).T
            counts["activity"][run], counts["popularity"][run] = (
                np.expm1([values[WRITTEN], values[RECEIVED]]).round() + 1
            )
            if raw is not None:
                at = slice(*np.searchsorted(plainly, [run.start, run.stop]))
                rows = plainly[at] - run.start
                plain[at] = np.array([raw.get(name, values[name])[rows] for name in self.names], np.float32).T
        return x, plain, counts

    def graph(self, x: np.ndarray, group: np.ndarray, records: Records) -> Graph:
        edges = pairwise(accumulate(map(len, self._blocks), initial=0))
        own, *rest = (Block(tuple(names), x[:, a:b]) for names, (a, b) in zip(self._blocks, edges, strict=True))
        hubs, context = tuple(rest[: len(rest) // 2]), tuple(rest[len(rest) // 2 :])
        return Graph(own, hubs, records.edges, context, group, records.authors(), Block(self.names, x))

    def knows(self, role: str, keys: np.ndarray) -> np.ndarray:
        """Whether each hashed `user_id`, `product_id` or value of a link column has been seen."""
        return self._slots[_ENTITIES.get(role, f"link {role}")].of(np.asarray(keys, np.uint64), add=False) >= 0

    def forget(self, user_key: int) -> None:
        """Erase a reviewer. What they added to the totals of products and links stays, and names nobody."""
        if (slot := self._slots[AUTHOR].forget(user_key)) >= 0:
            for stage, totals in self._totals.values():
                if stage.entity == AUTHOR:
                    totals.tracker.forget(slot)

    def arrays(self) -> Arrays:
        """A copy of the state, from which `Stream(recipe, arrays)` carries on."""
        parts = {f"slots{i}": slots.arrays() for i, slots in enumerate(self._slots.values())}
        parts |= {f"totals{i}": totals.tracker.arrays() for i, (_, totals) in enumerate(self._totals.values())}
        return {f"{p}.{k}": a for p, arrays in parts.items() for k, a in arrays.items()} | {
            "clock": np.array([self.clock])
        }

    def _groups(self, records: Records, counts: Values) -> tuple[np.ndarray, Text]:
        rule, unknown = self._recipe.rule, np.zeros(records.rows, np.int64)
        if len(records.groups) < len(rule.columns) or not records.rows:
            return unknown, Text.of([None]).take(unknown)
        group, names = rule.assign(records, counts)
        return recode(group, names, self._recipe.groups) if rule.aware else unknown, Text.of(names).take(group)

    def _runs(self, records: Records, *, raw: bool) -> Iterator[tuple[slice, Values, Values | None]]:
        recipe, book, day = self._recipe, self._live.ledger, records.values["date"]
        if records.rows and not (day[0] >= self.clock and (day[1:] >= day[:-1]).all()):
            raise ValueError("A stream takes dated reviews in time order.")
        digest = None if records.text is None or not recipe.words else text.digest(records.text)
        product = records.ids["product_id"]
        given, plain = recipe.given(records, digest)
        given |= {"day": day, "stars": recipe.live_stars(records)}
        keys, place = _keys(records, digest), book.places(product.keys)
        for run in (slice(start, min(start + _RUN, records.rows)) for start in range(0, records.rows, _RUN)):
            values = {name: np.asarray(column[run], np.float32) for name, column in given.items()}
            values[ONE], people = (
                np.ones(len(day[run]), np.float32),
                {n: a[run] for n, a in plain.items()} if raw else None,
            )
            counted = self._unseen(keys[_COPIES][run], day[run])
            slots = {e: self._slots[e].of(keys[e][run]) for e in self._slots if e != _COPIES}
            for steps in (self._first, self._rest):
                for step in steps:
                    if isinstance(step, Derived):
                        values[step.name] = np.asarray(step.formula(values), np.float32)
                    else:
                        self._totals[id(step)][1].advance(slots[step.entity], day[run], counted, values, people)
                if steps is self._first:
                    known = book.read(place[product.codes[run]], day[run], values[WRITTEN] > 0, values["stars"])
                    values.update(zip(ledger.NAMES, known, strict=True))
            self.clock = float(day[run][-1])
            yield run, values, people

    def _unseen(self, content: np.ndarray, day: np.ndarray) -> np.ndarray:
        """Whether each review is the first with its content. Copies share a stamp, so only the last stamp is kept."""
        seen = self._slots[_COPIES]
        before, slots = seen.count, seen.of(content)
        if day[-1] != self.clock:
            self._slots[_COPIES] = Slots()
            self._slots[_COPIES].of(content[day == day[-1]])
        return slots > np.maximum.accumulate(np.append(before - 1, slots))[:-1]


def _keys(records: Records, digest: text.Digest | None) -> Arrays:
    """Each review's key in each entity, or 0 where it has none."""
    keys = {entity: records.ids[role].row_keys() for role, entity in _ENTITIES.items()}
    for name, link in records.links.items():
        keys[f"link {name}"] = shared = link.row_keys()
        for other in (AUTHOR, PRODUCT):
            keys[f"link {name} and {other}"] = mix([shared, keys[other]], records.rows) * (
                (shared > 0) & (keys[other] > 0)
            )
    content = records.content()
    if digest:
        keys |= {f"text {band}": signature for band, signature in enumerate(digest.signatures.T)}
        content = mix([content, digest.signatures[:, 0], *digest.shape.values()], records.rows)
    return keys | {EVERYONE: np.ones(records.rows, np.uint64), _COPIES: content}


def _layout(steps: list[Step], given: dict[str, str | None], recipe: Recipe) -> tuple[list[list[str]], tuple]:
    """The columns of the review's own block, then of each hub, then of each hub's context; and their sentences."""
    hubs: dict[str, list[str]] = {_OWN: list(given), AUTHOR: [], PRODUCT: list(ledger.NAMES)}
    context: dict[str, list[str]] = {}
    says = dict(given)
    for step in steps:
        if isinstance(step, Derived) and step.block:
            hubs.setdefault(step.block, []).append(step.name)
            says[step.name] = step.says
        elif isinstance(step, Stage) and step.hub:
            for aggregate in step.aggregates:
                (context if aggregate.kind == "mean" else hubs).setdefault(step.hub, []).append(aggregate.name)
                says[aggregate.name] = aggregate.says
    blocks = [*hubs.values(), *(context.get(hub, []) for hub in hubs if hub != _OWN)]
    unrated = "rating" not in recipe.ranges
    return blocks, tuple(None if unrated and "rating" in name else says.get(name) for block in blocks for name in block)

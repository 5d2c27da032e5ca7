"""All that was learned on the way from records to features, so that new tables get the same ones."""

from dataclasses import dataclass, field

import numpy as np

from fairfront.data import hindsight
from fairfront.data.graph import Graph
from fairfront.data.groups import GroupRule
from fairfront.data.live import Live
from fairfront.data.neighbours import Known
from fairfront.data.records import Records
from fairfront.features import text
from fairfront.features.declared import Values
from fairfront.features.given import fit_knots, ranked, scale_of
from fairfront.features.priors import Priors
from fairfront.tables import Reading, Text

MOST_CATEGORIES = 32
GIVEN_SCORE, WORDS = "given score", "words"
_RARELY = 0.2  # a column that is filled less often than this may be empty in a whole batch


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
    knots: dict[str, np.ndarray] = field(default_factory=dict)  # of the features that are read by rank
    links: tuple[str, ...] = ()
    sparse: tuple[str, ...] = ()  # what was mostly empty in training, as `filled` names it
    words: text.Words | None = None
    known: Known | None = None
    live: Live | None = None
    reading: Reading = field(default_factory=Reading)

    @property
    def view(self) -> str:
        return "live" if self.live else "hindsight"

    @property
    def ids_as_typed(self) -> np.ndarray | None:
        """The keys of format 1's products, among which `7.0` and `7` were two."""
        return self.priors.products if self.priors and not self.priors.folded else None

    def graph(self, records: Records, group: np.ndarray, labels: np.ndarray | None = None) -> Graph:
        """The hindsight graph of records in canonical order. Training `labels` (-1 elsewhere) fit what labels say."""
        digest = None if records.text is None or not self.words else text.digest(records.text)
        given, _ = self.given(records, digest)
        if self.rule.aware and self.rule.columns:
            given |= {f"group is {name}": group == code for code, name in enumerate(self.groups)}
        scaler = hindsight.Scaler(self.scaling)
        if self.kind == "graph":
            graph, self.known = hindsight.plain_graph(records, group, given, scaler, labels, self.known)
            return graph
        day = None
        if "date" in self.ranges:
            day = np.floor(np.nan_to_num(records.values["date"], nan=self.ranges["date"][1]))
        given |= hindsight.sharing(records, digest)
        graph, self.priors = hindsight.review_graph(
            records, group, given, self.stars(records), day, scaler, labels, self.priors
        )
        return graph

    def given(self, records: Records, digest: text.Digest | None) -> tuple[Values, Values]:
        """The features that a row brings along, as a model reads them; and the ranked ones as they were."""
        given: Values = {}
        for name, levels in self.categories.items():
            column = records.features[name]
            given |= (
                _one_hot(f"column {name}", column, levels) if isinstance(column, Text) else {f"column {name}": column}
            )
        given |= {f"{name} is empty": np.isnan({**records.features, **records.values}[name]) for name in self.gaps}  # type: ignore[arg-type]
        if self.live and self.rule.aware:
            for name, levels in self.rule.levels.items():
                given |= _one_hot(f"group {name}", records.groups[name], levels)
        if digest and self.words:
            given |= digest.shape | {WORDS: self.words.scores(digest, text.folds_of(records.ids["user_id"]))}
        if "score" in self.columns:
            given[GIVEN_SCORE] = records.values["score"]
        plain = {name: given[name] for name in self.knots}
        given |= {name: ranked(values, self.knots[name]) for name, values in plain.items()}
        return {name: np.nan_to_num(values) for name, values in given.items()} if self.live else given, plain

    def given_names(self) -> dict[str, str | None]:
        """In the live view, the features of `given`, each with its sentence."""
        says: dict[str, str | None] = {}
        for name, levels in self.categories.items():
            its = f"Its {_literal(name)} is"
            if levels is None:
                says[f"column {name}"] = f"{its} {{value:.4g}}; {{usual:.4g}} is usual."
            for level in levels or ():
                so = "that is so for {mean:share} of reviews."
                says[f"column {name} is {level}"] = f"{{value:if}}{its} {_literal(level)}; {so}"
        says |= dict.fromkeys(f"{name} is empty" for name in self.gaps)
        if self.rule.aware:
            says |= dict.fromkeys(f"group {name} is {x}" for name, levels in self.rule.levels.items() for x in levels)
        if self.words:
            says |= {name: f"{words[0].upper()}{words[1:]}." for name, words in text.SENTENCES.items()}
            says[WORDS] = "{value:if}The text's wording is more like that of known spam than most texts' is."
        if "score" in self.columns:
            says[GIVEN_SCORE] = f"Its {_literal(self.columns['score'])} is {{value:.4g}}; {{usual:.4g}} is usual."
        return says

    def filled(self, records: Records) -> dict[str, float]:
        """For each column that the recipe reads, the share of rows that hold a value it knows."""
        usable = {f"column {name!r}": link.codes >= 0 for name, link in records.links.items()}
        usable |= {f"the {role} column": ~np.isnan(records.values[role]) for role in self.ranges}
        if records.text is not None:
            usable["the text column"] = records.text != ""
        for name, column in records.features.items():
            known = self.categories[name] or ()
            usable[f"column {name!r}"] = (
                np.array([*(level in known for level in column.names), False])[column.codes]
                if isinstance(column, Text)
                else ~np.isnan(column)
            )
        return {name: float(rows.mean()) for name, rows in usable.items()}

    def live_stars(self, records: Records) -> np.ndarray:
        """Without ratings all are middling, and the features that need one stay constant."""
        return np.full(records.rows, 2.0) if (stars := self.stars(records)) is None else stars

    def stars(self, records: Records) -> np.ndarray | None:
        """The rating from 0 to 4. An empty one is typical."""
        if "rating" not in self.ranges:
            return None
        least, typical, greatest = self.ranges["rating"]
        rating = records.values["rating"]
        return (4 * (np.where(np.isnan(rating), typical, rating) - least) / (greatest - least)).clip(0, 4)


def fit_recipe(
    kind: str, records: Records, columns: dict[str, str], rule: GroupRule, groups: list[str], labels: np.ndarray
) -> Recipe:
    """Learn the levels, ranges and ranks of the columns, and the words of spam. `labels` is -1 outside training."""
    ranges = {role: s for role in ("rating", "date") if (s := scale_of(records.values.get(role, np.empty(0))))}
    numbers = {name: column for name, column in records.features.items() if not isinstance(column, Text)}
    by_rank, words = {f"column {name}": column for name, column in numbers.items()}, None
    if records.text is not None:
        digest, fold = text.digest(records.text), text.folds_of(records.ids["user_id"])
        words = text.fit_words(digest, labels, fold)
        by_rank |= digest.shape | {WORDS: words.scores(digest, fold)}
    if "score" in columns:
        by_rank[GIVEN_SCORE] = records.values["score"]
    numbers |= {role: records.values[role] for role in ranges}
    recipe = Recipe(
        kind=kind,
        columns={r: name for r, name in columns.items() if r in (*ranges, "text", "score") or r.endswith("_id")},
        rule=rule,
        groups=tuple(groups),
        categories={name: _commonest(c) if isinstance(c, Text) else None for name, c in records.features.items()},
        ranges=ranges,
        gaps=tuple(name for name, column in numbers.items() if np.isnan(column).any()),
        returning=returning_share(records),
        linked=bool(records.edges.size),
        knots={name: knots for name, values in by_rank.items() if (knots := fit_knots(values)) is not None},
        links=tuple(records.links),
        words=words,
    )
    recipe.sparse = tuple(name for name, share in recipe.filled(records).items() if share < _RARELY)
    return recipe


def returning_share(records: Records) -> float:
    if "user_id" not in records.ids:
        return 0.0
    return 1 - float((np.bincount(records.authors()) == 1).sum()) / records.rows


def _one_hot(title: str, column: Text, levels: tuple[str, ...] | None) -> Values:
    codes = {level: code for code, level in enumerate(column.names)}
    return {f"{title} is {level}": column.codes == codes.get(level, -2) for level in levels or ()}


def _literal(words: str) -> str:
    return words.replace("{", "{{").replace("}", "}}")


def _commonest(column: Text) -> tuple[str, ...]:
    counts = np.bincount(column.codes[column.codes >= 0], minlength=len(column.keys))
    return tuple(
        column.names[code] for code in np.argsort(-counts, kind="stable")[:MOST_CATEGORIES] if counts[code] > 1
    )

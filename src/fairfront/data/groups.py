"""Groups: by reviewer activity, by product popularity, by columns, or their intersections."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from fairfront.data.options import Counted, GroupOptions
from fairfront.data.records import Records
from fairfront.errors import InputError
from fairfront.options import listed
from fairfront.tables import Text

MOST_GROUPS = 64
FEW = 30  # a rate on this many rows has a standard error of up to 0.09
MISSING = "(missing)"
SHARE = 0.3  # of reviewers or products above the cut, as in the papers
COUNTED = {"activity": "user_id", "popularity": "product_id"}
_AND = " & "
_PAIRS = {"activity": ["newcomers", "regulars"], "popularity": ["niche products", "popular products"]}
Counts = Mapping[str, np.ndarray]  # "activity" or "popularity": the reviews of each row's owner, the row included


@dataclass(frozen=True)
class GroupRule:
    """How rows get their group. A row with an empty group cell belongs to the group "(missing)"."""

    by: str | None
    cuts: tuple[int, ...]  # a band holds the counts above one cut, up to and including the next
    columns: tuple[str, ...]
    aware: bool
    second: tuple[str, tuple[int, ...]] | None = None  # the other count and its cuts, if both are used
    levels: dict[str, tuple[str, ...]] = field(default_factory=dict)  # of each column, as training spelled them

    @property
    def bands(self) -> dict[str, tuple[int, ...]]:
        return dict([*([(self.by, self.cuts)] if self.by else []), *([self.second] if self.second else [])])

    def factors(self, records: Records, counts: Counts | None = None) -> dict[str, tuple[np.ndarray, list[str]]]:
        """Each row's level of each factor, and the levels' names. Without `counts`, the whole table is counted."""
        factors = {}
        for by, cuts in self.bands.items():
            count = counts[by] if counts else np.bincount(owner := _owners(records, by))[owner]
            factors[by] = np.searchsorted(cuts, count), _band_names(by, cuts)
        named = len(self.columns) + len(factors) > 1
        return factors | {name: _levels(records.groups[name], name, named=named) for name in self.columns}

    def assign(self, records: Records, counts: Counts | None = None) -> tuple[np.ndarray, list[str]]:
        """Each row's group, and the names of the groups that occur."""
        group, names = np.zeros(records.rows, np.int64), [""]
        for codes, levels in self.factors(records, counts).values():
            group = group * len(levels) + codes
            occurs = np.bincount(group) > 0
            if occurs.sum() > MOST_GROUPS:
                raise InputError(f"There are more than {MOST_GROUPS} groups, which is the limit. Merge some of them.")
            pairs = [(names[code // len(levels)], levels[code % len(levels)]) for code in np.flatnonzero(occurs)]
            group, names = (np.cumsum(occurs) - 1)[group], [_AND.join(filter(None, pair)) for pair in pairs]
        return group, names

    def describe(self) -> str:
        counted = [
            f"reviews per {'reviewer' if by == 'activity' else 'product'}, cut above {' and '.join(map(str, cuts))}"
            for by, cuts in self.bands.items()
        ]
        return " and ".join([*counted, *(f"column {name}" for name in self.columns)])


def fit_groups(options: GroupOptions, records: Records, *, live: bool = False) -> GroupRule:
    """Place each cut where the share of reviewers (or products) above it is nearest to the one asked for.

    In the live view, unless a share or cut is given, a newcomer is an author with no earlier review.
    """
    columns = tuple(listed(options.column) or records.groups)
    named: list[Counted] = listed(options.by)
    counted = list(dict.fromkeys(named)) or ([] if columns else ["activity"])
    aware = not columns if options.aware is None else options.aware
    levels = {name: tuple(records.groups[name].names[: MOST_GROUPS + 1]) for name in columns}
    if not counted:
        if options.cut is not None:
            raise InputError("groups.cut applies to review counts: add groups.by=activity or groups.by=popularity.")
        return GroupRule(None, (), columns, aware, levels=levels)

    def cuts(by: str, given: list[int]) -> tuple[str, tuple[int, ...]]:
        if COUNTED[by] not in records.ids:
            raise InputError(f"These rows have no {COUNTED[by]} to count by: name their groups with groups.column.")
        if given or (live and by == "activity" and options.share is None):
            return by, tuple(sorted(set(given))) or (1,)
        sizes, owners = np.unique(np.bincount(_owners(records, by)), return_counts=True)
        above = (1 - np.cumsum(owners) / owners.sum())[: max(len(sizes) - 1, 1)]
        return by, tuple(sorted({int(sizes[np.abs(above - s).argmin()]) for s in listed(options.share) or [SHARE]}))

    first, second = cuts(counted[0], listed(options.cut)), cuts(counted[1], []) if len(counted) > 1 else None
    return GroupRule(*first, columns, aware, second, levels)


def assign_groups(
    rule: GroupRule, views: list[Records], counts: Counts | None = None
) -> tuple[list[np.ndarray], list[str]]:
    """The groups of several views of one table, numbered alike, and their names."""
    assigned = [rule.assign(view, counts) for view in views]
    names = list(dict.fromkeys(name for _, present in assigned for name in present))
    if len(names) < 2:
        raise InputError(
            f"All rows fall in one group ({rule.describe()}), so there is no gap to measure: "
            f"set {_other_cut(rule, views[-1], counts)}groups.column or groups.by."
        )
    return [recode(group, present, tuple(names)) for group, present in assigned], names


def levels_of_groups(
    rule: GroupRule, records: Records, group: np.ndarray, groups: int, counts: Counts | None = None
) -> dict[str, list[str]]:
    """For each factor, the level of each group."""
    example = np.zeros(groups, np.intp)
    example[group] = np.arange(len(group))
    return {
        name: [levels[c] for c in codes[example]] for name, (codes, levels) in rule.factors(records, counts).items()
    }


def too_small(counts: dict[str, dict[str, int]], where: str = "") -> list[str]:
    """A note for each group with few spam or few genuine rows."""
    return [
        f"Group {group!r} is too small to measure well: {n['spam']} spam and {n['genuine']} genuine rows{where}."
        for group, n in counts.items()
        if min(n.values()) < FEW
    ]


def recode(group: np.ndarray, names: list[str], known: tuple[str, ...]) -> np.ndarray:
    """Number groups as a stored list does.

    One that training never saw, but which is made of known or missing levels, counts as the first that shares most.
    """

    def code(name: str) -> int:
        if name in known:
            return known.index(name)
        levels, theirs = name.split(_AND), [other.split(_AND) for other in known]
        for level in levels:
            if not (level.endswith(MISSING) or any(level in other for other in theirs)):
                raise InputError(
                    f"Group {name!r} did not occur in training, and this detector uses the group to score."
                )
        return int(np.argmax([len(set(levels) & set(other)) for other in theirs]))

    return np.array([code(name) for name in names], np.int64)[group]


def _owners(records: Records, by: str) -> np.ndarray:
    return records.authors() if by == "activity" else records.ids[COUNTED[by]].codes


def _other_cut(rule: GroupRule, records: Records, counts: Counts | None) -> str:
    """A cut that would give two groups, as advice."""
    if not rule.by:
        return ""
    sizes = np.unique(counts[rule.by] if counts else np.bincount(_owners(records, rule.by)))
    return f"groups.cut={int(sizes[(len(sizes) - 2) // 2])}, " if len(sizes) > 1 else ""


def _band_names(by: str, cuts: tuple[int, ...]) -> list[str]:
    if len(cuts) == 1:
        return _PAIRS[by]
    spans = [str(high) if high == low + 1 else f"{low + 1} to {high}" for low, high in pairwise((0, *cuts))]
    return [f"{span} review{'s' * (span != '1')}" for span in (*spans, f"over {cuts[-1]}")]


def _levels(text: Text, column: str, *, named: bool) -> tuple[np.ndarray, list[str]]:
    if len(text.keys) > MOST_GROUPS:
        raise InputError(
            f"Column {column!r} has {len(text.keys):,} values, and the limit is {MOST_GROUPS} groups. "
            "Merge some of them."
        )
    values = [*text.names, MISSING]
    levels = sorted(set(values))
    codes = np.array([levels.index(value) for value in values])[text.codes]
    return codes, [f"{column}={level}" if named else level for level in levels]

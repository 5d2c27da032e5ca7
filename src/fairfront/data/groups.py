"""Groups: by reviewer activity, by product popularity, by columns, or their intersections."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from fairfront.data.options import GroupOptions
from fairfront.data.records import Records
from fairfront.errors import InputError
from fairfront.options import listed
from fairfront.tables import Text

MOST_GROUPS = 64
FEW = 30  # a rate on this many rows has a standard error of up to 0.09
MISSING = "(missing)"
_COUNTED = {"activity": "user_id", "popularity": "product_id"}
_PAIRS = {"activity": ["newcomers", "regulars"], "popularity": ["niche products", "popular products"]}


@dataclass(frozen=True)
class GroupRule:
    """How rows get their group. A row with an empty group cell belongs to the group "(missing)"."""

    by: str | None
    cuts: tuple[int, ...]  # a band holds the counts above one cut, up to and including the next
    columns: tuple[str, ...]
    aware: bool

    def assign(self, records: Records) -> tuple[np.ndarray, list[str]]:
        """Each row's group, and the names of the groups that occur."""
        factors = [self._bands(records)] if self.by else []
        factors += [
            _levels(records.groups[name], name, named=len(self.columns) + len(factors) > 1) for name in self.columns
        ]
        group, names = np.zeros(records.rows, np.int64), [""]
        for codes, levels in factors:
            group = group * len(levels) + codes
            present = np.flatnonzero(np.bincount(group))
            if len(present) > MOST_GROUPS:
                raise InputError(f"There are more than {MOST_GROUPS} groups, which is the limit. Merge some of them.")
            pairs = [(names[code // len(levels)], levels[code % len(levels)]) for code in present]
            group, names = np.searchsorted(present, group), [" & ".join(filter(None, pair)) for pair in pairs]
        return group, names

    def describe(self) -> str:
        owner = "reviewer" if self.by == "activity" else "product"
        counted = [f"reviews per {owner}, cut above {' and '.join(map(str, self.cuts))}"] if self.by else []
        return " and ".join([*counted, *(f"column {name}" for name in self.columns)])

    def _bands(self, records: Records) -> tuple[np.ndarray, list[str]]:
        assert self.by
        owner = records.ids[_COUNTED[self.by]].codes
        band = np.searchsorted(self.cuts, np.bincount(owner))[owner]
        if len(self.cuts) == 1:
            return band, _PAIRS[self.by]
        spans = [str(high) if high == low + 1 else f"{low + 1} to {high}" for low, high in pairwise((0, *self.cuts))]
        return band, [f"{span} review{'s' * (span != '1')}" for span in (*spans, f"over {self.cuts[-1]}")]


def fit_groups(options: GroupOptions, records: Records) -> GroupRule:
    """Place each cut where the share of reviewers (or products) above it is nearest to the one asked for."""
    columns = tuple(listed(options.column))
    by = options.by or (None if columns else "activity")
    aware = not columns if options.aware is None else options.aware
    if by is None:
        if options.cut is not None:
            raise InputError("groups.cut applies to review counts: add groups.by=activity or groups.by=popularity.")
        return GroupRule(None, (), columns, aware)
    if _COUNTED[by] not in records.ids:
        raise InputError(f"These rows have no {_COUNTED[by]} to count by: name their groups with groups.column.")
    sizes, owners = np.unique(np.bincount(records.ids[_COUNTED[by]].codes), return_counts=True)
    above = (1 - np.cumsum(owners) / owners.sum())[: max(len(sizes) - 1, 1)]
    cuts = listed(options.cut) or [int(sizes[np.abs(above - share).argmin()]) for share in listed(options.share)]
    return GroupRule(by, tuple(sorted(set(cuts))), columns, aware)


def assign_groups(rule: GroupRule, views: list[Records]) -> tuple[list[np.ndarray], list[str]]:
    """The groups of several views of one table, numbered alike, and their names."""
    assigned = [rule.assign(view) for view in views]
    names = list(dict.fromkeys(name for _, present in assigned for name in present))
    if len(names) < 2:
        raise InputError(
            f"All rows fall in one group ({rule.describe()}), so there is no gap to measure: "
            "set groups.column or groups.by."
        )
    return [recode(group, present, tuple(names)) for group, present in assigned], names


def too_small(counts: dict[str, dict[str, int]], where: str = "") -> list[str]:
    """A note for each group with few spam or few genuine rows."""
    return [
        f"Group {group!r} is too small to measure well: {n['spam']} spam and {n['genuine']} genuine rows{where}."
        for group, n in counts.items()
        if min(n.values()) < FEW
    ]


def recode(group: np.ndarray, names: list[str], known: tuple[str, ...]) -> np.ndarray:
    """Number groups as a stored list does."""
    if unseen := [name for name in names if name not in known]:
        raise InputError(f"Group {unseen[0]!r} did not occur in training, and this detector uses the group to score.")
    return np.array([known.index(name) for name in names])[group]


def _levels(text: Text, column: str, *, named: bool) -> tuple[np.ndarray, list[str]]:
    if len(text.names) > MOST_GROUPS:
        raise InputError(
            f"Column {column!r} has {len(text.names):,} values, and the limit is {MOST_GROUPS} groups. "
            "Merge some of them."
        )
    values = [*text.names, MISSING]
    levels = sorted(set(values))
    codes = np.array([levels.index(value) for value in values])[text.codes]
    return codes, [f"{column}={level}" if named else level for level in levels]

"""Drawing the rows whose labels would tighten the bounds most.

Flags are known for all rows, so labels only have to tell how much spam each group has among its flagged and its passed
rows. A row's chance is Neyman's: in proportion to the standard deviation that its unknown label adds to the false-alarm
gap, the missed-spam gap, the recall and the precision. That rests on a guess of each row's chance of being spam. A
wrong guess costs precision, and biases nothing, since the weights are the exact inverse chances.
"""

from dataclasses import dataclass, replace
from typing import Annotated

import msgspec
import numpy as np

from fairfront.auditing.decisions import TrafficOptions
from fairfront.auditing.figures import measure_traffic
from fairfront.auditing.traffic import Traffic, open_traffic
from fairfront.data.division import MEASURING
from fairfront.errors import InputError

FORECAST = ("efpr", "efnr", "recall", "precision")
_EVEN = 0.2  # the share of the sample that is spread evenly, which caps the weights and serves other detectors
_NEAR = 0.5  # the log-odds of rank over which a row goes from passed to flagged, as a later threshold will differ
_SLOPE = 0.55  # the guess: spam's log-odds rise this fast with those of the score's rank, for an AUROC near 0.75
# A search certifies on the latest rows alone. Leaning further towards them would cost an audit of the whole table.
_FRESHER, _LONG = 1.8, 365
_ENOUGH_SPAM = 30
_REHEARSALS, _REHEARSAL_ROWS = 9, 200_000
_OLD_ROWS = (
    f"The rows span over a year, so the latest {MEASURING:.0%} are drawn more densely. A search certifies on recent "
    "labels and trains on the rest: for its tightest bounds, score and sample only recent reviews."
)


@dataclass(frozen=True, kw_only=True)
class SampleOptions(TrafficOptions):
    size: Annotated[int, msgspec.Meta(ge=10, le=1_000_000)]


@dataclass(frozen=True)
class Drawn:
    columns: dict[str, np.ndarray]  # the drawn rows in random order, with `weight` and an empty `label`
    positions: np.ndarray  # of the drawn rows in the table
    source: str
    rows: int
    size: int
    used: dict[str, str]  # the column that filled each role
    groups: dict[str, dict[str, int]]  # each group's `rows` and `flagged`, and the same of the sample, as `drawn_...`
    margins: dict[str, float | None]  # how far each figure's interval is expected to reach on either side
    uniform_margins: dict[str, float | None]  # the same for a uniform sample of this size
    spam_rate: float  # which the margins assume
    confidence: float
    notes: list[str]


def draw_sample(data: object, options: SampleOptions) -> Drawn:
    random = np.random.default_rng(options.seed)
    with open_traffic(data, options, dated=True) as scored:
        traffic, table, size = scored.traffic, scored.table, options.size
        if size >= (rows := len(traffic.flags)):
            raise InputError(f"size={size} is no sample of the {rows:,} scored rows: lower it, or label them all.")
        if traffic.stands_for is not None:
            raise InputError(
                f"Every row of {table.name} has a weight, so it is a sample already. Draw from all that was scored."
            )
        rank = rank_odds(traffic.ranked)
        spam = guess_spam(traffic, rank)
        chance = chances(traffic, rank, spam, size)
        order = np.lexsort((random.random(rows), traffic.ranked, _latest(traffic), traffic.flags, traffic.group))
        # In random order, so that a sample that is labelled only in part is still a fair one.
        drawn = random.permutation(draw(chance, order, random))
        columns = table.rows(scored.rows[drawn])
    for name in filter(None, (table.find("label"), table.find("weight"))):
        del columns[name]
    columns |= {"weight": 1 / chance[drawn], "label": np.full(size, np.nan)}
    names, every = traffic.groups.names, np.ones(rows, bool)
    taken = np.isin(np.arange(rows), drawn)
    kinds = {"rows": every, "flagged": traffic.flags, "drawn_rows": taken, "drawn_flagged": taken & traffic.flags}
    counts = {kind: np.bincount(traffic.group[mask], minlength=len(names)).tolist() for kind, mask in kinds.items()}
    return Drawn(
        columns=columns,
        positions=scored.rows[drawn],
        source=table.name,
        rows=rows,
        size=size,
        used=scored.columns,
        groups={name: {kind: count[g] for kind, count in counts.items()} for g, name in enumerate(names)},
        margins=_margins(traffic, spam, chance, options),
        uniform_margins=_margins(traffic, spam, np.full(rows, size / rows), options),
        spam_rate=float(spam.mean()),
        confidence=options.confidence,
        notes=scored.notes + [_OLD_ROWS] * bool(_latest(traffic).any()),
    )


def guess_spam(traffic: Traffic, rank: np.ndarray) -> np.ndarray:
    """Each row's chance of being spam: as much spam as flags, unless labels of the traffic say otherwise."""
    known = traffic.labels >= 0
    say = known if traffic.weights is None else traffic.weights
    enough = (traffic.labels == 1).sum() >= _ENOUGH_SPAM
    rate = np.average(traffic.labels == 1, weights=say) if enough else np.clip(traffic.flags.mean(), 0.02, 0.5)
    level = 0.0
    for _ in range(6):
        level += _logit(rate) - _logit(_sigmoid(_SLOPE * rank + level).mean())
    return _sigmoid(_SLOPE * rank + level)


def chances(traffic: Traffic, rank: np.ndarray, spam: np.ndarray, size: int) -> np.ndarray:
    """Each row's chance of being drawn. They add up to `size`."""
    group, flagged = traffic.group, _sigmoid((rank + _logit(traffic.flags.mean())) / _NEAR)
    flagged = (flagged + traffic.flags) / 2

    def pull(members: np.ndarray, cell: np.ndarray) -> np.ndarray:
        """The mean square change in a cell's share flagged, among `members`, if this row's label changes."""
        total = np.bincount(cell, members)
        rate = (np.bincount(cell, members * flagged) / total)[cell]
        return (flagged * (1 - rate) ** 2 + (1 - flagged) * rate**2) / total[cell] ** 2

    pulls = pull(1 - spam, group), pull(spam, group), pull(spam, np.zeros_like(group)), flagged
    # Each figure counts by its variance relative to a uniform sample's, and efpr, the usual limit, twice.
    variances = [spam * (1 - spam) * each for each in pulls]
    wanted = np.sqrt(sum(k * variance / variance.mean() for k, variance in zip((2, 1, 1, 1), variances, strict=True)))
    wanted = ((1 - _EVEN) * wanted / wanted.mean() + _EVEN) * np.where(_latest(traffic), _FRESHER, 1)
    chance = wanted * size / wanted.sum()
    while chance.max() > 1:  # rows that are certain pass their surplus on
        free = chance < 1
        chance = np.where(free, wanted * (size - (~free).sum()) / wanted[free].sum(), 1)
    return chance


def draw(chance: np.ndarray, order: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Systematic sampling along `order`: each row has exactly its chance, and each stretch its share of the sample."""
    total = np.cumsum(chance[order])
    return order[np.searchsorted(total, np.arange(round(total[-1])) + random.random()).clip(max=len(order) - 1)]


def _margins(traffic: Traffic, spam: np.ndarray, chance: np.ndarray, options: SampleOptions) -> dict[str, float | None]:
    """Audit samples that are labelled by the guess, and take the median reach of their intervals."""
    random, reaches = np.random.default_rng(options.seed), []
    # The labels set the precision, so a part of a large table with as many of them stands for the whole.
    if (share := max(_REHEARSAL_ROWS / len(chance), float(chance.max()))) < 1:
        some = np.flatnonzero(random.random(len(chance)) < share)
        traffic, spam, chance = traffic.take(some), spam[some], chance[some] / share
    for _ in range(_REHEARSALS):
        drawn = random.random(len(chance)) < chance
        labels = np.where(drawn, random.random(len(chance)) < spam, -1).astype(np.int8)
        rehearsal = replace(traffic, labels=labels, weights=drawn / chance, day=None)
        measured = measure_traffic(rehearsal, options.confidence)
        ends = [(measured.measures[name], *measured.intervals[name]) for name in FORECAST]
        value, low, high = np.array(ends, float).T
        # A gap's lower end stops at 0, and a limit on it is held against the upper one.
        reaches.append(np.where([name.startswith("ef") for name in FORECAST], high - value, (high - low) / 2))
    middle = np.median(np.nan_to_num(reaches, nan=np.inf), axis=0)
    return {name: float(reach) if reach < np.inf else None for name, reach in zip(FORECAST, middle, strict=True)}


def _latest(traffic: Traffic) -> np.ndarray:
    """The latest rows of a table that spans a long time, and otherwise none."""
    day = traffic.day
    if day is None or np.isnan(day).all() or np.nanmax(day) - np.nanmin(day) < _LONG:
        return np.zeros(len(traffic.flags), bool)
    return day >= np.nanquantile(day, 1 - MEASURING)


def rank_odds(scores: np.ndarray) -> np.ndarray:
    """The log-odds of each score's rank, which is the same for any scale of scores."""
    _, place, counts = np.unique(scores, return_inverse=True, return_counts=True)
    return _logit((np.cumsum(counts) - counts / 2) / len(scores))[place]


def _logit(share: np.ndarray | np.floating) -> np.ndarray:
    share = np.clip(share, 1e-3, 1 - 1e-3)
    return np.log(share / (1 - share))


def _sigmoid(odds: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-odds))

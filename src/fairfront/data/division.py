"""Which labels train and which measure, so that a figure is taken only on labels that can speak for the traffic."""

from dataclasses import dataclass, replace

import numpy as np

from fairfront.data.labels import only_spam
from fairfront.data.options import DatasetOptions
from fairfront.data.reviews import Reviews
from fairfront.data.splits import LIVE_SHARES, PARTS, SHARES, split_by_cluster, split_by_time
from fairfront.errors import InputError

MEASURING = 0.4  # the latest share of the traffic over which a sample measures
_FEWEST = 800  # of its labels, for which that stretch is made longer
_TIMELY = 0.1  # the share of the older labels that must be known before validation, for their dates to be followed


@dataclass(frozen=True)
class Division:
    labels: np.ndarray  # (rows,) as they are learned and measured; -1 is unknown
    part: np.ndarray  # (rows,) index in PARTS; -1 is in none
    counted: np.ndarray  # (rows,) whether the row's label trains or measures in its part
    traffic: tuple[np.ndarray, ...]  # for each part, (rows,) whether the row belongs to its traffic
    how: str
    ordered: bool  # whether validation comes after training, so that the model can then learn from it


def without_late_dates(reviews: Reviews) -> Reviews:
    """Labels that nearly all came at the end, as one export or upload does, would leave none to train on."""
    values = reviews.records.values
    if not (reviews.live and "label_date" in values and (values["label"] >= 0).any()):
        return reviews
    labels, day = values["label"], values["date"]
    start = np.quantile(day[labels >= 0], LIVE_SHARES[0], method="lower")
    older, timely = day < start, reviews.known() <= start
    if all((timely & kind).sum() >= _TIMELY * kind.sum() for kind in (older & (labels == k) for k in (0, 1))):
        return reviews
    note = (
        "By their label_date, too few labels were known in time to train on, so each counts from data.label_delay "
        "after its review. The figures assume that you keep labelling that promptly."
    )
    records = replace(reviews.records, values={role: v for role, v in values.items() if role != "label_date"})
    return replace(reviews, records=records, notes=(*reviews.notes, note))


def divide(reviews: Reviews, group: np.ndarray | None, cluster: np.ndarray, options: DatasetOptions) -> Division:
    """`group` stratifies a split by reviewer."""
    values = reviews.records.values
    labels, day = values["label"], values.get("date")
    sampled = (values.get("weight", np.zeros(len(labels))) > 0) & (labels >= 0)
    if only_spam(np.where(sampled, 1, labels)) and (labels[~sampled] == 1).any():
        labels = labels.clip(0)
    refuse_one_class(labels, f"in column {reviews.roles.columns.get('label', 'label')!r}")
    labelled = labels >= 0
    measures = sampled if sampled.any() else labelled
    by_time = options.split == "time" or (reviews.live and options.split is None)
    if "split" in values:
        if options.split == "time":
            column = reviews.roles.columns["split"]
            raise InputError(f"split=time conflicts with column {column!r}: add data.ignore={column}.")
        part, how, by_time = values["split"].clip(-1), "as given in the table", False
    elif 0 < sampled.sum() <= (labelled & ~sampled).sum():
        return _around_sample(reviews, labels, sampled, cluster)
    elif by_time:
        part, how = (
            split_by_time(day, measures, options.split_shares or (LIVE_SHARES if reviews.live else SHARES)),
            "by time",
        )
    else:
        assert group is not None
        seed = options.seed if options.split_seed is None else options.split_seed
        part = split_by_cluster(cluster, group, labels, options.split_shares or SHARES, seed)
        how = f"by {'reviewer' if reviews.kind == 'reviews' else 'node'}"
    counted = np.where(part == 0, labelled, measures)
    if by_time and reviews.live and (part == 1).any():
        counted &= (part != 0) | (reviews.known() <= values["date"][np.argmax(part == 1)])
    return _checked(Division(labels, part, counted, tuple(part == k for k in range(3)), how, by_time and reviews.live))


def _around_sample(reviews: Reviews, labels: np.ndarray, sampled: np.ndarray, cluster: np.ndarray) -> Division:
    """A small weighted sample is all needed to measure, and the other labels train."""
    trains, stretch, ordered = (labels >= 0) & ~sampled, np.ones(len(labels), bool), False
    if (day := reviews.records.values.get("date")) is not None and reviews.live:
        # Years-old traffic says little of tomorrow's, so only the recent part of a long sample measures.
        drawn, last = day[sampled], day[sampled][-1]
        recent = np.quantile(day[day <= last], 1 - MEASURING, method="lower")
        first = max(drawn[0], min(recent, drawn[-min(len(drawn), _FEWEST)]))
        sampled = sampled & (day >= first)
        trains = (labels >= 0) & ~sampled
        stretch, earlier = (day >= first) & (day <= last), trains & (day < first) & (reviews.known() <= first)
        if ordered := bool(2 * earlier.sum() >= trains.sum()):
            trains = earlier
    else:  # in hindsight a reviewer's reviews share their features
        trains &= np.bincount(cluster, sampled)[cluster] == 0
    part = np.select([sampled, trains], [1, 0], -1).astype(np.int8)
    traffic = trains, stretch, np.zeros(len(labels), bool)
    how = "so that the weighted sample measures, and the other labels train"
    return _checked(Division(labels, part, sampled | trains, traffic, how, ordered))


def _checked(division: Division) -> Division:
    remedy = " If the dates are too few to split by, or labels come too late, set view=hindsight." * division.ordered
    for k in (0, 1):
        refuse_one_class(division.labels[division.counted & (division.part == k)], f"in the {PARTS[k]} part", remedy)
    return division


def refuse_one_class(labels: np.ndarray, where: str, remedy: str = "") -> None:
    spam, genuine = (int((labels == k).sum()) for k in (1, 0))
    if not (spam and genuine):
        raise InputError(
            f"Training needs labels of both classes, but there are {spam} spam and {genuine} genuine {where}.{remedy}"
        )

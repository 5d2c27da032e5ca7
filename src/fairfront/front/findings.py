"""What a front shows, for people: what each gap costs to close, and who pays."""

from dataclasses import dataclass

from fairfront.front.limits import best, columns, passing
from fairfront.front.run import Entry, Run
from fairfront.measures import GAPS, MEASURES, Figures, Measure

CLOSED = 0.02
_NOTICEABLE = 0.005


@dataclass(frozen=True)
class Price:
    """The model with the best validation recall among those within `CLOSED` on one gap; failing that, the nearest."""

    gap: Measure
    model: Entry


def prices(run: Run) -> list[Price]:
    found = []
    for gap in (axis for axis in run.summary.axes if axis.gap):
        sizes = [(size, model) for model in run.models if (size := model.validation[gap.name]) is not None]
        least = min(size for size, _ in sizes)
        within = [model for size, model in sizes if size <= max(CLOSED, least)]
        found.append(Price(gap, best(within, MEASURES["recall"])))
    return found


def levelled_down(before: Entry, after: Entry) -> list[str]:
    """A sentence for each gap that narrowed only because a group became worse off, while none gained."""
    sentences = []
    old, new = before.groups["validation"], after.groups["validation"]
    for gap, name in GAPS.items():
        figure = MEASURES[name]
        # To be flagged less is the better lot.
        gains = {g: -(figure.sign or 1) * _change(old[g], new[g], name) for g in old}
        narrowed, loser = -_change(before.validation, after.validation, gap), min(gains, key=gains.__getitem__)
        if (
            narrowed > _NOTICEABLE
            and gains[loser] < -_NOTICEABLE
            and max(gains.values()) < max(_NOTICEABLE, narrowed / 10)
        ):
            sentences.append(
                f"The {MEASURES[gap].title} ({gap}) narrowed only by making a group worse off: for {loser}, the "
                f"{figure.meaning} went from {old[loser][name]:.3f} to {new[loser][name]:.3f}, "
                "and no group gained much."
            )
    return sentences


def suggested_limit(run: Run) -> dict[str, float]:
    """A round limit, on a false-alarm gap if that is an objective, that `select` can meet with confidence."""
    table = columns(run, 0.95)
    for gap in sorted((axis for axis in run.summary.axes if axis.gap), key=lambda axis: axis.figure != "fpr"):
        for limit in (0.05, 0.1, 0.2):
            if passing(table, {gap.name: limit}):
                return {gap.name: limit}
    return {}


def _change(old: Figures, new: Figures, name: str) -> float:
    first, second = old[name], new[name]
    return 0 if first is None or second is None else second - first

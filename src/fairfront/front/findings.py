"""What a front shows, for people: what each gap costs to close, and who pays."""

from dataclasses import dataclass

from fairfront.front.run import Entry, Run
from fairfront.front.selection import best, columns, passing
from fairfront.measures import GAPS

CLOSED = 0.02
MEANINGS = {
    "di": "share flagged",
    "efpr": "share of genuine ones flagged",
    "efnr": "share of spam caught",
    "xndcg": "ranking quality (NDCG)",
}
_BETTER = {"di": -1, "efpr": -1, "efnr": 1, "xndcg": 1}  # which way a group's own figure improves
_NOTICEABLE = 0.005


@dataclass(frozen=True)
class Price:
    """The model with the best validation recall among those within `CLOSED` on one gap; failing that, the nearest."""

    gap: str
    model: Entry
    closed: bool


def prices(run: Run) -> list[Price]:
    found = []
    for gap in (name for name in run.summary.objectives if name in GAPS):
        sizes = [1.0 if (size := model.validation[gap]) is None else size for model in run.models]
        within = [model for model, size in zip(run.models, sizes, strict=True) if size <= max(CLOSED, min(sizes))]
        found.append(Price(gap, best(within, "recall"), min(sizes) <= CLOSED))
    return found


def levelled_down(before: Entry, after: Entry) -> list[str]:
    """A sentence for each gap that narrowed only because a group became worse off, while none gained."""
    sentences = []
    for gap, figure in GAPS.items():
        old, new = before.groups["validation"], after.groups["validation"]
        gains = {g: _BETTER[gap] * ((new[g][figure] or 0) - (old[g][figure] or 0)) for g in old}
        narrowed = (before.validation[gap] or 0) - (after.validation[gap] or 0)
        loser = min(gains, key=gains.__getitem__)
        if (
            narrowed > _NOTICEABLE
            and gains[loser] < -_NOTICEABLE
            and max(gains.values()) < max(_NOTICEABLE, narrowed / 10)
        ):
            sentences.append(
                f"The {gap} gap narrowed only by making a group worse off: for {loser}, the {MEANINGS[gap]} went from "
                f"{old[loser][figure]:.3f} to {new[loser][figure]:.3f}, and no group gained much."
            )
    return sentences


def suggested_limit(run: Run) -> dict[str, float]:
    """A round limit, on the false-positive gap if that is an objective, that `select` can meet with confidence."""
    table = columns(run, 0.95)
    for gap in (name for name in ("efpr", *GAPS) if name in run.summary.objectives):
        for limit in (0.05, 0.1, 0.2):
            if passing(table, {gap: limit}, in_sequence=True):
                return {gap: limit}
    return {}

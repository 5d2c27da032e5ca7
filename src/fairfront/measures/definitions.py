"""What each measure is. Limits, screens, pages and the hypervolume all follow from these definitions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

Figures = dict[str, float | None]  # an undefined figure is None


@dataclass(frozen=True)
class Measure:
    name: str
    title: str
    meaning: str
    sign: int  # 1 if lower is better and a limit is a ceiling, -1 if higher is better, 0 if neither
    gap: bool = False  # it is met at zero
    figure: str | None = None  # the figure that it compares between groups
    factor: str | None = None  # it compares this factor's levels, in place of the groups
    needs_labels: bool = True
    on_flags: bool = True  # it moves with the threshold
    reference: float | None = None  # the worst value that adds to a hypervolume


def _gap(name: str, title: str, meaning: str, figure: str) -> Measure:
    return Measure(name, title, meaning, 1, True, figure, None, figure != "flag_rate", figure != "ndcg", 0.3)


MEASURES = {
    measure.name: measure
    for measure in (
        Measure("flag_rate", "share flagged", "share flagged", 0, needs_labels=False),
        Measure("fpr", "false alarms", "share of genuine ones flagged", 1, reference=1.0),
        Measure("recall", "spam caught", "share of spam caught", -1, reference=0.0),
        Measure("precision", "flags that are right", "share of flags that are spam", -1, reference=0.0),
        Measure("accuracy", "accuracy", "share of decisions that are right", -1, reference=0.0),
        Measure("f1", "F1", "harmonic mean of recall and precision", -1, reference=0.0),
        Measure("ndcg", "ranking quality", "ranking quality (NDCG)", -1, on_flags=False, reference=0.8),
        Measure("auroc", "AUROC", "chance that spam outscores a genuine one", -1, on_flags=False, reference=0.5),
        Measure("ap", "average precision", "mean precision down the ranking", -1, on_flags=False, reference=0.0),
        Measure("cross_entropy", "log loss", "mean log loss of the score as a logit", 1, on_flags=False),
        _gap("di", "flag-rate gap", "gap in the share flagged", "flag_rate"),
        _gap("efpr", "false-alarm gap", "gap in the share of genuine ones flagged", "fpr"),
        _gap("efnr", "missed-spam gap", "gap in the share of spam missed", "recall"),
        _gap("xndcg", "ranking gap", "gap in ranking quality (NDCG)", "ndcg"),
        Measure(
            "di_ratio",
            "flag-rate ratio",
            "lowest share flagged over the highest",
            -1,
            figure="flag_rate",
            needs_labels=False,
            reference=0.0,
        ),
    )
}
GAPS = {name: measure.figure for name, measure in MEASURES.items() if measure.gap and measure.figure}


def split_name(name: str) -> tuple[str, str | None]:
    """A comparison between groups, and the factor whose levels it compares, if `name` gives one."""
    base, _, factor = name.partition("_by_")
    return (base, factor) if factor and base in MEASURES and MEASURES[base].figure else (name, None)


@dataclass(frozen=True)
class Groups:
    """The groups, which are the intersections of some factors' levels.

    Figures come in columns: one for each group; then, given several factors, one for each level; last, everyone.
    """

    names: Sequence[str]
    factors: Mapping[str, Sequence[str]] = field(default_factory=dict)  # factor: each group's level

    def levels(self, factor: str | None) -> list[str]:
        return list(self.names if factor is None else dict.fromkeys(self.factors[factor]))

    def level_of(self, factor: str | None) -> np.ndarray:
        """(groups,): each group's place in `levels`."""
        levels = self.levels(factor)
        return np.array([levels.index(level) for level in (self.names if factor is None else self.factors[factor])])

    @cached_property
    def spans(self) -> dict[str | None, slice]:
        """The columns of the groups, under None, and of each factor's levels."""
        spans, start = {}, 0
        for factor in (None, *(self.factors if len(self.factors) > 1 else ())):
            spans[factor] = slice(start, start := start + len(self.levels(factor)))
        return spans

    @cached_property
    def membership(self) -> np.ndarray:
        """(columns, groups): 1 where a column counts a group."""
        levels = [np.eye(len(self.levels(factor)))[:, self.level_of(factor)] for factor in self.spans]
        return np.vstack([*levels, np.ones(len(self.names))])

    @cached_property
    def measures(self) -> dict[str, Measure]:
        """The built-in measures, and each comparison between groups again for each of several factors."""
        return MEASURES | {
            f"{name}_by_{factor}": replace(
                measure, name=f"{name}_by_{factor}", title=f"{measure.title} by {factor}", factor=factor
            )
            for factor in self.spans
            for name, measure in MEASURES.items()
            if factor is not None and measure.figure
        }

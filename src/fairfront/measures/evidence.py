"""What a run stores so that figures and bounds need no data, at any budget and confidence.

Its size depends on the numbers of models and groups, and not on the number of rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fairfront.measures.bounds import Drift, Estimate, critical, ends, widest
from fairfront.measures.counts import RATES, Confusion, Counts, ratio
from fairfront.measures.definitions import Groups, Measure
from fairfront.measures.figures import gaps_of

MOST_COUNTS = 4_000_000
# A few calm periods prove little, so a rate may always drift by the sampling error of this many rows: in a group, and
# overall. Precision follows the spam rate, and a group's recall its few spammers. They were set on the Yelp data.
USUAL_DRIFT = dict.fromkeys(RATES, (2000, 2000)) | {"precision": (400, 400), "recall": (300, 2000)}


def ladder(counts_per_budget: int) -> np.ndarray:
    """Round budgets, as many as `MOST_COUNTS` has room for. At their finest they are 5% apart."""
    for leads in (
        [*range(100, 200, 5), *range(200, 1000, 10)],
        [100, 150, 250, *range(200, 1000, 100)],
        [100, 200, 500],
    ):
        budgets = [lead / 10**power for power in (5, 4, 3) for lead in leads] + [k / 10**4 for k in (1, 2, 5)]
        if len(budgets) * counts_per_budget <= MOST_COUNTS:
            break
    return np.sort(budgets)


@dataclass(frozen=True)
class Error:
    """Of a figure that is no rate, at the run's own threshold. A plug-in has one column, everyone's."""

    value: np.ndarray  # (models, columns)
    variance: np.ndarray
    swings: np.ndarray  # (models, periods, columns)


@dataclass(frozen=True)
class Evidence:
    """Step 0 holds the run's own thresholds, and the later steps ascending budgets."""

    ids: list[str]
    budgets: np.ndarray  # (steps,); the first is NaN if the threshold is fixed
    thresholds: np.ndarray  # (models, steps)
    validation: Counts  # (models, steps, periods, groups, channels)
    test: Counts
    effects: dict[str, np.ndarray]  # rate: (models, columns) design effects, measured at step 0
    errors: dict[str, Error]
    trials: dict[str, float]  # measure: the number of independent models that the front is worth
    drifts: bool  # whether bounds are for later traffic, or for more like this

    def confusion(self, part: str, steps: Sequence[int] | np.ndarray, groups: Groups) -> Confusion:
        counts: Counts = getattr(self, part)
        return Confusion(replace(counts, flagged=counts.flagged[:, steps]), groups)

    def between(self, step: int, stricter: int) -> "Evidence":
        """Evidence whose one step counts the rows that `step` flags and `stricter` does not."""
        validation, test = (
            replace(c, flagged=c.flagged[:, [step, stricter]].max(1, keepdims=True) - c.flagged[:, [stricter]])
            for c in (self.validation, self.test)
        )
        budgets, thresholds = self.budgets[[step]] - self.budgets[stricter], self.thresholds[:, [step]]
        return replace(self, budgets=budgets, thresholds=thresholds, validation=validation, test=test)


class Bounds:
    """The worst that each model's figures may be, as arrays of (models, steps). NaN is undefined.

    Each measure's bounds hold for all models at once, so that they hold for one that is chosen by them.
    """

    def __init__(self, evidence: Evidence, groups: Groups, steps: Sequence[int] | np.ndarray) -> None:
        self._evidence, self._groups, self._steps = evidence, groups, np.asarray(steps)
        self._confusion = evidence.confusion("validation", steps, groups)
        budgets = evidence.budgets
        # The steps a little below and above give each rate's slope against the share flagged.
        around = [np.searchsorted(budgets[1:], budgets[steps] * factor) + 1 for factor in (0.8, 1.25)]
        self._around = [evidence.confusion("validation", near.clip(max=len(budgets) - 1), groups) for near in around]
        self._estimates: dict[str, Estimate] = {}

    def covers(self, measure: Measure) -> bool:
        return (measure.figure or measure.name) in (*RATES, *self._evidence.errors)

    def of(self, measure: Measure, confidence: float | None) -> np.ndarray:
        """A gap, a ratio, or everyone's figure. With no `confidence`, the bound is the figure itself."""
        if measure.figure is None:
            return self.ends(measure.name, confidence, measure.name)[measure.sign > 0][..., -1]
        if confidence is None:
            return gaps_of({measure.figure: self._estimate(measure.figure).value}, self._groups)[measure.name]
        reach = self._reach(measure.figure, confidence, measure.name, relative=not measure.gap)
        return widest(reach, self._groups.spans[measure.factor], measure)

    def ends(self, figure: str, confidence: float | None, trials: str | None = None) -> tuple[np.ndarray, np.ndarray]:
        """(models, steps, columns) twice: one-sided lower and upper bounds. Without `trials`, of a lone model."""
        if confidence is None:
            return (self._estimate(figure).value,) * 2
        low, high = ends(self._reach(figure, confidence, trials))
        return (low.clip(0, 1), high.clip(0, 1)) if figure in (*RATES, "ndcg") else (low, high)

    def _reach(self, figure: str, confidence: float, trials: str | None, *, relative: bool = False) -> np.ndarray:
        z = critical(confidence, 1 if trials is None else self._evidence.trials.get(trials, len(self._evidence.ids)))
        return self._estimate(figure).reach(z, critical(confidence), relative=relative)

    def _estimate(self, figure: str) -> Estimate:
        if figure not in self._estimates:
            estimate = self._rate(figure) if figure in RATES else self._other(self._evidence.errors[figure])
            self._estimates[figure] = estimate if self._evidence.drifts else replace(estimate, drift=None)
        return self._estimates[figure]

    def _other(self, error: Error) -> Estimate:
        value, variance, swings = (a[:, None].repeat(len(self._steps), 1) for a in vars(error).values())
        return Estimate(value, variance, drift=Drift(swings, variance, variance))

    def _rate(self, name: str) -> Estimate:
        tally, (traffic, labelling) = self._confusion.tally(name), self._confusion.errors(name)
        rate, effect = tally.value.clip(0, 1), self._evidence.effects[name][:, None]
        error, spread = (traffic + labelling) * effect, rate * (1 - rate)
        shock = None
        if name != "flag_rate":
            fewer, more = (confusion.tally(name).value for confusion in self._around)
            shock = np.nan_to_num((more - fewer) * self._threshold_noise())
        later = spread * (traffic * effect + 1 / np.repeat(USUAL_DRIFT[name], [rate.shape[-1] - 1, 1]))
        # A period's few sampled labels differ from the rest mostly by chance, so they count as far as they are many.
        known, of_flags = traffic / (traffic + labelling), self._confusion.influence_of_flags(name)
        swings = of_flags + known[..., None, :] * (tally.influence - of_flags)
        drift = Drift(swings, spread * effect * (traffic + known**2 * labelling), later)
        return Estimate(rate, spread * error, 1 / error, shock, drift)

    def _threshold_noise(self) -> np.ndarray:
        """The standard error of the share flagged, in units of the distance between the steps on either side."""
        fewer, more = (confusion.tally("flag_rate").value[..., -1:] for confusion in self._around)
        spent = self._rate("flag_rate").variance[..., -1:]
        return ratio(np.sqrt(spent), more - fewer) * np.isfinite(self._evidence.budgets[self._steps])[:, None]

"""Burkholder et al.: Table 1, Figures 4 to 6 and Table 2."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from typing import Annotated, Literal

import msgspec
import numpy as np
import torch
from torch import Tensor

from fairfront.experiments import plots
from fairfront.experiments.base import Experiment, Result
from fairfront.experiments.lab import Lab
from fairfront.experiments.records import Contest, Curve
from fairfront.front.pareto import dominated
from fairfront.options import Amount, Size
from fairfront.strategies import Adversarial, Problem, Step, Weighted


@dataclass(kw_only=True)
class Paper1(Experiment):
    """`lambdas` weigh the gap in Eq. 25, and `covariance` and `adversary` are FairGNN's weights.

    A baseline takes as many steps as one line of descent in the run of Algorithm 2 with which it is compared.
    """

    results: Annotated[list[Literal["table1", "figure4", "figure5", "figure6", "table2"]], msgspec.Meta(min_length=1)]
    curve_steps: Size
    track_every: Size
    table_generations: Size
    lambdas: list[Amount]
    covariance: Amount
    adversary: Amount

    def run(self, lab: Lab) -> Iterator[Result]:
        curves = cache(lambda: self._curves(lab))
        makers = {
            "table1": lambda: _table1(lab),
            "figure4": lambda: _figure4(lab, curves()),
            "figure5": lambda: _figure5(lab, curves()),
            "figure6": lambda: self._figure6(lab),
            "table2": lambda: self._table2(lab),
        }
        return (makers[name]() for name in self.results)

    def _curves(self, lab: Lab) -> list[Curve]:
        sets = [list(gaps) for size in range(len(lab.gaps) + 1) for gaps in combinations(lab.gaps, size)]
        curves = []
        for done, gaps in enumerate(sets):
            lab.bench.progress("sets of objectives", done, len(sets))
            curves.append(self._curve(lab, gaps))
        return curves

    def _curve(self, lab: Lab, gaps: list[str]) -> Curve:
        path = {0: lab.start}

        def track(problem: Problem, _: Step, weights: Tensor) -> None:
            # The newest weights always stand at the end, so that a run that stops early keeps its last model.
            if problem.step % self.track_every:
                del path[problem.step]
            path[problem.step + 1] = weights.clone()

        last = lab.train([lab.quality, *gaps], lab.strategy, self.curve_steps, track)
        weights = torch.cat(list(path.values()))
        test = dict(zip(lab.names, np.transpose(lab.losses(weights, lab.names, "test")).tolist(), strict=True))
        training = [loss for (loss,) in lab.losses(weights, [lab.quality])]
        return Curve(gaps, list(path), training, test, lab.exact(last)[0])

    def _adversarial(self, lab: Lab, steps: int) -> Tensor:
        return lab.train(
            lab.names, lab.baseline(Adversarial, covariance=self.covariance, adversary=self.adversary), steps
        )

    def _figure6(self, lab: Lab) -> Result:
        steps = lab.settings.generations * lab.settings.steps
        adversarial, contests = self._adversarial(lab, steps), []
        for gap in lab.gaps:
            names = [lab.quality, gap]
            models = {
                f"lambda {weight:g}": lab.train(names, lab.baseline(Weighted, fairness=weight, weights={}), steps)
                for weight in self.lambdas
            } | {"adversary": adversarial}
            weights = torch.cat(list(models.values()))
            losses = dict(zip(models, lab.losses(weights, names), strict=True))
            contests.append(Contest(gap, lab.search(names), losses, dict(zip(models, lab.exact(weights), strict=True))))
        rows = [
            {
                "gap": contest.gap,
                "baseline": name,
                "front's models": len(contest.front.losses),
                **_dominance(contest.front.losses, point),
            }
            for contest in contests
            for name, point in contest.baselines.items()
        ]
        title = "Figure 6: Algorithm 2's last front against each baseline, on training losses"
        return Result("figure6", title, rows, {"contests": contests}, plots.contests(lab.quality, contests))

    def _table2(self, lab: Lab) -> Result:
        front = lab.search(lab.names, generations=self.table_generations)
        weights = self._adversarial(lab, self.table_generations * lab.settings.steps)
        (point,) = lab.losses(weights, lab.names)
        rows = [
            {"generation": number, "models": len(points), **_dominance(points, point)}
            for number, points in enumerate(front.generations[1:], 1)
        ]
        numbers = {"objectives": lab.names, "front": front, "adversary": point, "adversary_test": lab.exact(weights)[0]}
        return Result("table2", "Table 2: Algorithm 2 against the adversary, on all training losses", rows, numbers)


def _table1(lab: Lab) -> Result:
    dataset = lab.bench.dataset
    counts = np.sum([part.counts(len(dataset.groups)) for part in dataset.parts.values()], 0)
    rates = (counts[:, 1] / counts.sum(1)).tolist()
    figures = {
        **dataset.profile.totals,
        "spam rate": float(counts[:, 1].sum() / counts.sum()),
        **{f"spam rate of {group}": rate for group, rate in zip(dataset.groups, rates, strict=True)},
        "lowest rate over highest": min(rates) / max(rates),
        "model's weights": lab.bench.network.size,
    }
    rows = [{"figure": name, "value": value} for name, value in figures.items()]
    return Result("table1", f"Table 1: {dataset.profile.source}", rows, {"data": dataset.profile})


def _figure4(lab: Lab, curves: list[Curve]) -> Result:
    rows = [
        {"gaps optimised": curve.label, **{name: losses[-1] for name, losses in curve.test.items()}} for curve in curves
    ]
    title = "Figure 4: test losses at the last step"
    return Result("figure4", title, rows, {"curves": curves}, plots.test_losses(lab.quality, curves))


def _figure5(lab: Lab, curves: list[Curve]) -> Result:
    rows = [
        {
            "gaps optimised": curve.label,
            "first": curve.training[0],
            "last": curve.training[-1],
            "range over the last quarter": float(np.ptp(curve.training[3 * (len(curve.steps) - 1) // 4 :])),
            "test auroc": curve.exact["auroc"],
        }
        for curve in curves
    ]
    title = f"Figure 5: the {lab.quality} loss on training rows"
    return Result("figure5", title, rows, {"curves": curves}, plots.convergence(lab.quality, curves))


def _dominance(front: list[list[float]], point: list[float]) -> dict[str, int]:
    points, baseline = np.array(front), np.array([point])
    return {
        "dominated by the baseline": int(dominated(points, baseline).sum()),
        # Negating every loss turns "is dominated by" into "dominates".
        "dominating the baseline": int(dominated(-points, -baseline).sum()),
    }

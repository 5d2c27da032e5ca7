"""Burkholder et al.: Table 1, Figures 4 to 6 and Table 2."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import combinations, product
from typing import Annotated, Literal

import msgspec
import numpy as np
import torch
from torch import Tensor

from experiments import plots
from experiments.records import Contest, Curve, Setting
from experiments.results import Config, Result, own_keys, publish
from experiments.trials import Trials
from fairfront.api.searching import Progress
from fairfront.front.pareto import dominated, hypervolume
from fairfront.options import Amount, Positive, Size, listed
from fairfront.strategies import Adversarial, Problem, Step, Weighted

Grid = Amount | Annotated[list[Amount], msgspec.Meta(min_length=1)]


def run(config: Config, progress: Progress) -> None:
    publish(own_keys(Paper1, config).run(Trials(config, progress)), config)


@dataclass(frozen=True, kw_only=True)
class Paper1:
    """`lambdas` weigh the gap in Eq. 25. FairGNN is tuned over `covariance`, `adversary` and `learning_rates`.

    A baseline takes as many steps as one line of descent in the run of Algorithm 2 with which it is compared.
    """

    results: Annotated[list[Literal["table1", "figure4", "figure5", "figure6", "table2"]], msgspec.Meta(min_length=1)]
    curve_steps: Size
    track_every: Size
    table_generations: Size
    lambdas: list[Amount]
    covariance: Grid
    adversary: Grid
    learning_rates: Annotated[list[Positive], msgspec.Meta(min_length=1)]

    def run(self, trials: Trials) -> Iterator[Result]:
        curves = cache(lambda: self._curves(trials))
        makers = {
            "table1": lambda: _table1(trials),
            "figure4": lambda: _figure4(trials, curves()),
            "figure5": lambda: _figure5(trials, curves()),
            "figure6": lambda: self._figure6(trials),
            "table2": lambda: self._table2(trials),
        }
        return (makers[name]() for name in self.results)

    def _curves(self, trials: Trials) -> list[Curve]:
        sets = [list(gaps) for size in range(len(trials.gaps) + 1) for gaps in combinations(trials.gaps, size)]
        curves = []
        for done, gaps in enumerate(sets):
            trials.training.progress("sets of objectives", done, len(sets))
            curves.append(self._curve(trials, gaps))
        return curves

    def _curve(self, trials: Trials, gaps: list[str]) -> Curve:
        path = {0: trials.start}

        def track(problem: Problem, _: Step, weights: Tensor) -> None:
            # The newest weights always stand at the end, so that a run that stops early keeps its last model.
            if problem.step % self.track_every:
                del path[problem.step]
            path[problem.step + 1] = weights.clone()

        last = trials.train([trials.quality, *gaps], trials.strategy, self.curve_steps, track)
        weights = torch.cat(list(path.values()))
        test = dict(zip(trials.names, np.transpose(trials.losses(weights, trials.names, "test")).tolist(), strict=True))
        training = [loss for (loss,) in trials.losses(weights, [trials.quality])]
        return Curve(gaps, list(path), training, test, trials.exact(last)[0])

    def _adversaries(self, trials: Trials, steps: int) -> dict[Setting, Tensor]:
        """A (1, size) model for each setting. Adam is FairGNN's own optimiser, and plain steps can diverge."""
        grid, models = list(product(listed(self.covariance), listed(self.adversary))), {}
        covariance, adversary = map(list, zip(*grid, strict=True))
        for rate in self.learning_rates:
            strategy = trials.baseline(
                Adversarial, covariance=covariance, adversary=adversary, optimizer="adam", learning_rate=rate
            )
            weights = trials.train(trials.names, strategy, steps, models=len(grid))
            models |= {Setting(rate, *pair): own for pair, own in zip(grid, weights.split(1), strict=True)}
        return models

    def _figure6(self, trials: Trials) -> Result:
        steps = trials.settings.generations * trials.settings.steps
        adversaries, contests = self._adversaries(trials, steps), []
        for gap in trials.gaps:
            names = [trials.quality, gap]
            adversary, chosen = _tuned(trials, adversaries, names)
            models = {
                f"lambda {weight:g}": trials.train(names, trials.baseline(Weighted, fairness=weight, weights={}), steps)
                for weight in self.lambdas
            } | {"adversary": adversary}
            weights = torch.cat(list(models.values()))
            losses = dict(zip(models, trials.losses(weights, names), strict=True))
            exact = dict(zip(models, trials.exact(weights), strict=True))
            contests.append(Contest(gap, trials.search(names), losses, exact, chosen))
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
        return Result("figure6", title, rows, {"contests": contests}, plots.contests(trials.quality, contests))

    def _table2(self, trials: Trials) -> Result:
        front = trials.search(trials.names, test=False, generations=self.table_generations)
        weights, chosen = _tuned(
            trials, self._adversaries(trials, self.table_generations * trials.settings.steps), trials.names
        )
        (point,) = trials.losses(weights, trials.names)
        rows = [
            {"generation": number, "models": len(points), **_dominance(points, point)}
            for number, points in enumerate(front.generations[1:], 1)
        ]
        numbers = {"objectives": trials.names, "front": front, "adversary": point, "adversary_settings": chosen}
        numbers["adversary_test"] = trials.exact(weights)[0]
        return Result("table2", "Table 2: Algorithm 2 against the adversary, on all training losses", rows, numbers)


def _tuned(trials: Trials, adversaries: dict[Setting, Tensor], names: list[str]) -> tuple[Tensor, Setting]:
    """The adversary whose exact validation figures on these objectives span the most hypervolume, and its settings."""
    axes = [axis for axis in trials.training.evaluator.axes if axis.name in names]
    figures = {setting: trials.training.figures(weights[0]) for setting, weights in adversaries.items()}
    # A model that is past one reference point has no volume, and all may be.
    best = max(figures, key=lambda setting: (hypervolume([figures[setting]], axes), figures[setting]["auroc"]))
    return adversaries[best], best


def _table1(trials: Trials) -> Result:
    dataset = trials.training.dataset
    counts = np.sum([part.counts(len(dataset.groups)) for part in dataset.parts.values()], 0)
    rates = (counts[:, 1] / counts.sum(1)).tolist()
    figures = {
        **dataset.profile.totals,
        "spam rate": float(counts[:, 1].sum() / counts.sum()),
        **{f"spam rate of {group}": rate for group, rate in zip(dataset.groups, rates, strict=True)},
        "lowest rate over highest": min(rates) / max(rates),
        "model's weights": trials.training.network.size,
    }
    rows = [{"figure": name, "value": value} for name, value in figures.items()]
    return Result("table1", f"Table 1: {dataset.profile.source}", rows, {"data": dataset.profile})


def _figure4(trials: Trials, curves: list[Curve]) -> Result:
    rows = [
        {"gaps optimised": curve.label, **{name: losses[-1] for name, losses in curve.test.items()}} for curve in curves
    ]
    title = "Figure 4: test losses at the last step"
    return Result("figure4", title, rows, {"curves": curves}, plots.test_losses(trials.quality, curves))


def _figure5(trials: Trials, curves: list[Curve]) -> Result:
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
    title = f"Figure 5: the {trials.quality} loss on training rows"
    return Result("figure5", title, rows, {"curves": curves}, plots.convergence(trials.quality, curves))


def _dominance(front: list[list[float]], point: list[float]) -> dict[str, int]:
    points, baseline = np.array(front), np.array([point])
    return {
        "dominated by the baseline": int(dominated(points, baseline).sum()),
        # Negating every loss turns "is dominated by" into "dominates".
        "dominating the baseline": int(dominated(-points, -baseline).sum()),
    }

"""Wang, Carr and Xie: Figures 2 to 5."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from functools import cache
from typing import Annotated, Any, Literal

import msgspec
import numpy as np

from experiments import plots
from experiments.records import Found
from experiments.results import Config, Result, own_keys, publish
from experiments.trials import Trials
from fairfront.api.searching import Progress
from fairfront.errors import InputError
from fairfront.front.pareto import dominated, hypervolume
from fairfront.measures import Measure
from fairfront.methods import Walk
from fairfront.options import Count, Size, typed
from fairfront.strategies import PredictorCorrector

Sizes = Annotated[list[Size], msgspec.Meta(min_length=1)]


def run(config: Config, progress: Progress) -> None:
    paper, trials = own_keys(Paper2, config), Trials(config, progress)
    if len(trials.gaps) != 1:
        raise InputError("This experiment draws two objectives, as in objectives=[ndcg,xndcg].")
    keys = asdict(trials.strategy) | {"towards": trials.names} | paper.walk
    publish(paper.run(trials, typed(PredictorCorrector, keys, "experiment.walk.")), config)


@dataclass(frozen=True, kw_only=True)
class Paper2:
    """Every search starts from one model, made by `start_steps` of Algorithm 1, whose cost none of them counts.

    The paper's "MGD-k" is Algorithm 2 with k steps for each child, for each k in `child_steps`.
    """

    results: Annotated[list[Literal["pc_fronts", "pc_iterations"]], msgspec.Meta(min_length=1)]
    start_steps: Count
    child_steps: Sizes
    predictions: Size
    compared_iterations: Sizes
    walk: dict[str, Any]

    def run(self, trials: Trials, strategy: PredictorCorrector) -> Iterator[Result]:
        start = trials.train(trials.names, trials.strategy, self.start_steps)

        @cache
        def walk(iterations: int) -> Found:
            trials.training.progress(f"walking with {iterations} iterations", 0, 1)
            return trials.search(
                trials.names,
                start,
                Walk(name="predictor_corrector", settle=0, beyond=[]),
                strategy=replace(strategy, iterations=iterations),
                steps=self.predictions * (1 + strategy.corrections),
            )

        for name in self.results:
            if name == "pc_fronts":
                title = "Figures 2 and 3: predictor-corrector (PC) against Algorithm 2 (MGD)"
                fronts = {"PC": walk(strategy.iterations)}
                fronts |= {
                    f"MGD-{steps}": trials.search(trials.names, start, steps=steps) for steps in self.child_steps
                }
            else:
                title = "Figures 4 and 5: predictor-corrector by the solver's iterations"
                fronts = {f"PC-{count}": walk(count) for count in sorted(self.compared_iterations, reverse=True)}
            rows = _compare(fronts, trials.training.evaluator.axes)
            numbers = {"objectives": trials.names, "start": trials.losses(start, trials.names)[0], "fronts": fronts}
            yield Result(name, title, rows, numbers, plots.race(trials.names, fronts))


def _compare(fronts: dict[str, Found], axes: list[Measure]) -> list[dict[str, Any]]:
    """Dominance and spans are on training losses. The CPU ratio is to the first front."""
    first, every = next(iter(fronts.values())), np.vstack([front.losses for front in fronts.values()])
    return [
        {
            "front": label,
            "models": len(front.losses),
            "dominated": int(dominated(np.array(front.losses), every).sum()),
            **{f"{axis.name} span": float(span) for axis, span in zip(axes, np.ptp(front.losses, axis=0), strict=True)},
            "test hypervolume": hypervolume(front.test, axes),
            "gradient steps": front.cost.gradient_steps,
            "Hessian products": front.cost.hessian_products,
            "CPU ratio": front.cost.cpu_seconds / first.cost.cpu_seconds,
        }
        for label, front in fronts.items()
    ]

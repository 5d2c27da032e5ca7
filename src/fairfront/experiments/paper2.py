"""Wang, Carr and Xie: Figures 2 to 5."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from functools import cache
from typing import Annotated, Any, Literal

import msgspec
import numpy as np

from fairfront.errors import InputError
from fairfront.experiments import plots
from fairfront.experiments.base import Experiment, Result
from fairfront.experiments.lab import Lab
from fairfront.experiments.records import Found
from fairfront.front.pareto import dominated, hypervolume
from fairfront.methods import Walk
from fairfront.options import Count, Size, typed
from fairfront.strategies import PredictorCorrector

Sizes = Annotated[list[Size], msgspec.Meta(min_length=1)]


@dataclass(kw_only=True)
class Paper2(Experiment):
    """Every search starts from one model, made by `start_steps` of Algorithm 1, whose cost none of them counts.

    The paper's "MGD-k" is Algorithm 2 with k steps for each child, for each k in `child_steps`.
    """

    results: Annotated[list[Literal["pc_fronts", "pc_iterations"]], msgspec.Meta(min_length=1)]
    start_steps: Count
    child_steps: Sizes
    predictions: Size
    compared_iterations: Sizes
    walk: dict[str, Any]

    def check(self, lab: Lab) -> None:
        if len(lab.gaps) != 1:
            raise InputError("This experiment draws two objectives, as in objectives=[ndcg,xndcg].")
        self._strategy(lab)

    def run(self, lab: Lab) -> Iterator[Result]:
        start, strategy = lab.train(lab.names, lab.strategy, self.start_steps), self._strategy(lab)

        @cache
        def walk(iterations: int) -> Found:
            lab.bench.progress(f"walking with {iterations} iterations", 0, 1)
            return lab.search(
                lab.names,
                start,
                Walk(name="predictor_corrector", settle=0, beyond=[]),
                strategy=replace(strategy, iterations=iterations),
                steps=self.predictions * (1 + strategy.corrections),
            )

        for name in self.results:
            if name == "pc_fronts":
                title = "Figures 2 and 3: predictor-corrector (PC) against Algorithm 2 (MGD)"
                fronts = {"PC": walk(strategy.iterations)}
                fronts |= {f"MGD-{steps}": lab.search(lab.names, start, steps=steps) for steps in self.child_steps}
            else:
                title = "Figures 4 and 5: predictor-corrector by the solver's iterations"
                fronts = {f"PC-{count}": walk(count) for count in sorted(self.compared_iterations, reverse=True)}
            rows = _compare(fronts, lab.names)
            numbers = {"objectives": lab.names, "start": lab.losses(start, lab.names)[0], "fronts": fronts}
            yield Result(name, title, rows, numbers, plots.race(lab.names, fronts))

    def _strategy(self, lab: Lab) -> PredictorCorrector:
        return typed(PredictorCorrector, asdict(lab.strategy) | {"towards": lab.names} | self.walk, "experiment.walk.")


def _compare(fronts: dict[str, Found], names: list[str]) -> list[dict[str, Any]]:
    """Dominance and spans are on training losses. The CPU ratio is to the first front."""
    first, every = next(iter(fronts.values())), np.vstack([front.losses for front in fronts.values()])
    return [
        {
            "front": label,
            "models": len(front.losses),
            "dominated": int(dominated(np.array(front.losses), every).sum()),
            **{f"{name} span": float(span) for name, span in zip(names, np.ptp(front.losses, axis=0), strict=True)},
            "test hypervolume": hypervolume(front.test, names),
            "gradient steps": front.cost.gradient_steps,
            "Hessian products": front.cost.hessian_products,
            "CPU ratio": front.cost.cpu_seconds / first.cost.cpu_seconds,
        }
        for label, front in fronts.items()
    ]

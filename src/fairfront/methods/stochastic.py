"""Algorithm 2 of Burkholder et al.: perturb each survivor, improve each child, drop the dominated.

Everything lives in the run's folder. A job writes its weights, then its result; a generation ends when its state is
written; only then are weights deleted. So a kill at any point loses nothing but the jobs that were running.
"""

import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

import numpy as np
import torch

from fairfront.errors import FairfrontError
from fairfront.files import read_json, write_json
from fairfront.front.finish import Candidates
from fairfront.front.judge import Judge
from fairfront.front.pareto import costs, efficient, hypervolume, thin
from fairfront.front.run import Entry, Failure, Folder
from fairfront.methods.base import Method, Plan
from fairfront.methods.jobs import is_disk_fault
from fairfront.options import Amount, Size
from fairfront.training.workbench import Workbench

ROOT = "g00-000"


@dataclass(frozen=True)
class Result:
    """`result.json`: a job's model, or the traceback of its failure."""

    id: str
    model: Entry | None = None
    losses: list[float] = field(default_factory=list)  # on all training rows, if dominance is judged on them
    useful: bool = False
    steps: int = 0
    error: str | None = None


@dataclass(frozen=True)
class State:
    """`generations.json`."""

    survivors: list[list[Result]]  # of each generation, the first being the starting model alone
    steps: int
    seconds: float
    failures: list[Failure]


@dataclass(frozen=True)
class Child:
    generation: int
    number: int
    parent: str

    @property
    def id(self) -> str:
        return f"g{self.generation:02}-{self.number:03}"


def state_path(folder: Folder) -> Path:
    return folder.path / "generations.json"


def result_path(folder: Folder, job: str) -> Path:
    return folder.path / "jobs" / job / "result.json"


@dataclass(kw_only=True)
class Stochastic(Method):
    """`children` is the paper's r, and `variance` its sigma^2. As printed, it keeps no parents, has no cap on its
    `archive`, and judges `dominance` on training losses.
    """

    children: Size
    variance: Amount
    keep_parents: bool
    archive: Size | None
    dominance: Literal["validation", "training"]

    def search(self, bench: Workbench, plan: Plan, launch: Callable[[list[str]], None] | None = None) -> Candidates:
        """Run the generations that are left. `launch` runs jobs elsewhere, and leaves a result for each of them.

        Without it they run here, as a population.
        """
        folder, judge, names = plan.folder, Judge(bench), list(bench.objectives)
        if state_path(folder).exists():
            state = read_json(state_path(folder), State)
            bench.meter.reset(state.steps, state.seconds)
        else:
            (root,) = self._measure(bench, judge, [ROOT], [None], start := bench.warm_start(plan.warm_start), 0)
            folder.write_weights(ROOT, start[0].cpu().numpy())
            state = State([[root]], bench.meter.steps, bench.meter.seconds, [])
            write_json(state_path(folder), state)
        while len(state.survivors) <= plan.generations:
            bench.progress("generations", len(state.survivors) - 1, plan.generations)
            results = self._generation(bench, judge, plan, self.offspring(state), launch)
            survivors = self._survivors(state.survivors[-1], results, names)
            failures = [Failure(result.id, result.error) for result in results if result.error]
            steps = state.steps + sum(result.steps for result in results)
            state = State([*state.survivors, survivors], steps, bench.meter.seconds, state.failures + failures)
            write_json(state_path(folder), state)
            folder.keep_weights([result.id for result in survivors])
            bench.meter.steps = steps
            if bench.dashboard.loggers:
                with bench.meter.paused():
                    figures = [result.model.validation for result in survivors if result.model]
                    points, volume = [[f[name] for name in names] for f in figures], hypervolume(figures, names)
                    bench.dashboard.log_front(names, points, volume or 0, len(state.survivors) - 1)
        bench.progress("generations", plan.generations, plan.generations)
        models = [result.model for result in state.survivors[-1] if result.model]
        weights = torch.from_numpy(np.stack([folder.read_weights(model.id) for model in models])).to(bench.device)
        return Candidates(bench, weights, [m.id for m in models], [m.parent for m in models], failures=state.failures)

    def offspring(self, state: State) -> list[Child]:
        parents = [result.id for result in state.survivors[-1] for _ in range(self.children)]
        return [Child(len(state.survivors), number, parent) for number, parent in enumerate(parents)]

    def train(self, bench: Workbench, judge: Judge, plan: Plan, children: list[Child]) -> None:
        """Perturb and train children together, and write the weights and result of each that has none."""
        noisy = []
        for child in children:
            parent = plan.folder.read_weights(child.parent)
            random = np.random.default_rng([bench.seed, child.generation, child.number])
            noisy.append(parent + self.variance**0.5 * random.standard_normal(len(parent), np.float32))
        before, start = bench.meter.steps, torch.from_numpy(np.stack(noisy)).to(bench.device)
        weights = bench.fit(start, plan.strategy, plan.steps, title=None, seed=children[0].generation)
        ids, parents = [child.id for child in children], [child.parent for child in children]
        results = self._measure(bench, judge, ids, parents, weights, bench.meter.steps - before)
        for result, member in zip(results, weights.cpu().numpy(), strict=True):
            if not result_path(plan.folder, result.id).exists():
                plan.folder.write_weights(result.id, member)
                write_json(result_path(plan.folder, result.id), result)

    def improve(self, bench: Workbench, judge: Judge, plan: Plan, children: list[Child]) -> None:
        """Train children together, and write a result for each. If that fails, each is tried alone."""
        try:
            self.train(bench, judge, plan, children)
            return
        except Exception as error:
            if is_disk_fault(error):
                raise
            failure = Result(children[0].id, error=traceback.format_exc())
        if len(children) == 1:
            write_json(result_path(plan.folder, failure.id), failure)
        else:
            for child in _pending(plan.folder, children):
                self.improve(bench, judge, plan, [child])

    def _generation(
        self,
        bench: Workbench,
        judge: Judge,
        plan: Plan,
        children: list[Child],
        launch: Callable[[list[str]], None] | None,
    ) -> list[Result]:
        def stored() -> list[Result]:
            return [read_json(result_path(plan.folder, child.id), Result) for child in children]

        # A generation that failed as a whole stopped the run, so a resumed run tries it again.
        if not _pending(plan.folder, children) and all(result.error for result in stored()):
            for child in children:
                result_path(plan.folder, child.id).unlink()
        if launch is None:
            # Whole turns are repeated after a kill, since a model's rounding depends on those trained beside it.
            for turn in bench.in_turns(torch.arange(len(children)), bench.batch_size):
                if _pending(plan.folder, together := [children[i] for i in turn]):
                    self.improve(bench, judge, plan, together)
        elif pending := _pending(plan.folder, children):
            launch([child.id for child in pending])
        results = stored()
        if all(result.error for result in results):
            reasons = "".join(f"\n  {r.id}: {str(r.error).strip().splitlines()[-1]}" for r in results)
            raise FairfrontError(
                f"All {len(results)} jobs of generation {children[0].generation} failed:{reasons}\n"
                f"Their tracebacks are in {plan.folder.path / 'jobs'}. resume=true tries them again."
            )
        return results

    def _measure(
        self,
        bench: Workbench,
        judge: Judge,
        ids: list[str],
        parents: Sequence[str | None],
        weights: torch.Tensor,
        steps: int,
    ) -> list[Result]:
        if not weights.isfinite().all():
            raise FairfrontError("The weights are not finite.")
        on_losses = self.dominance == "training"
        losses = bench.values(weights, bench.objectives, "train").tolist() if on_losses else [[]] * len(ids)
        if not np.isfinite(losses).all():
            raise FairfrontError("The training losses are not finite.")
        return [
            Result(e.id, replace(e, parent=parent, groups={}), own, on_losses or bool(judge.beats_chance(e)), steps)
            for e, parent, own in zip(judge.validate(ids, weights), parents, losses, strict=True)
        ]

    def _survivors(self, parents: list[Result], children: list[Result], names: list[str]) -> list[Result]:
        pool = [result for result in (*parents * self.keep_parents, *children) if result.useful] or parents
        figures = [result.model.validation for result in pool if result.model]
        points = np.array([result.losses for result in pool]) if self.dominance == "training" else costs(figures, names)
        kept = efficient(points)
        return [pool[i] for i in kept[thin(points[kept], self.archive or len(kept))]]


def _pending(folder: Folder, children: list[Child]) -> list[Child]:
    return [child for child in children if not result_path(folder, child.id).exists()]

"""Algorithm 2 of Burkholder et al.: perturb each survivor, improve each child, drop the dominated.

Everything lives in the run's folder. A job writes its weights, then its result; a generation ends when its state is
written; only then are weights deleted. So a kill at any point loses nothing but the jobs that were running.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

import numpy as np
import torch
from torch import Tensor

from fairfront.errors import FairfrontError
from fairfront.files import read_arrays, read_json, write_arrays, write_json
from fairfront.front.jobs import is_disk_fault, recording_failure, result_path
from fairfront.front.pareto import costs, efficient, hypervolume, thin
from fairfront.front.run import Entry, Failure, Folder
from fairfront.methods.base import Candidates, Method, Plan
from fairfront.options import Amount, Size
from fairfront.training.fitting import Training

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
    variant: int = 0  # of the model, as the warm start chose
    warm_steps: int = 0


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

    def search(self, training: Training, plan: Plan) -> Candidates:
        """Train each generation here, as a population."""
        evolution = Evolution(self, training, plan)
        turn = training.turn(training.losses(training.objectives, training.batch_size))
        while not evolution.finished:
            pending, children = set(evolution.pending()), evolution.children
            # Whole turns are repeated after a kill, since a model's rounding depends on those trained beside it.
            for together in (children[start : start + turn] for start in range(0, len(children), turn)):
                if any(child.id in pending for child in together):
                    evolution.improve(together)
            evolution.prune()
        return evolution.candidates()


class Evolution:
    """A run of Algorithm 2, at the generation that its folder has reached. A new one starts with the warm start."""

    def __init__(self, method: Stochastic, training: Training, plan: Plan) -> None:
        self._method, self._training, self._plan, self._folder = method, training, plan, plan.folder
        if state_path(plan.folder).exists():
            self.state = read_json(state_path(plan.folder), State)
            training.use(self.state.variant)
            training.meter.reset(self.state.steps, self.state.seconds)
            training.dashboard.steps = self.state.steps
        else:
            start = training.warm_start(plan.warm_start)
            root, meter = self._measure([ROOT], [None], start, 0), training.meter
            write_arrays(self._weights(ROOT), start[0].cpu().numpy())
            self.state = State([root], meter.steps, meter.seconds, [], training.variant, training.anchor_steps)
            write_json(state_path(plan.folder), self.state)

    @property
    def finished(self) -> bool:
        self._training.progress("generations", len(self.state.survivors) - 1, self._plan.generations)
        return len(self.state.survivors) > self._plan.generations

    @property
    def children(self) -> list[Child]:
        parents = [result.id for result in self.state.survivors[-1] for _ in range(self._method.children)]
        return [Child(len(self.state.survivors), number, parent) for number, parent in enumerate(parents)]

    def pending(self) -> list[str]:
        """The jobs that have no result. A generation that failed as a whole stopped the run, and is tried again."""
        paths = {child.id: result_path(self._folder, child.id) for child in self.children}
        if all(path.exists() and read_json(path, Result).error for path in paths.values()):
            for path in paths.values():
                path.unlink()
        return [job for job, path in paths.items() if not path.exists()]

    def train(self, children: Sequence[Child]) -> None:
        """Perturb and train children together, and write the weights and result of each that has none."""
        training, generation = self._training, children[0].generation
        start = self._read([child.parent for child in children])
        for member, child in zip(start, children, strict=True):
            noise = np.random.default_rng([training.seed, generation, child.number]).standard_normal(
                len(member), np.float32
            )
            member += self._method.variance**0.5 * torch.from_numpy(noise).to(member.device)
        before = training.meter.steps
        weights = training.fit(start, self._plan.strategy, self._plan.steps, title=None, seed=generation)
        ids, parents = [child.id for child in children], [child.parent for child in children]
        results = self._measure(ids, parents, weights, training.meter.steps - before)
        for result, member in zip(results, weights.cpu().numpy(), strict=True):
            if not result_path(self._folder, result.id).exists():
                write_arrays(self._weights(result.id), member)
                write_json(result_path(self._folder, result.id), result)

    def improve(self, children: Sequence[Child]) -> None:
        """Train children together, and write a result for each. If that fails, each is tried alone."""
        try:
            if len(children) > 1:
                self.train(children)
        except Exception as error:
            if is_disk_fault(error):
                raise
        for child in children:
            if not result_path(self._folder, child.id).exists():
                with recording_failure(self._folder, child.id):
                    self.train([child])

    def prune(self) -> None:
        """End the generation, every child of which has a result."""
        training, state = self._training, self.state
        results = [read_json(result_path(self._folder, child.id), Result) for child in self.children]
        failures = [Failure(result.id, result.error) for result in results if result.error]
        if len(failures) == len(results):
            reasons = "".join(f"\n  {f.job}: {f.traceback.strip().splitlines()[-1]}" for f in failures)
            raise FairfrontError(
                f"All {len(results)} jobs of generation {len(state.survivors)} failed:{reasons}\n"
                f"Their tracebacks are in {self._folder.path / 'jobs'}. resume=true tries them again."
            )
        survivors = self._survivors(state.survivors[-1], results)
        training.meter.steps = state.steps + sum(result.steps for result in results)
        self.state = replace(
            state,
            survivors=[*state.survivors, survivors],
            steps=training.meter.steps,
            seconds=training.meter.seconds,
            failures=state.failures + failures,
        )
        write_json(state_path(self._folder), self.state)
        for job in {r.id for r in (*state.survivors[-1], *results)} - {ROOT, *(r.id for r in survivors)}:
            self._weights(job).unlink(missing_ok=True)
        if training.dashboard.loggers:
            with training.meter.paused():
                axes, figures = training.evaluator.axes, {r.id: r.model.validation for r in survivors if r.model}
                points = {job: {axis.name: own[axis.name] for axis in axes} for job, own in figures.items()}
                training.dashboard.log_front(points, hypervolume(list(figures.values()), axes), len(state.survivors))

    def candidates(self) -> Candidates:
        training, models = self._training, [result.model for result in self.state.survivors[-1] if result.model]
        if self.state.warm_steps:
            training.anchor, training.anchor_steps = self._read([ROOT]), self.state.warm_steps
        ids = [model.id for model in models]
        return Candidates(training, self._read(ids), ids, [model.parent for model in models], self.state.failures)

    def _weights(self, job: str) -> Path:
        return result_path(self._folder, job).with_name("weights.safetensors")

    def _read(self, jobs: Sequence[str]) -> Tensor:
        arrays = [read_arrays(self._weights(job), np.ndarray) for job in jobs]
        return torch.from_numpy(np.stack(arrays)).to(self._training.device)

    def _measure(self, ids: list[str], parents: Sequence[str | None], weights: Tensor, steps: int) -> list[Result]:
        if not weights.isfinite().all():
            raise FairfrontError("The weights are not finite.")
        training, on_losses = self._training, self._method.dominance == "training"
        losses = training.values(weights, training.objectives, "train").tolist() if on_losses else [[]] * len(ids)
        if not np.isfinite(losses).all():
            raise FairfrontError("The training losses are not finite.")
        entries = training.evaluator.validate(ids, lambda i, part: training.scores(weights[i], part))
        useful = [on_losses or bool(training.evaluator.beats_chance(entry)) for entry in entries]
        models = [replace(e, parent=parent, groups={}, levels={}) for e, parent in zip(entries, parents, strict=True)]
        return [Result(*fields, steps) for fields in zip(ids, models, losses, useful, strict=True)]

    def _survivors(self, parents: list[Result], children: list[Result]) -> list[Result]:
        method = self._method
        pool = [result for result in (*parents * method.keep_parents, *children) if result.useful] or parents
        if method.dominance == "training":
            points = np.array([result.losses for result in pool])
        else:
            points = costs([result.model.validation for result in pool if result.model], self._training.evaluator.axes)
        kept = efficient(points)
        return [pool[i] for i in kept[thin(points[kept], method.archive or len(kept))]]

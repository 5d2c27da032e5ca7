"""From the keys and a dataset to a stored front. Importing this module is what costs torch and Lightning."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
from torch import nn

from fairfront.data.dataset import Dataset
from fairfront.errors import InputError
from fairfront.forward import KNOTS
from fairfront.front.evaluation import Evaluator, store_front
from fairfront.front.run import Blueprint, Folder, Summary, groups_of
from fairfront.measures import MEASURES, Plugin
from fairfront.methods.base import Candidates, Method, Plan
from fairfront.methods.refresh import refresh
from fairfront.methods.stochastic import Evolution, Stochastic
from fairfront.models import build_network, variants, write_checkpoint
from fairfront.objectives import Objective
from fairfront.options import build
from fairfront.strategies import MultiGradient
from fairfront.strategies.problem import NotFiniteError
from fairfront.training.batches import Readers, defined
from fairfront.training.dashboard import open_dashboard
from fairfront.training.fitting import Training
from fairfront.training.module import seeded
from fairfront.training.options import Node, TrainingOptions, objective_names
from fairfront.training.trainer import Launcher


class Search:
    """Building one checks every remaining key, so that a bad one is refused before anything is written.

    `module` stands for the `model` key. With `remote`, jobs run elsewhere, so this process needs no GPU.
    """

    def __init__(
        self,
        options: TrainingOptions,
        dataset: Dataset,
        module: nn.Module | None = None,
        progress: Callable[[str, int, int], None] = lambda *_: None,
        remote: bool = False,
    ) -> None:
        self.options, self.names = options, objective_names(options.objectives, dataset.profile)
        with seeded(options.seed):
            self.method = build(Method, options.method, "method.")
            self.strategy = build(MultiGradient, options.strategy, "strategy.")
            if not isinstance(self.strategy, self.method.strategies):
                raise InputError(
                    f"method={self.method.name} cannot drive this strategy. Leave strategy out, or use it with "
                    "method=stochastic or `fairfront train`."
                )
            objectives, levels, self.plugins = _objectives(self.names, options.objective, dataset)
            self.strategy.start(self.strategy.trains_on(list(objectives)))
            budget, fixed = options.budget or dataset.budget, options.threshold
            choices = variants(options.model, dataset.train, dataset.validation, module)
            self.training = Training(
                dataset=dataset,
                variants=choices,
                readers=Readers(build_network(choices[0], dataset.train, options.seed)),
                objectives=objectives,
                levels=levels,
                evaluator=Evaluator(dataset, self.names, budget, fixed, self.plugins),
                budget=budget,
                threshold=None if fixed is None else math.log(fixed / (1 - fixed)),
                seed=options.seed,
                batch_size=options.batch_size,
                launcher=Launcher(options.trainer, remote=remote),
                progress=progress,
            )
        self.training.launcher.check_monitors([*groups_of(dataset.profile).measures, *self.names], list(objectives))

    def plan(self, folder: Folder) -> Plan:
        return Plan(self.strategy, self.options.steps, self.options.warm_start, self.options.generations, folder)

    def run(self, folder: Folder, config: Mapping[str, Any]) -> Summary:
        """Write all of the run but its summary."""
        with self.logging(folder, config):
            return self.finish(self.method.search(self.training, self.plan(folder)), folder)

    @contextmanager
    def logging(self, folder: Folder, config: Mapping[str, Any], job: str | None = None) -> Iterator[None]:
        """The span of one run or job: its loggers are open, its clock runs, and its random draws are seeded."""
        training, config = self.training, {**config, "objectives": self.names}
        training.launcher.root = folder.path / "lightning" / (job or "")
        dashboard = open_dashboard(self.options.logger, training.launcher.loggers, folder.path, job, config)
        with dashboard as training.dashboard, seeded(self.options.seed):
            training.meter.reset()
            yield

    def evolution(self, folder: Folder) -> Evolution:
        assert isinstance(self.method, Stochastic)
        return Evolution(self.method, self.training, self.plan(folder))

    def train_child(self, folder: Folder, job: str, config: Mapping[str, Any]) -> None:
        """Do one job of a sweep, and leave its weights and its result."""
        evolution = self.evolution(folder)
        with self.logging(folder, config, job):
            evolution.train([child for child in evolution.children if child.id == job])

    def finish(self, found: Candidates, folder: Folder) -> Summary:
        """Keep the efficient candidates, bring them up to date, and store them."""
        base, training, single = self.training, found.training, found.warm_start is not None
        seconds, steps, dataset = base.meter.seconds, base.meter.steps, base.dataset
        if not found.weights.isfinite().all():
            raise NotFiniteError("The trained weights are not finite. Lower the learning rate.")
        base.progress("measuring", 0, 2)
        ids = found.ids or [f"m{i:03}" for i in range(len(found.weights))]
        with training.workers(dataset.validation, dataset.test) as workers:
            measured = base.evaluator.front(
                ids, lambda i, part: training.scores(found.weights[i], part), keep_all=single, workers=workers
            )
        seconds = seconds if single else base.meter.seconds
        base.progress("measuring", 1, 2)
        weights, trunk = found.weights[measured.kept], training.trunk
        models = [
            replace(entry, parent=found.parents[i] if found.parents else None, stationarity=figure)
            for i, entry, figure in zip(measured.kept, measured.models, training.stationarity(weights), strict=True)
        ]
        base.progress("measuring", 2, 2)
        if found.parents is None:
            points = {m.id: {axis.name: m.validation[axis.name] for axis in base.evaluator.axes} for m in models}
            base.dashboard.log_front(points, measured.hypervolume["validation"], base.dashboard.steps)
        calibrations: list[dict[str, np.ndarray]] = [{}] * len(models)
        if dataset.fresh is not None:
            trunk, weights, knots = refresh(
                base, training, weights, [m.threshold for m in models], self.options.refresh
            )
            calibrations = [{KNOTS: own} for own in knots]
        members = [training.network.member(own) | more for own, more in zip(weights, calibrations, strict=True)]
        architecture = base.network.architecture(trunk)
        for model, member in zip(models, members, strict=True):
            write_checkpoint(folder.weights(model.id), architecture, member)
        summary = store_front(
            folder,
            replace(measured, models=models),
            Blueprint(dataset.recipe, architecture),
            members,
            method=self.method.name,
            seed=base.seed,
            steps=steps,
            seconds=seconds,
            warm_start=found.warm_start,
            failures=found.failures,
        )
        return replace(summary, notes=[*summary.notes, *_left_out(base)])


def _objectives(
    names: list[str], nodes: Mapping[str, Node], dataset: Dataset
) -> tuple[dict[str, Objective], dict[str, np.ndarray], list[Plugin]]:
    """The objectives, each group's level for those named NAME_by_FACTOR, and the measures of those from outside."""
    known = {name: build(Objective, node, f"objective.{name}.") for name, node in nodes.items()}
    objectives, levels, plugins, groups = {}, {}, [], groups_of(dataset.profile)
    for name in names:
        kind, _, factor = (name, "", "") if name in known else name.partition("_by_")
        if kind not in known:
            raise InputError(
                f"There is no objective {name}. Choose from {', '.join(known)}, or add objective/{kind}.yaml."
            )
        if factor and (len(groups.factors) < 2 or factor not in groups.factors):
            raise InputError(
                f"{name} needs groups by {factor} and by more, but they are by {' and '.join(groups.factors)}. "
                f"Use {kind}, or set groups.by and groups.column."
            )
        objectives[name] = objective = known[kind]
        if factor:
            levels[name] = groups.level_of(factor)
        if kind not in MEASURES:
            if type(objective).exact is Objective.exact:
                raise InputError(f"The objective {name} is no built-in measure, so its class must define `exact`.")
            plugins.append(Plugin(name, objective.exact, objective.is_gap, objective.reference, objective.title))
    return objectives, levels, plugins


def _left_out(training: Training) -> list[str]:
    """A note for each group, or level of a factor, in which some objectives have no training rows to work with."""
    dataset, lacking = training.dataset, defaultdict(list)
    groups, counts = groups_of(dataset.profile), dataset.train.counts(len(dataset.groups))
    for name, objective in training.objectives.items():
        if objective.is_gap or objective.needs():
            factor = name.partition("_by_")[2] if name in training.levels else None
            for level in np.flatnonzero(~defined(counts, groups.level_of(factor), objective.needs())):
                lacking[groups.levels(factor)[level]].append(name)
    return [
        f"In training, group {group!r} lacks the labels for {', '.join(names)}, which therefore leave it out."
        for group, names in lacking.items()
    ]

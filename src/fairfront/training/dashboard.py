"""TensorBoard and wandb, through Lightning's loggers."""

import os
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from itertools import combinations
from pathlib import Path
from typing import Any

import torch
from pytorch_lightning.loggers import Logger, TensorBoardLogger, WandbLogger

from fairfront.errors import InputError
from fairfront.strategies import Problem, Step


class Dashboard:
    """Where one run or job logs. With no loggers it does nothing."""

    def __init__(self, loggers: Sequence[Logger] = ()) -> None:
        self.loggers = loggers

    def log(self, metrics: Mapping[str, float], step: int) -> None:
        for logger in self.loggers:
            try:
                logger.log_metrics(dict(metrics), step)
            except ValueError as error:
                # Lightning reports a full disk as a value that cannot be logged.
                raise (error.__cause__ if isinstance(error.__cause__, OSError) else error) from None

    def log_front(
        self, names: Sequence[str], points: Sequence[Sequence[float | None]], hypervolume: float, generation: int
    ) -> None:
        self.log({"front/models": len(points), "front/hypervolume": hypervolume}, generation)
        for logger in self.loggers:
            if isinstance(logger, WandbLogger):
                logger.log_table("front/points", columns=list(names), data=[list(p) for p in points], step=generation)
            elif isinstance(logger, TensorBoardLogger):
                rows = [names, ["---"] * len(names), *(["" if v is None else f"{v:.4f}" for v in p] for p in points)]
                logger.experiment.add_text("front/points", "\n".join(" | ".join(row) for row in rows), generation)


@contextmanager
def open_dashboard(
    kinds: Sequence[str], project: str, out: Path, job: str | None, config: dict[str, Any]
) -> Iterator[Dashboard]:
    """Open the loggers of a run, or of one job of a sweep, and close them however it ends."""
    with ExitStack() as stack:
        loggers: list[Logger] = []
        if "tensorboard" in kinds:
            loggers.append(stack.enter_context(_tensorboard(out, job)))
        if "wandb" in kinds:
            loggers.append(stack.enter_context(_wandb(project, out, job, config)))
        yield Dashboard(loggers)


@contextmanager
def _tensorboard(out: Path, job: str | None) -> Iterator[Logger]:
    def report(failure: threading.ExceptHookArgs) -> None:
        # The writer's thread would print a traceback for an error that the next write raises anyway.
        if not (isinstance(failure.exc_value, OSError) and type(failure.thread).__module__.startswith("tensorboard.")):
            usual(failure)

    logger = TensorBoardLogger(out.absolute(), name="tensorboard", version=job or "", default_hp_metric=False)
    usual, threading.excepthook = threading.excepthook, report
    try:
        yield logger
    finally:
        try:
            logger.finalize("failed")  # closes the writer; "success" would also write an empty hparams.yaml
        finally:
            threading.excepthook = usual


@contextmanager
def _wandb(project: str, out: Path, job: str | None, config: dict[str, Any]) -> Iterator[Logger]:
    """Each job has its own run, in the group of its sweep. Without a finish the next job would log into it."""
    os.environ.setdefault("WANDB_ERROR_REPORTING", "false")  # wandb reads it when it is imported
    import wandb

    name = out.resolve().name
    try:
        run = wandb.init(
            project=project,
            group=os.environ.get("WANDB_RUN_GROUP") or name,
            name=job or name,
            job_type="child" if job else "run",
            dir=out,
            config=config,
            reinit="create_new",
            settings=wandb.Settings(silent=True, console="off"),
        )
    except wandb.Error as error:
        raise InputError(
            f"wandb cannot start: {str(error).rstrip('.')}. "
            "Run `wandb login`, set WANDB_MODE=offline, or use logger=tensorboard."
        ) from error
    status = 1
    try:
        run.define_metric("*", step_metric="trainer/global_step")
        yield WandbLogger(experiment=run)
        status = 0
    finally:
        run.finish(exit_code=status)


def step_metrics(problem: Problem, step: Step) -> dict[str, float]:
    """The objectives' weights, and their gradients' norms and cosines, as means over the population."""
    names, jacobian = problem.names, problem.jacobian()
    unit = torch.nn.functional.normalize(jacobian, dim=2)
    cosines = (unit @ unit.mT).mean(0).tolist()
    metrics = dict(zip((f"gradient_norm/{n}" for n in names), jacobian.norm(dim=2).mean(0).tolist(), strict=True))
    metrics |= {f"cosine/{names[i]}_{names[j]}": cosines[i][j] for i, j in combinations(range(len(names)), 2)}
    if step.mix is not None:
        metrics |= dict(zip((f"weight/{n}" for n in names), step.mix.mean(0).tolist(), strict=True))
    return metrics

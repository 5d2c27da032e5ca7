"""TensorBoard and wandb, through Lightning's loggers. A run's many fits make one curve."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from enum import IntEnum
from pathlib import Path
from typing import Any

from pytorch_lightning.loggers import Logger, TensorBoardLogger, WandbLogger

from fairfront.errors import InputError
from fairfront.training.module import Learner, Row
from fairfront.training.options import LoggerOptions

# Only these keys are logged. The others name files, queries, columns and addresses, which may hold secrets.
_HYPERPARAMETERS = (
    *("model", "method", "strategy", "objectives", "surrogate", "smoothing", "budget", "threshold", "warm_start"),
    *("steps", "batch_size", "generations", "refresh", "seed", "view", "split", "split_seed", "split_shares"),
)


class Phase(IntEnum):
    WARM_START = 0
    STRATEGY = 1
    REFRESH = 2


class Dashboard:
    """Where one run or job logs. With no loggers it does nothing."""

    def __init__(self, loggers: Sequence[Logger] = ()) -> None:
        self.loggers, self.steps = loggers, 0  # of the fits that are on the curve

    def log(self, metrics: Mapping[str, float], step: int) -> None:
        for logger in self.loggers:
            try:
                logger.log_metrics(dict(metrics), step)
            except ValueError as error:
                # Lightning reports a full disk as a value that cannot be logged.
                raise (error.__cause__ if isinstance(error.__cause__, OSError) else error) from None

    def extend(self, curve: Sequence[Row], steps: int) -> None:
        """Add what is left of a fit's curve, and move on by its steps."""
        for step, metrics in curve:
            self.log(metrics, self.steps + step)
        self.steps += steps

    def log_front(self, points: Mapping[str, Mapping[str, float | None]], hypervolume: float | None, step: int) -> None:
        """`points` holds each model's validation figures, by its id."""
        self.log({"front/models": len(points), "front/hypervolume": hypervolume or 0}, step)
        header = ["id", *next(iter(points.values()))]
        for logger in self.loggers:
            if isinstance(logger, WandbLogger):
                logger.log_table("front/points", header, [[id, *p.values()] for id, p in points.items()], step=step)
            elif isinstance(logger, TensorBoardLogger):
                rows = [[id, *("" if x is None else f"{x:.4f}" for x in p.values())] for id, p in points.items()]
                text = "\n".join(" | ".join(row) for row in [header, ["---"] * len(header), *rows])
                logger.experiment.add_text("front/points", text, step)


class FitLogger(Logger):
    """The logger of one fit. With no `dashboard` it holds the curve back: DDP's processes cannot write to the
    run's loggers, and a warm start may yet be discarded.
    """

    name, version = "", ""

    def __init__(self, learner: Learner, phase: Phase, dashboard: Dashboard | None) -> None:
        super().__init__()
        self._learner, self._phase, self._dashboard = learner, phase, dashboard

    @property
    def experiment(self) -> Any:
        """For users' callbacks: the first logger's own writer."""
        return self._dashboard.loggers[0].experiment if self._dashboard and self._dashboard.loggers else None  # type: ignore[attr-defined]

    def log_metrics(self, metrics: Mapping[str, float], step: int | None = None) -> None:
        row = {tag: value for tag, value in metrics.items() if tag != "epoch"} | {"phase": float(self._phase)}
        if self._dashboard:
            self._dashboard.log(row, self._dashboard.steps + self._learner.taken)
        else:
            self._learner.curve.append((self._learner.taken, row))

    def log_hyperparams(self, *_: Any, **__: Any) -> None:
        """They belong to the run, and are logged when its dashboard opens."""


@contextmanager
def open_dashboard(
    options: LoggerOptions, others: Sequence[Logger], out: Path, job: str | None, config: Mapping[str, Any]
) -> Iterator[Dashboard]:
    """Open the loggers of a run, or of one job of a sweep, and close them however it ends. `others` are the user's."""
    hyperparameters = {key: config[key] for key in _HYPERPARAMETERS if key in config}
    with ExitStack() as stack:
        loggers: list[Logger] = []
        if "tensorboard" in options.kinds:
            board = TensorBoardLogger(out.absolute(), name="tensorboard", version=job or "")
            stack.callback(board.finalize, "failed")  # closes the writer; "success" would also write hparams.yaml
            board.log_hyperparams(hyperparameters, {"phase": Phase.STRATEGY if job else Phase.WARM_START}, 0)
            loggers.append(board)
        if "wandb" in options.kinds:
            loggers.append(stack.enter_context(_wandb(options.project, out, job, hyperparameters)))
        for logger in others:
            logger.log_hyperparams(hyperparameters)
            stack.callback(logger.finalize, "success")
        yield Dashboard([*loggers, *others])


@contextmanager
def _wandb(project: str, out: Path, job: str | None, config: dict[str, Any]) -> Iterator[Logger]:
    """Each job has its own run, in the group of its sweep. Without a finish the next job would log into it."""
    os.environ.setdefault("WANDB_ERROR_REPORTING", "false")  # wandb reads it when it is imported
    import wandb

    name = out.resolve().name
    private = wandb.Settings(
        silent=True,
        console="off",
        host="fairfront",
        save_code=False,
        disable_code=True,
        disable_git=True,
        x_disable_meta=True,
        x_disable_stats=True,
        x_disable_machine_info=True,
        x_save_requirements=False,
    )
    try:
        run = wandb.init(
            project=project,
            group=os.environ.get("WANDB_RUN_GROUP") or name,
            name=job or name,
            job_type="child" if job else "run",
            dir=out,
            config=config,
            reinit="create_new",
            settings=private,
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

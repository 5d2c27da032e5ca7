"""TensorBoard and wandb, through Lightning's loggers."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import combinations
from pathlib import Path
from typing import Any

import torch
from pytorch_lightning.loggers import Logger, TensorBoardLogger, WandbLogger

from fairfront.strategies import Problem, Step


class Dashboard:
    """Where one run or job logs. With no loggers it does nothing."""

    def __init__(self, loggers: Sequence[Logger] = ()) -> None:
        self.loggers = loggers

    def log(self, metrics: Mapping[str, float], step: int) -> None:
        for logger in self.loggers:
            logger.log_metrics(dict(metrics), step)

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
    """A job has its own wandb run, in the group of its sweep. Without a finish the next job would log into it."""
    loggers: list[Logger] = []
    if "tensorboard" in kinds:
        loggers.append(TensorBoardLogger(out, name="tensorboard", version=job or "", default_hp_metric=False))
    if "wandb" in kinds:
        import wandb

        settings = wandb.Settings(silent=True, console="off")
        run = wandb.init(
            project=project,
            group=out.name,
            name=job or out.name,
            dir=out,
            config=config,
            reinit="create_new",
            settings=settings,
        )
        loggers.append(WandbLogger(experiment=run))
    failed = True
    try:
        yield Dashboard(loggers)
        failed = False
    finally:
        for logger in loggers:
            if isinstance(logger, WandbLogger):
                logger.experiment.finish(exit_code=int(failed))
            else:
                logger.finalize("failed")  # closes the writer; "success" would also write an empty hparams.yaml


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

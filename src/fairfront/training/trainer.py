"""Running Lightning's Trainer quietly, and leaving the process as it was."""

import logging
import signal
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from pytorch_lightning import Trainer
from pytorch_lightning.plugins.environments import LightningEnvironment

from fairfront.errors import InputError
from fairfront.training.batches import Steps
from fairfront.training.module import Learner

_SMALL_STEP = 2048  # rows times models


def choose_device(accelerator: str) -> torch.device:
    if accelerator == "gpu" and not torch.cuda.is_available():
        raise InputError("trainer.accelerator=gpu, but PyTorch sees no CUDA device. Use auto or cpu.")
    return torch.device("cuda", 0) if accelerator != "cpu" and torch.cuda.is_available() else torch.device("cpu")


def run(learner: Learner) -> None:
    interrupt = signal.getsignal(signal.SIGINT)
    batches = learner.losses.batches
    # A small step gains nothing from more threads, and on a busy machine waiting for them slows it tenfold.
    small = batches.reader.static and len(batches.cells.cell) * len(learner.weights) <= _SMALL_STEP
    with _quiet(), threads(1 if small else None):
        trainer = Trainer(
            accelerator=learner.weights.device.type,
            devices=1,
            max_epochs=1,
            barebones=True,
            # One process is all that a job needs, whatever a cluster's variables say.
            plugins=[LightningEnvironment()],
        )
        try:
            trainer.fit(learner, datamodule=Steps(batches, learner.steps, ahead=small and learner.weights.is_cpu))
        except SystemExit:
            # Lightning exits with status 0 on SIGTERM, and on Ctrl-C leaves SIGINT ignored.
            signal.signal(signal.SIGINT, interrupt)
            raise (SystemExit(128 + signal.SIGTERM) if trainer.received_sigterm else KeyboardInterrupt()) from None


@contextmanager
def threads(count: int | None) -> Iterator[None]:
    """Set the number of torch's threads for a while, or with None leave it."""
    before = torch.get_num_threads()
    torch.set_num_threads(count or before)
    try:
        yield
    finally:
        torch.set_num_threads(before)


@contextmanager
def _quiet() -> Iterator[None]:
    loggers = [logging.getLogger(name) for name in ("pytorch_lightning", "lightning_fabric")]
    levels = [logger.level for logger in loggers]
    try:
        for logger in loggers:
            logger.setLevel(logging.ERROR)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="pytorch_lightning|lightning_fabric")
            yield
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)

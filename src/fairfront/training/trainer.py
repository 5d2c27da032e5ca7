"""The `trainer.*` keys, and running Lightning's Trainer so that the process is left as it was."""

import inspect
import logging
import multiprocessing
import os
import signal
import warnings
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields
from typing import Any, Literal

import torch
from pytorch_lightning import Callback, Trainer
from pytorch_lightning.callbacks import Checkpoint, EarlyStopping, ModelCheckpoint, ProgressBar
from pytorch_lightning.loggers import Logger
from pytorch_lightning.plugins.environments import LightningEnvironment
from pytorch_lightning.utilities.exceptions import MisconfigurationException
from pytorch_lightning.utilities.seed import isolate_rng
from pytorch_lightning.utilities.warnings import PossibleUserWarning

from fairfront.errors import FairfrontError, InputError
from fairfront.options import Positive, Size, instantiate, listed, typed, unknown_key
from fairfront.training.batches import BatchModule
from fairfront.training.callbacks import KeepSigterm, OneThread
from fairfront.training.module import Learner

_SMALL_STEP = 2048  # rows times models


@dataclass(frozen=True, kw_only=True)
class _Keys:
    """Our own keys, and those of Lightning's that we read or that cannot take every value here."""

    accelerator: Literal["auto", "cpu", "gpu", "cuda"] = "auto"
    devices: Size | list[int] | Literal["auto"] = 1
    strategy: Literal["auto", "ddp", "ddp_fork", "ddp_notebook", "ddp_spawn"] = "auto"
    capture: bool = False
    log_every: Size = 10
    gradient_clip_val: Positive | None = None
    precision: Literal[32, "32", "32-true", "bf16-mixed"] = "32-true"
    num_nodes: Literal[1] = 1
    accumulate_grad_batches: Literal[1] = 1
    gradient_clip_algorithm: Literal["norm"] = "norm"


class Launcher:
    """Makes a Trainer for each fit. Callbacks, the profiler and loggers are built once, and serve every fit."""

    def __init__(self, options: Mapping[str, Any], *, remote: bool = False) -> None:
        ours = [field.name for field in fields(_Keys)]
        known = [*ours, *inspect.signature(Trainer).parameters]
        if unknown := [key for key in options if key not in known]:
            raise unknown_key(f"trainer.{unknown[0]}", [f"trainer.{key}" for key in known])
        given = {key: "auto" if (key, value) == ("devices", -1) else value for key, value in options.items()}
        self.keys = typed(_Keys, {key: value for key, value in given.items() if key in ours}, "trainer.")
        self.device = choose_device(self.keys.accelerator, self.keys.devices, remote=remote)
        devices = self.keys.devices
        if devices == "auto":
            devices = torch.cuda.device_count() if self.device.type == "cuda" else 1
        self.processes = 1 if remote else len(devices) if isinstance(devices, list) else devices
        self._options = {key: instantiate(x, f"trainer.{key}") for key, x in given.items() if key not in ours}
        callbacks = self._options.pop("callbacks", None)
        self.callbacks = [c for c in (callbacks.values() if isinstance(callbacks, dict) else listed(callbacks)) if c]
        self.loggers = [logger for logger in listed(self._options.pop("logger", None)) if not isinstance(logger, bool)]
        for key, kind, values in (("callbacks", Callback, self.callbacks), ("logger", Logger, self.loggers)):
            if not all(isinstance(value, kind) for value in values):
                raise InputError(
                    f"Each of trainer.{key} needs a _target_ that extends pytorch_lightning's {kind.__name__}."
                )
        if self._options.get("enable_checkpointing"):
            del self._options["enable_checkpointing"]  # it is set for each fit, by the callbacks that the fit has
            self.callbacks += [ModelCheckpoint()] * (not any(isinstance(c, Checkpoint) for c in self.callbacks))
        self._patience = [(c, c.state_dict()) for c in self.callbacks if isinstance(c, EarlyStopping)]
        self.root: os.PathLike | str = "outputs"
        with _quiet():
            try:
                self._trainer(self.callbacks, True, self.processes, 1)
            except (MisconfigurationException, TypeError, ValueError) as error:
                raise InputError(f"Lightning refuses the trainer keys: {error}") from error

    def check_monitors(self, measures: Collection[str], objectives: Collection[str]) -> None:
        """A user's own callback may log anything, so only Lightning's alone can be checked beforehand."""
        tags = [f"validation/{name}" for name in dict.fromkeys(measures)]
        tags += [f"loss/{part}/{name}" for part in ("train", "validation") for name in objectives]
        others = ("step", "epoch", "stopping/", "solver/", "weight/", "gradient_norm/", "cosine/")
        if all(type(callback).__module__.startswith("pytorch_lightning.") for callback in self.callbacks):
            for tag in filter(None, (getattr(callback, "monitor", None) for callback in self.callbacks)):
                if not any(f"{tag}/".startswith(f"{known}/") for known in tags) and not tag.startswith(others):
                    raise InputError(f"A callback monitors {tag}, which is not logged. Choose from {', '.join(tags)}.")

    def fit(
        self,
        learner: Learner,
        data: BatchModule,
        callbacks: Sequence[Callback],
        logger: Logger,
        processes: int,
        every: int,
    ) -> None:
        """Log and validate `every` so many steps."""
        for callback, state in self._patience:
            callback.load_state_dict(state)
        interrupt, port = signal.getsignal(signal.SIGINT), os.environ.get("MASTER_PORT")
        # A small step gains nothing from more threads, and on a busy machine waiting for them slows it tenfold.
        small = data.train.reader.static and data.train.length * len(learner.weights) <= _SMALL_STEP
        with _quiet(), isolate_rng(include_cuda=self.device.type == "cuda"), threads(1 if small else None):
            try:
                self._trainer(callbacks, logger, processes, every).fit(learner, datamodule=data)
            except SystemExit as error:
                if not isinstance(error.__context__, KeyboardInterrupt):
                    raise
                # On Ctrl-C Lightning ignores SIGINT from then on, and exits with status 1.
                signal.signal(signal.SIGINT, interrupt)
                raise KeyboardInterrupt from None
            except MisconfigurationException as error:
                raise InputError(f"Lightning refuses the trainer keys: {error}") from error
            except torch.multiprocessing.ProcessRaisedException as error:
                kind, _, reason = str(error).strip().splitlines()[-1].partition(": ")
                if not kind.startswith("fairfront."):
                    raise
                raise FairfrontError(reason) from error
            finally:
                if port is None:
                    os.environ.pop("MASTER_PORT", None)  # set by DDP; later jobs would inherit it, and meet there

    def _trainer(self, callbacks: Sequence[Callback], logger: Logger | bool, processes: int, every: int) -> Trainer:
        keys, strategy = self.keys, "auto"
        devices: Any = [self.device.index] if self.device.type == "cuda" else 1
        if processes > 1:
            # Plain "ddp" would run the user's whole program again in each process.
            forks = self.device.type == "cpu" and "fork" in multiprocessing.get_all_start_methods()
            strategy = "ddp_fork" if forks and keys.strategy != "ddp_spawn" else "ddp_spawn"
            devices = keys.devices
        options: dict[str, Any] = {
            "max_epochs": 1,
            "log_every_n_steps": every,
            "val_check_interval": every,
            "check_val_every_n_epoch": None,
            "num_sanity_val_steps": 0,
            "inference_mode": False,  # inputs that validation gathers are kept, and autograd may meet them later
            "enable_checkpointing": any(isinstance(callback, Checkpoint) for callback in callbacks),
            "enable_progress_bar": any(isinstance(callback, ProgressBar) for callback in callbacks),
            "enable_model_summary": False,
            # On Slurm, Lightning resumes from any hpc_ckpt_* file here, so it is a folder of the run's own.
            "default_root_dir": self.root,
        } | self._options
        # A job's processes are all started here, whatever a cluster's variables say.
        options["plugins"] = [LightningEnvironment(), *listed(options.get("plugins"))]
        return Trainer(
            accelerator=self.device.type,
            devices=devices,
            strategy=strategy,
            precision=keys.precision,
            logger=logger,
            callbacks=[OneThread()] * (strategy == "ddp_fork") + [KeepSigterm()] * (processes == 1) + [*callbacks],
            **options,
        )


def choose_device(accelerator: str, devices: int | list[int] | str = 1, *, remote: bool = False) -> torch.device:
    """A GPU counts only if it runs a kernel: the installed torch may not support the card or its driver."""
    if accelerator != "cpu":
        device, reason = (
            torch.device("cuda", devices[0] if isinstance(devices, list) and devices else 0),
            "none is seen",
        )
        try:
            if torch.cuda.is_available() and torch.ones(1, device=device).sum().item():
                return device
        except (RuntimeError, AssertionError) as error:
            reason = str(error).strip().partition("\n")[0]
        if accelerator != "auto" and not remote:
            raise InputError(
                f"trainer.accelerator={accelerator}, but PyTorch has no CUDA device ({reason}). Use auto or cpu."
            )
    return torch.device("cpu")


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
    """Without Lightning's banners and advice, which every fit would repeat. A profiler still prints its summary."""
    names = ("utilities.rank_zero", "utilities.distributed", "accelerators.cuda")
    loggers = [
        logging.getLogger(f"{root}.{name}") for root in ("pytorch_lightning", "lightning_fabric") for name in names
    ]
    levels = [logger.level for logger in loggers]
    try:
        for logger in loggers:
            logger.setLevel(logging.ERROR)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", PossibleUserWarning)
            warnings.filterwarnings("ignore", module="pytorch_lightning|lightning_fabric")
            yield
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)

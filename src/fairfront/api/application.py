"""Running a request as a Hydra application, which is what gives it Hydra's flags, callbacks, sweepers and launchers."""

import os
import re
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import hydra
from hydra.core.utils import env_override
from omegaconf import DictConfig, OmegaConf

from fairfront.api.config import VERSION_BASE, borrowed, composed, explained, overrides_of, plain, primary_folder
from fairfront.api.request import Request, key_of
from fairfront.errors import InputError
from fairfront.options import leaves
from fairfront.tables import redacted

# Unless the user asks otherwise, Hydra makes no folder or log of its own.
_QUIET = ("hydra/hydra_logging=none", "hydra/job_logging=none", "hydra.run.dir=.", "hydra.output_subdir=null")


def run_application(request: Request, task: Callable[[DictConfig], Any], flags: Sequence[str] = ()) -> None:
    """Call `hydra.main`, which takes its arguments from `sys.argv` alone."""
    quiet = [word for word in (*_QUIET, f"hydra.job.name={request.command}") if not request.sets(key_of(word))]
    before = sys.argv
    with borrowed(), env_override({"HYDRA_FULL_ERROR": "1"}), explained(request):
        sys.argv = [f"fairfront {request.command}", *quiet, *overrides_of(request), *flags]
        try:
            hydra.main(primary_folder(request), request.config_name or request.command, VERSION_BASE)(task)()
        finally:
            sys.argv = before


@contextmanager
def without_passwords(request: Request, fixed: Request) -> Iterator[Request]:
    """The request with each password moved to the environment, which jobs inherit and no launcher writes down.

    `fixed` is the same request without the keys that are swept.
    """
    with composed(fixed) as config:
        given = leaves(OmegaConf.to_container(config))
        keys = [k for k, v in given if isinstance(v, str) and redacted(v) != v and not k.startswith("hydra.")]
        sources = {f"FAIRFRONT_SOURCE_{number}": plain(config, key) for number, key in enumerate(keys)}
    with env_override(sources):
        yield request.overlaid(values={key: f"${{oc.env:{name}}}" for key, name in zip(keys, sources, strict=True)})


def check_launcher(request: Request) -> bool:
    """Refuse, before any work, a launcher on which no job could run. Returns whether it is submitit's."""
    with composed(request) as config:
        options = config.hydra.launcher
        kind = str(options.get("_target_")).rpartition(".")[2]
        try:
            if kind == "BasicLauncher" and len(options) > 1:
                raise ValueError(f"it takes no {list(options)[-1]}; choose one with hydra/launcher=joblib")
            if kind == "JoblibLauncher":
                import joblib

                joblib.effective_n_jobs(options.n_jobs)
                joblib.Parallel(backend="loky", prefer=options.prefer, require=options.require)
        except ValueError as error:
            raise InputError(f"The launcher cannot start: {error}. Check the keys under hydra.launcher.") from error
    if kind == "SlurmLauncher" and not shutil.which("sbatch"):
        raise InputError("Slurm's sbatch is not on the PATH. Start from a login node, or use hydra/launcher=joblib.")
    return kind in ("SlurmLauncher", "LocalLauncher")


@contextmanager
def outside_allocation(submitting: bool) -> Iterator[None]:
    """Jobs that are submitted from a Slurm allocation must not inherit its size, ranks and GPUs."""
    if not submitting:
        yield
        return
    from submitit.helpers import clean_env

    # These say where the cluster is and how its user submits, so they stay.
    kept = {name: value for name, value in os.environ.items() if re.match(r"SLURM_(CONF|CLUSTERS|JWT)|SBATCH_", name)}
    with clean_env(), env_override(kept):
        yield

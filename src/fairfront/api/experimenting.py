"""`fairfront search experiment=NAME`, for an experiment whose config names the function that runs it."""

import sys
from typing import Any

from hydra.utils import get_method

from fairfront.api.config import CHECKOUT
from fairfront.api.request import Request
from fairfront.api.searching import Progress
from fairfront.errors import InputError


def run_experiment(request: Request, config: dict[str, Any], progress: Progress) -> None:
    """Call `experiment._target_` with the resolved config and `progress`."""
    if request.command != "search":
        raise InputError("experiment applies to `fairfront search`.")
    if request.sets("method") or request.sets("strategy"):
        raise InputError("An experiment chooses its own methods and strategies. Leave method= and strategy= out.")
    if config["resume"]:
        raise InputError("An experiment cannot resume. Run what is missing by its own name, with another out=.")
    if CHECKOUT and str(CHECKOUT) not in sys.path:
        sys.path.append(str(CHECKOUT))
    try:
        run = get_method(config["experiment"]["_target_"])
    except (ImportError, ValueError) as error:
        reason = " ".join(str(error).splitlines()[:2])
        raise InputError(f"experiment._target_ cannot be imported ({reason}). Install it or set PYTHONPATH.") from error
    run(config, progress)

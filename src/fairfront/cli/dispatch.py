"""What Hydra is asked to do with a command: print something, run it once, or run it many times."""

import contextlib
import io
import logging
from collections.abc import Callable, Sequence
from dataclasses import replace

from fairfront.api.config import swept
from fairfront.api.request import TRAINING, Request, key_of
from fairfront.cli import commands
from fairfront.cli.arguments import parse
from fairfront.errors import InputError


def dispatch(command: str, words: Sequence[str]) -> None:
    arguments = parse(command, words)
    request, run = arguments.request, getattr(commands, command)
    several = swept(request)
    if arguments.multirun and command not in TRAINING:
        raise InputError(f"-m applies to the commands that train: {', '.join(TRAINING)}.")
    if several and not arguments.multirun:
        key, _, value = several[0].lstrip("+").partition("=")
        grid = "; for a grid add -m" * (command in TRAINING)
        raise InputError(f"{key}={value} gives several values. For a list write '{key}=[{value}]'{grid}.")
    if arguments.showing:
        _show(replace(request, overrides=tuple(w for w in request.overrides if w not in several)), arguments.showing)
    elif arguments.multirun and (several or command != "sweep"):
        commands.multirun(request)
    elif command == "sweep" or not (request.config_name or request.folders or any(map(_is_hydras, words))):
        run(request)  # Hydra has nothing to add, and going through it would compose the config twice more
    elif any(key_of(word).startswith(("hydra/launcher", "hydra/sweeper")) for word in words):
        raise InputError("A launcher or a sweeper applies to `fairfront sweep`, or to a command with -m.")
    else:
        _run_once(request, run)


def _is_hydras(word: str) -> bool:
    return key_of(word).startswith(("hydra.", "hydra/"))


def _show(request: Request, flags: list[str]) -> None:
    from fairfront.api.application import run_application
    from fairfront.tables import redacted

    if not any(flag.partition("=")[0] in ("-c", "--cfg", "-i", "--info", "--hydra-help") for flag in flags):
        raise InputError(f"{flags[0]} goes with --cfg job.")
    printed, root = io.StringIO(), logging.getLogger()
    handlers, level = root.handlers[:], root.level
    try:
        with contextlib.redirect_stdout(printed):
            run_application(request, lambda _: None, flags)
    except SystemExit as stop:  # Hydra has said what is wrong with a flag
        raise SystemExit(InputError.status if stop.code == 1 else stop.code) from stop
    finally:
        root.handlers[:] = handlers  # --info prints through a handler that it leaves behind
        root.setLevel(level)
        print(redacted(printed.getvalue()), end="")


def _run_once(request: Request, run: Callable[[Request], None]) -> None:
    """Run inside a Hydra job, for its callbacks and logging. A failure is raised outside, where Hydra adds nothing."""
    from fairfront.api.application import run_application, without_passwords

    failures: list[Exception] = []

    def task(_: object) -> None:
        try:
            run(request)
        except Exception as error:
            failures.append(error)

    with without_passwords(request, request) as safe:
        run_application(safe, task)
    if failures:
        raise failures[0]

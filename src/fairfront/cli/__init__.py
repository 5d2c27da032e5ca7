"""The `fairfront` command: a thin layer over `fairfront.api`. Help imports nothing else, so that it answers at once."""

import gc
import os
import signal
import sys
from collections.abc import Sequence

from fairfront.cli.help import COMMANDS, OVERVIEW, command_help
from fairfront.errors import FairfrontError, InputError


def main(arguments: Sequence[str]) -> int:
    """Run a command, and return its exit status."""
    command, *rest = arguments or ["--help"]
    try:
        if command in ("-h", "--help", "help"):
            print(command_help(rest[0]) if rest and rest[0] in COMMANDS else OVERVIEW)
        elif command == "--version":
            from importlib.metadata import version

            print(version("fairfront"))
        elif command not in COMMANDS:
            raise InputError(f"There is no command {command!r}. Choose from: {', '.join(COMMANDS)}.")
        elif {"-h", "--help"} & set(rest):
            print(command_help(command))
        else:
            from fairfront.cli.dispatch import dispatch

            dispatch(command, rest)
    except FairfrontError as error:
        return _fail(str(error), error.status)
    except OSError as error:
        return _fail(
            f"{error.strerror or error}{f': {error.filename}' if error.filename else ''}. "
            "No file was left half written.",
            1,
        )
    except KeyboardInterrupt:
        resumable = command in ("search", "train", "sweep")
        return _fail(
            "interrupted." + " To carry on, repeat the command with resume=true and its out=." * resumable, 130
        )
    return 0


def script() -> None:
    """The console script. It owns its process, so it may tune what a library must leave alone."""
    # Importing torch and Lightning makes a million objects that never die, and collecting among them is slow.
    gc.set_threshold(200_000, 50, 50)
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    status = main(sys.argv[1:])
    sys.stdout.flush()
    if status == InputError.status:
        os._exit(status)  # without waiting for imports that are still running
    gc.freeze()
    sys.exit(status)


def _fail(message: str, status: int) -> int:
    printable = "".join(c if c.isprintable() or c == "\n" else " " for c in message)
    print(f"fairfront: {printable}", file=sys.stderr, flush=True)
    return status

"""The `fairfront` command: a thin layer over `fairfront.api`. Help imports nothing else, so that it answers at once."""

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
        return _fail(_stopped(command, rest), 128 + signal.SIGINT)
    except SystemExit as stop:
        return _fail(_stopped(command, rest), stop.code if isinstance(stop.code, int) and stop.code else 1)
    return 0


def script() -> None:
    """The console script."""
    from fairfront.cli import process

    process.tune()
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    process.leave(main(sys.argv[1:]))


def _stopped(command: str, words: Sequence[str]) -> str:
    resumable = command in ("search", "train", "sweep") and not any("experiment=" in word for word in words)
    return "interrupted." + " To carry on, repeat the command with resume=true and its out=." * resumable


def _fail(message: str, status: int) -> int:
    print(f"fairfront: {printable(message)}", file=sys.stderr, flush=True)
    return status


def printable(text: str) -> str:
    """Users' text must not reach a terminal as control codes."""
    return "".join(c if c.isprintable() or c == "\n" else " " for c in text)

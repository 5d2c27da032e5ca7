"""The `fairfront` command: a thin layer over `fairfront.api`. Help imports nothing else, so that it answers at once."""

import contextlib
import gc
import io
import os
import re
import signal
import sys
from collections.abc import Sequence

from fairfront.cli.help import COMMANDS, OVERVIEW, command_help
from fairfront.errors import FairfrontError, InputError

_CLOSED_PIPE = 141  # what a shell reports for a command that `head` has cut short
_NAMES_CODE = re.compile(r"_target_|^-(c[dnp]|-config)|^\W*(hydra|experiment|trust|resume)")
_TRAINING_STACK = {
    "torch",
    "pytorch_lightning",
    "torch_geometric",
    "scipy",
    "matplotlib",
    "moocore",
    "joblib",
    "filelock",
}


def main(arguments: Sequence[str]) -> int:
    """Run a command, and return its exit status."""
    command, *words = arguments or ["--help"]
    try:
        _run(command, words)
        sys.stdout.flush()
    except FairfrontError as error:
        return _fail(str(error), error.status)
    except BrokenPipeError:
        return _CLOSED_PIPE
    except OSError as error:
        where = f": {error.filename}" if error.filename else ""
        return _fail(f"{error.strerror or error}{where}. No file was left half written.", 1)
    except ModuleNotFoundError as error:
        if (name := str(error.name).partition(".")[0]) not in _TRAINING_STACK:
            raise
        remedy = "Run `pip install .` in fairfront's checkout, without --no-deps."
        return _fail(f"This needs {name}, which the install for scoring leaves out. {remedy}", InputError.status)
    except KeyboardInterrupt:
        return _fail(_stopped(command, words), 128 + signal.SIGINT)
    except SystemExit as stop:
        status = stop.code if isinstance(stop.code, int) else 1
        if isinstance(stop.__context__, BrokenPipeError):  # rich exits on one
            return _CLOSED_PIPE
        return _fail(_stopped(command, words), status) if status > 128 else status
    return 0


def script() -> None:
    """The console script, which owns its process. The Python API changes none of this."""
    # Importing torch and Lightning makes a million objects that never die, and collecting among them is slow.
    gc.set_threshold(200_000, 50, 50)
    for name in {"SIGTERM", "SIGHUP"} & set(dir(signal)):
        if signal.getsignal(number := getattr(signal, name)) is not signal.SIG_IGN:  # as under nohup
            signal.signal(number, lambda number, _: sys.exit(128 + number))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    status = main(sys.argv[1:])
    if status == _CLOSED_PIPE:  # Python flushes once more as it ends
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    if not _has_plug_ins(sys.argv[1:]):
        gc.freeze()  # collecting torch's objects at exit takes a second, but it is also what closes a plug-in's files
    sys.exit(status)


def _has_plug_ins(words: Sequence[str]) -> bool:
    """Whether the command may have run a user's code: named by its words, or installed as a plug-in of Hydra's."""
    installed = any(re.match(r"hydra_plugins\.(?!hydra_|fairfront_)", name) for name in list(sys.modules))
    return installed or any(map(_NAMES_CODE.search, words))


def _run(command: str, words: list[str]) -> None:
    if command in ("-h", "--help", "help"):
        print(command_help(words[0]) if words and words[0] in COMMANDS else OVERVIEW)
    elif command == "--version" or "--version" in words:
        from importlib.metadata import version

        print(version("fairfront"))
    elif command == "--hydra-help":
        _run("search", [command, *words])
    elif command not in COMMANDS:
        raise InputError(f"There is no command {command!r}. Choose from: {', '.join(COMMANDS)}.")
    elif {"-h", "--help"} & set(words):
        print(command_help(command))
    else:
        from fairfront.cli.dispatch import dispatch

        dispatch(command, words)


def _stopped(command: str, words: Sequence[str]) -> str:
    resumable = command in ("search", "train", "sweep", "backtest") and not any("experiment=" in w for w in words)
    return "interrupted." + " To carry on, repeat the command with resume=true and its out=." * resumable


def _fail(message: str, status: int) -> int:
    from fairfront.cli.terminal import printable
    from fairfront.tables import redacted

    with contextlib.suppress(OSError):  # the terminal may be gone
        print(f"fairfront: {printable(redacted(message))}", file=sys.stderr, flush=True)
    return status

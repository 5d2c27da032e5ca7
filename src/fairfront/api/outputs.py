"""Where results go. Nothing that is already there is overwritten unasked."""

import errno
import itertools
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from fairfront.errors import InputError

_LOCK = ".lock"


def is_used(path: Path) -> bool:
    """Whether a folder holds more than the scratch files of a killed run."""
    return path.is_dir() and any(not p.name.endswith(".partial") and p.name != _LOCK for p in path.iterdir())


def check_folder(out: str | None, *, reuse: bool = False, remedy: str = "") -> None:
    """Refuse, before any work, a folder that holds something."""
    if out is None:
        return
    path = Path(out).expanduser()
    if blocker := next((p for p in (path, *path.parents) if p.is_file()), None):
        raise InputError(f"out={out} needs a folder, but {blocker} is a file.")
    if not reuse and is_used(path):
        raise InputError(f"{out} is not empty. Choose another out={remedy and f', or add {remedy}'}.")


def make_folder(out: str | None, command: str) -> Path:
    """The folder that was asked for, or a new one under outputs/, even if two runs start in the same second."""
    if out is not None:
        Path(out).expanduser().mkdir(parents=True, exist_ok=True)
        return Path(out).expanduser()
    stem = f"{command}-{time.strftime('%Y%m%d-%H%M%S')}"
    for path in (Path("outputs", f"{stem}-{n}" if n > 1 else stem) for n in itertools.count(1)):
        try:
            path.mkdir(parents=True)
            break
        except FileExistsError:
            if not path.exists():
                raise
    return path


@contextmanager
def locked(folder: Path, *, wait: bool = False) -> Iterator[None]:
    """One process at a time works in a folder. The lock ends with the process, however that ends."""
    from filelock import FileLock, Timeout

    with ExitStack() as held:
        try:
            held.enter_context(FileLock(folder / _LOCK, blocking=wait))
        except Timeout:
            raise InputError(f"Another run is working in {folder}. Wait for it, or choose another out=.") from None
        except OSError as error:
            # Some cluster file systems are mounted without locks, and a run must still work there.
            if error.errno not in (errno.ENOLCK, errno.EOPNOTSUPP):
                raise
        yield
        with suppress(OSError):  # the work is done, so nothing is left to guard
            (folder / _LOCK).unlink()

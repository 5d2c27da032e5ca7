"""Where results go. Nothing that is already there is overwritten unasked."""

import errno
import fcntl
import itertools
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fairfront.errors import InputError


def is_used(path: Path) -> bool:
    """Whether a folder holds more than the scratch files of a killed run."""
    return path.is_dir() and any(not p.name.endswith(".partial") for p in path.iterdir())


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
def locked(folder: Path) -> Iterator[None]:
    """One process at a time works in a run's folder. The lock ends with the process, however that ends."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        try:
            _lock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"Another run is working in {folder}. Wait for it, or choose another out=.") from None
        yield
    finally:
        os.close(descriptor)


@contextmanager
def in_turn(folder: Path) -> Iterator[None]:
    """Wait for any other process in a job's folder. The lock is on a file, since NFS does not share a folder's."""
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / ".lock").open("ab") as file:
        _lock(file.fileno(), fcntl.LOCK_EX)
        yield


def _lock(descriptor: int, operation: int) -> None:
    try:
        fcntl.flock(descriptor, operation)
    except OSError as error:
        # Some cluster file systems are mounted without locks, and a run must still work there.
        if error.errno not in (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP, errno.EBADF):
            raise

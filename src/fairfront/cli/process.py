"""Tuning that only the console script may do, since it owns its process. The Python API leaves all of it alone."""

import ctypes
import gc
import os
import sys
from typing import NoReturn

from fairfront.cli.deferred import defer_imports

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # glibc's names


def tune() -> None:
    # Importing torch and Lightning makes a million objects that never die, and collecting among them is slow.
    gc.set_threshold(200_000, 50, 50)
    # The thread that reads data waits this long for the importing one after every NumPy call.
    sys.setswitchinterval(0.0002)
    # OpenMP's threads spin while they wait. On a busy machine, spinning for long slows training tenfold.
    os.environ.setdefault("GOMP_SPINCOUNT", "20000")
    # Freed arrays are kept for reuse, as fresh pages from the kernel cost more than the arithmetic on them.
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_MMAP_THRESHOLD, 2**25)
        mallopt(_M_TRIM_THRESHOLD, 2**28)
    defer_imports()


def leave(status: int) -> NoReturn:
    """Exit without taking torch apart, or waiting for imports.

    Libraries with processes of their own do need to tidy up.
    """
    if {"joblib", "wandb", "submitit"} & set(sys.modules):
        sys.exit(status)
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)

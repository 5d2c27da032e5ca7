"""Tuning that only the console script may do, since it owns its process. The Python API leaves all of it alone."""

import ctypes
import gc
import importlib
import os
import sys
from types import ModuleType
from typing import Any, NoReturn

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
    sys.modules.setdefault("torchmetrics", _Deferred("torchmetrics"))


def leave(status: int) -> NoReturn:
    """Exit without taking torch apart, or waiting for imports.

    Libraries with processes of their own do need to tidy up.
    """
    if {"joblib", "wandb", "submitit"} & set(sys.modules):
        sys.exit(status)
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)


class _Deferred(ModuleType):
    """Lightning imports torchmetrics, with SciPy's signal tools and matplotlib, to name two classes that fairfront
    never uses. This answers Lightning's questions, and loads the real package for anyone else's.
    """

    _UNUSED = type("Unused", (), {})

    def __getattr__(self, name: str) -> Any:
        asker = sys._getframe(1).f_globals.get("__name__", "")
        if asker.startswith(("pytorch_lightning", "lightning_")) and name in (
            "Metric",
            "MetricCollection",
            "__version__",
        ):
            return (
                importlib.import_module("importlib.metadata").version("torchmetrics")
                if name == "__version__"
                else self._UNUSED
            )
        if name.startswith("__") and not (name == "__path__" and asker == "importlib._bootstrap"):
            raise AttributeError(name)
        if sys.modules.get("torchmetrics") is self:
            del sys.modules["torchmetrics"]
        return getattr(importlib.import_module("torchmetrics"), name)

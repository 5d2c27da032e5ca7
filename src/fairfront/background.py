"""Importing the heavy libraries while the data is being read."""

import contextlib
import importlib
import sys
import threading


def start_importing(module: str) -> threading.Thread:
    """Reading runs in DuckDB and NumPy, which release the interpreter, so the two overlap.

    Join before using `module`.
    """

    def load() -> None:
        with contextlib.suppress(Exception):  # the caller's own import will report it
            importlib.import_module(module)

    if module not in sys.modules:
        import numpy  # noqa: F401 (both threads need it, and its circular imports are not safe to race)
    thread = threading.Thread(target=load, name="imports")
    thread.start()
    return thread

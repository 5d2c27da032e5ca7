"""Importing the heavy libraries while the data is being read."""

import contextlib
import importlib
import threading


def start_importing(module: str, shared: str = "numpy") -> threading.Thread:
    """Reading runs in DuckDB and NumPy, which release the interpreter, so the two overlap. Join before using `module`.

    `shared` is needed by both threads, and is imported first, as two threads must not race through circular imports.
    """

    def load() -> None:
        with contextlib.suppress(Exception):  # the caller's own import will report it
            importlib.import_module(module)

    importlib.import_module(shared)
    thread = threading.Thread(target=load, name="imports")
    thread.start()
    return thread

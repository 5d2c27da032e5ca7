"""Stand-ins for two packages that Lightning imports only to name a few things that fairfront never uses.

Together they are nearly half of the time that imports take. Asked for anything else, a stand-in loads the real package.
"""

import importlib
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any


class _Unused:
    """No object is an instance of this."""


def _version() -> str:
    from importlib.metadata import version

    return version("torchmetrics")


def _uncompiled(function: Any = None, *_: object, **__: object) -> Any:
    return _uncompiled if function is None else function


# Until the real compiler is loaded nothing is compiled, so there is nothing to disable and no graph to break.
_ANSWERS: dict[str, dict[str, Callable[[], Any]]] = {
    "torchmetrics": {"Metric": lambda: _Unused, "MetricCollection": lambda: _Unused, "__version__": _version},
    "torch._dynamo": {
        "OptimizedModule": lambda: _Unused,
        "disable": lambda: _uncompiled,
        "graph_break": lambda: _uncompiled,
    },
}
_ASKERS = ("pytorch_lightning", "lightning_", "torch.optim.", "torch._compile", "torch.compiler")


class _Deferred(ModuleType):
    def __getattr__(self, name: str) -> Any:
        asker = sys._getframe(1).f_globals.get("__name__", "")
        if asker.startswith(_ASKERS) and name in _ANSWERS[self.__name__]:
            return _ANSWERS[self.__name__][name]()
        # Tools that scan every module ask for dunder names; only the import of a submodule should load the package.
        if name.startswith("__") and (name, asker) != ("__path__", "importlib._bootstrap"):
            raise AttributeError(name)
        if sys.modules.get(self.__name__) is self:
            del sys.modules[self.__name__]
        return getattr(importlib.import_module(self.__name__), name)


def defer_imports() -> None:
    for name in _ANSWERS:
        sys.modules.setdefault(name, _Deferred(name))

"""Modules as plain data, and the check on which code such data may name. Nothing here unpickles.

A module is either a config node, whose `_target_` is called, or a description of an instance, whose attributes are set.
"""

import dataclasses
import enum
import functools
import importlib
import inspect
import types
import typing
import warnings
from collections import OrderedDict, namedtuple
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from fairfront.errors import FairfrontWarning, InputError
from fairfront.options import typed

Trust = Sequence[str] | None  # the modules that may be imported; None for a config that the user wrote
_LIBRARIES = ("torch.nn.", "torch_geometric.nn.", "torch_geometric.utils.", "fairfront.models.")
_CONTAINERS = {kind.__name__: kind for kind in (list, tuple, set, frozenset, torch.Size)}
_MAPPINGS = {kind.__name__: kind for kind in (dict, OrderedDict)}
_HANDED: dict[str, Any] = {}  # the classes and functions of instances that this process was given


class UnportableWarning(FairfrontWarning):
    """A module holds code that no other process can import."""


def construct(node: Any, trust: Trust, sizes: Mapping[str, int] | None = None) -> Any:
    """Build a config node, and those inside it. `sizes` are given to the outermost class if it takes them."""
    if isinstance(node, list):
        return [construct(item, trust) for item in node]
    if not isinstance(node, Mapping):
        return node
    if "_target_" not in node:
        return {key: construct(value, trust) for key, value in node.items()}
    module, _, name = str(node["_target_"]).rpartition(".")
    kind = _find(f"{module}:{name}", trust, called=True)
    keys = {key: construct(value, trust) for key, value in node.items() if key != "_target_"}
    args, takes = keys.pop("_args_", ()), inspect.signature(kind).parameters
    keys = {key: size for key, size in (sizes or {}).items() if key in takes} | keys
    if module == "fairfront.models":
        hints = typing.get_type_hints(kind.__init__, include_extras=True)
        fields = [(key, hints[key], dataclasses.field(default=p.default)) for key, p in takes.items()]
        keys |= {
            k: v for k, v in vars(typed(dataclasses.make_dataclass(name, fields), keys, "model.")).items() if k in keys
        }
    try:
        return kind(*args, **keys)
    except (TypeError, ValueError) as error:
        raise InputError(f"{node['_target_']} cannot be built: {error}. Check the keys under model.") from error


def describe(module: nn.Module) -> dict[str, Any]:
    """An instance as JSON, less the values in its state dict."""
    stored = {id(value) for value in module.state_dict(keep_vars=True).values()}
    seen: dict[int, int] = {}

    def write(value: Any) -> Any:
        if value is None or type(value) in (bool, int, str):
            return value
        if isinstance(value, float):
            return {"float": repr(float(value))}
        if type(value) in _CONTAINERS.values():
            return {"container": type(value).__name__, "items": [write(item) for item in value]}
        if type(value) in _MAPPINGS.values():
            return {"mapping": type(value).__name__, "items": [[write(k), write(v)] for k, v in value.items()]}
        if isinstance(value, tuple) and hasattr(value, "_asdict"):
            # The annotations in a signature that PyG has parsed play no part in a call.
            parsed = type(value).__module__ == "torch_geometric.inspector"
            return {"record": write({k: v for k, v in value._asdict().items() if not parsed or type(v) is dict})}
        if isinstance(value, torch.dtype | torch.device):
            return {"torch": str(value).removeprefix("torch.") if isinstance(value, torch.dtype) else "cpu"}
        if isinstance(value, np.ndarray | np.generic):
            return {"numpy": str(value.dtype), "items": write(value.tolist())}
        if isinstance(value, enum.Enum):
            return {"enum": _name(type(value)), "member": value.name}
        if isinstance(value, types.MethodType):
            return {"method": write([value.__func__, value.__self__])}
        if isinstance(value, functools.partial):
            return {"partial": write([value.func, value.args, value.keywords])}
        if isinstance(value, type | types.FunctionType | types.BuiltinFunctionType):
            return {"code": _name(value)}
        if id(value) in seen:
            return {"same": seen[id(value)]}
        seen[id(value)] = len(seen)
        if isinstance(value, Tensor):
            shape = {"tensor": write(value.dtype), "shape": list(value.shape)}
            trained = {"trained": value.requires_grad} if isinstance(value, nn.Parameter) else {}
            return shape | trained | ({} if id(value) in stored else {"items": write(value.flatten().tolist())})
        if not hasattr(value, "__dict__"):
            raise InputError(f"The model holds a {type(value).__name__}, which cannot be stored. Give it as a config.")
        state = {key: write(item) for key, item in vars(value).items() if not _generated(item)}
        return {"class": _name(type(value)), "state": state}

    description: dict[str, Any] = write(module)
    return description


def rebuild(description: Mapping[str, Any], trust: Trust) -> nn.Module:
    """The inverse of `describe`, with zeros for the values that it leaves out."""
    seen: list[Any] = []

    def read(node: Any) -> Any:
        match node:
            case {"float": text}:
                return float(text)
            case {"container": kind, "items": items}:
                return _CONTAINERS[kind](map(read, items))
            case {"mapping": kind, "items": items}:
                return _MAPPINGS[kind]((read(key), read(value)) for key, value in items)
            case {"record": fields}:
                return namedtuple("Record", (fields := read(fields)))(**fields)
            case {"torch": name}:
                kinds = {key: value for key, value in vars(torch).items() if isinstance(value, torch.dtype)}
                return kinds.get(name, torch.device("cpu"))
            case {"numpy": dtype, "items": items}:
                return np.array(read(items), dtype)[()]
            case {"enum": kind, "member": name}:
                return _find(kind, trust, called=False)[name]
            case {"method": parts}:
                return types.MethodType(*read(parts))
            case {"partial": parts}:
                function, args, keys = read(parts)
                return functools.partial(function, *args, **keys)
            case {"code": name}:
                return _find(name, trust, called=True)
            case {"same": number}:
                return seen[number]
            case {"tensor": dtype, "shape": shape}:
                items = read(node.get("items", 0))
                values = torch.tensor(items, dtype=read(dtype))
                values = values.reshape(shape) if "items" in node else values.expand(shape).clone()
                seen.append(nn.Parameter(values, node["trained"]) if "trained" in node else values)
                return seen[-1]
            case {"class": name, "state": state}:
                seen.append(made := object.__new__(_find(name, trust, called=False)))
                if _passes(made):
                    from torch_geometric.nn import MessagePassing

                    # PyG generates code from the signatures that it has inspected, so it reads those off the class.
                    MessagePassing.__init__(made)
                vars(made).update({key: read(value) for key, value in state.items()})
                return made
        return node

    module: nn.Module = read(description)
    return module


def _generated(value: object) -> bool:
    """Whether PyG made this attribute from the class, and a module does as well without."""
    maker = getattr(value, "__module__", None) or ""
    return type(value).__name__ == "Inspector" or maker.startswith("torch_geometric.nn.sequential_")


def _passes(value: object) -> bool:
    return any(
        kind.__name__ == "MessagePassing" and kind.__module__.startswith("torch_geometric.")
        for kind in type(value).__mro__
    )


def _name(code: Any) -> str:
    name = f"{code.__module__}:{code.__qualname__}"
    for home in (torch, nn.functional):
        name = next((f"{home.__name__}:{key}" for key, value in vars(home).items() if value is code), name)
    if "<" in name or code.__module__ == "__main__":
        name += f"<{code.__code__.co_firstlineno}>" if name.endswith("<lambda>") else ""
        warnings.warn(
            f"The model uses {name}, which other processes cannot import, so only this one can score with it. "
            "Define it at the top level of a module.",
            UnportableWarning,
            stacklevel=2,
        )
    _HANDED[name] = code
    return name


def _find(name: str, trust: Trust, *, called: bool) -> Any:
    """The class or function at "module:name". Of the libraries, only layers and tensor functions need no trust."""
    if name in _HANDED:
        return _HANDED[name]
    module, _, path = name.partition(":")
    trusted = trust is None or any(f"{module}.".startswith(f"{allowed}.") for allowed in trust)
    refusal = InputError(f"This detector's model uses code in {module}. To import and run it, add trust={module}.")
    if not (trusted or module == "torch" or f"{module}.".startswith(_LIBRARIES)):
        raise refusal
    try:
        code: Any = functools.reduce(getattr, path.split("."), importlib.import_module(module))
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"The model's {name} cannot be imported ({error}). Install it or set PYTHONPATH.") from error
    # A name in a trusted module may be something that it imported, so what counts is where the code was defined.
    home = f"{getattr(code, '__module__', '')}."
    if trust is None or any(home.startswith(f"{allowed}.") for allowed in trust):
        return code
    layer = isinstance(code, type) and issubclass(code, nn.Module) and home.startswith(_LIBRARIES)
    # The constructor of PyG's Sequential compiles its arguments.
    if layer and not (called and home == "torch_geometric.nn.sequential."):
        return code
    functions = (
        *vars(nn.functional).values(),
        torch.cat,
        torch.stack,
        torch.sigmoid,
        torch.tanh,
        torch.relu,
        torch.exp,
    )
    if inspect.isroutine(code) and any(code is f for f in functions) and home.startswith("torch.") and "." not in path:
        return code
    raise InputError(f"This detector's model uses code in {home[:-1]}. To import and run it, add trust={home[:-1]}.")

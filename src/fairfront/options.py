"""Typed options: the ranges that keys share, and the check that refuses a bad key by name."""

import dataclasses
import difflib
import importlib
import pkgutil
import re
import typing
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, TypeVar

import msgspec

from fairfront.errors import InputError

Count = Annotated[int, msgspec.Meta(ge=0, le=2**31)]
Size = Annotated[int, msgspec.Meta(ge=1, le=2**31)]
Amount = Annotated[float, msgspec.Meta(ge=0, le=1e12)]
Positive = Annotated[float, msgspec.Meta(gt=0, le=1e12)]
Fraction = Annotated[float, msgspec.Meta(ge=0, le=1)]
Share = Annotated[float, msgspec.Meta(gt=0, lt=1)]
Confidence = Annotated[float, msgspec.Meta(ge=0.5, lt=1)]
T = TypeVar("T")


def typed(kind: type[T], values: Mapping[str, Any], prefix: str = "") -> T:
    """Build the dataclass `kind` from a config node. `prefix` is the node's place in the config, such as "model."."""
    hints = typing.get_type_hints(kind, include_extras=True)
    known = [field.name for field in dataclasses.fields(kind) if field.init]  # type: ignore[arg-type]
    checked = {}
    for name, value in values.items():
        if name not in known:
            raise unknown_key(prefix + name, [prefix + key for key in known])
        if dataclasses.is_dataclass(hints[name]) and isinstance(value, Mapping):
            checked[name] = typed(hints[name], value, f"{prefix}{name}.")
            continue
        try:
            checked[name] = msgspec.convert(value, hints[name])
        except msgspec.ValidationError as error:
            choices = re.findall(r"'(\w+)'", str(hints[name]))
            reason = f"choose from {', '.join(choices)}" if choices else str(error).replace("`", "").lower()
            raise InputError(f"{prefix}{name}={value} is not allowed: {reason}.") from error
    return kind(**checked)


def build(base: type[T], node: Mapping[str, Any], prefix: str) -> T:
    """Build the subclass of `base` that a config node names in `_target_`, with the node's other keys."""
    options = dict(node)
    module, _, name = str(options.pop("_target_", "")).rpartition(".")
    try:
        kind = getattr(importlib.import_module(module), name)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"{prefix}_target_ cannot be imported ({error}). Install it or set PYTHONPATH.") from error
    if not (isinstance(kind, type) and issubclass(kind, base) and dataclasses.is_dataclass(kind)):
        raise InputError(f"{prefix}_target_ must name a dataclass that extends {base.__name__}.")
    return typed(typing.cast(type[T], kind), options, prefix)


def unknown_key(key: str, known: list[str]) -> InputError:
    close = difflib.get_close_matches(key, known, n=1)
    return InputError(f"There is no key {key}. " + (f"Did you mean {close[0]}?" if close else "See --help."))


def listed(value: T | list[T] | None) -> list[T]:
    """Read a key that takes nothing, one value or a list."""
    return [] if value is None else value if isinstance(value, list) else [value]


def leaves(node: Any, key: str = "") -> Iterator[tuple[str, Any]]:
    """The values in nested mappings, by their dotted keys."""
    if isinstance(node, Mapping):
        for name, value in node.items():
            yield from leaves(value, f"{key}.{name}" if key else str(name))
    else:
        yield key, node


def instantiate(node: Any, key: str) -> Any:
    """Call what each `_target_` in a config value names, innermost first, with the node's other keys."""
    if isinstance(node, list):
        return [instantiate(item, key) for item in node]
    if not isinstance(node, Mapping):
        return node
    options = {name: instantiate(value, f"{key}.{name}") for name, value in node.items() if name != "_target_"}
    if "_target_" not in node:
        return options
    try:
        return pkgutil.resolve_name(node["_target_"])(**options)
    except Exception as error:
        raise InputError(f"{key} cannot be built ({error}). Check its _target_ and its other keys.") from error

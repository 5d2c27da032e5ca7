"""A command with its keys, as they were given. Hydra composes the config from it."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

TRAINING = ("search", "train", "sweep", "backtest")
_TRAINING_GROUPS = ("data", "model", "strategy", "method", "logger", "experiment")
RECALL_OF = "limits.recall_of"  # its keys are group names, which may hold dots


@dataclass(frozen=True)
class Request:
    command: str
    overrides: tuple[str, ...] = ()  # in Hydra's syntax
    values: dict[str, Any] = field(default_factory=dict)  # by dotted key; never parsed, so any character is safe
    config_name: str | None = None
    config_path: str | None = None  # both folders are absolute, so that any process finds them
    config_dir: str | None = None

    @property
    def groups(self) -> tuple[str, ...]:
        """The keys that choose a file of `conf/`. Elsewhere, `model` is a detector's folder."""
        return _TRAINING_GROUPS if self.command in TRAINING else ("data",)

    @property
    def folders(self) -> list[str]:
        return [folder for folder in (self.config_path, self.config_dir) if folder]

    def sets(self, key: str) -> bool:
        return key in self.values or key in map(key_of, self.overrides)

    def overlaid(self, overrides: Sequence[str] = (), values: Mapping[str, Any] | None = None) -> Self:
        """Add keys, each in place of any earlier value of it."""
        newer = {*map(key_of, overrides), *(values or {})}
        return replace(
            self,
            overrides=(*(word for word in self.overrides if key_of(word) not in newer), *overrides),
            values={key: value for key, value in self.values.items() if key not in newer} | dict(values or {}),
        )

    def updated(self, keys: Mapping[str, Any]) -> Self:
        """Add Python's keywords, dotted or nested. Their text is literal, and a group's value names its option."""
        values = dict(_flatten(keys))
        config_dir = values.pop("config_dir", None)
        choices = [f"{key}={str(values.pop(key)).replace('None', 'none')}" for key in self.groups if key in values]
        request = replace(self, config_dir=os.path.abspath(config_dir) if config_dir else self.config_dir)
        return request.overlaid(choices, {key: literal(value) for key, value in values.items()})


def given(**keys: Any) -> dict[str, Any]:
    """The keywords that are not None."""
    return {key: value for key, value in keys.items() if value is not None}


def key_of(override: str) -> str:
    return override.partition("=")[0].lstrip("+~")


def literal(value: Any) -> Any:
    """Paths, tuples and NumPy values as the plain types that a config holds, with interpolation escaped."""
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    elif type(value).__module__ == "numpy":
        value = value.tolist()
    if isinstance(value, str):
        return re.sub(r"(\\*)\$\{", r"\1\1\\${", value)
    if isinstance(value, Mapping):
        return {key: literal(item) for key, item in value.items()}
    return [literal(item) for item in value] if isinstance(value, Sequence) else value


def is_plain(value: Any) -> bool:
    """Whether YAML can hold it. A frame or a callback from Python goes round the config instead."""
    if isinstance(value, dict | list):
        return all(map(is_plain, value.values() if isinstance(value, dict) else value))
    return value is None or isinstance(value, str | int | float)


def _flatten(keys: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in keys.items():
        if isinstance(value, Mapping) and prefix + key != RECALL_OF:
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value

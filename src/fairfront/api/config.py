"""Composing a command's config with Hydra, without touching Hydra's global state."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.utils import create_config_search_path
from hydra.core.config_search_path import SearchPathQuery
from hydra.errors import HydraException, MissingConfigException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from fairfront.errors import InputError

_PACKAGE = Path(__file__).parents[1]
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parents[1] / "conf"
_TRAINING = ("data", "model", "strategy", "method", "logger", "experiment")
GROUPS = {
    "search": _TRAINING,
    "train": _TRAINING,
    "sweep": _TRAINING,
    "certify": ("data",),
    "score": ("data",),
    "audit": ("data",),
}


@dataclass(frozen=True)
class Request:
    """A command with its keys. Values are never parsed again, so a path or column name may hold any character."""

    command: str
    choices: dict[str, str] = field(default_factory=dict)  # config group: option
    values: dict[str, Any] = field(default_factory=dict)  # dotted key: value
    config_dir: str | None = None
    hydra: tuple[str, ...] = ()  # overrides of Hydra's own config, as typed

    def updated(self, keys: Mapping[str, Any]) -> Self:
        """Add keys, dotted or nested. A name given for a config group chooses that option."""
        choices, values = dict(self.choices), dict(self.values)
        for key, value in _flatten(keys):
            if key in GROUPS.get(self.command, ()):
                if not re.fullmatch(r"[\w/-]+", str(value), re.ASCII):
                    raise self._no_option(key, value)
                choices[key] = str(value).replace("None", "none")
            else:
                values[key] = value
        return replace(self, choices=choices, values=values)

    def loader(self) -> ConfigLoaderImpl:
        search_path = create_config_search_path(str(CONF))
        if self.config_dir:
            if not Path(self.config_dir).is_dir():
                raise InputError(f"The config folder {self.config_dir} does not exist.")
            folder = f"file://{Path(self.config_dir).absolute()}"
            search_path.prepend("command-line", folder, SearchPathQuery(provider="schema"))
        return ConfigLoaderImpl(search_path)

    def overrides(self) -> list[str]:
        return [*(f"{group}={option}" for group, option in self.choices.items()), *self.hydra]

    def compose(self) -> dict[str, Any]:
        """The resolved config. `options.typed` then checks its keys and values."""
        try:
            config = self._load(self.overrides())
            # An objective from outside the package is a file in objective/, named as in `objectives`.
            wanted = self.values.get("objectives")
            if (
                "objective" in config
                and isinstance(wanted, list)
                and (new := [n for n in wanted if n not in config.objective])
            ):
                if missing := [name for name in new if name not in self.loader().get_group_options("objective")]:
                    raise self._no_option("objective", missing[0])
                config = self._load([*self.overrides(), *(f"+objective@objective.{name}={name}" for name in new)])
            OmegaConf.set_struct(config, False)
            del config["hydra"]
            for key, value in self.values.items():
                OmegaConf.update(config, key, literal(value))
            resolved = OmegaConf.to_container(config, resolve=True)
        except MissingConfigException as error:
            group, _, option = str(error.missing_cfg_file).rpartition("/")
            raise self._no_option(group, option) from error
        except (HydraException, OmegaConfBaseException) as error:
            raise InputError(f"The config cannot be composed: {' '.join(str(error).splitlines()[:2])}") from error
        assert isinstance(resolved, dict)
        return {str(key): value for key, value in resolved.items()}

    def _load(self, overrides: list[str]) -> DictConfig:
        return self.loader().load_configuration(self.command, overrides, RunMode.RUN, from_shell=False)

    def _no_option(self, group: str, option: object) -> InputError:
        known = ", ".join(name for name in self.loader().get_group_options(group) if not name.startswith("_"))
        return InputError(
            f"There is no {group} {str(option)!r}. Choose from: {known}."
            + " For a file, use data.path=." * (group == "data")
        )


def _flatten(keys: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in keys.items():
        # Group names may hold dots, so they stay keys of one mapping.
        if isinstance(value, Mapping) and prefix + key != "limits.recall_of":
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, _plain(value)


def _plain(value: Any) -> Any:
    """Paths, tuples and NumPy values as the plain types that a config holds."""
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return os.fspath(value) if isinstance(value, os.PathLike) else value.tolist() if hasattr(value, "tolist") else value


def literal(value: Any) -> Any:
    """Escape OmegaConf's interpolation."""
    if isinstance(value, list):
        return [literal(item) for item in value]
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", value) if isinstance(value, str) else value

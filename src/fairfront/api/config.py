"""Composing a request's config with Hydra, and leaving Hydra as it was, since the caller may be a Hydra app too."""

import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import hydra
import yaml
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.core.utils import JobRuntime
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from hydra.version import VersionBase
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from fairfront.api.request import Request, is_plain, literal
from fairfront.errors import InputError
from fairfront.options import typed

T = TypeVar("T")
_PACKAGE = Path(__file__).parents[1]
CHECKOUT = None if (_PACKAGE / "conf").is_dir() else _PACKAGE.parents[1]  # a wheel holds its own conf/
CONF = (CHECKOUT or _PACKAGE) / "conf"
VERSION_BASE = "1.3"
_VALUES = "fairfront_values"  # the config group through which a request's values reach Hydra unparsed
_TURN = threading.RLock()  # Hydra's state belongs to the whole process


def compose(request: Request | str, keys: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """The resolved config of a request or a command. `options.typed` then checks its keys and values."""
    request = (Request(request) if isinstance(request, str) else request).updated(keys or {})
    with composed(request) as config:
        resolved = {key: plain(config, key) for key in map(str, config) if key != "hydra"}
    return nested({key: value for key, value in request.values.items() if not is_plain(value)}, resolved)


def settings_of(kind: type[T], config: dict[str, Any]) -> T:
    """The checked settings of a config. From Python, `data.labels` may be a frame instead of a path."""
    if is_plain(labels := config.get("data", {}).get("labels")):
        return typed(kind, config)
    settings: Any = typed(kind, config | {"data": config["data"] | {"labels": None}})
    return replace(settings, data=replace(settings.data, labels=labels))


@contextmanager
def composed(request: Request) -> Iterator[DictConfig]:
    """The config with its `hydra` node. Read it inside the block, where a bad interpolation is refused by name."""
    with _TURN, borrowed(), explained(request):
        hydra.initialize_config_dir(primary_folder(request), "fairfront", VERSION_BASE)
        name, overrides = request.config_name or request.command, overrides_of(request)
        config = hydra.compose(name, overrides, return_hydra_config=True)
        if added := _outside_objectives(config, request):
            config = hydra.compose(name, [*overrides, *added], return_hydra_config=True)
        if not HydraConfig.initialized():
            HydraConfig.instance().set_config(config)  # for ${hydra:...}
        yield config


def plain(config: DictConfig, key: str) -> Any:
    value = OmegaConf.select(config, key, throw_on_missing=True)
    return OmegaConf.to_container(value, resolve=True, throw_on_missing=True) if OmegaConf.is_config(value) else value


def overrides_of(request: Request) -> list[str]:
    """All that Hydra needs to compose a request."""
    import_beside(request)
    if "experiment" in request.groups and request.sets("experiment") and not _options(request, "experiment"):
        raise InputError(
            "There are no experiments here. The papers' come with fairfront's repository: run `pip install -e .` in "
            "a checkout of it. For one of your own, add --config-dir."
        )
    overrides = list(request.overrides)
    folders = [folder for folder in _search_path(request) if folder != primary_folder(request)]
    if folders and not request.sets("hydra.searchpath"):
        places = (QuotedString(literal(f"file://{folder}"), Quote.single).with_quotes() for folder in folders)
        overrides.append(f"hydra.searchpath=[{','.join(places)}]")
    if values := {key: value for key, value in request.values.items() if is_plain(value)}:
        ConfigStore.instance().store("given", nested(values, {}), group=_VALUES, package="_global_")
        overrides.append(f"+{_VALUES}=given")
    return overrides


def swept(request: Request) -> list[str]:
    """The overrides that give several values."""
    with explained(request):
        words = [word for word in request.overrides if "," in word or "(" in word]
        parsed = OverridesParser.create().parse_overrides(words)
    return [word for word, override in zip(words, parsed, strict=True) if override.is_sweep_override()]


def import_beside(request: Request) -> None:
    """Make the modules beside a user's configs importable."""
    if missing := [folder for folder in request.folders if not Path(folder).is_dir()]:
        raise InputError(f"The config folder {missing[0]} does not exist.")
    sys.path.extend(folder for folder in request.folders if folder not in sys.path)


def job_overrides() -> list[str]:
    """Inside a job, the overrides that the sweeper gave it."""
    words: Any = OmegaConf.to_container(HydraConfig.get().overrides.task)
    return [word for word in words if not word.startswith(f"+{_VALUES}=")]


@contextmanager
def borrowed() -> Iterator[None]:
    """Hydra, uninitialised. Afterwards the caller's own instance, version, job and values are back."""
    state, store = GlobalHydra.instance(), ConfigStore.instance().repo
    theirs, base, job = state.hydra, VersionBase.instance().version_base, JobRuntime().get("name")
    config, values = HydraConfig.instance().cfg, store.pop(_VALUES, None)
    state.clear()
    try:
        yield
    finally:
        state.hydra, VersionBase.instance().version_base, HydraConfig.instance().cfg = theirs, base, config
        JobRuntime().set("name", job)
        store.pop(_VALUES, None)
        store.update({_VALUES: values} if values else {})


@contextmanager
def explained(request: Request) -> Iterator[None]:
    """Turn Hydra's and OmegaConf's complaints into InputError."""
    try:
        yield
    except MissingConfigException as error:
        raise _no_option(request, error) from error
    except OverrideParseException as error:
        key, _, value = error.override.lstrip("+").partition("=")
        raise InputError(f"""{key}={value} cannot be read. If it is text, quote it: "{key}='{value}'".""") from error
    except yaml.YAMLError as error:
        raise InputError(f"A config file is not valid YAML: {' '.join(str(error).split())}") from error
    except (HydraException, OmegaConfBaseException) as error:
        lines = [*str(error).splitlines()[:2], *str(error.__cause__ or "").splitlines()[:1]]
        reason = " ".join(" ".join(line for line in lines if not line.startswith("See http")).split())
        hint = r" To keep ${ as text, write \${." * ("nterpolation" in reason)
        raise InputError(f"The config cannot be composed: {reason}{hint}") from error


def nested(values: Mapping[str, Any], tree: dict[str, Any]) -> dict[str, Any]:
    """Put values into a tree by their dotted keys."""
    for key, value in values.items():
        *parents, leaf = key.split(".")
        node = tree
        for parent in parents:
            if not isinstance(node.get(parent), dict):
                node[parent] = {}
            node = node[parent]
        node[leaf] = value
    return tree


def primary_folder(request: Request) -> str:
    """The folder that holds the primary config, which Hydra looks for in no other."""
    name = (request.config_name or request.command).removesuffix(".yaml")
    return next((folder for folder in _search_path(request) if Path(folder, f"{name}.yaml").is_file()), str(CONF))


def _search_path(request: Request) -> list[str]:
    papers = CHECKOUT / "experiments" / "conf" if CHECKOUT and request.sets("experiment") else None
    folders = (request.config_path, CONF, request.config_dir, papers)
    return [str(folder) for folder in folders if folder and Path(folder).is_dir()]


def _options(request: Request, group: str) -> list[str]:
    return sorted({file.stem for folder in _search_path(request) for file in Path(folder, group).glob("*.yaml")})


def _outside_objectives(config: DictConfig, request: Request) -> list[str]:
    """An objective from outside the package is a file in objective/, named as in `objectives`."""
    if "objective" not in config or not OmegaConf.is_list(config.get("objectives")):
        return []
    new = {str(name).partition("_by_")[0] for name in config.objectives} - set(config.objective)
    known = _options(request, "objective") if new else []
    if missing := sorted(new - set(known)):
        raise InputError(f"There is no objective {missing[0]!r}. Choose from: {', '.join(known)}.")
    return [f"+objective@objective.{name}={name}" for name in sorted(new)]


def _no_option(request: Request, error: MissingConfigException) -> InputError:
    name = str(error.missing_cfg_file)
    group, _, option = name.partition("/") if name.partition("/")[0] in request.groups else name.rpartition("/")
    if not group:
        return InputError(f"There is no config {name!r}. Name its folder with --config-dir.")
    known = ", ".join(error.options or _options(request, group))
    return InputError(
        f"There is no {group} {option!r}."
        + f" Choose from: {known}." * bool(known)
        + " For a file, use data.path=." * (group == "data")
    )

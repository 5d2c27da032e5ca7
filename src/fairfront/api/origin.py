"""How a run was asked for, which is what lets it resume. No password is stored."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import yaml

from fairfront.api.config import compose
from fairfront.api.outputs import is_used
from fairfront.api.request import Request, is_plain, key_of
from fairfront.errors import InputError
from fairfront.files import format_of, read_json, write_bytes, write_json
from fairfront.options import leaves
from fairfront.tables import redacted

_FREE_ON_RESUME = ("out", "resume", "optimize", "logger", "trainer")


@dataclass(frozen=True)
class Origin:
    """`run.json`, the first thing that a run writes."""

    request: Request
    config: dict[str, Any]
    sha256: str
    withheld: list[str]  # the keys that held a password or a Python object, and must be given again


def origin_path(folder: Path) -> Path:
    return folder / "run.json"


def write_origin(folder: Path, request: Request, config: dict[str, Any], sha256: str) -> None:
    values = {key: value for key, value in request.values.items() if is_plain(value) and storable(value) == value}
    overrides = tuple(word for word in request.overrides if redacted(word) == word)
    withheld = [*(request.values.keys() - values.keys()), *map(key_of, set(request.overrides) - set(overrides))]
    kept = replace(request, values=values, overrides=overrides)
    write_json(origin_path(folder), Origin(kept, storable(config), sha256, sorted(withheld)))
    write_config(folder, config)


def write_config(folder: Path, config: dict[str, Any]) -> None:
    write_bytes(folder / "config.yaml", yaml.safe_dump(storable(config), allow_unicode=True, sort_keys=False).encode())


def storable(value: Any) -> Any:
    """A config or value without passwords, and with the name of its class for each Python object."""
    if isinstance(value, dict):
        return {key: storable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [storable(item) for item in value]
    return redacted(value) if isinstance(value, str) else value if is_plain(value) else f"<{type(value).__name__}>"


def resumed(request: Request, out: str | None) -> tuple[Request, Origin | None]:
    """The request with the keys that the run in `out` started with, and that run's origin if it has begun."""
    if out is None:
        raise InputError("resume=true needs out=, the folder of the interrupted run.")
    if not (path := origin_path(Path(out).expanduser())).exists():
        if is_used(path.parent):
            raise InputError(f"{out} holds no run that can resume. Choose another out=.")
        return request, None
    if format_of(path) == 1:
        raise InputError(
            f"The run in {out} has format 1, which opens but does not resume. If it is unfinished, choose another out=."
        )
    origin = read_json(path, Origin)
    first = origin.request
    if first.command != request.command:
        raise InputError(f"The run in {out} was started by `fairfront {first.command}`. Resume it with that command.")
    if missing := [key for key in origin.withheld if not request.sets(key)]:
        raise InputError(f"To resume the run in {out}, give {missing[0]}= again, as passwords are never stored.")
    if request.sets("hydra/launcher"):
        first = replace(
            first, overrides=tuple(w for w in first.overrides if not key_of(w).startswith("hydra.launcher"))
        )
    places = {
        name: getattr(request, name) or getattr(first, name) for name in ("config_name", "config_path", "config_dir")
    }
    return replace(first.overlaid(request.overrides, request.values), **places), origin


def unchanged(request: Request, origin: Origin) -> dict[str, Any]:
    """The request's config, unless it differs from the one that the run started with."""
    config = compose(request)
    was, now = dict(leaves(origin.config)), dict(leaves(storable(config)))
    for key in now | was:
        if was.get(key) != now.get(key) and key.partition(".")[0] not in _FREE_ON_RESUME:
            raise InputError(
                f"The run in {config['out']} cannot resume with {key}={now.get(key)}, as it started with "
                f"{key}={was.get(key)}. Leave the key as it was, or choose another out=."
            )
    return config

"""The runs of a grid as one table: for each setting, means and spreads over its seeds."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

import yaml

from fairfront.errors import InputError
from fairfront.front.comparison import shared_axes
from fairfront.front.limits import best
from fairfront.front.pareto import hypervolume
from fairfront.front.run import Folder, Run
from fairfront.measures import Figures
from fairfront.options import leaves

# Keys that tell repeats of one setting apart, or that change no figure.
_REPEATS = re.compile(r"(seed|split_seed|data\.mask|out|resume|logger)(\.|$)")


@dataclass(frozen=True)
class Setting:
    label: str
    settings: dict[str, str]
    seeds: list[int]
    runs: list[str]
    mean: Figures
    spread: Figures  # the standard deviation between runs; None for one run


@dataclass(frozen=True)
class Grid:
    keys: list[str]  # the settings that differ
    part: str
    measures: list[str]
    rows: list[Setting]


def find_runs(path: str | Path) -> list[Run]:
    """The run in a folder, or else all the finished runs under it."""
    folder = Folder(Path(path).expanduser())
    found = [] if folder.summary.exists() else list(folder.path.rglob(folder.summary.name))
    found.sort(key=lambda file: [(len(part), part) for part in file.parts])
    return [Run(file.parent) for file in found] or [Run(path)]


def tabulate(runs: Sequence[Run]) -> Grid:
    """A run counts by the model that is best, on validation rows, on its first objective."""
    part = "test" if all(run.models[0].test["auroc"] is not None for run in runs) else "validation"
    axes, configs = shared_axes(runs), [dict(_settings(_config(run))) for run in runs]
    keys = _differing(configs)
    members: dict[tuple[str, ...], list[tuple[Run, Figures]]] = {}
    for run, config in zip(runs, configs, strict=True):
        volume = hypervolume([getattr(model, part) for model in run.models], axes)
        figures = getattr(best(run.models, run.summary.axes[0]), part) | {"hypervolume": volume}
        members.setdefault(tuple(config.get(key, "") for key in keys), []).append((run, figures))
    names = [*dict.fromkeys(name for run in runs for name in run.summary.measures), "hypervolume"]
    rows = []
    for values, own in members.items():
        settings = {key: value for key, value in zip(keys, values, strict=True) if value}
        # A mean over only the seeds where a figure is defined would not be comparable with the other rows.
        known = {n: [v for _, figures in own if (v := figures.get(n)) is not None] for n in names}
        mean = {n: fmean(v) if len(v) == len(own) else None for n, v in known.items()}
        spread = {n: stdev(v) if len(v) == len(own) > 1 else None for n, v in known.items()}
        label = ", ".join(f"{key}={value}" for key, value in settings.items()) or "all runs"
        seeds, folders = [run.summary.seed for run, _ in own], [run.folder.path.resolve().name for run, _ in own]
        rows.append(Setting(label, settings, seeds, folders, mean, spread))
    return Grid(keys, part, names, rows)


def _differing(configs: list[dict[str, str]]) -> list[str]:
    """The fewest keys, taken in order with the choice of each class first, that tell all the settings apart."""
    every = [key for key in dict.fromkeys(key for config in configs for key in config) if not _REPEATS.match(key)]
    keys: list[str] = []

    def kinds(chosen: list[str]) -> int:
        return len({tuple(config.get(key) for key in chosen) for config in configs})

    for key in sorted(every, key=lambda key: key.count(".")):
        if kinds([*keys, key]) > kinds(keys):
            keys.append(key)
    return keys


def _config(run: Run) -> Mapping[str, Any]:
    try:
        return dict(yaml.safe_load(run.folder.config.read_bytes()))
    except (OSError, yaml.YAMLError, TypeError, ValueError) as error:
        raise InputError(f"{run.folder.config} cannot be read ({error}). Restore it from a copy.") from error


def _settings(config: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """Dotted keys and their values. A class is named under its node's own key, and a file by its last two parts."""
    for key, value in leaves(config):
        if key.endswith("._target_"):
            yield key.removesuffix("._target_"), str(value).rpartition(".")[2]
        elif isinstance(value, list):
            yield key, f"[{','.join(map(str, value))}]"
        else:
            text = yaml.safe_dump(value).partition("\n")[0] if isinstance(value, bool | None) else str(value)
            yield key, "/".join(Path(text).parts[-2:]) if Path(text).is_absolute() else text

"""Starting or resuming a run of `search`, `train` or `sweep`."""

import re
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from fairfront.api.config import Request
from fairfront.api.launching import check_launcher, with_config_dir
from fairfront.api.outputs import check_folder, is_used, locked, make_folder
from fairfront.api.settings import SearchSettings
from fairfront.background import start_importing
from fairfront.certificate import Certificate, certify
from fairfront.data.dataset import Dataset, load_dataset
from fairfront.data.splits import PARTS
from fairfront.errors import InputError
from fairfront.files import read_json, write_bytes, write_json
from fairfront.front.run import Folder, Run
from fairfront.measures import GAPS
from fairfront.options import typed
from fairfront.tables import Text, write_table

Progress = Callable[[str, int, int], None]  # a stage, the work done in it, and its total
_FREE_ON_RESUME = ("out", "resume", "logger", "trainer")


@dataclass(frozen=True)
class Origin:
    """`run.json`: how a run was asked for, which is the first thing that it writes."""

    request: Request
    config: dict[str, Any]
    sha256: str


def origin_path(folder: Folder) -> Path:
    return folder.path / "run.json"


def run_search(request: Request, data: object = None, progress: Progress = lambda *_: None) -> Run:
    request, config, earlier = _resolve(request)
    request = with_config_dir(request)
    settings = typed(SearchSettings, config)
    if request.command != "search" and "method" in request.choices:
        raise InputError(f"method applies to `fairfront search`. For `fairfront {request.command}`, choose a strategy.")
    if request.command == "sweep":
        check_launcher(request)
    elif any(re.match(r"\W*hydra[./]launcher", word) for word in request.hydra):
        raise InputError("A launcher applies to `fairfront sweep` and `fairfront train -m`. Use one of those.")
    check_folder(settings.out, reuse=earlier is not None, remedy="resume=true to carry on its run")
    progress("reading", 0, 1)
    from_reviews = data is None and settings.data.kind == "reviews"
    imports = start_importing("fairfront.api.engine", shared="numpy" if from_reviews else "scipy.sparse")
    dataset = load_dataset(data, settings.data, settings.groups, settings.split, settings.seed)
    if earlier and earlier.sha256 != dataset.profile.sha256:
        raise InputError(
            f"The run in {settings.out} cannot resume, as its data has changed. "
            "Restore the data, or choose another out=."
        )
    imports.join()
    progress("reading", 1, 1)
    from fairfront.api.engine import Engine

    engine = Engine(settings, dataset, progress)
    folder = Folder(make_folder(settings.out, request.command))
    with locked(folder.path):
        check_folder(str(folder.path), reuse=earlier is not None)
        if not folder.summary.exists():
            write_json(origin_path(folder), Origin(request, config, dataset.profile.sha256))
            write_bytes(folder.config, yaml.safe_dump(config, allow_unicode=True, sort_keys=False).encode())
            # The warm start keeps one core busy, which leaves another for these.
            with ThreadPoolExecutor(1) as pool:
                aside = pool.submit(_write_aside, folder, dataset, settings)
                summary = engine.run(request, folder, config)
                aside.result()
            write_json(folder.summary, summary)
        return _complete(Run(folder.path))


def certify_for(dataset: Dataset, objectives: list[str], layers: int) -> Certificate:
    return certify(dataset, [gap for gap in GAPS if gap in objectives], layers)


def _write_aside(folder: Folder, dataset: Dataset, settings: SearchSettings) -> None:
    parts = Text(dataset.split.astype(np.int32), np.array(PARTS, object), np.arange(3, dtype=np.uint64))
    write_table(folder.path / "split.csv", {"row": np.arange(1, len(dataset.split) + 1), "split": parts})
    write_json(folder.certificate, certify_for(dataset, settings.objectives, settings.layers))


def _complete(run: Run) -> Run:
    """The steps after `front.json`, which a resumed run repeats."""
    from fairfront.report import write_report

    run.folder.keep_weights([model.id for model in run.models])
    run.folder.prepared.unlink(missing_ok=True)
    for scratch in run.folder.path.rglob(".*.partial"):
        scratch.unlink(missing_ok=True)
    write_report(run.folder.report, [run])
    return run


def _resolve(request: Request) -> tuple[Request, dict[str, Any], Origin | None]:
    """On resuming, keys that are not repeated keep their values, and those that are must agree."""
    if request.values.get("resume") is not True:
        return request, request.compose(), None
    if not isinstance(out := request.values.get("out"), str):
        raise InputError("resume=true needs out=, the folder of the interrupted run.")
    if not (path := origin_path(Folder(Path(out).expanduser()))).exists():
        if is_used(path.parent):
            raise InputError(f"{out} holds no run that can resume. Choose another out=.")
        return request, request.compose(), None
    earlier = read_json(path, Origin)
    first = earlier.request
    if first.command != request.command:
        raise InputError(f"The run in {out} was started by `fairfront {first.command}`. Resume it with that command.")
    merged = replace(
        request,
        choices=first.choices | request.choices,
        values=first.values | request.values,
        config_dir=request.config_dir or first.config_dir,
        hydra=request.hydra if any("hydra/launcher" in word for word in request.hydra) else _overlaid(first, request),
    )
    config = merged.compose()
    for key, was, now in _changes(earlier.config, config):
        if key.partition(".")[0] not in _FREE_ON_RESUME:
            raise InputError(
                f"The run in {out} cannot resume with {key}={now}, as it started with {key}={was}. "
                "Leave the key as it was, or choose another out=."
            )
    return merged, config, earlier


def _overlaid(first: Request, second: Request) -> tuple[str, ...]:
    """Hydra's overrides of both requests, with the second's value of any key that both set."""
    return tuple({word.partition("=")[0].lstrip("+~"): word for word in (*first.hydra, *second.hydra)}.values())


def _changes(was: Any, now: Any, key: str = "") -> Iterator[tuple[str, Any, Any]]:
    if isinstance(was, dict) and isinstance(now, dict):
        for name in now | was:
            yield from _changes(was.get(name), now.get(name), f"{key}.{name}" if key else name)
    elif was != now:
        yield key, was, now

"""Starting or resuming a run of `search` or `train`. `sweep` and `backtest` start in the same way."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import numpy as np

from fairfront.api.certifying import Layers, certificate_of
from fairfront.api.config import compose, settings_of
from fairfront.api.origin import Origin, resumed, unchanged, write_origin
from fairfront.api.outputs import check_folder, locked, make_folder
from fairfront.api.request import Request
from fairfront.data.dataset import Dataset, load_dataset
from fairfront.data.splits import PARTS
from fairfront.errors import InputError
from fairfront.files import write_json
from fairfront.front.run import Folder, Run, Summary
from fairfront.tables import Text, write_table
from fairfront.training.options import TrainingOptions

if TYPE_CHECKING:
    from torch import nn

Progress = Callable[[str, int, int], None]  # a stage, the work done in it, and its total


@dataclass(frozen=True, kw_only=True)
class SearchSettings(TrainingOptions):
    """For `search`, `train` and `sweep`."""

    layers: Layers
    out: str | None
    resume: bool
    optimize: str | list[str]  # what a job of a multirun returns to its sweeper
    experiment: dict[str, Any] | None = None


S = TypeVar("S", bound=SearchSettings)


@dataclass(frozen=True)
class Start(Generic[S]):
    """A request whose keys and folder have been checked. Nothing has been read or written yet."""

    request: Request
    config: dict[str, Any]
    settings: S
    earlier: Origin | None

    @contextmanager
    def claim(self, sha256: str) -> Iterator[Path]:
        """Lock the folder and record the request in it. `sha256` is the data's."""
        if self.earlier and self.earlier.sha256 != sha256:
            raise InputError(
                f"The run in {self.settings.out} cannot resume, as its data has changed. "
                "Restore the data, or choose another out=."
            )
        folder = make_folder(self.settings.out, self.request.command)
        with locked(folder):
            check_folder(str(folder), reuse=self.earlier is not None)
            if not Folder(folder).summary.exists():
                write_origin(folder, self.request, self.config, sha256)
            yield folder


def start(request: Request, kind: type[S]) -> Start[S]:
    """On resuming, keys that are not repeated keep their values, and those that are must agree."""
    if request.command in ("train", "sweep") and request.sets("method"):
        raise InputError(f"method applies to `fairfront search`. For `fairfront {request.command}`, choose a strategy.")
    config, earlier = compose(request), None
    if config.get("resume") is True:
        request, earlier = resumed(request, config.get("out"))
        config = unchanged(request, earlier) if earlier else config
    settings = settings_of(kind, config)
    if "_target_" in (settings.experiment or {}):
        raise InputError("This experiment runs as `fairfront search experiment=NAME`, without -m.")
    check_folder(settings.out, reuse=earlier is not None, remedy="resume=true to carry on its run")
    return Start(request, config, settings, earlier)


def silent(stage: str, done: int, total: int) -> None:
    """The `Progress` that shows nothing."""


def run_search(
    begun: Start[SearchSettings], data: object = None, module: "nn.Module | None" = None, progress: Progress = silent
) -> Run:
    dataset = read(begun.settings, data, progress)
    from fairfront.methods.search import Search  # torch and Lightning take seconds, so bad input is refused first

    search = Search(begun.settings, dataset, module, progress)
    with begun.claim(dataset.profile.sha256) as path:
        return fill(Folder(path), dataset, begun.settings, lambda folder: search.run(folder, begun.config))


def read(settings: SearchSettings, data: object, progress: Progress) -> Dataset:
    progress("reading", 0, 1)
    dataset = load_dataset(data, settings)
    progress("reading", 1, 1)
    return dataset


def fill(
    folder: Folder,
    dataset: Dataset,
    settings: SearchSettings,
    train: Callable[[Folder], Summary],
    *,
    forks: bool = False,
) -> Run:
    """Write what a run's folder lacks. `front.json` marks the end of training, and a resumed run repeats the rest."""
    from fairfront.report.page import write_report

    if not folder.summary.exists():
        # The warm start keeps one core busy, which leaves another for the certificate.
        with ThreadPoolExecutor(1) as pool:
            described = pool.submit(_describe, folder, dataset, settings)
            if forks or settings.trainer.get("devices", 1) != 1:
                described.result()  # a fork spoils the linear algebra that another thread has under way
            summary = train(folder)
            described.result()
        write_json(folder.summary, summary)
    run = Run(folder.path)
    folder.keep_weights([model.id for model in run.models])
    for scratch in (folder.prepared, *folder.path.rglob(".*.partial")):
        scratch.unlink(missing_ok=True)
    write_report(folder.report, [run])
    return run


def _describe(folder: Folder, dataset: Dataset, settings: SearchSettings) -> None:
    parts = Text(dataset.split.astype(np.int32), np.array(PARTS, object), np.arange(len(PARTS), dtype=np.uint64))
    write_table(folder.path / "split.csv", {"row": np.arange(1, len(dataset.split) + 1), "split": parts})
    write_json(folder.certificate, certificate_of(dataset, settings.objectives, settings.layers))

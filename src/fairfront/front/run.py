"""A finished run, as it is stored in its folder."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from fairfront.data.dataset import Profile
from fairfront.data.recipe import Recipe
from fairfront.errors import InputError
from fairfront.files import read_arrays, read_json, write_arrays
from fairfront.measures import Figures
from fairfront.measures.bounds import Evidence


@dataclass(frozen=True)
class Entry:
    """One model. It flags a row whose score is above `threshold`."""

    id: str
    threshold: float
    validation: Figures
    test: Figures = field(default_factory=dict)
    groups: dict[str, dict[str, Figures]] = field(default_factory=dict)  # part: group: figures
    parent: str | None = None
    stationarity: float | None = None


@dataclass(frozen=True)
class Failure:
    job: str
    traceback: str


@dataclass(frozen=True)
class Summary:
    """`front.json`."""

    objectives: list[str]
    steps: int
    seconds: float
    method: str
    seed: int
    budget: float
    hypervolume: Figures  # by part
    data: Profile
    models: list[Entry]
    warm_start: dict[str, float] | None = None  # for `train`, whose steps and seconds are the strategy's alone
    failures: list[Failure] = field(default_factory=list)


@dataclass(frozen=True)
class Grounds:
    """What `select` needs to know of one model, so that it needs no data."""

    training: dict[str, np.ndarray]  # as `Evidence.values`, on training rows; they order the tests
    validation: Evidence


@dataclass(frozen=True)
class Blueprint:
    """What a run's models share."""

    recipe: Recipe
    model: dict[str, Any]  # its config node
    trunk: dict[str, np.ndarray] | None  # if the models are heads


@dataclass(frozen=True)
class Folder:
    """Where each file of a run lives."""

    path: Path

    @property
    def summary(self) -> Path:
        return self.path / "front.json"

    @property
    def grounds(self) -> Path:
        return self.path / "evidence.safetensors"

    @property
    def blueprint(self) -> Path:
        return self.path / "model.safetensors"

    @property
    def config(self) -> Path:
        return self.path / "config.yaml"

    @property
    def certificate(self) -> Path:
        return self.path / "certificate.json"

    @property
    def report(self) -> Path:
        return self.path / "report.html"

    @property
    def prepared(self) -> Path:
        """The dataset, for a sweep's jobs. It is removed when the sweep ends."""
        return self.path / "dataset.safetensors"

    def read_weights(self, model: str) -> np.ndarray:
        return read_arrays(self.path / "weights" / f"{model}.ckpt", np.ndarray)

    def write_weights(self, model: str, weights: np.ndarray) -> None:
        write_arrays(self.path / "weights" / f"{model}.ckpt", weights)

    def keep_weights(self, models: list[str]) -> None:
        """Delete this run's other weights. Call it only once the list of these models is safely stored."""
        for file in (self.path / "weights").glob("*.ckpt"):
            if file.stem not in models:
                file.unlink(missing_ok=True)


class Run:
    def __init__(self, path: str | Path) -> None:
        self.folder = Folder(Path(path).expanduser())
        if self.folder.config.exists() and not self.folder.summary.exists():
            raise InputError(f"The run in {path} did not finish. Repeat its command with resume=true.")
        self.summary = read_json(self.folder.summary, Summary)

    @property
    def models(self) -> list[Entry]:
        return self.summary.models

    @property
    def groups(self) -> list[str]:
        return list(self.summary.data.counts["train"])

    @cached_property
    def grounds(self) -> dict[str, Grounds]:
        grounds = read_arrays(self.folder.grounds, dict[str, Grounds])
        if not self.models or set(grounds) != {model.id for model in self.models}:
            raise InputError(f"{self.folder.summary} and {self.folder.grounds} list different models. Restore the run.")
        return grounds

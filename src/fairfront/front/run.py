"""A finished run, as it is stored in its folder."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from fairfront import migration
from fairfront.data.profile import Profile
from fairfront.data.recipe import Recipe
from fairfront.errors import InputError
from fairfront.files import format_of, read_arrays, read_json
from fairfront.forward import Architecture, Member
from fairfront.measures import Figures, Groups, Measure, by_level, defined, gaps_of
from fairfront.measures.counts import ratio
from fairfront.measures.evidence import Evidence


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
    levels: dict[str, dict[str, dict[str, Figures]]] = field(default_factory=dict)  # part: factor: level: figures

    def with_figures(self, part: str, values: Mapping[str, np.ndarray], groups: Groups) -> "Entry":
        """This model with figures of shape (columns,), and the gaps between them, laid over those of one part."""

        def over(old: Mapping[str, Figures], factor: str | None) -> dict[str, Figures]:
            return {level: old.get(level, {}) | new for level, new in by_level(values, groups, factor).items()}

        levels = {f: over(self.levels.get(part, {}).get(f, {}), f) for f in groups.spans if f is not None}
        overall = getattr(self, part) | {name: defined(value) for name, value in gaps_of(values, groups).items()}
        return replace(
            self,
            validation=overall if part == "validation" else self.validation,
            test=overall if part == "test" else self.test,
            groups=self.groups | {part: over(self.groups.get(part, {}), None)},
            levels=self.levels | {part: levels} if levels else {},
        )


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
    threshold: float | None = None  # a probability at which every model flags, in place of the budget
    plugins: dict[str, Measure] = field(default_factory=dict)
    baseline: Entry | None = None  # the detector whose scores came with the table
    notes: list[str] = field(default_factory=list)
    caveats: list[str] = field(default_factory=list)  # `data.caveats()`, for those who read the file

    def __post_init__(self) -> None:
        if not self.models:
            raise ValueError("it lists no model")

    @property
    def measures(self) -> dict[str, Measure]:
        return measures_of(self.data, self.plugins, self.models[0].validation)

    @property
    def axes(self) -> list[Measure]:
        """The objectives that are defined, on which models are compared."""
        measures = self.measures
        return [measures[n] for n in self.objectives if any(m.validation[n] is not None for m in self.models)]


def groups_of(profile: Profile) -> Groups:
    return Groups(list(profile.counts["train"]), profile.factors)


def measures_of(profile: Profile, plugins: Mapping[str, Measure], figures: Figures) -> dict[str, Measure]:
    """The definitions of the figures that a model has."""
    return {name: m for name, m in {**groups_of(profile).measures, **plugins}.items() if name in figures}


@dataclass(frozen=True)
class Blueprint:
    """What a run's models share."""

    recipe: Recipe
    architecture: Architecture


@dataclass(frozen=True)
class Folder:
    """Where each file of a run lives."""

    path: Path

    @property
    def summary(self) -> Path:
        return self.path / "front.json"

    @property
    def evidence(self) -> Path:
        return self.path / "evidence.safetensors"

    @property
    def blueprint(self) -> Path:
        return self.path / "model.safetensors"

    @property
    def members(self) -> Path:
        """Every model's own arrays, for readers that have no torch."""
        return self.path / "members.safetensors"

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

    def weights(self, model: str) -> Path:
        return self.path / "weights" / f"{model}.ckpt"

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
        self._format1 = format_of(self.folder.summary) == 1
        if self._format1:
            self.summary = replace(self.summary, plugins=migration.plugins_among(self.summary.objectives))

    @property
    def models(self) -> list[Entry]:
        return self.summary.models

    @property
    def groups(self) -> list[str]:
        return list(self.summary.data.counts["train"])

    @property
    def evidence(self) -> Evidence:
        return self._evidence["models"]

    @property
    def baseline_evidence(self) -> Evidence | None:
        return self._evidence.get("baseline")

    @cached_property
    def blueprint(self) -> Blueprint:
        if self._format1:
            return Blueprint(*migration.read_model(self.folder.blueprint, self.folder.weights(self.models[0].id))[:2])
        return read_arrays(self.folder.blueprint, Blueprint)

    def member(self, model: str) -> Member:
        if self._format1:
            return migration.read_model(self.folder.blueprint, self.folder.weights(model))[2]
        members = read_arrays(self.folder.members, dict[str, Member])
        if model not in members:
            raise InputError(f"{self.folder.summary} and {self.folder.members} list different models. Restore the run.")
        return members[model]

    def shares(self, part: str) -> np.ndarray:
        """(groups, 2): the share of all traffic that is genuine, and spam, in each group. Weights are honoured."""
        counts = getattr(self.evidence, part)
        totals = counts.totals.sum(0, dtype=np.float64)
        labels = totals[:, 1:3]
        if counts.design != "weighted":
            labels = np.nan_to_num(ratio(labels, labels.sum(1, keepdims=True))) * totals[:, :1]
        return ratio(labels, labels.sum())

    @cached_property
    def _evidence(self) -> dict[str, Evidence]:
        if self._format1:
            return {"models": migration.read_evidence(self.folder.summary, self.folder.evidence)}
        found = read_arrays(self.folder.evidence, dict[str, Evidence])
        if found["models"].ids != [model.id for model in self.models]:
            raise InputError(
                f"{self.folder.summary} and {self.folder.evidence} list different models. Restore the run."
            )
        return found

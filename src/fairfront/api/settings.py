"""The type and range of every key. Defaults live in `conf/`."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

import msgspec

from fairfront.auditing import AuditOptions
from fairfront.data.options import DataOptions, GroupOptions
from fairfront.errors import InputError
from fairfront.front.selection import Limits
from fairfront.options import Confidence, Count, Share, Size

Node = dict[str, Any]  # names a class in `_target_`; its other keys are checked against that class
Layers = Annotated[int, msgspec.Meta(ge=0, le=64)]


@dataclass(frozen=True, kw_only=True)
class Split:
    data: DataOptions
    groups: GroupOptions
    seed: Count
    out: str | None
    split: Literal["reviewer", "time"]
    objectives: list[str]
    layers: Layers

    def __post_init__(self) -> None:
        if not self.objectives or len(set(self.objectives)) < len(self.objectives):
            raise InputError("objectives must name at least one objective, and none twice.")


@dataclass(frozen=True, kw_only=True)
class CertifySettings(Split):
    overwrite: bool


@dataclass(frozen=True, kw_only=True)
class TrainerOptions:
    accelerator: Literal["auto", "cpu", "gpu"]
    capture: bool
    log_every: Size


@dataclass(frozen=True, kw_only=True)
class LoggerOptions:
    kinds: list[Literal["tensorboard", "wandb"]]
    project: str


@dataclass(frozen=True, kw_only=True)
class SearchSettings(Split):
    """For `search`, `train` and `sweep`."""

    model: Node
    strategy: Node
    method: Node
    objective: dict[str, Node]
    surrogate: Literal["budget", "paper"]
    smoothing: float
    budget: Share | None
    warm_start: Count | None
    steps: Count
    batch_size: Annotated[int, msgspec.Meta(ge=8)] | None
    generations: Count
    trainer: TrainerOptions
    logger: LoggerOptions
    resume: bool
    experiment: Node | None = None


@dataclass(frozen=True, kw_only=True)
class SelectSettings:
    run: str | None
    limits: Limits
    maximize: Literal["recall", "precision", "ndcg", "auroc", "ap"]
    confidence: Confidence | None
    id: str | None
    out: str | None


@dataclass(frozen=True, kw_only=True)
class ScoreSettings:
    model: str | None
    data: DataOptions
    history: str | None
    explain: bool
    trust: str | list[str] | None
    out: str | None
    overwrite: bool


@dataclass(frozen=True, kw_only=True)
class AuditSettings(AuditOptions):
    out: str | None
    overwrite: bool


@dataclass(frozen=True, kw_only=True)
class ReportSettings:
    run: str | list[str] | None
    figures: list[Literal["png", "pdf", "svg"]]
    out: str | None
    overwrite: bool

"""The keys of the commands that train. Nothing here imports torch."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import msgspec

from fairfront.data.options import DatasetOptions
from fairfront.data.profile import Profile
from fairfront.errors import InputError
from fairfront.options import Amount, Count, Share

Node = dict[str, Any]  # names a class in `_target_`; its other keys are checked against that class
RATE_GAPS = ("di", "efpr", "efnr")


@dataclass(frozen=True, kw_only=True)
class LoggerOptions:
    kinds: list[Literal["tensorboard", "wandb"]]
    project: str


@dataclass(frozen=True, kw_only=True)
class RefreshOptions:
    """How the warm start goes on: its steps and its learning rate, as shares of the first ones."""

    steps: Amount
    learning_rate: Amount


@dataclass(frozen=True, kw_only=True)
class TrainingOptions(DatasetOptions):
    objectives: list[str] | None
    objective: dict[str, Node]
    model: Node
    strategy: Node
    method: Node
    surrogate: Literal["budget", "paper"]
    smoothing: float
    budget: Share | None
    threshold: Share | None
    warm_start: Count | None
    steps: Count
    batch_size: Annotated[int, msgspec.Meta(ge=8)] | None
    generations: Count
    refresh: RefreshOptions
    trainer: dict[str, Any]
    logger: LoggerOptions

    def __post_init__(self) -> None:
        super().__post_init__()
        check_objectives(self.objectives)
        if self.budget and self.threshold:
            raise InputError("budget and threshold both say what gets flagged. Set only one of them.")


def check_objectives(names: Sequence[str] | None) -> None:
    if names is not None and not 0 < len(names) == len(set(names)):
        raise InputError("objectives must name at least one objective, and none twice.")


def objective_names(names: Sequence[str] | None, profile: Profile) -> list[str]:
    """The objectives that were asked for. By default the papers' and recall, and each rate gap by each factor."""
    check_objectives(names)
    factors = profile.factors if len(profile.factors) > 1 else ()
    return list(names or ["recall", "ndcg", *RATE_GAPS, "xndcg", *(f"{g}_by_{f}" for f in factors for g in RATE_GAPS)])

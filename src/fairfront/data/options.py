"""The `data` and `groups` keys."""

from dataclasses import dataclass
from typing import Annotated, Literal

import msgspec

from fairfront.options import Share, Size
from fairfront.tables import Reading

MOST_SYNTHETIC = 100_000_000


@dataclass(frozen=True, kw_only=True)
class Columns:
    """The user's name for each column. None stands for the field's own name."""

    user_id: str | None = None
    product_id: str | None = None
    label: str | None = None
    rating: str | None = None
    date: str | None = None
    review_id: str | None = None
    split: str | None = None
    node_id: str | None = None
    score: str | None = None
    flag: str | None = None


@dataclass(frozen=True, kw_only=True)
class DataOptions(Reading):
    kind: Literal["reviews", "graph"]
    path: str | None
    nodes: str | None
    edges: str | None
    columns: Columns
    features: str | list[str] | None
    ignore: str | list[str] | None
    repeats: Literal["refuse", "keep"]
    size: Annotated[int, msgspec.Meta(ge=10, le=MOST_SYNTHETIC)]


@dataclass(frozen=True, kw_only=True)
class GroupOptions:
    by: Literal["activity", "popularity"] | None
    column: str | list[str] | None
    share: Share | list[Share]
    cut: Size | list[Size] | None
    aware: bool | None

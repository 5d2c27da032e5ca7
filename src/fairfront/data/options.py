"""The keys that say which table to read, and how to group and split it."""

from dataclasses import dataclass
from typing import Annotated, Literal

import msgspec

from fairfront.errors import InputError
from fairfront.options import Amount, Count, Fraction, Share, Size
from fairfront.tables import Reading

MOST_SYNTHETIC = 100_000_000
Counted = Literal["activity", "popularity"]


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
    weight: str | None = None
    label_date: str | None = None
    text: str | None = None


@dataclass(frozen=True, kw_only=True)
class DataOptions(Reading):
    kind: Literal["reviews", "graph"] = "reviews"
    path: str | None = None
    nodes: str | None = None
    edges: str | None = None
    mask: Count | None = None
    labels: str | None = None
    label_delay: Amount = 1.0
    columns: Columns = Columns()
    features: str | list[str] | None = None
    links: str | list[str] | None = None
    ignore: str | list[str] | None = None
    repeats: Literal["refuse", "keep"] = "refuse"
    size: Annotated[int, msgspec.Meta(ge=10, le=MOST_SYNTHETIC)] = 20_000


@dataclass(frozen=True, kw_only=True)
class GroupOptions:
    by: Counted | list[Counted] | None = None
    column: str | list[str] | None = None
    share: Share | list[Share] | None = None
    cut: Size | list[Size] | None = None
    aware: bool | None = None


@dataclass(frozen=True, kw_only=True)
class DatasetOptions:
    data: DataOptions
    groups: GroupOptions
    seed: Count = 0
    view: Literal["live", "hindsight"] | None = None
    split: Literal["reviewer", "time"] | None = None
    split_seed: Count | None = None
    split_shares: list[Fraction] | None = None

    def __post_init__(self) -> None:
        shares = self.split_shares
        if shares is not None and (len(shares) != 3 or sum(shares) > 1 + 1e-9 or not all(shares[:2])):
            raise InputError(
                f"split_shares={shares} is not allowed: give the shares that train, validate and test, "
                "which add up to 1 or less, as in 'split_shares=[0.5,0.25,0.25]'."
            )

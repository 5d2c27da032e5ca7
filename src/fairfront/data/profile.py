"""What a run says of its data."""

from dataclasses import dataclass, field

from fairfront.data.labels import CAVEATS

HINDSIGHT = (
    "These figures are in hindsight (view=hindsight): each {unit} saw the whole table. They hold for cleaning up "
    "an archive, and do not hold for new {unit}s as they arrive."
)


@dataclass(frozen=True)
class Profile:
    source: str
    unit: str  # "review" or "node"
    sha256: str
    totals: dict[str, int]
    split: str
    grouping: str
    aware: bool
    counts: dict[str, dict[str, dict[str, int]]]  # part: group: "genuine" or "spam": labelled rows
    notes: tuple[str, ...]
    view: str = "hindsight"
    labels: str = "complete"  # or random, sample, selected or spam_only
    columns: dict[str, str] = field(default_factory=dict)  # each column's role, or why it was left out
    factors: dict[str, list[str]] = field(default_factory=dict)  # what the groups are made of: each group's level
    per_day: float | None = None  # recent reviews
    spans: dict[str, tuple[str, str]] = field(default_factory=dict)  # part: its first and last date

    @property
    def certifies(self) -> bool:
        """Whether the figures that need labels are the traffic's."""
        return self.labels != "selected"

    def caveats(self) -> list[str]:
        """What must stand beside the figures, wherever they are shown."""
        hindsight = [HINDSIGHT.format(unit=self.unit)] if self.view == "hindsight" else []
        return hindsight + ([CAVEATS[self.labels]] if self.labels in CAVEATS else [])

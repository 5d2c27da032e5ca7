"""What an experiment is, and what it leaves behind."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from fairfront.experiments.lab import Lab
from fairfront.files import atomic, write_bytes, write_json


@dataclass(frozen=True)
class Result:
    """One of a paper's tables, or one of its figures with a table that sums it up."""

    name: str
    title: str
    rows: list[dict[str, Any]]  # column: cell
    numbers: dict[str, Any]  # all that the table and the figure are made from
    figure: Figure | None = None

    @property
    def cells(self) -> list[list[str]]:
        """The header, then each row."""
        return [list(self.rows[0]), *([_cell(value) for value in row.values()] for row in self.rows)]

    def write(self, folder: Path) -> None:
        write_json(folder / f"{self.name}.json", {"table": self.rows, **self.numbers})
        header, *rows = self.cells
        lines = "".join(f"| {' | '.join(row)} |\n" for row in (header, ["---"] * len(header), *rows))
        write_bytes(folder / f"{self.name}.md", f"{self.title}\n\n{lines}".encode())
        if self.figure:
            for kind in ("png", "pdf"):
                with atomic(folder / f"{self.name}.{kind}") as scratch:
                    self.figure.savefig(scratch, format=kind, dpi=110)


@dataclass(kw_only=True)
class Experiment(ABC):
    def check(self, lab: Lab) -> None:  # noqa: B027 (optional)
        """Refuse settings that do not suit the experiment, before anything is written."""

    @abstractmethod
    def run(self, lab: Lab) -> Iterator[Result]:
        """Each result as soon as it is ready."""


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.4f}"
    return "n/a" if value is None else f"{value:,}" if isinstance(value, int) else str(value)

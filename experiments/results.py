"""What an experiment leaves behind."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import yaml
from matplotlib.figure import Figure

from fairfront.api.outputs import check_folder, locked, make_folder
from fairfront.cli.terminal import pointers, table
from fairfront.files import atomic, write_bytes, write_json
from fairfront.front.run import Folder
from fairfront.options import typed

Config = dict[str, Any]
T = TypeVar("T")


@dataclass(frozen=True)
class Result:
    """A table, or a figure with a table that sums it up."""

    name: str
    title: str
    rows: list[dict[str, Any]]  # column: cell
    numbers: dict[str, Any]  # all that the table and the figure are made from
    figure: Figure | None = None

    def publish(self, folder: Path) -> None:
        header, rows = list(self.rows[0]), [[_cell(value) for value in row.values()] for row in self.rows]
        write_json(folder / f"{self.name}.json", {"table": self.rows, **self.numbers})
        lines = "".join(f"| {' | '.join(row)} |\n" for row in (header, ["---"] * len(header), *rows))
        write_bytes(folder / f"{self.name}.md", f"{self.title}\n\n{lines}".encode())
        for kind in ("png", "pdf") if self.figure else ():
            with atomic(folder / f"{self.name}.{kind}") as scratch:
                self.figure.savefig(scratch, format=kind, dpi=110)
        table(self.title, header, rows)


def own_keys(kind: type[T], config: Config) -> T:
    """The checked keys under `experiment`. A used `out` is refused here too, before any data is read."""
    check_folder(config["out"])
    return typed(kind, {key: value for key, value in config["experiment"].items() if key != "_target_"}, "experiment.")


def publish(results: Iterable[Result], config: Config) -> None:
    """Write and print each result as soon as it is ready."""
    with locked(folder := make_folder(config["out"], "experiment")):
        check_folder(str(folder))
        write_bytes(Folder(folder).config, yaml.safe_dump(config, allow_unicode=True, sort_keys=False).encode())
        for result in results:
            result.publish(folder)
    pointers({"Results": folder})


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.4f}"
    return "n/a" if value is None else f"{value:,}" if isinstance(value, int) else str(value)

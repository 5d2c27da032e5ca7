"""The `report` command: the page and figures of some runs, or the table of a grid."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from fairfront.api.outputs import check_folder, make_folder
from fairfront.errors import InputError
from fairfront.front.grid import Grid, find_runs, tabulate
from fairfront.front.run import Run
from fairfront.options import listed
from fairfront.report.figures import write_figures
from fairfront.report.grid import write_grid
from fairfront.report.page import write_report


@dataclass(frozen=True, kw_only=True)
class ReportSettings:
    run: str | list[str] | None
    figures: list[Literal["png", "pdf", "svg"]]
    out: str | None
    overwrite: bool


@dataclass(frozen=True)
class Reported:
    runs: list[Run]
    grid: Grid | None  # if any folder holds the runs of a `-m`
    files: list[Path]


def report(settings: ReportSettings) -> Reported:
    paths = [Path(path).expanduser() for path in listed(settings.run)]
    if not paths:
        raise InputError("Name the folder of a run or of a grid with run=FOLDER, or several with 'run=[A,B]'.")
    runs = [run for path in paths for run in find_runs(path)]
    grid = None if [run.folder.path for run in runs] == paths else tabulate(runs)
    check_folder(settings.out, reuse=settings.overwrite, remedy="overwrite=true")
    folder = make_folder(settings.out, "report")
    if grid:
        return Reported(runs, grid, write_grid(folder, grid, runs, settings.figures))
    write_report(folder / "report.html", runs)
    return Reported(runs, None, [folder / "report.html", *write_figures(folder, runs, settings.figures)])

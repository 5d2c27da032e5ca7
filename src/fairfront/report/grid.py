"""The runs of a `-m`: each setting's means and spreads over seeds, as a table, a page and a figure."""

import math
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from fairfront.front.grid import Grid
from fairfront.front.run import Run
from fairfront.report.figures import ACROSS, COLOURS, save, tidy
from fairfront.report.private import scrubbed
from fairfront.report.rendering import write_page
from fairfront.report.sheets import leading, means
from fairfront.report.words import counted, label, measure_of
from fairfront.tables import Text, write_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def write_grid(folder: Path, grid: Grid, runs: Sequence[Run], formats: Sequence[str]) -> list[Path]:
    known = {name: measure for run in runs for name, measure in run.summary.measures.items()}
    labels = {name: label(measure_of(name, known)) for name in grid.measures} | {"hypervolume": "Hypervolume"}
    first = leading(grid, runs)
    write_table(folder / "grid.csv", _columns(grid))
    write_page(
        folder / "report.html",
        "grid.html",
        [],
        None,
        title="report on a grid",
        facts=[counted(len(runs), "run"), counted(len(grid.rows), "setting")],
        grid=grid,
        means=means(grid, first),
        others=means(grid, [name for name in grid.measures if name not in first]),
        labels=labels,
        cautions=list(dict.fromkeys(caveat for run in runs for caveat in run.summary.data.caveats())),
    )
    figures = save(_figure(grid, {name: labels[name] for name in first}), folder / "grid", formats) if formats else []
    return [folder / "grid.csv", folder / "report.html", *figures]


def _columns(grid: Grid) -> dict[str, Text | np.ndarray]:
    columns: dict[str, Text | np.ndarray] = {
        key: Text.of([row.settings.get(key) for row in grid.rows]) for key in grid.keys
    }
    columns |= {"part": Text.of([grid.part] * len(grid.rows)), "seeds": np.array([len(r.seeds) for r in grid.rows])}
    for name in grid.measures:
        columns[f"{name}_mean"] = np.array([row.mean[name] for row in grid.rows], float)
        columns[f"{name}_std"] = np.array([row.spread[name] for row in grid.rows], float)
    return columns


def _figure(grid: Grid, labels: dict[str, str]) -> "Figure":
    from matplotlib.figure import Figure

    names = [textwrap.fill(scrubbed(row.label), 36) for row in grid.rows]
    across, down = min(len(labels), ACROSS), math.ceil(len(labels) / ACROSS)
    height = 0.8 + len(names) * (0.12 + 0.14 * max(name.count("\n") + 1 for name in names))
    figure = Figure(figsize=(2 + 2.3 * across, 0.4 + height * down), layout="constrained")
    for k, (name, title) in enumerate(labels.items()):
        axes = figure.add_subplot(down, across, k + 1)
        mean, spread = (np.array([getattr(row, kind)[name] for row in grid.rows], float) for kind in ("mean", "spread"))
        axes.errorbar(mean, range(len(names)), xerr=np.nan_to_num(spread), fmt="o", markersize=4, color=COLOURS[0])
        tidy(axes)
        axes.set_yticks(range(len(names)), [""] * len(names) if k % across else names, parse_math=False)
        axes.set_ylim(len(names) - 0.5, -0.5)
        axes.set_title(textwrap.fill(title, 34), fontsize=9, loc="left", parse_math=False)
    figure.suptitle(f"Means on the {grid.part} split; bars are one standard deviation over seeds", fontsize=10)
    return figure

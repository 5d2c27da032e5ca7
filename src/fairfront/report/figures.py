"""Static fronts for a paper: each quality against each gap, with the runs overlaid."""

import math
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from fairfront.files import atomic
from fairfront.front.pareto import costs, efficient
from fairfront.front.run import Run
from fairfront.measures import GAPS, MEASURES, Measure
from fairfront.report.sheets import names_of
from fairfront.report.words import label

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Okabe and Ito's palette, which colour-blind readers can tell apart. Runs differ in their markers too.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
_MARKERS = "os^Dv"
ACROSS = 4
_DPI = 280
_TODAY: dict[str, Any] = {"linestyle": "none", "marker": "x", "color": "black"}
_FAINT: dict[str, Any] = {"linestyle": "none", "alpha": 0.25}


def write_figures(folder: Path, runs: Sequence[Run], formats: Sequence[str]) -> list[Path]:
    """Write `front-NAME` in each format, for each objective of which more is better, such as recall."""
    axes = {axis.name: axis for run in runs for axis in run.summary.axes}.values()
    gaps = [axis for axis in axes if axis.sign > 0] or [MEASURES[name] for name in GAPS]
    qualities = [axis for axis in axes if axis.sign < 0] or [MEASURES["recall"]]
    return [
        path
        for quality in (qualities if formats else ())
        for path in save(_figure(runs, quality, gaps), folder / f"front-{quality.name}", formats)
    ]


def save(figure: "Figure", stem: Path, formats: Sequence[str]) -> list[Path]:
    from matplotlib import rc_context

    paths = [stem.with_name(f"{stem.name}.{kind}") for kind in dict.fromkeys(formats)]
    for path in paths:
        # Publishers refuse the Type 3 fonts that are matplotlib's default.
        with atomic(path) as scratch, rc_context({"pdf.fonttype": 42}):
            figure.savefig(scratch, format=path.suffix[1:], dpi=_DPI)
    return paths


def tidy(axes: "Axes") -> None:
    axes.tick_params(labelsize=9, color="0.6")
    axes.locator_params(nbins=4, steps=[1, 2, 5, 10])
    axes.grid(color="0.92", linewidth=0.6)
    axes.set_axisbelow(True)
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color("0.6")


def _figure(runs: Sequence[Run], quality: Measure, gaps: Sequence[Measure]) -> "Figure":
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D

    part = "test" if all(run.models[0].test.get("recall") is not None for run in runs) else "validation"
    across, down = min(len(gaps), ACROSS), math.ceil(len(gaps) / ACROSS)
    figure = Figure(figsize=(max(2.5 * across, 4.5), 2.6 * down + 0.4), layout="constrained")
    panels: list[Axes] = []
    for k, gap in enumerate(gaps):
        axes = figure.add_subplot(down, across, k + 1, sharey=panels[0] if panels else None)
        panels.append(axes)
        if not sum(_draw(axes, run, gap, quality, part, _style(i)) for i, run in enumerate(runs)):
            axes.text(0.5, 0.5, "undefined", ha="center", color="0.4", transform=axes.transAxes)
        axes.set_xlabel(textwrap.fill(label(gap), 30), parse_math=False)
        axes.set_ylabel("" if k % across else f"{label(quality)}, {part}")
        axes.tick_params(labelleft=k % across == 0)
        tidy(axes)
    if len(runs) > 1:
        keys = [(name, _style(i)) for i, name in enumerate(names_of(runs))]
    else:
        keys = [("Efficient for this pair on validation", _style(0)), ("Other models", _style(0) | _FAINT)]
    keys += [("What runs today", _TODAY)] * any(run.summary.baseline for run in runs)
    legend = figure.legend(
        [Line2D([], [], **style) for _, style in keys],
        ["" for _ in keys],
        loc="outside upper center",
        ncols=min(len(keys), max(across, 2)),
        frameon=False,
        fontsize=9,
    )
    # Set afterwards, as some versions of matplotlib drop a label that starts with an underscore.
    for text, (name, _) in zip(legend.get_texts(), keys, strict=True):
        text.set(text=name, parse_math=False)
    return figure


def _draw(axes: "Axes", run: Run, gap: Measure, quality: Measure, part: str, style: dict[str, Any]) -> int:
    """Draw one run, and count its points. The line is chosen on validation, so that test labels cannot flatter it."""
    pair = [gap, quality]
    models = [
        m for m in run.models if all(f.get(n.name) is not None for f in (m.validation, getattr(m, part)) for n in pair)
    ]
    if models:
        points = np.array([[getattr(model, part)[axis.name] for axis in pair] for model in models])
        edge = points[efficient(costs([model.validation for model in models], pair))]
        axes.plot(*points.T, **style | _FAINT)
        axes.plot(*edge[edge[:, 0].argsort()].T, **style, zorder=3)
    if today := run.summary.baseline:
        axes.plot(*np.array([getattr(today, part).get(axis.name) for axis in pair], float), **_TODAY, zorder=4)
    return len(models)


def _style(run: int) -> dict[str, Any]:
    return {
        "color": COLOURS[run % len(COLOURS)],
        "marker": _MARKERS[run % len(_MARKERS)],
        "markersize": 4,
        "markeredgewidth": 0,
        "linewidth": 1,
    }

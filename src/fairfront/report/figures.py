"""Static fronts for a paper: each quality against each gap, with the runs overlaid."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from fairfront.files import atomic
from fairfront.front.comparison import compare
from fairfront.front.pareto import costs, efficient
from fairfront.front.run import Run
from fairfront.measures import GAPS
from fairfront.report.labels import COLOURS, label, objectives_of, shown_part

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_QUALITIES = ("recall", "ndcg")
_MARKERS = "os^Dv"
_ACROSS = 4
_DPI = 280
_FAINT: dict[str, Any] = {"linestyle": "none", "alpha": 0.25}


def write_figures(folder: Path, runs: Sequence[Run], formats: Sequence[str]) -> list[Path]:
    """Write `front-recall` and `front-ndcg`, for whichever are objectives, in each format."""
    if not formats:
        return []
    objectives = objectives_of(runs)
    gaps = [name for name in objectives if name not in _QUALITIES] or list(GAPS)
    written = []
    for quality in [name for name in _QUALITIES if name in objectives] or ["recall"]:
        figure = _figure(runs, quality, gaps)
        for kind in dict.fromkeys(formats):
            written.append(folder / f"front-{quality}.{kind}")
            with atomic(written[-1]) as scratch:
                _save(figure, scratch, kind)
    return written


def _figure(runs: Sequence[Run], quality: str, gaps: Sequence[str]) -> "Figure":
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D

    part, across, down = shown_part(runs), min(len(gaps), _ACROSS), math.ceil(len(gaps) / _ACROSS)
    figure = Figure(figsize=(max(2.5 * across, 4.5), 2.6 * down + 0.4), layout="constrained")
    panels: list[Axes] = []
    for k, gap in enumerate(gaps):
        axes = figure.add_subplot(down, across, k + 1, sharey=panels[0] if panels else None)
        panels.append(axes)
        if not sum(_draw(axes, run, gap, quality, part, _style(i)) for i, run in enumerate(runs)):
            axes.text(0.5, 0.5, "undefined", ha="center", color="0.4", transform=axes.transAxes)
        axes.set_xlabel(label(gap), parse_math=False)
        axes.set_ylabel("" if k % across else f"{label(quality)}, {part}")
        axes.tick_params(labelsize=9, labelleft=k % across == 0, color="0.6")
        axes.locator_params(nbins=5, steps=[1, 2, 5, 10])
        axes.grid(color="0.92", linewidth=0.6)
        axes.set_axisbelow(True)
        axes.spines[["top", "right"]].set_visible(False)
        axes.spines[["left", "bottom"]].set_color("0.6")
    if len(runs) > 1:
        keys = [(standing.name, _style(i)) for i, standing in enumerate(compare(runs).runs)]
    else:
        keys = [("Efficient for this pair on validation", _style(0)), ("Other models", _style(0) | _FAINT)]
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


def _draw(axes: "Axes", run: Run, gap: str, quality: str, part: str, style: dict[str, Any]) -> int:
    """Draw one run, and count its points. The line is chosen on validation, so that test labels cannot flatter it."""
    pair = [gap, quality]
    models = [
        m for m in run.models if all(f.get(n) is not None for f in (m.validation, getattr(m, part)) for n in pair)
    ]
    if models:
        points = np.array([[getattr(model, part)[name] for name in pair] for model in models])
        edge = points[efficient(costs([model.validation for model in models], pair))]
        axes.plot(*points.T, **style | _FAINT)
        axes.plot(*edge[edge[:, 0].argsort()].T, **style, zorder=3)
    return len(models)


def _style(run: int) -> dict[str, Any]:
    return {
        "color": COLOURS[run % len(COLOURS)],
        "marker": _MARKERS[run % len(_MARKERS)],
        "markersize": 4,
        "markeredgewidth": 0,
        "linewidth": 1,
    }


def _save(figure: "Figure", path: Path, kind: str) -> None:
    from matplotlib import rc_context

    # Publishers refuse the Type 3 fonts that are matplotlib's default.
    with rc_context({"pdf.fonttype": 42}):
        figure.savefig(path, format=kind, dpi=_DPI)

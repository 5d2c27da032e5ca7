"""The papers' figures."""

from collections.abc import Sequence
from itertools import cycle

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from experiments.records import Contest, Curve, Found, Points

_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00")  # Okabe and Ito's, for colour-blind readers
_MARKERS = "os^Dv"
_FRONTS_SHOWN = 5


def test_losses(quality: str, curves: list[Curve]) -> Figure:
    figure, axes = _panels(len(curves), 2.3, 1.7, shared=True)
    for panel, curve in zip(axes, curves, strict=True):
        for (name, losses), colour in zip(curve.test.items(), cycle(("black", *_COLOURS))):
            style = "-" if name in (quality, *curve.gaps) else ":"
            panel.plot(curve.steps, losses, style, color=colour, label=name)
        panel.set_title(", ".join([quality, *curve.gaps]), fontsize=9)
    figure.supxlabel("step", fontsize=10)
    figure.supylabel("test loss (dotted: not optimised)", fontsize=10)
    _legend(figure, axes[-1])
    return figure


def convergence(quality: str, curves: list[Curve]) -> Figure:
    figure, (panel,) = _panels(1, 8, 4.2)
    for i, curve in enumerate(curves):
        colour = colormaps["tab10"]((i - 1) % 10) if curve.gaps else "black"
        panel.plot(curve.steps, curve.training, "--" if i > 10 else "-", color=colour, label=curve.label)
    panel.set(xlabel="step", ylabel=f"{quality} loss, training")
    figure.legend(loc="outside right upper", title="gaps optimised", frameon=False, fontsize=9)
    return figure


def contests(quality: str, runs: list[Contest]) -> Figure:
    figure, axes = _panels(len(runs), 2.8, 3.2)
    for panel, contest in zip(axes, runs, strict=True):
        last = len(contest.front.generations) - 1
        for number in range(last, 0, -max(1, -(-last // _FRONTS_SHOWN)))[::-1]:
            shade = colormaps["Blues"](0.15 + 0.85 * number / last)
            _front(panel, contest.front.generations[number], shade, ".", f"generation {number}")
        for (name, point), colour, marker in zip(contest.baselines.items(), cycle(_COLOURS[1:]), cycle(_MARKERS[1:])):
            panel.plot(*point, marker, color=colour, label=name)
        panel.set(xlabel=f"{quality} loss, training", ylabel=f"{contest.gap} loss, training")
    _legend(figure, axes[0], 10 if len(runs) > 3 else 4)
    return figure


def race(names: Sequence[str], fronts: dict[str, Found]) -> Figure:
    """Each front on training losses, the same models on exact test figures, and what the fronts cost."""
    figure, (training, test, cost) = _panels(3, 3.5, 3.2)
    for (label, front), colour, marker in zip(fronts.items(), cycle(_COLOURS), cycle(_MARKERS)):
        _front(training, front.losses, colour, marker, label)
        exact = np.array([[figures[name] for figures in front.test] for name in names], float)
        test.plot(*exact, marker, color=colour, markersize=4)
        cost.bar(label, front.cost.cpu_seconds / next(iter(fronts.values())).cost.cpu_seconds, color=colour)
    training.set(xlabel=f"{names[0]} loss, training", ylabel=f"{names[1]} loss, training")
    test.set(xlabel=f"exact {names[0]}, test (higher is better)", ylabel=f"exact {names[1]} gap, test")
    cost.set(ylabel=f"CPU seconds, over those of {next(iter(fronts))}")
    for panel in (training, test):
        panel.locator_params(nbins=5)
    _legend(figure, training)
    return figure


def _panels(count: int, width: float, height: float, *, shared: bool = False) -> tuple[Figure, list[Axes]]:
    columns = min(count, 4)
    rows = -(-count // columns)
    figure = Figure((max(columns * width, 7), rows * height + 0.4), layout="constrained")
    axes = list(figure.subplots(rows, columns, sharex=shared, sharey=shared, squeeze=False).flat)
    for panel in axes:
        panel.spines[["top", "right"]].set_visible(False)
        panel.tick_params(labelsize=9)
    for spare in axes[count:]:
        spare.remove()
    return figure, axes[:count]


def _front(panel: Axes, points: Points, colour: str | tuple, marker: str, label: str) -> None:
    panel.plot(*np.transpose(sorted(points)), color=colour, marker=marker, markersize=4, linewidth=1, label=label)


def _legend(figure: Figure, panel: Axes, columns: int = 6) -> None:
    figure.legend(
        *panel.get_legend_handles_labels(),
        loc="outside upper center",
        ncols=columns,
        frameon=False,
        fontsize=9,
        columnspacing=1,
        handlelength=1.2,
    )

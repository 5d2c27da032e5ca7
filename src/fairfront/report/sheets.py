"""The tables of runs that the report and the screens both show."""

from collections.abc import Sequence

from fairfront.certificate import Certificate
from fairfront.data.profile import Profile
from fairfront.front.comparison import Comparison
from fairfront.front.findings import CLOSED, prices
from fairfront.front.grid import Grid
from fairfront.front.limits import best
from fairfront.front.run import Run
from fairfront.measures import MEASURES
from fairfront.report.parts import Sheet
from fairfront.report.private import scrubbed, shown_folder
from fairfront.report.words import amount, label, percent, written


def names_of(runs: Sequence[Run]) -> list[str]:
    """Folders' names, told apart by where they lie or else by number."""
    names = [run.folder.path.resolve().name for run in runs]
    if len(set(names)) < len(names):
        names = [shown_folder(run.folder.path) for run in runs]
    return [name if names.count(name) == 1 else f"{name} ({k})" for k, name in enumerate(names, 1)]


def price_list(run: Run) -> Sheet | None:
    found, strongest = prices(run) if len(run.models) > 1 else [], best(run.models, MEASURES["recall"])
    rows = [
        [
            label(price.gap),
            price.model.id,
            amount(strongest.validation[price.gap.name], price.gap),
            amount(price.model.validation[price.gap.name], price.gap),
            percent(price.model.validation["recall"]),
        ]
        for price in found
    ]
    title = (
        f"Narrowing each gap alone, to {CLOSED} if possible, from {strongest.id}, "
        f"which catches {percent(strongest.validation['recall'])} of spam"
    )
    return Sheet(title, ["Gap", "Model", "From", "To", "Spam caught"], rows, text=2) if rows else None


def verdicts(certificate: Certificate) -> Sheet:
    rows = [
        [
            " + ".join(verdict.criteria),
            *("yes" if holds else "no" for holds in (verdict.holds_for_all_weights, verdict.compatible)),
            f"{verdict.separation_kept:.0%}",
            written(verdict.witness_auroc),
        ]
        for verdict in certificate.sets
    ]
    header = ["Criteria", "Hold for\nall weights", "Compatible", "Separation\nkept", "Validation\nauroc"]
    return Sheet(f"Certificate for a linear GNN of depth {certificate.layers}", header, rows)


def counts(data: Profile) -> Sheet:
    def heading(part: str) -> str:
        return part.capitalize() + ("\n{} to {}".format(*data.spans[part]) if part in data.spans else "")

    rows = [
        [group, *("{genuine:,}\n{spam:,} spam".format(**part[group]) for part in data.counts.values())]
        for group in data.counts["train"]
    ]
    return Sheet(f"Labelled honest {data.unit}s, with spam beneath", ["Group", *map(heading, data.counts)], rows)


def standings(comparison: Comparison, names: Sequence[str]) -> Sheet:
    rows = [
        [
            name,
            run.method,
            str(run.models),
            f"{run.seconds:.1f}",
            *("n/a" if (volume := run.hypervolume[p]) is None else f"{volume:.4g}" for p in ("validation", "test")),
            str(run.dominated),
        ]
        for name, run in zip(names, comparison.runs, strict=True)
    ]
    header = ["Run", "Method", "Models", "Seconds", "Hypervolume\nvalidation", "Hypervolume\ntest", "Dominated"]
    return Sheet(f"Compared on {', '.join(comparison.objectives)}", header, rows, text=2)


def leader(comparison: Comparison, names: Sequence[str]) -> str:
    """Which of several runs covers most."""
    if comparison.caution:
        return f"These {len(names)} runs are drawn together, but cannot be ranked."
    volumes = [standing.hypervolume[comparison.part] or 0 for standing in comparison.runs]
    if volumes.count(max(volumes)) > 1:
        return f"None of these {len(names)} runs is ahead of all the others."
    name = names[volumes.index(max(volumes))]
    return f"Of these {len(names)} runs, “{name}” covers the most trade-offs on the {comparison.part} split."


def leading(grid: Grid, runs: Sequence[Run]) -> list[str]:
    """The measures for a screen or a figure, which have no room for all."""
    wanted = {"auroc", "hypervolume", *(name for run in runs for name in run.summary.objectives)}
    return [name for name in grid.measures if name in wanted]


def means(grid: Grid, measures: Sequence[str]) -> Sheet:
    def cell(mean: float | None, spread: float | None, name: str) -> str:
        digits = ".3g" if name == "hypervolume" else ".3f"
        return "n/a" if mean is None else f"{mean:{digits}}" + ("" if spread is None else f"\n±{spread:{digits}}")

    rows = [
        [scrubbed(row.label), str(len(row.seeds)), *(cell(row.mean[n], row.spread[n], n) for n in measures)]
        for row in grid.rows
    ]
    title = f"Means on the {grid.part} split, with standard deviations over seeds"
    return Sheet(title, ["Setting", "Seeds", *measures], rows)

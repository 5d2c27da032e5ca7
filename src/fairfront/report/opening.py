"""The finding that opens the page, in plain words."""

from dataclasses import dataclass

from fairfront.front.comparison import Comparison
from fairfront.front.findings import Price, levelled_down, prices
from fairfront.front.run import Entry, Run
from fairfront.front.selection import best
from fairfront.measures import GAPS
from fairfront.report.labels import TITLES, shown_part

_CONTRASTS = {
    "di": "flags {high:.1%} of {unit}s in the group “{top}”, and {low:.1%} in “{bottom}”",
    "efpr": "wrongly flags {high:.1%} of genuine {unit}s in the group “{top}”, and {low:.1%} in “{bottom}”",
    "efnr": "catches {high:.1%} of spam in the group “{top}”, and {low:.1%} in “{bottom}”",
    "xndcg": "ranks spam with a quality (NDCG) of {high:.3f} in the group “{top}”, and {low:.3f} in “{bottom}”",
}


@dataclass(frozen=True)
class Opening:
    headline: str
    remedy: str
    part: str
    strongest: Entry
    prices: list[Price]
    cautions: list[tuple[str, str]]  # model, sentence


def opening(run: Run) -> Opening:
    strongest, part, several = best(run.models, "recall"), shown_part([run]), len(run.models) > 1
    found = prices(run) if several else []
    gap = next((name for name in ("efpr", *GAPS) if name in run.summary.objectives), "efpr")
    fairer = next((price.model for price in found if price.gap == gap), strongest)
    return Opening(
        f"{'The strongest' if several else 'This'} detector {_contrast(run, strongest, gap, part)}.",
        _remedy(strongest, fairer, gap, part),
        part,
        strongest,
        found,
        [
            (price.model.id, sentence)
            for price in found
            for sentence in levelled_down(strongest, price.model)
            if sentence.startswith(f"The {price.gap} ")
        ],
    )


def leader(comparison: Comparison) -> str:
    """Which of several runs covers most."""
    if comparison.caution:
        return f"These {len(comparison.runs)} runs are drawn together, but cannot be ranked."
    volumes = [standing.hypervolume[comparison.part] or 0 for standing in comparison.runs]
    if volumes.count(max(volumes)) > 1:
        return f"None of these {len(volumes)} runs is ahead of all the others."
    name = comparison.runs[volumes.index(max(volumes))].name
    return f"Of these {len(volumes)} runs, “{name}” covers the most trade-offs on the {comparison.part} split."


def _contrast(run: Run, model: Entry, gap: str, part: str) -> str:
    rates = {group: rate for group, own in model.groups[part].items() if (rate := own[GAPS[gap]]) is not None}
    if len(rates) < 2:
        return "cannot be compared between groups, as too few of them have labels"
    top, *_, bottom = sorted(rates, key=rates.__getitem__, reverse=True)
    return _CONTRASTS[gap].format(
        high=rates[top], low=rates[bottom], top=top, bottom=bottom, unit=run.summary.data.unit
    )


def _remedy(strongest: Entry, fairer: Entry, gap: str, part: str) -> str:
    before, after = getattr(strongest, part), getattr(fairer, part)
    if fairer is strongest or before[gap] is None or after[gap] is None:
        return f"It catches {before['recall']:.1%} of all spam."
    return (
        f"Another, {fairer.id}, takes that {TITLES[gap].lower()} from {100 * before[gap]:.1f} points to "
        f"{100 * after[gap]:.1f}. It catches {after['recall']:.1%} of all spam, against {before['recall']:.1%}."
    )

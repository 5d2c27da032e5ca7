"""How names and figures are written for people, on pages and screens alike: plain words first, keys in brackets."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from fairfront.measures import MEASURES, Measure, split_name

_RATES = ("flag_rate", "fpr", "recall", "precision", "accuracy")


@dataclass(frozen=True)
class Card:
    """One answer at the top of a page."""

    title: str
    value: str
    unit: str
    detail: str


def percent(value: float | None) -> str:
    return written(value, "percent")


def points(value: float | None) -> str:
    return written(value, "points")


def written(value: float | None, unit: str = "plain") -> str:
    if value is None or value != value:
        return "n/a"
    return f"{value:.3f}" if unit == "plain" else f"{100 * value:.1f}{' points' if unit == 'points' else '%'}"


def unit_of(measure: Measure) -> str:
    """A rate is a percentage, and the difference of two is in points."""
    if measure.gap:
        return "points" if measure.figure in _RATES else "plain"
    return "percent" if measure.name in (*_RATES, "group_recall") or measure.name.startswith("recall_of.") else "plain"


def amount(value: float | None, measure: Measure) -> str:
    return written(value, unit_of(measure))


def measure_of(name: str, known: Mapping[str, Measure] = MEASURES) -> Measure:
    """For results that hold a figure's name without its definition."""
    base, factor = split_name(name)
    if name in known:
        return known[name]
    if factor:
        return replace(MEASURES[base], name=name, title=f"{MEASURES[base].title} by {factor}", factor=factor)
    if name == "group_recall" or name.startswith("recall_of."):
        where = name.partition(".")[2] or "every group"
        return replace(MEASURES["recall"], name=name, title=f"{MEASURES['recall'].title} in {where}")
    return replace(MEASURES["cross_entropy"], name=name, title=name, meaning="")


def phrase(measure: Measure | str) -> str:
    """Such as "false-alarm gap (efpr)". A plug-in may have only its key."""
    measure = measure_of(measure) if isinstance(measure, str) else measure
    return measure.title if measure.title.lower() == measure.name.lower() else f"{measure.title} ({measure.name})"


def label(measure: Measure | str) -> str:
    """The `phrase`, to start a line."""
    measure = measure_of(measure) if isinstance(measure, str) else measure
    return phrase(replace(measure, title=title(measure)))


def heading(measure: Measure) -> str:
    """The `label` on two lines, to head a column."""
    return label(measure).replace(f" ({measure.name})", f"\n({measure.name})")


def title(measure: Measure) -> str:
    only_a_key = measure.title == measure.name and measure.name not in MEASURES
    return measure.name if only_a_key else measure.title[:1].upper() + measure.title[1:]


def at_worst(value: float | None, measure: Measure) -> str:
    """A limit or a bound."""
    return f"at {'most' if measure.sign > 0 else 'least'} {amount(value, measure)}"


def named(group: str) -> str:
    """The default groups' names read as words in a sentence, and others may not."""
    return group if group in ("newcomers", "regulars") else f"“{group}”"


def roles(columns: Mapping[str, str]) -> str:
    """The column that filled each role."""
    return ", ".join(role if role == name else f"{name} as {role}" for role, name in columns.items())


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"

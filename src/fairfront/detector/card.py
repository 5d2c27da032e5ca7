"""The model card in a detector's folder."""

import re
from collections.abc import Iterator

from fairfront.front.selection import Description
from fairfront.measures import GAPS, MEASURES

_OVERALL = ("flag_rate", "recall", "precision", "fpr", "auroc", "ap", "ndcg", *GAPS, "di_ratio")
_BY_GROUP = ("flag_rate", "fpr", "recall", "ndcg")


def promise(d: Description) -> str:
    """The view, and what to expect, in two sentences."""
    unit = d.data.unit
    expected = f"flag {d.promised:.1%} of {unit}s"
    if d.data.certifies and (recall := d.validation.get("recall")) is not None:
        expected += f" and catch {recall:.1%} of the spam"
    if d.view == "live":
        return f"It is live: each review is scored by earlier ones only. On new traffic it should {expected}."
    return f"It works in hindsight: each {unit} sees the whole table. On a table like training's it should {expected}."


def model_card(d: Description) -> str:
    return "\n".join([*_summary(d), *_figures(d), *_data(d), *_cautions(d)]) + "\n"


def _summary(d: Description) -> Iterator[str]:
    sure, measures = f"with {100 * d.confidence:g}% confidence" if d.confidence else "on validation", d.measures
    yield from (f"# Detector {_plain(d.id)}", "", promise(d), "")
    yield from (f"**{_plain(caveat)}**\n" for caveat in d.data.caveats())
    yield (
        f"It flags a {d.data.unit} whose score is above {d.threshold:.4f}, for a budget of {100 * d.budget:.3g}%. "
        f"It was found by the method {_plain(d.method)} with seed {d.seed}, and chosen for its {_plain(d.maximize)}"
        + (" within these limits:\n" if d.limits else ", with no limits.")
    )
    for name, limit in d.limits.items():
        side = "most" if measures[name].sign > 0 else "least"
        yield f"- {_plain(f'{measures[name].title} ({name})')}: limit {limit:g}; at {side} {d.bounds[name]:.4f} {sure}"
    if d.tiers:
        yield f"\nA flag with a score above {d.tiers['remove'].threshold:.4f} means remove, and any other moderate.\n"
        names = ("flag_rate", "precision", "recall", "fpr")
        rows = [[action, *map(tier.validation.get, names)] for action, tier in d.tiers.items()]
        yield from _table(["action", *map(_title, names)], rows)


def _figures(d: Description) -> Iterator[str]:
    parts = {"promised (validation)": "validation", "checked (test)": "test"}
    parts = {title: part for title, part in parts.items() if any(v is not None for v in getattr(d, part).values())}
    yield from ("", "## Figures", "")
    rows = [[_title(name), *(getattr(d, part).get(name) for part in parts.values())] for name in _OVERALL]
    yield from _table(["figure", *parts], rows)
    yield ""
    rows = [[g, title, *map(f.get, _BY_GROUP)] for title, part in parts.items() for g, f in d.groups[part].items()]
    yield from _table(["group", "part", *map(_title, _BY_GROUP)], rows)


def _data(d: Description) -> Iterator[str]:
    data, totals = d.data, ", ".join(f"{count:,} {name}" for name, count in d.data.totals.items())
    yield from ("", "## Data", "", f"- Source: {_plain(data.source)} ({totals}), split {data.split}.")
    if data.spans:
        yield f"- Dates: {'; '.join(f'{part} {first} to {last}' for part, (first, last) in data.spans.items())}."
    yield f"- SHA-256 of the content used: `{data.sha256}`."
    yield f"- Groups: {_plain(data.grouping)}. It {'uses' if data.aware else 'does not use'} the group when it scores."
    if used := [f"{name} ({role})" for name, role in data.columns.items() if not role.startswith("left out")]:
        yield f"- Columns: {_plain(', '.join(used))}."


def _cautions(d: Description) -> Iterator[str]:
    yield from ("", "## Cautions", "", *(f"- {_plain(note)}" for note in (*d.warnings, *d.data.notes)))
    yield "- The figures measure agreement with the training labels, and inherit their errors and bias."
    if d.view == "live":
        yield "- The bounds allow for as much drift as the past showed. Audit the detector as behaviour shifts."
    else:
        yield f"- The bounds hold for {d.data.unit}s drawn like the validation ones, in a table as complete."
    if d.data.aware:
        yield "- Scoring by group is a policy choice, and may be unlawful for some attributes."


def _title(name: str) -> str:
    return name if MEASURES[name].title.lower() == name else f"{MEASURES[name].title} ({name})"


def _table(header: list[str], rows: list[list]) -> list[str]:
    cells = [
        [_plain(v) if isinstance(v, str) else "undefined" if v is None else f"{v:.4f}" for v in row] for row in rows
    ]
    return [f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *cells)]


def _plain(text: str) -> str:
    """Users' text stays text in Markdown."""
    return re.sub(r"([\\`*_\[\]<>|&!~$])", r"\\\1", " ".join(text.split()))

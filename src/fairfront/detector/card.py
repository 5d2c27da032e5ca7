"""The model card in a detector's folder."""

import re

from fairfront.detector.detector import Description
from fairfront.measures import GAPS

_OVERALL = ("recall", "precision", "auroc", "ap", "ndcg", *GAPS, "di_ratio")
_BY_GROUP = ("flag_rate", "fpr", "recall", "ndcg")


def model_card(d: Description) -> str:
    unit, parts = d.data.unit, ("validation", "test")
    sure = f"one-sided {d.confidence:.0%} bound" if d.confidence else "validation figure"
    limits = [f"- {_plain(name)}: limit {limit:g}, {sure} {d.bounds[name]:.4f}" for name, limit in d.limits.items()]
    lines = [
        f"# Detector {_plain(d.id)}",
        "",
        f"It flags a {unit} whose score is above {d.threshold:.4f}, which spends a budget of {d.budget:.1%} on "
        f"validation {unit}s. It was found by the method {_plain(d.method)} with seed {d.seed}, "
        f"and chosen for its {d.maximize}" + (" within these limits:" if limits else ", with no limits."),
        *(["", *limits] if limits else []),
        "",
        "## Figures",
        "",
        *_table(["split", *_OVERALL], [[part, *(getattr(d, part)[name] for name in _OVERALL)] for part in parts]),
        "",
        *_table(
            ["group", "split", *_BY_GROUP],
            [[g, p, *(d.groups[p][g][n] for n in _BY_GROUP)] for g in d.groups["test"] for p in parts],
        ),
        "",
        "## Data",
        "",
        f"- Source: {_plain(d.data.source)} "
        f"({', '.join(f'{count:,} {name}' for name, count in d.data.totals.items())}), split {d.data.split}.",
        f"- SHA-256 of the content used: `{d.data.sha256}`.",
        f"- Groups: {_plain(d.data.grouping)}. The detector {'uses' if d.data.aware else 'does not use'} the group "
        "when it scores.",
        "",
        "## Cautions",
        "",
        *(f"- {_plain(note)}" for note in (*d.warnings, *d.data.notes)),
        "- The figures measure agreement with the training labels, and inherit their errors and bias.",
        f"- The bounds hold for new {unit}s drawn like the validation ones. "
        "Audit the detector again as behaviour shifts.",
        *(["- Scoring by group is a policy choice, and may be unlawful for some attributes."] if d.data.aware else []),
    ]
    return "\n".join(lines) + "\n"


def _table(header: list[str], rows: list[list]) -> list[str]:
    cells = [
        [_plain(v) if isinstance(v, str) else "undefined" if v is None else f"{v:.4f}" for v in row] for row in rows
    ]
    return [f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *cells)]


def _plain(text: str) -> str:
    """Users' text stays text in Markdown."""
    return re.sub(r"([\\`*_\[\]<>|&!~$])", r"\\\1", " ".join(text.split()))

"""What `sample` shows."""

import shlex

from fairfront.cli.terminal import pointers, say, table
from fairfront.report.words import label, percent, points, roles
from fairfront.sampling import Drawn


def show_sample(drawn: Drawn, out: str) -> None:
    say(f"Drew {drawn.size:,} of the {drawn.rows:,} rows of {drawn.source}.")
    say(f"Columns: {roles(drawn.used)}.", "dim")
    for note in drawn.notes:
        say(note, "dim")
    rows = [[group, *(f"{count:,}" for count in counts.values())] for group, counts in drawn.groups.items()]
    table("The sample", ["Group", "Rows", "Flagged", "Drawn", "Drawn and flagged"], rows)
    rows = [
        [label(name), *(("± " if m else "") + points(m) for m in (margin, drawn.uniform_margins[name]))]
        for name, margin in drawn.margins.items()
    ]
    table(
        f"What these labels will buy, at {100 * drawn.confidence:g}% confidence",
        ["", "This sample", "A uniform one"],
        rows,
    )
    say(
        f"\nThis is a forecast for an audit of these flags, if {percent(drawn.spam_rate)} of the rows are spam. Four "
        "times the labels about halve it. A search's bounds are wider, as they allow for drift and many models.",
        "dim",
    )
    say("Fill in every label, with 1 for spam and 0 for genuine. Keep the weights, ids and dates as they are.")
    pointers({"To label": out}, next=f"fairfront search data.path=REVIEWS.csv {shlex.quote(f'data.labels={out}')}")

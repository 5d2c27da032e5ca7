"""What `report` shows."""

from fairfront.api.reporting import Reported
from fairfront.cli.terminal import caution, say, table
from fairfront.front.comparison import compare
from fairfront.report import sheets

_ACROSS = 4  # figures that fit in 80 columns


def show_report(reported: Reported) -> None:
    runs, grid = reported.runs, reported.grid
    if grid:
        measures = sheets.leading(grid, runs)
        for start in range(0, len(measures), _ACROSS):
            table(**vars(sheets.means(grid, measures[start : start + _ACROSS])))
    else:
        comparison, names = compare(runs), sheets.names_of(runs)
        if len(runs) > 1:
            say(sheets.leader(comparison, names), "heading")
        table(**vars(sheets.standings(comparison, names)))
        caution(*filter(None, [comparison.caution]))
    caution(*dict.fromkeys(caveat for run in runs for caveat in run.summary.data.caveats()))
    say()
    for file in reported.files:
        say(f"Wrote {file}", "bold")

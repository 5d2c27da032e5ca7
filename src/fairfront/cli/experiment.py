"""`fairfront search experiment=NAME`: rerun a paper's table or figure."""

from fairfront.api.config import Request
from fairfront.cli.terminal import progress, say, table
from fairfront.experiments import run_experiment


def show_experiment(request: Request) -> None:
    with progress() as show:
        folder, results = run_experiment(request, show)
    for result in results:
        header, *rows = result.cells
        table(result.title, header, rows)
    say(f"\nTables, figures and their numbers: {folder}")

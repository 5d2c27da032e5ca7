"""The `sample` command."""

from dataclasses import dataclass

from fairfront.errors import InputError
from fairfront.sampling import Drawn, SampleOptions, draw_sample
from fairfront.tables import check_output, write_table


@dataclass(frozen=True, kw_only=True)
class SampleSettings(SampleOptions):
    out: str | None
    overwrite: bool


def sample(settings: SampleSettings, data: object = None) -> Drawn:
    """Draw the rows, and write them if `out` is set."""
    sources = (data, settings.data.path, settings.data.nodes, settings.data.labels)
    path = settings.out and check_output(settings.out, sources)
    if path and path.exists() and not settings.overwrite:
        raise InputError(f"{path} exists already, and may hold labels. Name another with out=, or add overwrite=true.")
    drawn = draw_sample(data, settings)
    if path:
        write_table(path, drawn.columns)
    return drawn

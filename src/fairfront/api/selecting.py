"""`select`: export the best detector of a run within limits."""

from dataclasses import dataclass

from fairfront.detector import StoredDetector
from fairfront.errors import InputError
from fairfront.front.run import Run
from fairfront.front.selection import SelectOptions, describe


@dataclass(frozen=True, kw_only=True)
class SelectSettings(SelectOptions):
    run: str | None = None
    out: str | None = None


def select(settings: SelectSettings, run: Run) -> StoredDetector:
    """The detector is saved if `out` is set."""
    description = describe(run, settings)
    member, checkpoint = run.member(description.id), run.folder.weights(description.id)
    if not checkpoint.is_file():
        raise InputError(f"{checkpoint} is missing. Restore it from a copy, or search again.")
    detector = StoredDetector(description, run.blueprint, member, checkpoint.read_bytes())
    if settings.out:
        detector.save(settings.out)
    return detector

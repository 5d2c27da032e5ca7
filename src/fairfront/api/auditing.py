"""The `audit` command."""

from dataclasses import dataclass
from pathlib import Path

from fairfront.api.outputs import check_folder, make_folder
from fairfront.auditing import Audit, AuditOptions, audit_table
from fairfront.errors import InputError
from fairfront.files import write_json


@dataclass(frozen=True, kw_only=True)
class AuditSettings(AuditOptions):
    model: str | None
    out: str | None
    overwrite: bool


def audit(settings: AuditSettings, data: object = None) -> Audit:
    check_folder(settings.out, reuse=settings.overwrite, remedy="overwrite=true")
    if settings.model is None:
        return audit_table(data, settings)
    if settings.budget or settings.threshold is not None or settings.spam_scores == "low":
        raise InputError(
            "A detector's promise is for its own flags: with model, set no budget, threshold or spam_scores."
        )
    from fairfront.detector import StoredDetector

    detector = StoredDetector.load(settings.model)
    return audit_table(data, settings, detector.description, detector.recipe.columns, detector.name)


def store(result: Audit, out: str | None) -> Path:
    from fairfront.report.audit import write_audit

    folder = make_folder(out, "audit")
    write_json(folder / "audit.json", result)
    write_audit(folder / "audit.html", result)
    return folder

"""The commands that do not train."""

from pathlib import Path

from fairfront.api.outputs import check_folder, make_folder
from fairfront.api.searching import certify_for
from fairfront.api.settings import AuditSettings, CertifySettings, ReportSettings, ScoreSettings, SelectSettings
from fairfront.auditing import Audit, audit_table
from fairfront.certificate import Certificate
from fairfront.data.dataset import Profile, load_dataset
from fairfront.detector import Description, Detector, Scores
from fairfront.errors import InputError
from fairfront.files import read_arrays, write_json
from fairfront.front.findings import levelled_down
from fairfront.front.run import Blueprint, Run
from fairfront.front.selection import best, choose
from fairfront.measures import GAPS
from fairfront.options import listed
from fairfront.tables import write_table

_OVERWRITE = "overwrite=true"


def select(run: Run, settings: SelectSettings) -> Detector:
    limits, summary = settings.limits.given(), run.summary
    model, bounds = choose(run, limits, settings.maximize, settings.confidence, settings.id)
    description = Description(
        id=model.id,
        threshold=model.threshold,
        validation=model.validation,
        test=model.test,
        groups=model.groups,
        budget=summary.budget,
        maximize=settings.maximize,
        confidence=settings.confidence,
        limits=limits,
        bounds=bounds,
        method=summary.method,
        seed=summary.seed,
        data=summary.data,
        warnings=levelled_down(best(run.models, settings.maximize), model),
    )
    return Detector(description, read_arrays(run.folder.blueprint, Blueprint), run.folder.read_weights(model.id))


def score(detector: Detector, settings: ScoreSettings, data: object = None, history: object = None) -> Scores:
    """Score, and write the table if `out` is set."""
    path = settings.out and Path(settings.out).expanduser()
    if path and path.exists() and (path.is_dir() or not settings.overwrite):
        raise InputError(
            f"{path} exists already. Name another file with out="
            + ("." if path.is_dir() else f", or add {_OVERWRITE}.")
        )
    history = settings.history if history is None else history
    scores = detector.apply(data, history, settings.data, explain=settings.explain, trust=listed(settings.trust))
    if path:
        write_table(path, scores.columns)
    return scores


def certify(settings: CertifySettings, data: object = None) -> tuple[Certificate, Profile]:
    if unknown := [name for name in settings.objectives if name not in ("recall", "ndcg", *GAPS)]:
        raise InputError(
            f"objectives names {unknown[0]}, which the certificate does not cover. Choose from {', '.join(GAPS)}."
        )
    check_folder(settings.out, reuse=settings.overwrite, remedy=_OVERWRITE)
    dataset = load_dataset(data, settings.data, settings.groups, settings.split, settings.seed)
    return certify_for(dataset, settings.objectives, settings.layers), dataset.profile


def audit(settings: AuditSettings, data: object = None) -> Audit:
    check_folder(settings.out, reuse=settings.overwrite, remedy=_OVERWRITE)
    return audit_table(data, settings)


def store(record: Audit | Certificate, out: str | None) -> Path:
    command, name = ("audit", "audit.json") if isinstance(record, Audit) else ("certify", "certificate.json")
    path = make_folder(out, command) / name
    write_json(path, record)
    return path


def report(settings: ReportSettings) -> tuple[list[Run], list[Path]]:
    from fairfront.report import write_figures, write_report

    runs = [Run(path) for path in listed(settings.run)]
    if not runs:
        raise InputError("Name a run's folder with run=FOLDER, or several with 'run=[A,B]'.")
    check_folder(settings.out, reuse=settings.overwrite, remedy=_OVERWRITE)
    folder = make_folder(settings.out, "report")
    write_report(folder / "report.html", runs)
    return runs, [folder / "report.html", *write_figures(folder, runs, settings.figures)]

"""Each command: parse, call the API, show the result."""

import sys
from collections.abc import Sequence
from dataclasses import replace

import yaml

from fairfront.api import commands
from fairfront.api.config import Request
from fairfront.api.outputs import check_folder, make_folder
from fairfront.api.searching import run_search
from fairfront.api.settings import AuditSettings, CertifySettings, ReportSettings, ScoreSettings, SelectSettings
from fairfront.cli import screens
from fairfront.cli.arguments import parse
from fairfront.cli.terminal import progress, say
from fairfront.detector import Detector
from fairfront.errors import InputError
from fairfront.front.run import Run
from fairfront.options import typed


def dispatch(command: str, words: Sequence[str]) -> None:
    arguments = parse(command, words)
    request = arguments.request
    if request.config_dir:
        sys.path.append(request.config_dir)  # so that a strategy's module can sit beside its config
    if arguments.show_config:
        print(yaml.safe_dump(request.compose(), allow_unicode=True, sort_keys=False), end="")
    elif arguments.multirun:
        from fairfront.cli.grid import run_grid

        run_grid(request, arguments.grid)
    else:
        {"select": _select, "score": _score, "certify": _certify, "audit": _audit, "report": _report}.get(
            command, _search
        )(request)


def _search(request: Request) -> None:
    if "experiment" in request.choices:
        from fairfront.cli.experiment import show_experiment

        show_experiment(request)
        return
    with progress() as show:
        run = run_search(request, progress=show)
    screens.show_run(run)


def _select(request: Request) -> None:
    settings = typed(SelectSettings, request.compose())
    if settings.run is None:
        raise InputError("Name the folder of a search with run=FOLDER.")
    check_folder(settings.out)
    run = Run(settings.run)
    detector = commands.select(run, settings)
    out = settings.out or make_folder(None, "detector")
    detector.save(out)
    screens.show_selection(run, detector.description, out)


def _score(request: Request) -> None:
    settings = typed(ScoreSettings, request.compose())
    if settings.model is None:
        raise InputError("Name the folder that `fairfront select` wrote with model=FOLDER.")
    detector = Detector.load(settings.model)
    settings = replace(settings, out=settings.out or str(make_folder(None, "score") / "scores.csv"))
    scores, d = commands.score(detector, settings), detector.description
    say(
        f"Model {d.id} flagged {scores.flagged:,} of {scores.rows:,} {d.data.unit}s "
        f"({scores.flagged / scores.rows:.1%}), at threshold {d.threshold:.4f}."
    )
    for warning in scores.warnings:
        say(warning, "yellow")
    say(f"Scores: {settings.out}")


def _certify(request: Request) -> None:
    settings = typed(CertifySettings, request.compose())
    certificate, profile = commands.certify(settings)
    screens.show_profile(profile)
    screens.show_certificate(certificate, in_full=True)
    say(f"\nCertificate: {commands.store(certificate, settings.out)}")


def _audit(request: Request) -> None:
    settings = typed(AuditSettings, request.compose())
    result = commands.audit(settings)
    screens.show_audit(result)
    say(f"\nAudit: {commands.store(result, settings.out)}")


def _report(request: Request) -> None:
    runs, files = commands.report(typed(ReportSettings, request.compose()))
    screens.show_comparison(runs)
    for file in files:
        say(f"Wrote {file}")

"""Each command: compose its config, call the API, show the result. Each imports only what it needs."""

from dataclasses import replace

from fairfront.api.config import compose
from fairfront.api.outputs import make_folder
from fairfront.api.request import Request
from fairfront.cli.terminal import pointers, progress
from fairfront.errors import FairfrontError, InputError
from fairfront.options import typed


def search(request: Request) -> None:
    # Only `search` has every group that an experiment may choose from.
    config = compose(replace(request, command="search")) if request.sets("experiment") else {}
    if "_target_" in config.get("experiment", {}):
        from fairfront.api.experimenting import run_experiment

        with progress() as show:
            return run_experiment(request, config, show)
    from fairfront.api.searching import SearchSettings, run_search, start
    from fairfront.cli.screens.run import show_run

    with progress() as show:
        run = run_search(start(request, SearchSettings), progress=show)
    return show_run(run)


train = search


def sweep(request: Request) -> None:
    from fairfront.api.searching import SearchSettings, start
    from fairfront.cli.screens.run import show_run

    begun = start(request, SearchSettings)
    from fairfront.api.sweeping import run_sweep

    with progress() as show:
        run = run_sweep(begun, show)
    show_run(run)


def backtest(request: Request) -> None:
    from fairfront.api.backtesting import BacktestSettings, run_backtest
    from fairfront.api.searching import start
    from fairfront.cli.screens.backtest import show_backtest

    with progress() as show:
        result, folder = run_backtest(start(request, BacktestSettings), progress=show)
    show_backtest(result, folder)


def multirun(request: Request) -> None:
    from fairfront.api.multirun import run_multirun
    from fairfront.cli.screens.trials import show_trials

    show_trials(result := run_multirun(request))
    if failed := [trial for trial in result.trials if trial.error]:
        kind = InputError if all(trial.refused for trial in failed) else FairfrontError
        raise kind(f"{len(failed)} of {len(result.trials)} runs failed.")


def select(request: Request) -> None:
    from fairfront.api import selecting
    from fairfront.cli.screens.selection import show_selection
    from fairfront.front.run import Run

    settings = typed(selecting.SelectSettings, compose(request))
    if settings.run is None:
        raise InputError("Name the folder of a search with run=FOLDER.")
    run = Run(settings.run)
    detector = selecting.select(settings, run)
    if (out := settings.out) is None:
        detector.save(out := str(make_folder(None, "detector")))
    show_selection(run, detector.description, out)


def score(request: Request) -> None:
    from fairfront.api.scoring import ScoreSettings, run_score
    from fairfront.cli.screens.score import show_score

    show_score(run_score(typed(ScoreSettings, compose(request))))


def serve(request: Request) -> None:
    from fairfront.api.serving import ServeSettings, run_serve
    from fairfront.cli.screens.score import show_serving

    run_serve(typed(ServeSettings, compose(request)), show_serving)


def audit(request: Request) -> None:
    from fairfront.api import auditing
    from fairfront.cli.screens.audit import show_audit

    settings = typed(auditing.AuditSettings, compose(request))
    result = auditing.audit(settings)
    show_audit(result, auditing.store(result, settings.out))
    if result.broken:
        raise FairfrontError("The detector no longer keeps its promise.")


def sample(request: Request) -> None:
    from fairfront.api import sampling
    from fairfront.cli.screens.sample import show_sample

    settings = typed(sampling.SampleSettings, compose(request))
    out = settings.out or "to_label.csv"
    show_sample(sampling.sample(replace(settings, out=out)), out)


def certify(request: Request) -> None:
    from fairfront.api.certifying import CertifySettings, run_certify, store
    from fairfront.cli.screens.certificate import show_certificate
    from fairfront.cli.screens.run import show_profile

    settings = typed(CertifySettings, compose(request))
    certificate, profile = run_certify(settings)
    path = store(certificate, settings.out)
    show_profile(profile)
    show_certificate(certificate, in_full=True)
    pointers({"Certificate": path})


def report(request: Request) -> None:
    from fairfront.api import reporting
    from fairfront.cli.screens.report import show_report

    show_report(reporting.report(typed(reporting.ReportSettings, compose(request))))

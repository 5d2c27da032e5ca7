"""From a request to an experiment's files."""

from pathlib import Path

import yaml

from fairfront.api.config import Request
from fairfront.api.engine import Engine
from fairfront.api.outputs import check_folder, locked, make_folder
from fairfront.api.searching import Progress
from fairfront.api.settings import SearchSettings
from fairfront.data.dataset import load_dataset
from fairfront.errors import InputError
from fairfront.experiments.base import Experiment, Result
from fairfront.experiments.lab import Lab
from fairfront.files import write_bytes
from fairfront.front.run import Folder
from fairfront.options import build, typed


def run_experiment(request: Request, progress: Progress = lambda *_: None) -> tuple[Path, list[Result]]:
    """Load the data once, and write each result as soon as it is ready."""
    if request.command != "search":
        raise InputError("experiment applies to `fairfront search`.")
    if {"method", "strategy"} & request.choices.keys():
        raise InputError("An experiment chooses its own methods and strategies. Leave method= and strategy= out.")
    config = request.compose()
    settings = typed(SearchSettings, config)
    if settings.resume:
        raise InputError("An experiment cannot resume. Run what is missing by its own name, with another out=.")
    experiment = build(Experiment, settings.experiment or {}, "experiment.")
    check_folder(settings.out)
    progress("reading", 0, 1)
    dataset = load_dataset(None, settings.data, settings.groups, settings.split, settings.seed)
    progress("reading", 1, 1)
    engine = Engine(settings, dataset, progress)
    lab = Lab(engine)
    experiment.check(lab)
    folder, results = Folder(make_folder(settings.out, "experiment")), []
    with locked(folder.path):
        check_folder(str(folder.path))
        write_bytes(folder.config, yaml.safe_dump(config, allow_unicode=True, sort_keys=False).encode())
        with engine.logging(folder, None, config):
            for result in experiment.run(lab):
                result.write(folder.path)
                results.append(result)
    return folder.path, results

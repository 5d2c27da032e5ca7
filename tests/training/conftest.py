import copy
import tempfile
from dataclasses import fields, replace
from functools import cache
from pathlib import Path

import pytest

from fairfront.api.config import compose, nested
from fairfront.data.dataset import load_dataset
from fairfront.front.run import Folder
from fairfront.methods.search import Search
from fairfront.options import typed
from fairfront.training.options import TrainingOptions

SMALL = {"data.size": 3000, "view": "hindsight", "warm_start": 10, "steps": 3, "model.decay": 1000}
GROUPS = {"model": "paper", "logger": "none", "strategy": "weighted", "method": None}


@cache
def _composed(command, groups):
    return compose(command, {key: value for key, value in groups if value})


@pytest.fixture(scope="session")
def search():
    """A `Search` on small synthetic reviews, with `.go()` to run it. Composing is slow, so only groups are composed."""
    datasets = {}

    def make(command="train", table=None, module=None, **keys):
        groups = tuple((key, keys.pop(key, default)) for key, default in GROUPS.items())
        config = nested(SMALL | keys, copy.deepcopy(_composed(command, groups)))
        options = typed(TrainingOptions, {field.name: config[field.name] for field in fields(TrainingOptions)})
        key = repr((options.data, options.groups, options.view, id(table)))
        if key not in datasets:
            datasets[key] = load_dataset(table, replace(options, seed=0)), table
        made = Search(options, datasets[key][0], module)
        made.folder = Folder(Path(tempfile.mkdtemp(dir=".")))
        made.go = lambda: made.run(made.folder, config)
        return made

    return make

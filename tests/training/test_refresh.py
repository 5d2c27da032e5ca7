from types import SimpleNamespace

import numpy as np
import pytest

from fairfront.files import write_json
from fairfront.front.run import Run
from fairfront.scorer import load_scorer


def test_a_refresh_that_only_renumbers_the_hidden_units_changes_no_head(search):
    keys = {"view": "live", "warm_start": 60, "steps": 15, "groups.aware": False, "objectives": ["recall", "di"]}
    made = search("search", strategy=None, model="default", **keys)
    training, part = made.training, made.training.dataset.validation
    found = made.method.search(training, made.plan(made.folder))
    later = training.anchor.clone()
    named = training.network.named(later)
    for name, axis in (("0.weight", 2), ("0.bias", 2), ("1.weight", 1)):
        named[name].copy_(named[name].roll(1, axis))
    training.descend = lambda *_: SimpleNamespace(population=later)
    write_json(made.folder.summary, made.finish(found, made.folder))
    run = Run(made.folder.path)
    assert len(run.models) > 1
    for entry in run.models:
        scores = load_scorer(run.blueprint.architecture, run.member(entry.id)).scores(part.graph, part.rows)
        auroc = np.mean(scores[part.labels == 1, None] > scores[part.labels == 0])
        assert auroc == pytest.approx(entry.validation["auroc"], abs=0.002)

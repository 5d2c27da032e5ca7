import logging
import os
import signal
import sys
import warnings
from pathlib import Path

import hydra
import numpy as np
import pytest
import torch
import yaml
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from pytorch_lightning import Callback

import fairfront

pytestmark = [
    pytest.mark.usefixtures("no_report"),
    pytest.mark.filterwarnings("ignore::fairfront.FairfrontWarning"),
]
QUICK = {"warm_start": 20, "steps": 2, "logger": None}


def test_the_api_leaves_no_global_state(front, reviews):
    def state():
        return (
            torch.get_rng_state().tolist(),
            np.random.get_state()[1].tolist(),
            dict(os.environ),
            os.getcwd(),
            list(warnings.filters),
            list(logging.root.handlers),
            logging.getLogger("pytorch_lightning").level,
            [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)],
            GlobalHydra.instance().is_initialized(),
            HydraConfig.initialized(),
            torch.get_num_threads(),
            torch.are_deterministic_algorithms_enabled(),
        )

    front.select().score(reviews[:100], "none")
    before = state()
    again = fairfront.search(reviews)
    again.select().score(reviews[:100], "none")
    assert state() == before
    assert again.models == front.models


def test_it_works_inside_a_users_own_hydra_app(front, reviews, monkeypatch, tmp_path):
    Path("app.yaml").write_text("wanted: [efpr, di]\ngroups: {cut: [1]}\nlimit: 0.9")
    monkeypatch.setattr(
        sys, "argv", ["app", "hydra/job_logging=none", "hydra/hydra_logging=none", "hydra.job.name=mine"]
    )
    found = []

    @hydra.main(str(tmp_path), "app", version_base="1.2")
    def app(config):
        found.append(fairfront.certify(reviews, objectives=config.wanted, groups=config.groups).sets[-1].criteria)
        found.append(front.select(efpr=config.limit).description.limits)
        found.append((HydraConfig.get().job.name, hydra.compose("app").limit, str(hydra.version.getbase())))

    app()
    assert (sorted(found[0]), *found[1:]) == (["di", "efpr"], {"efpr": 0.9}, ("mine", 0.9, "1.2"))


def test_keywords_are_nested_or_dotted_and_their_text_is_literal(reviews):
    keys = {"strategy": "weighted", "strategy.weights": {"efpr": np.float32(2)}, "groups": {"cut": (1,)}}
    front = fairfront.train(reviews[:1500], out=Path("${seed}"), **QUICK, **keys)
    config = yaml.safe_load(Path("${seed}/config.yaml").read_text())
    assert (config["strategy"]["weights"], config["groups"]["cut"]) == ({"efpr": 2}, [1])
    floor = {front.groups[0]: 0}
    limits = front.select(di=1, recall_of=floor, confidence=None, **{"limits.efpr": 1}).description.limits
    assert limits == {"di": 1, "efpr": 1, f"recall_of.{front.groups[0]}": 0}
    with pytest.raises(fairfront.InputError, match="Did you mean seed"):
        fairfront.search(sead=1)


def test_a_module_a_callback_and_a_frame_of_labels_can_be_objects(reviews):
    class Counting(Callback):
        fits = 0

        def on_fit_start(self, *_):
            Counting.fits += 1

    from torch_geometric.nn import GraphSAGE

    table = reviews[:1500].assign(review_id=range(1500))
    front = fairfront.train(
        table.drop(columns="label"),
        model=GraphSAGE(-1, 8, num_layers=2, out_channels=1, dropout=0.2),
        strategy="weighted",
        data={"labels": table[["review_id", "label"]]},
        trainer={"callbacks": [Counting()]},
        **QUICK,
    )
    config = yaml.safe_load(front.folder.config.read_text())
    assert Counting.fits
    assert (config["trainer"]["callbacks"], config["data"]["labels"]) == (["<Counting>"], "<DataFrame>")
    assert front.summary.data.totals["spam"] == table.label.sum()
    assert len(front.select().score(table, "none")) == 1500


def test_sample_gives_rows_of_the_frame_that_it_was_given(front, reviews):
    scored = front.select().score(reviews, "none")
    drawn = fairfront.sample(scored, size=200)
    assert drawn.score.tolist() == scored.score.loc[drawn.index].tolist()
    assert drawn.weight.sum() == pytest.approx(len(scored), rel=0.2)
    assert not list(Path().iterdir())

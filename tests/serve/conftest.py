import json
import re
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest
from fastapi.testclient import TestClient

import fairfront
from fairfront.api.config import compose
from fairfront.api.serving import ServeSettings, open_service
from fairfront.data.synthetic import synthetic_reviews
from fairfront.options import typed
from fairfront.serve.app import make_app

CUT = 2700
KEYS = {
    "data": {"columns": {"user_id": "author", "rating": "Score"}, "features": ["plan", "risk"]},
    "groups": {"by": "activity", "column": "group", "aware": True},
    "warm_start": 60,
    "steps": 2,
    "logger": "none",
}


@pytest.fixture(scope="session")
def traffic():
    """Synthetic reviews in time order, with ties, every kind of column, and names that the store also uses."""
    random = np.random.default_rng(0)
    table = pd.DataFrame(synthetic_reviews(3000, seed=3)).rename(columns={"user_id": "author", "rating": "Score"})
    table["date"] += pd.to_timedelta(
        random.integers(2, size=len(table)) * random.integers(86_400_000, size=len(table)), "ms"
    )
    table = table.sort_values("date", ignore_index=True)
    return table.assign(
        author=table.author.map("author-{:04}".format),
        review_id=[f"r{row}" for row in table.index],
        group=np.where(table.author % 3 > 0, "north", "south"),
        device_id=(table.author // 2).map("d{}".format).mask(table.author % 7 == 0),
        plan=np.where(random.random(len(table)) < 0.2 + 0.4 * table.label, "Free", "Paid"),
        risk=random.normal(2 * table.label).round(2),
        text=[" ".join(random.choice(["good", "bad", "great", "food", "très", "slow"], 8)) for _ in table.index],
    )


@pytest.fixture(scope="session")
def site(traffic, tmp_path_factory):
    """A folder with a history, a detector, and another search's detector."""
    folder = tmp_path_factory.mktemp("site")
    traffic[:CUT].to_csv(folder / "history.csv", index=False)
    fairfront.train(traffic[:CUT], out=folder / "run", **KEYS).select(remove=0.05, out=folder / "detector")
    fairfront.train(traffic[500:CUT], out=folder / "run2", **KEYS).select(out=folder / "other")
    return folder


@pytest.fixture(scope="session")
def arrivals(traffic):
    return json.loads(traffic[CUT:].to_json(orient="records", date_format="iso"))


@pytest.fixture(scope="session")
def expected(site, traffic):
    """What `score` makes of the arrivals."""
    return fairfront.Detector.load(site / "detector").score(traffic[CUT:], traffic[:CUT], explain=True)


@pytest.fixture(params=["sqlite", "postgres"])
def store(request):
    return "reviews.db" if request.param == "sqlite" else request.getfixturevalue("database")


@pytest.fixture(scope="session")
def serving(site):
    """A server in this process, as a context that gives its client."""

    @contextmanager
    def start(store="reviews.db", token=None, model="detector", **keys):
        keys = {"model": str(site / model), "history": str(site / "history.csv"), "store": str(store)} | keys
        service = open_service(typed(ServeSettings, compose("serve", keys)))
        with TestClient(make_app(service, token)) as client:
            client.service = service
            yield client

    return start


@pytest.fixture
def spawn():
    """Start `fairfront serve` on a free port of the loopback address: the process, its address and its screen."""
    processes = []

    def start(*words):
        command = [sys.executable, "-m", "fairfront", "serve", *map(str, words), "port=0"]
        processes.append(
            process := subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        )
        screen = ""
        for line in process.stdout:
            screen += line
            if found := re.search(r"POST (\S+)/score", line):
                return process, found[1], screen
        pytest.fail(screen)

    yield start
    for process in processes:
        process.kill()
        process.communicate()

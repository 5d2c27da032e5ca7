import os
import signal
from pathlib import Path

import pandas as pd
import pytest

# Tests run side by side on few cores, where threads that wait for each other cost more than they give.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.update(WANDB_MODE="offline", WANDB_ERROR_REPORTING="false")

from postgres_fixture import database, postgres  # noqa: F401 (fixtures)

import fairfront
from fairfront.cli import main
from fairfront.data.synthetic import synthetic_reviews

# A shell ignores Ctrl-C in its background jobs, and some tests press it.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def real_data():
    """The folder of real data sets, which are not part of the project."""
    if not os.environ.get("FAIRFRONT_DATA"):
        pytest.skip("FAIRFRONT_DATA is not set")
    return Path(os.environ["FAIRFRONT_DATA"])


@pytest.fixture(scope="session")
def reviews():
    """Synthetic reviews. Copy them before changing them."""
    return pd.DataFrame(synthetic_reviews(6000, seed=1))


@pytest.fixture(scope="session")
def front(reviews, tmp_path_factory):
    """A default search of `reviews`. Copy its folder before changing it."""
    return fairfront.search(reviews, out=tmp_path_factory.mktemp("front") / "run")


@pytest.fixture
def cli(capsys):
    """Run a command in this process: its status, and all that it printed."""

    def run(*words):
        status = main([str(word) for word in words])
        printed = capsys.readouterr()
        return status, printed.out + printed.err

    return run

import pytest
import torch

from fairfront.api.config import compose
from fairfront.options import build
from fairfront.strategies import Evaluation, MultiGradient, Problem


@pytest.fixture(scope="session")
def strategy():
    """A started strategy with its configured defaults, and the given changes."""
    nodes = {}

    def make(name, objectives=2, **changes):
        if name not in nodes:
            nodes[name] = compose("train", {"strategy": name})["strategy"]
        made = build(MultiGradient, nodes[name] | changes, "strategy.")
        made.start([f"f{i}" for i in range(objectives)])
        return made

    return make


@pytest.fixture(scope="session")
def problem():
    """A problem from a function of (P, D) points that returns a list of (P,) values."""

    def make(function, point, gaps=None, step=0):
        point = torch.as_tensor(point, dtype=torch.float64)
        count = len(function(point))
        names = tuple(f"f{i}" for i in range(count))
        return Problem(names, lambda x: Evaluation(function(x)), point, gaps or (False,) * count, step)

    return make

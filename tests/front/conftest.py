"""Runs whose models are one noisy synthetic score with an offset for each group, so that nothing is trained."""

import numpy as np
import pytest

from fairfront.data.dataset import load_dataset
from fairfront.data.options import DataOptions, DatasetOptions, GroupOptions
from fairfront.data.synthetic import synthetic_reviews
from fairfront.files import write_json
from fairfront.forward import Architecture
from fairfront.front.evaluation import Evaluator, store_front
from fairfront.front.run import Blueprint, Folder, Run

MODELS = 40


class Made:
    """A stored run, with the dataset and the scores that it came from."""

    def __init__(self, path, dataset, objectives=("recall", "efpr", "efnr"), seed=0, **options):
        self.dataset, random = dataset, np.random.default_rng(seed)
        graph = dataset.train.graph
        signal = random.normal(size=len(graph)) - 2
        for part in dataset.parts.values():
            signal[part.rows] += 1.5 * part.labels
        offsets = random.normal(size=(MODELS, len(dataset.groups))) * np.linspace(0, 0.6, MODELS)[:, None]
        self.all_scores = (signal + offsets[:, graph.group]).astype(np.float32)
        self.evaluator = Evaluator(dataset, objectives, dataset.budget, **options)
        self.path, self.seed = path, seed

    def scores(self, model, part):
        return self.all_scores[model if isinstance(model, int) else int(model[1:]), part.traffic]

    def store(self):
        measured, folder = self.evaluator.front([f"m{i:03}" for i in range(MODELS)], self.scores), Folder(self.path)
        blueprint, members = Blueprint(self.dataset.recipe, Architecture({}, None, None)), [{}] * len(measured.kept)
        summary = store_front(folder, measured, blueprint, members, method="made", seed=self.seed, steps=0, seconds=0)
        write_json(folder.summary, summary)
        self.run = Run(self.path)
        return self


@pytest.fixture(scope="session")
def dataset_of():
    table = synthetic_reviews(30_000, seed=2)
    return lambda **groups: load_dataset(table, DatasetOptions(data=DataOptions(), groups=GroupOptions(**groups)))


@pytest.fixture(scope="session")
def dataset(dataset_of):
    return dataset_of()


@pytest.fixture(scope="session")
def make(tmp_path_factory):
    """Give a `Made`, which `store` then measures."""
    return lambda *arguments, **options: Made(tmp_path_factory.mktemp("made"), *arguments, **options)


@pytest.fixture(scope="session")
def made(make, dataset):
    return make(dataset).store()

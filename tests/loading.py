"""Datasets without a search."""

from fairfront.api.certifying import CertifySettings
from fairfront.api.config import compose, settings_of
from fairfront.data.dataset import load_dataset
from fairfront.data.reviews import load_reviews


def options(**keys):
    return settings_of(CertifySettings, compose("certify", keys))


def load(table=None, **keys):
    return load_dataset(table, options(**keys))


def read(table=None, **keys):
    return load_reviews(table, options(**keys))


def names(dataset):
    return dataset.train.graph.names

"""The Python API. Keywords mirror the command line's keys, nested as dictionaries or dotted."""

import warnings
from pathlib import Path
from typing import Any, Self, TypeVar

from fairfront import detector as stored
from fairfront.api import commands
from fairfront.api.config import Request
from fairfront.api.searching import run_search
from fairfront.api.settings import AuditSettings, CertifySettings, ScoreSettings, SelectSettings
from fairfront.auditing import Audit
from fairfront.certificate import Certificate
from fairfront.files import read_json
from fairfront.front.run import Run
from fairfront.front.selection import Limits
from fairfront.measures import Figures
from fairfront.options import typed
from fairfront.tables import as_frame

T = TypeVar("T")


class Detector:
    """One chosen model, with all that it needs to score new tables."""

    def __init__(self, detector: stored.Detector) -> None:
        self._detector = detector
        self.description = detector.description
        self.id: str = self.description.id
        self.validation: Figures = self.description.validation
        self.test: Figures = self.description.test

    @classmethod
    def load(cls, path: str | Path) -> Self:
        return cls(stored.Detector.load(path))

    def save(self, path: str | Path) -> None:
        self._detector.save(path)

    def score(self, reviews: object, history: object = None, **keys: Any) -> Any:
        """A frame with the ids, `group`, `score` and `flag` of each row: Polars for Polars, and otherwise pandas.

        `history` holds earlier reviews, or is "none" if there are none.
        """
        scores = commands.score(self._detector, _settings(ScoreSettings, "score", keys), reviews, history)
        for warning in scores.warnings:
            warnings.warn(warning, stacklevel=2)
        return as_frame(scores.columns, reviews)

    def __repr__(self) -> str:
        return (
            f"<Detector {self.id}: validation recall {self.validation['recall']:.3f}, limits {self.description.limits}>"
        )


class Front(Run):
    """A finished run. `Front(folder)` opens a stored one."""

    @property
    def path(self) -> Path:
        return self.folder.path

    @property
    def certificate(self) -> Certificate:
        return read_json(self.folder.certificate, Certificate)

    def select(self, **keys: Any) -> Detector:
        """The best model within limits such as `efpr=0.05`. It is saved only if `out` is given."""
        limits = {name: keys.pop(name) for name in Limits.__dataclass_fields__ if name in keys}
        settings = _settings(SelectSettings, "select", keys | {"limits": keys.get("limits", {}) | limits})
        detector = Detector(commands.select(self, settings))
        if settings.out:
            detector.save(settings.out)
        return detector

    def __len__(self) -> int:
        return len(self.models)

    def __repr__(self) -> str:
        return f"<Front of {len(self)} models on {', '.join(self.summary.objectives)} in {self.path}>"


def search(reviews: object = None, **keys: Any) -> Front:
    """Find the front of a path, a pandas or Polars frame, or a PyG `Data`; by default, of synthetic reviews."""
    return Front(run_search(_request("search", keys), reviews).folder.path)


def train(reviews: object = None, **keys: Any) -> Front:
    """Train one model with one strategy."""
    return Front(run_search(_request("train", keys), reviews).folder.path)


def certify(reviews: object = None, **keys: Any) -> Certificate:
    """Say which fairness criteria can hold together. It is saved only if `out` is given."""
    settings = _settings(CertifySettings, "certify", keys)
    certificate, _ = commands.certify(settings, reviews)
    if settings.out:
        commands.store(certificate, settings.out)
    return certificate


def audit(reviews: object = None, **keys: Any) -> Audit:
    """Measure any detector from a column of its scores or flags. It is saved only if `out` is given."""
    settings = _settings(AuditSettings, "audit", keys)
    result = commands.audit(settings, reviews)
    if settings.out:
        commands.store(result, settings.out)
    return result


def _request(command: str, keys: dict[str, Any]) -> Request:
    config_dir = keys.pop("config_dir", None)
    return Request(command, config_dir=config_dir and str(config_dir)).updated(keys)


def _settings(kind: type[T], command: str, keys: dict[str, Any]) -> T:
    return typed(kind, _request(command, keys).compose())

"""What the Python API hands back: a front, and the detector chosen from it."""

import dataclasses
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from fairfront.api import scoring, selecting
from fairfront.api.config import compose
from fairfront.api.request import given
from fairfront.certificate import Certificate
from fairfront.detector import StoredDetector
from fairfront.errors import FairfrontWarning
from fairfront.files import read_json
from fairfront.front.run import Run
from fairfront.measures import Figures
from fairfront.options import typed


class Detector:
    """One chosen model, with all that it needs to score new tables.

    `validation` holds the figures that it promises, `test` those of the held-out part, and `description` all of
    `detector.json`.
    """

    def __init__(self, detector: StoredDetector) -> None:
        self._detector = detector
        self.description = detector.description
        self.id: str = self.description.id
        self.validation: Figures = self.description.validation
        self.test: Figures = self.description.test

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Open the folder that `save` or `fairfront select` wrote."""
        return cls(StoredDetector.load(path))

    def save(self, path: str | Path) -> None:
        """Write the detector and its model card into a new or empty folder."""
        self._detector.save(path)

    def score(
        self,
        reviews: object,
        history: object = None,
        *,
        explain: bool | None = None,
        trust: str | Sequence[str] | None = None,
        out: str | Path | None = None,
        **keys: Any,
    ) -> Any:
        """A frame with the ids, `group`, `score` and `flag` of each row: Polars for Polars, and otherwise pandas.

        Args:
            reviews: A path, a database URL, a pandas or Polars frame, a dict of columns or a PyG `Data`.
            history: The earlier reviews in any of those forms, or "none" if there are none.
            explain: Add `reasons` for each flagged review.
            trust: Modules outside fairfront that the detector may import for its model.
            out: A file to write the table to as well.
            keys: Any other key of `fairfront score`.

        Warns:
            DriftWarning: The share that was flagged is far from the promised one.
            DataWarning: The input holds values of a kind that training never saw.
            HindsightWarning: The detector's figures are an archive's.
        """
        config = compose("score", given(explain=explain, trust=trust, out=out) | keys)
        return scoring.score_frame(self._detector, typed(scoring.ScoreSettings, config), reviews, history)

    def __repr__(self) -> str:
        recall = "undefined" if self.validation["recall"] is None else f"{self.validation['recall']:.3f}"
        return f"<Detector {self.id}: validation recall {recall}, limits {self.description.limits}>"


class Front(Run):
    """A finished run, with its `models` and `summary`. `Front(folder)` opens a stored one."""

    @property
    def path(self) -> Path:
        return self.folder.path

    @property
    def certificate(self) -> Certificate:
        return read_json(self.folder.certificate, Certificate)

    def select(
        self,
        *,
        limits: Mapping[str, Any] | None = None,
        maximize: str = "recall",
        confidence: float | None = 0.95,
        budget: float | None = None,
        id: str | None = None,
        out: str | Path | None = None,
        **keys: Any,
    ) -> Detector:
        """The best model within limits, as in `select(efpr=0.05, group_recall=0.2)`.

        Args:
            limits: Ceilings on gaps and floors on the rest, by the measure's name. Each may be a keyword instead.
            maximize: The figure to make as good as the limits allow.
            confidence: How sure it must be that the limits hold. None trusts the validation figures.
            budget: The share of reviews to flag, if not the search's.
            id: Choose this model, if it meets the limits.
            out: A folder to save the detector in. Without it, nothing is written.
            keys: Limits, and any other key of `fairfront select`.

        Raises:
            FairfrontError: No model meets the limits. The message says which to relax, and to what.
        """
        fields = {field.name for field in dataclasses.fields(selecting.SelectSettings)} | {"config_dir"}
        bare = {name: keys.pop(name) for name in list(keys) if name.partition(".")[0] not in fields}
        keys |= given(budget=budget, id=id, out=out) | {"maximize": maximize, "confidence": confidence}
        config = compose("select", keys | {"limits": {**(limits or {}), **bare}})
        detector = Detector(selecting.select(typed(selecting.SelectSettings, config), self))
        for sentence in detector.description.warnings:
            warnings.warn(sentence, FairfrontWarning, stacklevel=2)
        return detector

    def __len__(self) -> int:
        return len(self.models)

    def __repr__(self) -> str:
        return f"<Front of {len(self)} models on {', '.join(self.summary.objectives)} in {self.path}>"

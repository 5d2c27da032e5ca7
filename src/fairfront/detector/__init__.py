"""An exported detector: a self-contained folder that scores new tables, without the training stack."""

from fairfront.detector.detector import StoredDetector
from fairfront.detector.scoring import score_records
from fairfront.detector.verdicts import Verdicts

__all__ = ["StoredDetector", "Verdicts", "score_records"]

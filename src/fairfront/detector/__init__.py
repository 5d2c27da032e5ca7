"""An exported detector: a self-contained folder that scores new tables."""

from fairfront.detector.detector import Description, Detector, Scores

__all__ = ["Description", "Detector", "Scores"]

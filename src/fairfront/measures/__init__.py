"""Exact figures, from scores, flags, labels and groups alone. Nothing here imports torch."""

from fairfront.measures.figures import GAPS, Figures, cost, gaps_of, summarise
from fairfront.measures.tally import RANKINGS, RATES, Sample, Tally, tally
from fairfront.measures.threshold import threshold_at

__all__ = [
    "GAPS",
    "RANKINGS",
    "RATES",
    "Figures",
    "Sample",
    "Tally",
    "cost",
    "gaps_of",
    "summarise",
    "tally",
    "threshold_at",
]

"""Exact figures and their bounds, from scores, flags, labels, groups and weights alone. It needs only NumPy."""

from fairfront.measures.bounds import intervals, wilson
from fairfront.measures.counts import RATES, Tally
from fairfront.measures.definitions import GAPS, MEASURES, Figures, Groups, Measure, split_name
from fairfront.measures.figures import by_level, defined, gaps_of, measure, summarise, tally
from fairfront.measures.plugins import Plugin
from fairfront.measures.ranking import RANKINGS
from fairfront.measures.sample import Sample
from fairfront.measures.threshold import threshold_at

__all__ = [
    "GAPS",
    "MEASURES",
    "RANKINGS",
    "RATES",
    "Figures",
    "Groups",
    "Measure",
    "Plugin",
    "Sample",
    "Tally",
    "by_level",
    "defined",
    "gaps_of",
    "intervals",
    "measure",
    "split_name",
    "summarise",
    "tally",
    "threshold_at",
    "wilson",
]

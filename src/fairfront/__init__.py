"""Every efficient trade-off between catching review spam and treating groups alike.

front = fairfront.search(reviews)
detector = front.select(efpr=0.05)
scores = detector.score(new_reviews, history=reviews)
"""

from typing import TYPE_CHECKING

from fairfront.errors import DataWarning, DriftWarning, FairfrontError, FairfrontWarning, HindsightWarning, InputError

if TYPE_CHECKING:
    from fairfront.api.public import audit, backtest, certify, sample, search, train
    from fairfront.api.results import Detector, Front

__all__ = [
    "DataWarning",
    "Detector",
    "DriftWarning",
    "FairfrontError",
    "FairfrontWarning",
    "Front",
    "HindsightWarning",
    "InputError",
    "audit",
    "backtest",
    "certify",
    "sample",
    "search",
    "train",
]


def __getattr__(name: str) -> object:
    """The API loads on first use, so that `fairfront --help` imports nothing."""
    if name not in __all__:
        raise AttributeError(f"module 'fairfront' has no attribute {name!r}")
    from fairfront.api import public, results

    return getattr(results if name in ("Detector", "Front") else public, name)


def __dir__() -> list[str]:
    return __all__

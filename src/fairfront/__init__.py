"""Every efficient trade-off between catching review spam and treating groups alike.

front = fairfront.search(reviews)
detector = front.select(efpr=0.05)
scores = detector.score(new_reviews, history=reviews)
"""

from typing import TYPE_CHECKING

from fairfront.errors import FairfrontError, InputError

if TYPE_CHECKING:
    from fairfront.api.public import Detector, Front, audit, certify, search, train

__all__ = ["Detector", "FairfrontError", "Front", "InputError", "audit", "certify", "search", "train"]


def __getattr__(name: str) -> object:
    """The API loads on first use, so that `fairfront --help` imports nothing."""
    if name not in __all__:
        raise AttributeError(f"module 'fairfront' has no attribute {name!r}")
    from fairfront.api import public

    return getattr(public, name)

"""What the live view learned in training: each feature's scale, what is usual, and what labels said of products."""

from dataclasses import dataclass

import numpy as np

from fairfront.features.ledger import Ledger
from fairfront.features.sentences import Said, UntrueError

CLIP = 5.0  # standard deviations
_RUN = 1024  # rows that fit the processor's cache


@dataclass(frozen=True)
class Live:
    ledger: Ledger
    names: tuple[str, ...]
    says: tuple[str | None, ...]  # each column's sentence
    centre: np.ndarray  # (columns,), as are the rest
    scale: np.ndarray
    usual: np.ndarray  # the median, as a model reads it
    medians: np.ndarray  # as people count it
    means: np.ndarray
    stars: tuple[float, float]

    @property
    def sayable(self) -> list[int]:
        """The columns that may be reasons."""
        return [column for column, template in enumerate(self.says) if template]

    def standardise(self, x: np.ndarray, columns: slice = slice(None)) -> None:
        for start in range(0, len(x), _RUN):
            run = x[start : start + _RUN, columns]
            run -= self.centre[columns]
            run *= self.scale[columns]
            run.clip(-CLIP, CLIP, out=run)

    def sentence(self, column: int, raw: np.ndarray) -> str | None:
        """What one column says of a review, whose line of `Graph.raw` is given. None if nothing true and plain."""
        if not (template := self.says[column]):
            return None
        value, usual, mean = (Said(float(a[column]), self.stars) for a in (raw, self.medians, self.means))
        try:
            return template.format(value=value, usual=usual, mean=mean)
        except UntrueError:
            return None

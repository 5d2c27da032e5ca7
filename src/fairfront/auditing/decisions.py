"""A detector's scores and flags, as a table holds them, and the checks that they are a detector's."""

from dataclasses import dataclass
from typing import Annotated, Literal

import msgspec
import numpy as np

from fairfront.data.options import DataOptions, GroupOptions
from fairfront.errors import InputError
from fairfront.measures import threshold_at
from fairfront.options import Confidence, Count, Share
from fairfront.tables import Table

USUAL_BUDGET = 0.1
_BACKWARDS = 0.45  # an AUROC that is surely below this is no weak detector, but a good one read the wrong way round


@dataclass(frozen=True, kw_only=True)
class TrafficOptions:
    data: DataOptions
    groups: GroupOptions
    view: Literal["live", "hindsight"] | None
    seed: Count
    budget: Share | None
    threshold: Annotated[float, msgspec.Meta(ge=-1e300, le=1e300)] | None
    spam_scores: Literal["high", "low"] | None
    confidence: Confidence

    def __post_init__(self) -> None:
        if self.budget and self.threshold is not None:
            raise InputError("budget and threshold each say which rows are flagged: set only one.")

    @property
    def sign(self) -> int:
        return -1 if self.spam_scores == "low" else 1


def read_decisions(table: Table, columns: dict[str, str], options: TrafficOptions) -> dict[str, np.ndarray]:
    """The "score", signed so that higher is likelier spam, the "flag", or both. NaN is an empty cell."""
    decisions = {}
    if "flag" in columns:
        decisions["flag"] = np.array([0, 1, np.nan])[table.flags(columns["flag"])]
    if "score" in columns:
        scores = table.numbers(columns["score"])
        if not options.data.columns.score and options.threshold is None and _like_stars(scores[~np.isnan(scores)]):
            raise InputError(
                f"Column {columns['score']!r} holds a few round values up to {np.nanmax(scores):g}, like star ratings. "
                f"Name the detector's column with data.columns.score or data.columns.flag, even if it is this one."
            )
        decisions["score"] = options.sign * scores
    elif options.budget or options.threshold is not None:
        key = "budget" if options.budget else "threshold"
        raise InputError(f"{key} needs a column of scores, as flags cannot be moved: set data.columns.score.")
    return decisions


def refuse_backwards(
    decisions: dict[str, np.ndarray], labels: np.ndarray, columns: dict[str, str], options: TrafficOptions
) -> None:
    """Ask, unless the user has said which way round the columns run."""
    flags, scores, known = decisions.get("flag"), decisions.get("score"), labels >= 0
    if flags is not None and options.data.flagged is None and _runs_against(flags[known], labels[known] == 1):
        raise InputError(
            f"Rows that column {columns['flag']!r} flags are spam far less often than the others. Say which of its "
            "values is a flag with data.flagged, and which label is spam with data.spam."
        )
    if scores is None or options.spam_scores:
        return
    against_flags = flags is not None and _runs_against(scores, flags == 1)
    if against_flags or _runs_against(scores[known], labels[known] == 1):
        raise InputError(
            f"Column {columns['score']!r} runs backwards: {'flagged rows have' if against_flags else 'spam has'} the "
            "lower scores. If a low score means spam, set spam_scores=low. To measure it as it is, set "
            "spam_scores=high. If the labels are the wrong way round, set data.spam."
        )


def decide(
    decisions: dict[str, np.ndarray], spam_rate: float | None, weights: np.ndarray | None, options: TrafficOptions
) -> tuple[np.ndarray, float | None, str]:
    """The flags, the threshold on the user's own scale, and a sentence on where the flags came from."""
    side = "less" if options.sign < 0 else "more"
    if options.threshold is not None:
        how = f"Scores of {options.threshold:g} or {side} are flagged."
        return decisions["score"] >= options.sign * options.threshold, options.threshold, how
    if "flag" in decisions and not options.budget:
        return decisions["flag"] == 1, None, "The flags are the table's own."
    budget = options.budget or spam_rate or USUAL_BUDGET
    threshold = threshold_at(decisions["score"], budget, weights)
    why = "" if options.budget else f"{', as many as are labelled spam' if spam_rate else ''} (set budget or threshold)"
    how = f"Scores of {side} than {options.sign * threshold:.4g} are flagged, for a budget of {budget:.1%}{why}."
    return decisions["score"] > threshold, options.sign * threshold, how


def _like_stars(scores: np.ndarray) -> bool:
    return bool(len(scores) and scores.min() >= 0 and 2 < scores.max() <= 10 and not (scores % 0.5).any())


def _runs_against(values: np.ndarray, spam: np.ndarray) -> bool:
    """Whether the AUROC is under `_BACKWARDS` by three standard errors."""
    step = max(1, len(values) // 50_000)
    values, spam = values[::step], spam[::step]
    if spam.all() or not spam.any():
        return False
    genuine = np.sort(values[~spam])
    beaten = sum(np.searchsorted(genuine, values[spam], side).mean() for side in ("left", "right")) / 2 / len(genuine)
    return bool(beaten + 3 * np.sqrt((1 / spam.sum() + 1 / len(genuine)) / 12) < _BACKWARDS)

"""How often a limit holds on other reviewers and in later periods, and what the confidence costs."""

import numpy as np

import fairfront
from benchmarks.harness import YELP, Lab, Rows
from fairfront.measures import Figures

SPLITS, LIMIT = range(100, 120), 0.04
PERIODS, LATER_LIMIT = 5, 0.05


def run(lab: Lab) -> dict[str, Rows]:
    return {"selection": other_reviewers(lab) + later_periods(lab)}


def other_reviewers(lab: Lab) -> Rows:
    """In hindsight on YelpChi, judged on each split's test reviewers."""
    path = lab.data / "yelp/YelpChi/metadata.gz"
    keys = {"data": "yelp", "view": "hindsight", "logger": "none"}
    fronts = [fairfront.search(path, seed=seed, out=lab.folder(), **keys) for seed in SPLITS]
    rows: Rows = []
    for confidence in (0.95, None):
        chosen = []
        for front in fronts:
            try:
                chosen.append(front.select(efpr=LIMIT, confidence=confidence).test)
            except fairfront.FairfrontError:
                continue
        rows.append(_row("other reviewers", LIMIT, confidence, chosen, len(fronts)))
    return rows


def later_periods(lab: Lab) -> Rows:
    """Live, on each tenth of the second half of each Yelp set."""
    rows: Rows = []
    for confidence in (0.95, None):
        keys = {"limits": {"efpr": LATER_LIMIT}, "confidence": confidence, "periods": PERIODS, "start": 0.5}
        paths = (lab.data / "yelp" / name / "metadata.gz" for name in YELP)
        replays = (fairfront.backtest(path, data="yelp", out=lab.folder(), **keys) for path in paths)
        chosen = [period.measured for replay in replays for period in replay.chosen]
        rows.append(_row("later periods", LATER_LIMIT, confidence, chosen, len(YELP) * PERIODS))
    return rows


def _row(where: str, limit: float, confidence: float | None, chosen: list[Figures], tries: int) -> dict[str, object]:
    return {
        "judged on": where,
        "limits.efpr": limit,
        "confidence": confidence or "null",
        "a model qualified": f"{len(chosen)} of {tries}",
        "the limit held": f"{sum(figures['efpr'] <= limit for figures in chosen)} of {len(chosen)}",
        "mean recall": f"{np.mean([figures['recall'] for figures in chosen]):.4f}",
    }

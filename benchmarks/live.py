"""The live view on later reviews: what detectors promised beside what they did, and against point-in-time trees."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

import fairfront
from benchmarks.harness import SEEDS, YELP, Lab, Rows, process

STARTS = (0.5, 0.7, 0.9)  # the defaults were tuned on periods that start at 0.4, 0.6 and 0.8
LIMIT, TIGHT = 0.05, 0.02
PEERS = {"LightGBM": (), "LightGBM with label rates": ("rates",)}


@dataclass(frozen=True)
class Period:
    past: Path
    future: Path  # without its labels
    spam: np.ndarray

    def figures(self, flags: np.ndarray, newcomer: np.ndarray) -> dict[str, float]:
        alarms = [flags[~self.spam & (newcomer == side)].mean() for side in (True, False)]
        return {"flag_rate": flags.mean(), "recall": flags[self.spam].mean(), "efpr": np.ptp(alarms)}

    def scored(self, detector: fairfront.Detector) -> tuple[pd.Series, dict[str, float]]:
        scores = detector.score(self.future, history=self.past)
        return scores.score, self.figures(scores.flag.to_numpy() == 1, scores.group.to_numpy() == "newcomers")


def periods(lab: Lab, name: str, starts: Sequence[float]) -> Iterator[Period]:
    """Each lasts for a tenth of the reviews."""
    table = pd.read_csv(lab.table(name, SEEDS[0]), parse_dates=["date"]).drop(columns="split")
    for start in starts:
        first, end = table.date.quantile([start, min(start + 0.1, 1)])
        future = table[(table.date >= first) & ((table.date < end) | (end == table.date.max()))]
        period = Period(lab.scratch / "past.csv", lab.scratch / "future.csv", future.label.to_numpy() == 1)
        table[table.date < first].to_csv(period.past, index=False)
        future.drop(columns="label").to_csv(period.future, index=False)
        yield period


def run(lab: Lab) -> dict[str, Rows]:
    tables: dict[str, Rows] = {"promises": [], "live": []}
    misses = []
    for name in YELP:
        results: dict[str, list] = {who: [] for who in (*PEERS, "fairfront")}
        for start, period in zip(STARTS, periods(lab, name, STARTS), strict=True):
            for who, words in PEERS.items():
                saved = lab.scratch / "peer.npz"
                seconds, _ = process("benchmarks.peers.live_trees", period.past, period.future, saved, *words)
                peer = np.load(saved)
                figures = period.figures(peer["efpr"] > 0, peer["newcomer"])
                results[who].append([roc_auc_score(period.spam, peer["free"]), *figures.values(), seconds])
            seconds, _ = process("fairfront", "search", f"data.path={period.past}", f"out={(out := lab.folder())}")
            front = fairfront.Front(out)
            auroc = roc_auc_score(period.spam, period.scored(front.select(maximize="auroc"))[0])
            _, figures = period.scored(front.select(efpr=TIGHT, confidence=None))
            results["fairfront"].append([auroc, *figures.values(), seconds])

            detector = front.select(efpr=LIMIT)
            promised, (_, got) = detector.validation, period.scored(detector)
            misses.append([abs(got["flag_rate"] / promised["flag_rate"] - 1), abs(got["recall"] - promised["recall"])])
            misses[-1].append(got["efpr"] <= LIMIT)
            pairs = {title: f"{promised[key]:.3f}, {got[key]:.3f}" for title, key in _PROMISED.items()}
            tables["promises"].append({"data": name, "from": f"{start:.0%}", **pairs})
        for who, values in results.items():
            auroc, flagged, recall, gap, _ = np.mean(values, 0)
            figures = {"AUROC": auroc, "recall": recall, "efpr": gap, "flagged": flagged}
            cells = {key: f"{value:.3f}" for key, value in figures.items()}
            tables["live"].append({"data": name, "": who, **cells, "seconds": f"{values[-1][-1]:.1f}"})
    flags, recall, held = np.mean(misses, 0)
    summary = f"off by {flags:.1%}", f"off by {recall:.3f}", f"held in {held * len(misses):.0f} of {len(misses)}"
    tables["promises"].append({"data": "all", **dict(zip(_PROMISED, summary, strict=True))})
    return tables


_PROMISED = {"flagged": "flag_rate", "recall": "recall", "efpr": "efpr"}

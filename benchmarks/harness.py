"""Tables with a given split, timed processes, and the judging of a peer's scores."""

import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd

from fairfront.api.config import compose
from fairfront.api.searching import SearchSettings
from fairfront.data.dataset import load_dataset
from fairfront.measures import Figures, Groups, Sample, measure, threshold_at
from fairfront.methods.search import Search
from fairfront.options import typed

ROOT = Path(__file__).parents[1]
YELP = ("YelpChi", "YelpNYC", "YelpZip")
SEEDS = (11, 12, 13)  # the defaults were tuned on seeds 0 to 4
Rows = list[dict[str, object]]
Judged = dict[str, Figures]  # by part


@dataclass
class Lab:
    data: Path
    scratch: Path
    _folders: int = 0

    def folder(self) -> Path:
        self._folders += 1
        return self.scratch / f"out{self._folders}"

    def table(self, name: str, seed: int, copies: int = 1) -> Path:
        """A CSV with shuffled rows and ids, and reviewers split 50/20/30.

        Copies are disjoint, and good for timing only.
        """
        path = self.scratch / f"{name}-{seed}-{copies}.csv"
        if not path.exists():
            random = np.random.default_rng(seed)
            raw = pd.read_csv(
                self.data / "yelp" / name / "metadata.gz",
                sep=r"\s+",
                names=["user_id", "product_id", "rating", "label", "date"],
                parse_dates=["date"],
            )
            copy, row = np.divmod(random.permutation(len(raw) * copies), len(raw))
            table = raw.iloc[row].assign(label=lambda t: (t.label < 0).astype(int))
            for column in ("product_id", "user_id"):
                codes, distinct = pd.factorize(raw[column])
                table[column] = random.permutation(len(distinct) * copies)[codes[row] + copy * len(distinct)]
            parts = random.choice(3, table.user_id.max() + 1, p=[0.5, 0.2, 0.3])[table.user_id]
            table["split"] = pd.Categorical.from_codes(parts, ["train", "validation", "test"])
            duckdb.from_df(table).project("* REPLACE (date::DATE AS date)").write_csv(str(path))
        return path


def process(module: str, *words: object) -> tuple[float, float]:
    """The seconds and peak GiB of `python -m module`, from start to exit."""
    start = time.perf_counter()
    # A small parent in between keeps this process's own memory out of the child's peak.
    relay = (
        "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], check=True, stdout=s.DEVNULL); "
        "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
    )
    done = subprocess.run(
        [sys.executable, "-S", "-c", relay, sys.executable, "-m", module, *map(str, words)],
        cwd=ROOT,
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise RuntimeError(done.stderr)
    return time.perf_counter() - start, int(done.stdout) / 2**20


def session(command: str, table: Path, **keys: object) -> Search:
    """A search that is set up and not yet run. Its `training` fits and scores."""
    settings = typed(SearchSettings, compose(command, keys))
    return Search(settings, load_dataset(table, settings))


class Referee:
    """Measures a peer's scores as fairfront measures its own: the threshold spends the budget on validation rows."""

    def __init__(self, table: pd.DataFrame, newcomer: np.ndarray) -> None:
        self._budget = table.label[table.split == "train"].mean()
        self._rows = {part: np.flatnonzero(table.split == part) for part in ("validation", "test")}
        labels = table.label.to_numpy()
        groups = Groups(["regulars", "newcomers"])
        self._samples = {
            p: Sample(labels[r], newcomer[r].astype(int), np.zeros_like(r), groups) for p, r in self._rows.items()
        }

    def __call__(self, scores: np.ndarray) -> Judged:
        threshold = threshold_at(scores[self._rows["validation"]], self._budget)
        return {p: measure(self._samples[p], scores[r], scores[r] > threshold) for p, r in self._rows.items()}

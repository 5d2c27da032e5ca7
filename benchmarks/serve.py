"""`serve` and `score` with YelpZip as history: replay under kills, latency, throughput, restart and memory.

PostgreSQL is measured too if FAIRFRONT_POSTGRES holds the address of a server on which databases may be created.
"""

import json
import os
import re
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.client import HTTPConnection, HTTPException
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import psycopg

from benchmarks.harness import SEEDS, Lab, Rows, process
from fairfront.tables import open_table

KILLS, SINGLES, LISTS, LIST = 20, 3000, 20, 1000


class Server:
    def __init__(self, detector: Path, history: Path, store: str) -> None:
        began, words = time.perf_counter(), [f"model={detector}", f"history={history}", f"store={store}", "port=0"]
        self.process = subprocess.Popen([sys.executable, "-m", "fairfront", "serve", *words], stdout=subprocess.PIPE)
        port = next(found[1] for line in self.process.stdout if (found := re.search(rb":(\d+)/score", line)))
        self._connection = HTTPConnection("127.0.0.1", int(port), timeout=120)
        self.post(b"[]")
        self.seconds = time.perf_counter() - began

    def __enter__(self) -> "Server":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.communicate()

    def post(self, body: bytes) -> bytes:
        self._connection.request("POST", "/score", body, {"Content-Type": "application/json"})
        response = self._connection.getresponse()
        if response.status != 200:
            raise RuntimeError(response.read())
        return response.read()

    def time(self, contents: list) -> np.ndarray:
        """The seconds from sending each to having read its answer."""
        seconds = []
        for body in [json.dumps(content).encode() for content in contents]:
            began = time.perf_counter()
            self.post(body)
            seconds.append(time.perf_counter() - began)
        return np.array(seconds)


@contextmanager
def new_store(lab: Lab, kind: str) -> Iterator[str]:
    if kind == "SQLite":
        yield str(path := lab.folder().with_suffix(".db"))
        path.unlink()
        return
    address, name = os.environ["FAIRFRONT_POSTGRES"], f"fairfront_{os.getpid()}_{lab.folder().name}"
    with psycopg.connect(address, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
        try:
            yield f"{address.rpartition('/')[0]}/{name}"
        finally:
            connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


def replay(detector: Path, history: Path, store: str, week: list[dict], expected: np.ndarray) -> dict[str, object]:
    """Send reviews one at a time, and kill the server at random moments."""
    random, answers, same = np.random.default_rng(0), [], True
    for kill_at in [*np.sort(random.choice(len(week) - 50, KILLS, replace=False)), None]:
        with Server(detector, history, store) as server, suppress(OSError, HTTPException):
            same &= json.loads(server.post(json.dumps(week[: len(answers)]).encode())) == answers
            killer = threading.Timer(random.uniform(0, 0.005), server.process.kill)
            while len(answers) < len(week):
                if kill_at is not None and len(answers) >= kill_at and not killer.ident:
                    killer.start()
                answers.append(json.loads(server.post(json.dumps(week[len(answers)]).encode())))
    with open_table(store) as table:
        stored = table.text("review_id").values()[~np.isnan(table.numbers("score"))]
    return {
        "Reviews": f"{len(week):,}",
        "Kills": KILLS,
        "Largest difference from `score`": f"{np.abs([a['score'] for a in answers] - expected).max():.0e}",
        "Lost": len({review["review_id"] for review in week} - set(stored)),
        "Counted twice": len(stored) - len(set(stored)),
        "Retries answered alike": "yes" if same else "no",
    }


def speed(detector: Path, history: Path, store: str, new: list[dict]) -> dict[str, object]:
    with Server(detector, history, store) as server:
        first, single = server.seconds, server.time(new[:SINGLES])
        lists = server.time([new[start : start + LIST] for start in range(SINGLES, len(new), LIST)])
    with Server(detector, history, store) as server:
        return {
            "One review, median (ms)": f"{1000 * np.median(single):.1f}",
            "99th percentile (ms)": f"{1000 * np.quantile(single, 0.99):.1f}",
            "Lists of 1,000 (reviews/s)": f"{(len(new) - SINGLES) / lists.sum():,.0f}",
            "First start (s)": f"{first:.1f}",
            "Restart after a kill (s)": f"{server.seconds:.1f}",
        }


def run(lab: Lab) -> dict[str, Rows]:
    table = pd.read_csv(lab.table("YelpZip", SEEDS[0])).drop(columns="split").sort_values("date", ignore_index=True)
    table, cut = table.assign(review_id=table.index.map("r{}".format)), len(table) - SINGLES - LISTS * LIST
    new, names = table[cut:].drop(columns="label"), ("history.csv", "week.csv", "thousand.csv", "scores.csv", "a.state")
    history, week_file, thousand, scores, state = (lab.scratch / name for name in names)
    week = new[pd.to_datetime(new.date) < pd.Timestamp(new.date.iloc[0]) + pd.Timedelta("7D")]
    for part, path in ((table[:cut], history), (week, week_file), (new[:1000], thousand)):
        part.to_csv(path, index=False)
    found, detector = lab.folder(), lab.folder()
    process("fairfront", "search", f"data.path={history}", f"out={found}")
    process("fairfront", "select", f"run={found}", f"out={detector}")

    def copies(count: int) -> Path:
        """Disjoint copies of the history, of which the first keeps its ids."""
        ids = "user_id + n * 1000000 AS user_id, product_id + n * 1000000 AS product_id, "
        ids += "review_id || '-' || n AS review_id"
        query = f"SELECT * EXCLUDE n REPLACE ({ids}) FROM read_csv('{history}'), range({count}) AS copies(n)"
        duckdb.sql(query).write_csv(str(path := lab.scratch / f"copies{count}.csv"))
        return path

    def score(path: Path, earlier: object, *words: str) -> tuple[float, float]:
        keys = [f"model={detector}", f"data.path={path}", f"history={earlier}", f"out={scores}", "overwrite=true"]
        return process("fairfront", "score", *keys, *words)

    score(history, "none", f"save_state={state}")
    timed = {
        "1,000 reviews, with YelpZip as history": min(score(thousand, history) for _ in range(5)),
        "1,000 reviews, with its saved state": min(score(thousand, state) for _ in range(5)),
        f"{35 * cut / 1e6:.1f} million reviews": score(copies(35), "none"),
    }
    score(week_file, history)
    expected, replays, speeds, tenfold = pd.read_csv(scores).score.to_numpy(), [], [], copies(10)
    for kind in ["SQLite", *["PostgreSQL"] * ("FAIRFRONT_POSTGRES" in os.environ)]:
        with new_store(lab, kind) as store:
            replays.append({"Store": kind} | replay(detector, history, store, week.to_dict("records"), expected))
        for size, path in (("YelpZip", history), ("10 x YelpZip", tenfold)):
            with new_store(lab, kind) as store:
                speeds.append({"Store": kind, "History": size} | speed(detector, path, store, new.to_dict("records")))
    scoring = [{"`score`": name, "Seconds": f"{s:.2f}", "Peak GiB": f"{g:.2f}"} for name, (s, g) in timed.items()]
    return {"score": scoring, "serve": speeds, "replay": replays}

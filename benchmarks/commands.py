"""Every command, from the shell and from Python, on 1,000 reviews and on ten times YelpZip."""

import json
import socket
import subprocess
import sys
import time
import urllib.error
import urllib.request
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

import duckdb
import pandas as pd

import fairfront
from benchmarks.harness import SEEDS, Lab, Rows, process

Timing = tuple[str, list[object], Callable[[], object] | None]  # a label, the shell's words, and the call in Python


def run(lab: Lab) -> dict[str, Rows]:
    rows: dict[str, dict[str, object]] = {}
    for size, path in {"1,000": _table(lab, 1, 1000), "10 x YelpZip": _table(lab, 10, None)}.items():
        for label, shell, python in measure(lab, path):
            row = rows.setdefault(label, {"": f"`{label}`"})
            row.update({f"{size}, shell": shell, f"{size}, Python": python})
    return {"commands": list(rows.values())}


def measure(lab: Lab, path: Path) -> Iterator[tuple[str, str, str]]:
    """The shell's time is the whole process. Python's starts from a frame, with the imports done."""
    detector = lab.folder()
    fairfront.train(steps=1, data={"size": 1000}, out=lab.folder())
    for label, words, call in _timings(lab, path, detector):
        yield label, f"{process('fairfront', *words)[0]:.2f}", _timed(call) if call else ""
    yield "serve", _until_healthy(f"model={detector}", f"history={path}", f"store={lab.folder()}.db"), ""


def _timings(lab: Lab, path: Path, detector: Path) -> Iterator[Timing]:
    def out(suffix: str = "") -> str:
        return f"out={lab.folder()}{suffix}"

    frame, data, run, scores = pd.read_csv(path), f"data.path={path}", lab.folder(), f"{lab.folder()}.parquet"
    yield "--help", ["--help"], None
    yield "search", ["search", data, f"out={run}"], lambda: fairfront.search(frame, out=lab.folder())
    yield "select", ["select", f"run={run}", f"out={detector}"], lambda: fairfront.Front(run).select()
    score, loaded = ["score", f"model={detector}", data, "history=none"], fairfront.Detector.load(detector)
    yield "score", [*score, f"out={scores}"], lambda: loaded.score(frame, "none")
    yield "score explain=true", [*score, "explain=true", out(".csv")], lambda: loaded.score(frame, "none", explain=True)
    scored = pd.read_parquet(scores)
    draw = ["sample", f"data.path={scores}", "size=200", out(".csv")]
    yield "sample", draw, lambda: fairfront.sample(scored, size=200)
    scored.assign(label=frame.label).to_parquet(judged := f"{lab.folder()}.parquet")
    yield "audit", ["audit", f"data.path={judged}", out()], lambda: fairfront.audit(scored.assign(label=frame.label))
    yield "certify", ["certify", data, out()], lambda: fairfront.certify(frame)
    yield "train", ["train", data, out()], lambda: fairfront.train(frame, out=lab.folder())
    yield "sweep generations=2", ["sweep", "generations=2", data, out()], None
    replay = ["backtest", "periods=2", data, out()]
    yield "backtest periods=2", replay, lambda: fairfront.backtest(frame, periods=2, out=lab.folder())
    yield "report", ["report", f"run={run}", out()], None


def _table(lab: Lab, copies: int, rows: int | None) -> Path:
    """YelpZip with no given split. The small table holds some reviewers' reviews, so that both groups are in it."""
    whole, path = duckdb.read_csv(str(lab.table("YelpZip", SEEDS[1], copies))), Path(f"{lab.folder()}.csv")
    kept = whole.order("user_id").limit(rows) if rows else whole
    kept.project("* EXCLUDE (split)").write_csv(str(path))
    return path


def _timed(work: Callable[[], object]) -> str:
    start = time.perf_counter()
    with warnings.catch_warnings(action="ignore", category=fairfront.FairfrontWarning):
        work()
    return f"{time.perf_counter() - start:.2f}"


def _until_healthy(*words: str) -> str:
    """From the start of `serve`, with a new store, to its first answer."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    start, local = time.perf_counter(), urllib.request.build_opener(urllib.request.ProxyHandler({}))
    command = [sys.executable, "-m", "fairfront", "serve", f"port={port}", *words]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None:
                try:
                    json.load(local.open(f"http://127.0.0.1:{port}/health"))
                    return f"{time.perf_counter() - start:.2f}"
                except urllib.error.URLError:
                    time.sleep(0.02)
            raise RuntimeError(f"serve ended with status {server.returncode}")
        finally:
            server.terminate()

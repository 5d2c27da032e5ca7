"""Every command, strategy and model, from the command line and from Python, on a small and a large table."""

import time
from collections.abc import Callable
from pathlib import Path

import pandas as pd

import fairfront
from benchmarks.harness import SEEDS, Lab, Rows, engine, process
from fairfront.api.searching import certify_for

SIZES = ("YelpChi", "YelpZip")


def run(lab: Lab) -> dict[str, Rows]:
    commands: dict[str, dict[str, object]] = {}
    steps: dict[str, dict[str, object]] = {}
    for name in SIZES:
        path = lab.table(name, SEEDS[1])
        for command, (shell, python) in _commands(lab, path).items():
            commands.setdefault(command, {"": f"`{command}`"}).update(
                {f"{name}, shell": shell, f"{name}, Python": python}
            )
        trials = [{"strategy": s} for s in ("mgd", "weighted", "constrained", "adversarial", "predictor_corrector")]
        for keys in (*trials, *({"model": m} for m in ("paper", "gcn", "sage", "gat"))):
            made, count = engine("train", path, **keys), 1 if keys.get("model") in ("gcn", "sage", "gat") else 28
            start = made.bench.warm_start(0 if count == 1 else 50)
            made.bench.meter.reset()
            made.bench.fit(start, made.strategy, count)
            label = " ".join(f"`{key}={value}`" for key, value in keys.items())
            steps.setdefault(label, {"": label})[name] = (
                f"{1000 * made.bench.meter.seconds / made.bench.meter.steps:,.0f} ms"
            )
        commands.setdefault("certificate", {"": "the certificate, loading aside"})[f"{name}, Python"] = _timed(
            lambda d=made.bench.dataset: certify_for(d, ["di", "efpr", "efnr", "xndcg"], 2)
        )
    return {"commands": list(commands.values()), "steps": list(steps.values())}


def _commands(lab: Lab, path: Path) -> dict[str, tuple[str, str]]:
    def shell(*words: object) -> str:
        return f"{process('fairfront', *words)[0]:.2f} s"

    frame, data = pd.read_csv(path), f"data.path={path}"
    run, chosen = lab.folder(), lab.folder()
    times = {"search": (shell("search", data, f"out={run}"), _timed(lambda: fairfront.search(frame, out=lab.folder())))}
    times["select"] = (
        shell("select", f"run={run}", "limits.efpr=0.05", f"out={chosen}"),
        _timed(lambda: fairfront.Front(run).select(efpr=0.05)),
    )
    detector = fairfront.Detector.load(chosen)
    for key, explain in (("score", False), ("score explain=true", True)):
        times[key] = (
            shell(*key.split(), f"model={chosen}", data, f"out={lab.folder()}.csv"),
            _timed(lambda e=explain: detector.score(frame, explain=e)),
        )
    times["certify"] = shell("certify", data, f"out={lab.folder()}"), _timed(lambda: fairfront.certify(frame))
    times["audit"] = (
        shell("audit", data, "data.columns.score=rating", f"out={lab.folder()}"),
        _timed(lambda: fairfront.audit(frame, data={"columns": {"score": "rating"}})),
    )
    times["train"] = (
        shell("train", data, f"out={lab.folder()}"),
        _timed(lambda: fairfront.train(frame, out=lab.folder())),
    )
    times["sweep generations=2"] = shell("sweep", "generations=2", data, f"out={lab.folder()}"), ""
    times["report"] = shell("report", f"run={run}", f"out={lab.folder()}"), ""
    times["--help"] = shell("--help"), ""
    return times


def _timed(work: Callable[[], object]) -> str:
    start = time.perf_counter()
    work()
    return f"{time.perf_counter() - start:.2f} s"

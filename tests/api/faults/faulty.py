"""A strategy from outside the package that fails on request, in whichever process runs it."""

import errno
import json
import os
import signal
from dataclasses import dataclass, replace
from pathlib import Path

from hydra.core.hydra_config import HydraConfig

from fairfront.strategies import Weighted


@dataclass(kw_only=True)
class Faulty(Weighted):
    """`plan` is a JSON file of {job or "*": fault}. Each job that trains adds its id to a log beside that file."""

    plan: str

    def step(self, problem):
        step, plan = super().step(problem), Path(self.plan)
        job = Path(HydraConfig.get().runtime.output_dir).name if HydraConfig.initialized() else "*"
        if problem.step == 0:
            with plan.with_suffix(".log").open("a") as log:
                print(job, file=log)
            return step
        faults = json.loads(plan.read_text())
        match faults.get(job, faults.get("*")):
            case "raise":
                raise RuntimeError("planted fault")
            case "missing":
                plan.with_name("absent").read_text()
            case "full":
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            case "nan":
                return replace(step, direction=step.direction * float("nan"))
            case "SIGKILL" | "SIGINT" as name:
                signal.raise_signal(signal.Signals[name])
        return step

"""Jobs that train nothing, so that their workers start quickly."""

import os
import signal
import time
from dataclasses import dataclass

from fairfront.api.application import run_application
from fairfront.api.jobs import Task
from fairfront.api.request import Request
from fairfront.files import write_json
from fairfront.front.jobs import result_path


@dataclass
class Toy(Task):
    faults: dict

    def work(self, job):
        if self.faults.get(job) == "die":
            os.kill(os.getpid(), signal.SIGKILL)
        if self.faults.get(job) == "kill the owner":
            os.kill(self.owner, signal.SIGKILL)
            time.sleep(600)
        slurm = sorted(name for name in os.environ if name.startswith("SLURM_"))
        write_json(result_path(self.folder, job), {"id": job, "error": None, "slurm": slurm})

    def run(self, count, *launcher):
        """Returns the jobs of each launch."""
        launches = []

        def launch(jobs):
            launches.append(jobs)
            overrides = (*launcher, f"+job={','.join(jobs)}")
            run_application(Request("report", overrides, {"hydra.sweep.dir": "a=b, é"}), self, ["--multirun"])

        self.see_through([str(job) for job in range(count)], launch)
        return launches

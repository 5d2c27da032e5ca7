"""`fairfront train -m`: one run for each combination of values, on any Hydra launcher."""

import sys
from dataclasses import dataclass, replace
from pathlib import Path

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig

from fairfront.api.config import GROUPS, Request
from fairfront.api.outputs import check_folder, make_folder
from fairfront.api.searching import run_search
from fairfront.api.settings import SearchSettings
from fairfront.api.sweeping import multirun
from fairfront.cli.arguments import with_override
from fairfront.cli.terminal import figure, say, table
from fairfront.errors import FairfrontError, InputError
from fairfront.front.run import Run
from fairfront.options import typed


@dataclass(frozen=True)
class _Cell:
    request: Request
    folder: Path

    def __call__(self, _: DictConfig) -> str | FairfrontError:
        """Train one combination into a numbered folder. A failure costs only itself."""
        hydra, request = HydraConfig.get(), replace(self.request, hydra=())
        for override in hydra.overrides.task:
            request = with_override(request, override)
        if request.config_dir:
            sys.path.append(request.config_dir)
        try:
            return str(run_search(request.updated({"out": self.folder / str(hydra.job.num)})).folder.path)
        except FairfrontError as error:
            return error


def run_grid(request: Request, grid: list[str]) -> None:
    swept = [word.lstrip("+") for word in grid]
    out = request.values.get("out")
    if not any(word.partition("=")[0] in GROUPS["train"] for word in swept):
        typed(SearchSettings, request.compose())
    check_folder(out, reuse=request.values.get("resume") is True, remedy="resume=true to carry on its runs")
    folder = make_folder(out, "train")
    overrides = [word if word.partition("=")[0] in GROUPS["train"] else f"++{word}" for word in swept]
    batches = multirun(request, _Cell(request, folder.absolute()), overrides, folder / "hydra")
    jobs = [(" ".join(o.lstrip("+") for o in job.overrides), job.return_value) for batch in batches for job in batch]
    done = [(name, Run(result)) for name, result in jobs if isinstance(result, str)]
    names = ("recall", "ndcg", "di", "efpr", "efnr", "xndcg")
    rows = [[run.folder.path.name, name, *(figure(run.models[0].validation[n]) for n in names)] for name, run in done]
    table(f"Validation figures of each run in {folder}, at its own threshold", ["run", "keys", *names], rows, text=2)
    failed = [(name, result) for name, result in jobs if not isinstance(result, str)]
    for name, error in failed:
        say(f"{name} failed: {error}", "yellow")
    if failed:
        kind = InputError if all(isinstance(error, InputError) for _, error in failed) else FairfrontError
        raise kind(f"{len(failed)} of {len(jobs)} runs failed.")

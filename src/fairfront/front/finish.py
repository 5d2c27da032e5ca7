"""From a method's candidates to a stored front."""

from dataclasses import dataclass, field, replace

from torch import Tensor

from fairfront.errors import InputError
from fairfront.files import write_arrays
from fairfront.front.judge import Judge
from fairfront.front.pareto import costs, efficient, hypervolume
from fairfront.front.run import Blueprint, Failure, Folder, Summary
from fairfront.models.heads import Trunk
from fairfront.training.workbench import Workbench


@dataclass(frozen=True)
class Candidates:
    bench: Workbench  # whose network the weights belong to
    weights: Tensor  # (models, size)
    ids: list[str] | None = None
    parents: list[str | None] | None = None
    trunk: Trunk | None = None
    failures: list[Failure] = field(default_factory=list)
    warm_start: dict[str, float] | None = None  # set by `train`, which lists its one model however poor it is


def finish(found: Candidates, folder: Folder, method: str, model: dict) -> Summary:
    """Keep the efficient candidates, and store all that `select` needs except the summary, which is returned."""
    bench, names = found.bench, list(found.bench.objectives)
    seconds, judge = bench.meter.seconds, Judge(bench)
    bench.progress("measuring", 0, 3)
    entries = judge.validate(found.ids or [f"m{i:03}" for i in range(len(found.weights))], found.weights)
    kept = [0]
    if found.warm_start is None:
        useful = [i for i, entry in enumerate(entries) if judge.beats_chance(entry)]
        if not useful:
            raise InputError(
                f"No model beat chance on the {len(bench.dataset.validation.rows):,} labelled validation rows, "
                "so there is no front: add labelled rows, or features that tell spam apart."
            )
        kept = [useful[i] for i in efficient(costs([entries[i].validation for i in useful], names))]
        seconds = bench.meter.seconds
    weights = found.weights[kept]
    entries = [
        replace(entries[i], parent=found.parents[i] if found.parents else None, stationarity=figure)
        for i, figure in zip(kept, bench.stationarity(weights), strict=True)
    ]
    bench.progress("measuring", 1, 3)
    entries = judge.test(entries, weights)
    bench.progress("measuring", 2, 3)
    write_arrays(folder.grounds, dict(zip((e.id for e in entries), judge.grounds(entries, weights), strict=True)))
    write_arrays(folder.blueprint, Blueprint(bench.dataset.recipe, model, vars(found.trunk) if found.trunk else None))
    for entry, member in zip(entries, weights.cpu().numpy(), strict=True):
        folder.write_weights(entry.id, member)
    bench.progress("measuring", 3, 3)
    volumes = {part: hypervolume([getattr(e, part) for e in entries], names) for part in ("validation", "test")}
    if found.parents is None:
        bench.dashboard.log_front(
            names, [[e.validation[n] for n in names] for e in entries], volumes["validation"] or 0, bench.meter.steps
        )
    return Summary(
        names,
        bench.meter.steps,
        seconds,
        method,
        bench.seed,
        bench.budget,
        volumes,
        bench.dataset.profile,
        entries,
        found.warm_start,
        found.failures,
    )

"""A run's models at another budget than the one that it was searched with."""

from dataclasses import replace

import numpy as np

from fairfront.errors import InputError
from fairfront.front.run import Entry, Run, groups_of
from fairfront.measures.evidence import Evidence


def step_of(run: Run, budget: float | None, asked: str = "") -> int:
    """The stored step with the largest budget that is no more than `budget`. `asked` is how the user put it."""
    budgets = run.evidence.budgets
    if budget is None:
        return 0
    asked = asked or f"budget={budget:g}"
    within = np.where(budgets <= budget * (1 + 1e-9), budgets, 0)
    if len(budgets) == 1 and not np.isclose(budget, budgets[0], rtol=1e-3):
        raise InputError(
            f"{asked} needs counts that this run, from an earlier fairfront, does not hold. "
            f"It has figures for a budget of {budgets[0]:.4g} only: search again."
        )
    if len(budgets) > 1 and not within.any():
        raise InputError(f"{asked} is under {np.nanmin(budgets):g} of all rows, the least that a run has figures for.")
    return int(within.argmax())


def models_at(run: Run, evidence: Evidence, step: int) -> list[Entry]:
    """With the thresholds and figures of one step. Only a plug-in could give its own figure there, so that is None."""
    if step == 0 and evidence is run.evidence:
        return run.models
    groups, unknown = groups_of(run.summary.data), dict.fromkeys(run.summary.plugins)
    models = [
        replace(m, threshold=float(threshold), validation=m.validation | unknown, test=m.test | unknown)
        for m, threshold in zip(run.models, evidence.thresholds[:, step], strict=True)
    ]
    for part in ("validation", "test"):
        tallies = evidence.confusion(part, [step], groups).tallies()
        models = [
            model.with_figures(part, {name: tally.value[i, 0] for name, tally in tallies.items()}, groups)
            for i, model in enumerate(models)
        ]
    return models

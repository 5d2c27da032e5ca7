"""What to change when no model meets the limits."""

from collections.abc import Mapping

import numpy as np

from fairfront.front.limits import Limitable, Limits, passing, relaxations, tabulate_bounds
from fairfront.front.run import Run, groups_of
from fairfront.measures.evidence import Bounds


def advise(run: Run, table: Mapping[str, Limitable], limits: Limits, confidence: float | None, step: int) -> str:
    lines = ["No model meets the limits" + (f" with {100 * confidence:g}% confidence." if confidence else ".")]
    for change in relaxations(table, limits):
        relaxed = " ".join(f"limits.{name}={limit:g}" for name, limit in change.items())
        if len(change) > 1:
            lines.append(f"The limits bind together, and relaxing one is not enough. These can be met: {relaxed}")
            continue
        ((name, limit),) = change.items()
        others = " with the other limits as they are" * (len(limits) > 1)
        lines.append(f"limits.{name}={limits[name]:g} binds: the tightest that can be met{others} is {limit:g}.")
    if "precision" in limits and len(run.evidence.budgets) > 1:
        budget = _budget_for(run, limits, confidence, step)
        lines.append(
            f"Flagging less would do: these limits can be met with budget={budget:g}"
            if budget
            else "No smaller budget meets these limits either."
        )
    plain = {name: Limitable(column.measure, column.value, column.value) for name, column in table.items()}
    if close := passing(plain, limits):
        room = {name: np.abs(table[name].bound - table[name].value)[close] for name in limits}
        margins = ", ".join(f"{np.median(own):.3f} for {name}" for name, own in room.items())
        cause = "too little data" + ", or drift between periods" * run.evidence.drifts
        lines.append(
            f"The cause is {cause}: {len(close)} of {len(run.models)} models meet the limits on validation rows, but "
            f"the margin of error is about {margins}. "
            "Add labels, lower the confidence, or set confidence=null to trust the figures."
        )
    else:
        lines.append(
            "The cause is the models, not the amount of data: at this budget no model found comes close, "
            "even on its validation figures."
        )
    return "\n".join(lines)


def _budget_for(run: Run, limits: Limits, confidence: float | None, step: int) -> float | None:
    """The largest budget under the present one at which a model meets all the limits."""
    evidence = run.evidence
    if any(name in run.summary.plugins for name in limits):
        return None
    present = run.summary.budget if np.isnan(evidence.budgets[step]) else evidence.budgets[step]
    steps = np.flatnonzero(evidence.budgets[1:] < present) + 1
    if not len(steps):
        return None
    table = tabulate_bounds(run, Bounds(evidence, groups_of(run.summary.data), steps), confidence, list(limits))
    met = np.all([measure.sign * (limits[name] - bound) >= 0 for name, (measure, bound) in table.items()], 0).any(0)
    return float(evidence.budgets[steps[met][-1]]) if met.any() else None

"""The audit of a table, from its parts."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Literal

import msgspec
import numpy as np

from fairfront.auditing.decisions import TrafficOptions
from fairfront.auditing.figures import measure_traffic
from fairfront.auditing.periods import measure_periods, split_periods
from fairfront.auditing.promise import check_promise
from fairfront.auditing.result import Audit
from fairfront.auditing.traffic import Promised, Traffic, open_traffic
from fairfront.data.groups import too_small
from fairfront.data.labels import CAVEATS
from fairfront.measures import Figures, Groups, threshold_at

if TYPE_CHECKING:  # an audit without a detector does not pay for importing one
    from fairfront.front.selection import Description

_BUDGETS = (0.25, 0.5, 0.75, 1, 1.5, 2, 3)  # as multiples of the audited one


@dataclass(frozen=True, kw_only=True)
class AuditOptions(TrafficOptions):
    by: Literal["week", "month"] | None
    resamples: Annotated[int, msgspec.Meta(ge=10, le=20_000)]


def audit_table(
    data: object,
    options: AuditOptions,
    detector: "Description | None" = None,
    columns: Mapping[str, str] | None = None,
    name: str | None = None,
) -> Audit:
    """Given flags are audited as they are, unless a budget or a threshold asks for new ones.

    `columns` are the names that the detector's training table gave the roles, and `name` is what a store calls it.
    """
    promised = (
        Promised(columns or {}, Groups(list(detector.data.counts["train"]), detector.data.factors), name)
        if detector
        else None
    )
    with open_traffic(data, options, promised, dated=bool(options.by)) as scored:
        traffic, notes = scored.traffic, list(scored.notes)
    precision = options.confidence, options.resamples, options.seed
    measured, spans, periods = measure_traffic(traffic, *precision), {"all rows": traffic}, []
    if options.by:
        periods = measure_periods(traffic, options.by, options.confidence, options.seed)
        if undated := len(traffic.flags) - sum(period.rows for period in periods):
            notes.append(f"{undated:,} rows have no date, and are in no {options.by}.")
        if detector and len(periods) > 1:  # a long good past would hide a recent failure
            spans |= _latest(traffic, options.by, options.seed)
    if scored.kind not in CAVEATS:
        notes += too_small({g: {n: int(f[n] or 0) for n in ("spam", "genuine")} for g, f in measured.groups.items()})
    biased = scored.biased_labels
    return Audit(
        **vars(measured),
        source=scored.table.name,
        rows=len(traffic.flags),
        columns=scored.columns,
        labels=scored.kind,
        caveat=CAVEATS.get(scored.kind),
        labelled_only=None if biased is None else measure_traffic(_labelled(traffic, biased), *precision),
        threshold=scored.threshold,
        budgets=_budgets(traffic),
        by=options.by,
        periods=periods,
        detector=detector.id if detector else None,
        promise=check_promise(detector, spans, *precision) if detector else [],
        confidence=options.confidence,
        resamples=options.resamples,
        notes=notes,
    )


def _latest(traffic: Traffic, by: str, seed: int) -> dict[str, Traffic]:
    """The last period, with the one before if it has only just begun."""
    (before, _, earlier), (start, _, rows) = split_periods(traffic, by)[-2:]
    if 2 * len(rows) < len(earlier):
        start, rows = before, np.concatenate([earlier, rows])
    return {f"the rows since {start}": traffic.period(rows, seed)}


def _labelled(traffic: Traffic, labels: np.ndarray) -> Traffic:
    return replace(traffic, labels=labels, weights=None).take(labels >= 0)


def _budgets(traffic: Traffic) -> list[Figures]:
    if (scores := traffic.scores) is None:
        return []
    spent, curve = float(np.average(traffic.flags, weights=traffic.stands_for)), []
    for budget in (share for k in _BUDGETS if 0 < (share := k * spent) < 1):
        flags = scores > threshold_at(scores, budget, traffic.stands_for)
        curve.append({"budget": budget, **measure_traffic(replace(traffic, flags=flags), None).measures})
    return curve

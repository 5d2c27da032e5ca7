"""Whether a detector still does what it promised."""

from typing import TYPE_CHECKING

from fairfront.auditing.figures import measure_traffic
from fairfront.auditing.result import Check, Interval, Measured
from fairfront.auditing.traffic import Traffic

if TYPE_CHECKING:
    from fairfront.front.selection import Description

_LEEWAY = 1.25  # a figure with no limit may differ from its promise by this factor, or as far as its bounds if wider


def check_promise(
    detector: "Description", spans: dict[str, Traffic], confidence: float, resamples: int, seed: int
) -> list[Check]:
    """The share flagged, the recall and every limit, on each span.

    The intervals are widened for the number of checks, so a detector that keeps its word is called broken by any of
    them with chance under 1 - `confidence`.
    """
    terms, checks = _terms(detector), []
    level = 1 - (1 - confidence) / (len(terms) * len(spans))
    ranked = any(not detector.measures[name].on_flags for name in terms)
    for span, traffic in spans.items():
        measured = measure_traffic(traffic, level, resamples if ranked else 0, seed)
        same_groups = set(traffic.groups.names) <= set(detector.groups["validation"])
        for name, (promised, allowed) in terms.items():
            by_group = name == "group_recall" or detector.measures[name].figure is not None
            value, interval = _figure(measured, name) if same_groups or not by_group else (None, (None, None))
            verdict = _verdict(value, interval, allowed)
            checks.append(
                Check(
                    name=name,
                    span=span,
                    promised=promised,
                    allowed=allowed,
                    measured=value,
                    interval=interval,
                    verdict=verdict,
                )
            )
    return checks


def _terms(detector: "Description") -> dict[str, tuple[float, Interval]]:
    """What was promised of each figure, and the range in which it counts as kept."""
    share = detector.validation["flag_rate"] or detector.budget
    ends = (share / _LEEWAY, min(1, share * _LEEWAY), *(detector.flag_range or ()))
    terms: dict[str, tuple[float, Interval]] = {"flag_rate": (share, (min(ends), max(ends)))}
    # A detector that had only selected labels to go by promised no recall.
    if detector.data.certifies and (recall := detector.validation["recall"]):
        bound = detector.worst.get("recall")
        terms["recall"] = recall, (min(recall if bound is None else bound, recall / _LEEWAY), None)
    for name, limit in detector.limits.items():
        terms[name] = limit, (None, limit) if detector.measures[name].sign > 0 else (limit, None)
    return terms


def _figure(measured: Measured, name: str) -> tuple[float | None, Interval]:
    if name != "group_recall" and not name.startswith("recall_of."):
        return measured.measures.get(name), measured.intervals.get(name, (None, None))
    recalls = [
        (figures["recall"], *measured.group_intervals[group]["recall"])
        for group, figures in measured.groups.items()
        if name in ("group_recall", f"recall_of.{group}") and figures["recall"] is not None
    ]
    if not recalls:
        return None, (None, None)
    value, low, high = map(min, zip(*recalls, strict=True))
    return value, (low, high)


def _verdict(value: float | None, interval: Interval, allowed: Interval) -> str:
    (low, high), (least, most) = interval, allowed
    if value is None or low is None or high is None:
        return "unchecked"
    if least is not None and value < least:
        return "broken" if high < least else "unsure"
    if most is not None and value > most:
        return "broken" if low > most else "unsure"
    return "holds"

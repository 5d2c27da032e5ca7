"""What `/metrics` reports. Counters start from zero with the process, as Prometheus expects."""

from collections import Counter as Counts
from collections.abc import Sequence

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest

from fairfront.detector import StoredDetector

EVERYONE = "(all)"
_SECONDS = (0.001, 0.002, 0.003, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5)


class Metrics:
    def __init__(self, detector: StoredDetector) -> None:
        self._registry = registry = CollectorRegistry()
        self.seconds = Histogram(
            "fairfront_request_seconds", "Time to answer", ["route", "status"], registry=registry, buckets=_SECONDS
        )
        self.late = Counter("fairfront_late_reviews", "Reviews that came after a later one", registry=registry)
        self._reviews = Counter("fairfront_reviews", "Reviews scored, without retries", ["group"], registry=registry)
        self._flags = Counter("fairfront_flags", "Reviews flagged", ["group"], registry=registry)
        self._rate = Gauge("fairfront_flag_rate", "Share flagged since the start", ["group"], registry=registry)
        self._seen: Counts[tuple[str, bool]] = Counts()
        promised = Gauge("fairfront_promised_flag_rate", "Share that was promised", ["group"], registry=registry)
        rates = {name: figures.get("flag_rate") for name, figures in detector.description.groups["validation"].items()}
        for name, rate in (rates | {EVERYONE: detector.description.promised}).items():
            promised.labels(name).set(float("nan") if rate is None else rate)
        self._promised = set(rates)

    def count(self, groups: Sequence[str], flags: Sequence[bool]) -> None:
        for (name, flag), count in Counts(zip(groups, flags, strict=True)).items():
            # Clients choose the values of a group column, and each new name would be a series for good.
            name = name if name in self._promised else "(other)"
            self._reviews.labels(name).inc(count)
            self._flags.labels(name).inc(count * flag)
            for group in (name, EVERYONE):
                self._seen[group, flag] += count
                flagged = self._seen[group, True]
                self._rate.labels(group).set(flagged / (flagged + self._seen[group, False]))

    def text(self) -> bytes:
        return generate_latest(self._registry)

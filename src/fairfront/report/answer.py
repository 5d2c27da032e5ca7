"""What a policy owner asks of a detector: who is wrongly flagged, how much spam gets through, and how sure that is."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fairfront.data.profile import Profile
from fairfront.front.run import Entry, Run, Summary, groups_of
from fairfront.measures import MEASURES, Figures, Measure
from fairfront.report.words import Card, amount, at_worst, counted, named, percent, phrase

PER = 10_000
_LISTED = 4  # groups with a line of their own in the ledger


@dataclass(frozen=True)
class Answer:
    headline: str
    lead: str
    cards: list[Card]
    worst_off: str


@dataclass(frozen=True)
class Question:
    """Detectors are set against `before`: what the team runs today, or else the one that catches most spam."""

    run: Run
    before: Entry
    goal: str = "recall"  # what `before` is best at, if it is one of the run's

    @property
    def summary(self) -> Summary:
        return self.run.summary

    @cached_property
    def factor(self) -> str | None:
        """Groups that are intersections are many, so the answer then speaks of the levels of one factor."""
        return self.gap.factor or next(iter(self.before.levels.get("validation", {})), None)

    @cached_property
    def mix(self) -> dict[str, dict[str, float]]:
        """Each group's honest and spam rows, in every `PER` rows."""
        data, groups = self.summary.data, groups_of(self.summary.data)
        labelled = np.array([[own["genuine"], own["spam"]] for own in data.counts["validation"].values()])
        shares = self.run.shares("validation") if data.certifies else labelled / labelled.sum()
        shares = PER * groups.membership[groups.spans[self.factor]] @ shares
        levels = zip(groups.levels(self.factor), shares.tolist(), strict=True)
        return {level: {"genuine": genuine, "spam": spam} for level, (genuine, spam) in levels}

    @cached_property
    def groups(self) -> list[str]:
        """Those with the highest rate of false alarms `before` come first."""
        return sorted(self.mix, key=lambda group: -(self.fpr(self.before, group) or 0))

    @cached_property
    def gap(self) -> Measure:
        gaps = [axis for axis in self.summary.axes if axis.gap]
        return min(gaps, key=lambda gap: gap.figure != "fpr", default=MEASURES["efpr"])

    @property
    def scope(self) -> str:
        data = self.summary.data
        return f"{PER:,} {'' if data.certifies else 'labelled '}{data.unit}s"

    def fpr(self, model: Entry, group: str) -> float | None:
        return (model.levels["validation"][self.factor] if self.factor else model.groups["validation"])[group]["fpr"]

    def alarms(self, model: Entry, group: str) -> int:
        return round(self.mix[group]["genuine"] * (self.fpr(model, group) or 0))

    def spam(self, share: float | None) -> int:
        return round(sum(own["spam"] for own in self.mix.values()) * (share or 0))

    def missed(self, model: Entry) -> int:
        return self.spam(1) - self.spam(model.validation["recall"])

    def ledger(
        self, model: Entry, fprs: Mapping[str, list[float]] | None = None, recall: list[float] | None = None
    ) -> dict[str, str]:
        """Counts in every `PER` rows, with the ranges that intervals of each group's fpr and of the recall give."""

        def line(count: int, ends: list[float]) -> str:
            known = ends and all(end == end for end in ends)
            return f"{count:,}" + (f"\n{min(ends):,.0f} to {max(ends):,.0f}" if known else "")

        lines, listed = {}, _LISTED + (len(self.groups) == _LISTED + 1)
        for group in self.groups[:listed]:
            ends = [self.mix[group]["genuine"] * end for end in (fprs[group] if fprs else ())]
            lines[f"False alarms: {group}"] = line(self.alarms(model, group), ends)
        if others := self.groups[listed:]:
            lines[f"False alarms: {len(others)} other groups"] = line(
                sum(self.alarms(model, group) for group in others), []
            )
        caught = [self.spam(1) * end for end in recall or ()]
        return lines | {
            "Spam caught": line(self.spam(model.validation["recall"]), caught),
            "Spam let through": line(self.missed(model), [self.spam(1) - end for end in caught]),
        }

    def answer(self, model: Entry, worst: Figures, confidence: float | None) -> Answer:
        """`worst` holds the model's bounds at that confidence."""
        group, unit = self.groups[0], self.summary.data.unit
        alarms, missed = self.alarms(model, group), self.missed(model)
        was, more = self.alarms(self.before, group), missed - self.missed(self.before)
        who = "today's detector" if model is self.summary.baseline else f"detector {model.id}"
        start = f"In every {self.scope}, {who} wrongly flags {counted(alarms, 'honest one')} from {named(group)}"
        alone = model.id == self.before.id
        if alone:
            headline, lead = f"{start}, and lets {counted(missed, f'spam {unit}')} through.", self._about_before()
        else:
            through = f"{abs(more):,} {'more' if more > 0 else 'fewer'} spam {unit}{'s' * (abs(more) != 1)}"
            headline = (
                f"{start}{f' instead of {was:,}' if was != alarms else ''}, "
                f"and lets {through if more else 'no more spam'} through."
            )
            lead = f"That is against {self.rival}. {self._about_others(model)}"

        def share(read: Entry) -> tuple[str, str]:
            return percent(self.fpr(read, group)), percent(read.validation["recall"])

        against = ("", "") if alone else [f", against {s} for {self._short_rival}" for s in share(self.before)]
        cards = [
            Card(
                f"False alarms: {group}",
                f"{alarms:,}",
                f"in {self.scope}",
                f"{share(model)[0]} of the group's honest {unit}s are flagged{against[0]}.",
            ),
            Card("Spam let through", f"{missed:,}", f"in {self.scope}", f"{share(model)[1]} is caught{against[1]}."),
            self._sureness(model, worst, confidence),
        ]
        return Answer(headline, lead.strip(), cards, worst_off(model.groups["validation"], unit))

    @property
    def rival(self) -> str:
        if self.before is self.summary.baseline:
            return f"the detector that you run today, which flags {percent(self.before.validation['flag_rate'])}"
        return f"{self.before.id}, the detector that {self._merit}"

    @property
    def _merit(self) -> str:
        return (
            "catches most spam" if self.goal == "recall" else f"has the best {phrase(self.summary.measures[self.goal])}"
        )

    @property
    def _short_rival(self) -> str:
        return "today's detector" if self.before is self.summary.baseline else self.before.id

    def _about_before(self) -> str:
        count = len(self.summary.models)
        return f"Of the {count} detectors found, it {self._merit}." * (
            count > 1 and self.before is not self.summary.baseline
        )

    def _about_others(self, model: Entry) -> str:
        others = self.groups[1:]
        change = sum(self.alarms(model, group) - self.alarms(self.before, group) for group in others)
        whom = named(others[0]) if len(others) == 1 else "the other groups"
        return f"False alarms for {whom} {'rise' if change > 0 else 'fall'} by {abs(change):,}." if change else ""

    def _sureness(self, model: Entry, worst: Figures, confidence: float | None) -> Card:
        gap, recall = self.gap, MEASURES["recall"]
        if not self.summary.data.certifies:
            return Card("How sure", "Not known", "", "The labels do not stand for all traffic, so nothing is promised.")
        known = [m for m in (gap, recall) if (bound := worst.get(m.name)) is not None and bound == bound]
        tested = [amount(model.test[m.name], m) for m in known if model.test.get(m.name) is not None]
        check = f" The test rows gave {' and '.join(tested)}." if tested else ""
        if not confidence or not known:
            return Card("How sure", "No margin", "", "These figures allow nothing for error.")
        claims = ", and as sure that ".join(f"the {phrase(m)} is {at_worst(worst[m.name], m)}" for m in known)
        return Card("How sure", f"{100 * confidence:g}%", "sure that", f"{claims}.{check}")


def worst_off(groups: Mapping[str, Figures], unit: str) -> str:
    """The group whose honest rows are flagged most often, beside the one whose are least."""
    rates = {group: rate for group, own in groups.items() if (rate := own.get("fpr")) is not None}
    if len(rates) < 2:
        return ""
    top, *_, bottom = sorted(rates, key=rates.__getitem__, reverse=True)
    return (
        f"Worst off: {named(top)}, with {percent(rates[top])} of honest {unit}s flagged (fpr), "
        f"against {percent(rates[bottom])} for {named(bottom)}."
    )


def promise(data: Profile) -> str:
    """Which figures may be relied on, and for what."""
    if not data.certifies:
        return f"No figure that needs labels is a promise: each describes the labelled {data.unit}s only."
    rows = f"new {data.unit}s" if data.view == "live" else f"{data.unit}s like these, seen in hindsight"
    tested = any(sum(own.values()) for own in data.counts.get("test", {}).values())
    return (
        f"The validation figures are the promise for {rows}." + " Test figures decide nothing, and check it." * tested
    )


def cautions(summary: Summary) -> list[str]:
    """What nobody should read the figures without."""
    failed = f"{counted(len(summary.failures), 'job')} failed, so the front may be incomplete."
    return [*summary.data.caveats(), *summary.notes, *[failed] * bool(summary.failures)]


def spending(summary: Summary) -> str:
    if summary.threshold is not None:
        return f"flagging above a probability of {summary.threshold:g} (threshold)"
    return f"flagging {percent(summary.budget)} of {summary.data.unit}s (budget)"

"""What the routes do. Requests take turns, and each is checked whole before anything changes."""

import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np

from fairfront.data.groups import recode
from fairfront.data.ids import ids_of, read_ids
from fairfront.data.records import Records, mix
from fairfront.detector import StoredDetector
from fairfront.detector.history import check_spelling
from fairfront.detector.live import advance
from fairfront.detector.verdicts import Flagger
from fairfront.errors import InputError
from fairfront.serve.columns import ReviewColumns, plain, written
from fairfront.serve.fields import Fields, RequestError
from fairfront.serve.journal import Journal
from fairfront.serve.metrics import Metrics
from fairfront.tables import Table, Text, stamps_of

Item = dict[str, Any]
_DAY = 86400
_EASTMOST = 14 / 24  # days by which a local date can lead UTC
_KEPT = ("user_id", "product_id", "score", "flag", "group", "reasons", "action")


@dataclass(frozen=True)
class Leeway:
    """How far a stamp may lead. The state's clock never goes back, so one wrong stamp would make all others late."""

    ahead: float  # seconds, on this machine's clock
    jump: float  # days, on the latest review, unless the stamp is today's


class Service:
    def __init__(
        self, detector: StoredDetector, flagger: Flagger, columns: ReviewColumns, journal: Journal, leeway: Leeway
    ) -> None:
        self.detector, self.columns, self.metrics = detector, columns, Metrics(detector)
        self._flagger, self.journal, self._leeway, self._turn = flagger, journal, leeway, threading.Lock()
        self._name = detector.name

    def score(self, items: Sequence[Item]) -> list[Item]:
        if not items:
            return []
        records, fields = self.columns.of_request(items)
        self._check_groups(records)
        ids, users, products = _review_ids(records), plain(records.ids["user_id"]), plain(records.ids["product_id"])
        with self._turn:
            known, first = self.journal.store.find(ids, _KEPT), dict[str, int]()
            for row, name in enumerate(ids):
                stored = known.get(name)
                other = row if stored else first.setdefault(name, row)
                owner = (stored["user_id"], stored["product_id"]) if stored else (users[other], products[other])
                if owner != (users[row], products[row]):
                    raise RequestError(409, f"The review_id {name!r} belongs to another review. Give each its own.")
                if stored and stored["score"] is None:
                    raise RequestError(409, f"The review {name!r} is in the history, so it has no answer to repeat.")
            if first:
                known |= self._take_in(records, fields, ids, np.fromiter(first.values(), np.intp))
        return [self._answer(name, known[name]) for name in ids]

    def label(self, items: Sequence[Item]) -> int:
        """A verdict with no date was reached as of the latest review."""
        fields, names = self.columns.of_verdicts(items)
        if not all(fields.require(names.get("label", self.columns.fields["label"]), "") in item for item in items):
            raise InputError("A verdict has no label. Send 1 for spam, 0 for genuine, or null to take one back.")
        if not items:
            return 0
        empty = np.full(len(items), np.nan)
        review, user = (
            plain(read_ids(cast(Table, fields), names[role], role) if role in names else empty)
            for role in ("review_id", "user_id")
        )
        labels = fields.labels(names["label"]).tolist()
        days = fields.days(names["label_date"]) if "label_date" in names else empty
        weights = fields.numbers(names["weight"]) if "weight" in names else empty
        if (weights <= 0).any():
            raise fields.refuse(names["weight"], int(np.argmax(weights <= 0)), "which is not positive", "Correct it")
        with self._turn:
            clock, verdicts = self.journal.stream.clock, []
            dates = written(np.where(np.isnan(days) & np.isfinite(clock), clock, days))
            for row, (label, date, weight) in enumerate(zip(labels, dates, plain(weights), strict=True)):
                if not (review[row] or user[row]):
                    raise InputError(f"In {fields.where(row)}, there is neither a review_id nor a user_id. Send one.")
                values = {"label": label, "label_date": date} if label >= 0 else {"label": None, "label_date": None}
                values |= {} if weight is None else {"weight": weight}
                verdicts.append(("review_id", review[row], values) if review[row] else ("user_id", user[row], values))
            return self.journal.store.label(verdicts)

    def erase(self, user_id: str) -> int:
        """It returns once no snapshot or page of the database holds the reviewer. Scoring goes on meanwhile."""
        if not (name := plain(ids_of([user_id], "user_id", "user_id"))[0]) or "\0" in name:
            raise InputError("Name the reviewer, as in DELETE /reviewers/123.")
        with self._turn:
            erased = self.journal.erase(name)
            snapshot = self.journal.snapshot() if self.journal.store.contents().erased else None
        if snapshot:
            snapshot.result()
        self.journal.store.scrub()
        return erased

    def check(self) -> None:
        self.journal.store.contents()

    def close(self) -> None:
        with self._turn:
            self.journal.close()

    def _take_in(self, records: Records, fields: Fields, ids: list[str], rows: np.ndarray) -> dict[str, Item]:
        """Score and store new reviews. A late one is scored, and counts, as if it had the latest stamp so far."""
        journal, days = self.journal, records.values["date"]
        rows = rows[np.argsort(days[rows], kind="stable")]
        self._check_stamps(days[rows], journal.stream.clock, rows, fields)
        new = records if len(rows) == records.rows == 1 else records.take(rows)
        check_spelling(new, journal.stream)
        with journal.changing() as stream:
            counted = np.maximum(days[rows], stream.clock)
            timely = replace(new, values=new.values | {"date": counted})
            verdicts = advance(self._flagger, stream, timely, np.arange(new.rows), explain=True)
            cells: dict[str, Any] = self.columns.cells(new, counted, journal.arrived + 1) | {
                "review_id": [ids[row] for row in rows],
                "group": plain(verdicts.group),
                "score": verdicts.score.tolist(),
                "flag": verdicts.flag.astype(int).tolist(),
                "reasons": verdicts.reasons.tolist(),
                "action": plain(verdicts.action) if self.detector.description.tiers else [None] * new.rows,
                "detector": [self._name] * new.rows,
            }
            journal.append(cells)
        self.metrics.count(cells["group"], cells["flag"])
        self.metrics.late.inc(int((counted > days[rows]).sum()))
        journal.keep_tail_short()
        answers = (dict(zip(_KEPT, row, strict=True)) for row in zip(*(cells[name] for name in _KEPT), strict=True))
        return dict(zip(cells["review_id"], answers, strict=True))

    def _check_groups(self, records: Records) -> None:
        rule = self.columns.recipe.rule
        if rule.columns and len(records.groups) == len(rule.columns):
            group, names = rule.assign(records, dict.fromkeys(rule.bands, np.ones(records.rows)))
            if rule.aware:
                recode(group, names, self.columns.recipe.groups)

    def _check_stamps(self, days: np.ndarray, clock: float, rows: np.ndarray, fields: Fields) -> None:
        """`days` ascend."""
        now, leeway = time.time() / _DAY, self._leeway
        dates_only = not days[-1] % 1 and not (np.isfinite(clock) and clock % 1)
        before = np.maximum(np.append(clock, days[:-1]), clock)
        if days[-1] > now + max(leeway.ahead / _DAY, _EASTMOST * dates_only):
            at, problem = -1, "in the future. A stamp with no offset is in UTC; ahead= sets how far one may lead"
        elif (leaps := np.isfinite(before) & (days - before > leeway.jump) & (days < now - 1)).any():
            at = int(leaps.argmax())
            problem = f"{days[at] - before[at]:,.0f} days after the latest review. If that is right, raise jump="
        else:
            return
        raise InputError(f"In {fields.where(int(rows[at]))}, the date {stamps_of(days[[at]])[0]} is {problem}.")

    def _answer(self, review_id: str, stored: Item) -> Item:
        answer = {"review_id": review_id, "score": stored["score"], "flag": stored["flag"], "group": stored["group"]}
        answer["reasons"] = stored["reasons"].split("\n") if stored["reasons"] else []
        return answer | {"action": stored["action"]} if self.detector.description.tiers else answer


def _review_ids(records: Records) -> list[str]:
    """A review that has no id is named by its content, so that its retry is known too."""
    ids: list[Any] = plain(records.ids["review_id"]) if "review_id" in records.ids else [None] * records.rows
    if all(ids):
        return ids
    text = [] if records.text is None else [Text.of(records.text)]
    content = mix([records.content(), *records.groups.values(), *text], records.rows).tolist()
    return [name or f"auto-{key:016x}" for name, key in zip(ids, content, strict=True)]

"""The tables that a response changes: invitations, submission ids, reports and tallies."""

from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from dpsurvey.model.responses import Report
from dpsurvey.model.snapshot import Snapshot
from dpsurvey.model.survey import StoredSurvey
from dpsurvey.store.interface import Arrival, Receipt
from dpsurvey.store.sql.tables import Row, Tables, fingerprint

# Each table's key, and then its other columns. Every one also has the column `survey`.
KEYS = {
    "reports": "level, outcomes",
    "tallies": "item, level, outcome",
    "submissions": "hash",
    "invitations": "hash",
}
_OTHERS = {"reports": ", count", "tallies": ", count", "invitations": ", spent"}
COLUMNS = {name: f"survey, {key}{_OTHERS.get(name, '')}" for name, key in KEYS.items()}


class Additions(NamedTuple):
    """What some new responses add to a survey. Each list is sorted, and has no key twice."""

    hashes: list[bytes]
    reports: list[tuple[int, str, int]]  # level, outcomes, count
    tallies: list[tuple[int, int, int, int]]  # item, level, outcome, count

    @classmethod
    def of(cls, new: dict[bytes, Report]) -> "Additions":
        reports = Counter((own.level, ",".join(map(str, own.outcomes))) for own in new.values())
        cells = Counter(
            (item, report.level, outcome)
            for report in new.values()
            for item, outcome in enumerate(report.outcomes)
        )
        return cls(
            sorted(new),
            sorted((*report, count) for report, count in reports.items()),
            sorted((*cell, count) for cell, count in cells.items()),
        )


class Invitations(Tables):
    def add(self, survey: int, codes: Iterable[str]) -> None:
        rows = sorted((survey, fingerprint(code), 0) for code in codes)
        self._db.insert(self._db.table_of("invitations", survey), COLUMNS["invitations"], rows)

    def exists(self, survey: int, code: str) -> bool:
        sql = f"SELECT 1 FROM {self._db.table_of('invitations', survey)}"
        return bool(self._value(f"{sql} WHERE survey = ? AND hash = ?", survey, fingerprint(code)))

    def count(self, survey: int) -> tuple[int, int]:
        sql = f"""SELECT count(*), coalesce(sum(spent), 0)
            FROM {self._db.table_of("invitations", survey)} WHERE survey = ?"""
        return tuple(self._run(sql, survey).fetchone())


class Responses(Tables, ABC):
    """Each back end adds the few statements that must be quick, and its way of erasing traces."""

    @abstractmethod
    def _look_up(self, survey: int, hashes: list[bytes]) -> tuple[int | None, set[bytes]]:
        """Return the survey's revision if it is open, and those of these ids that it has."""

    @abstractmethod
    def _insert(self, survey: int, additions: Additions) -> None: ...

    @abstractmethod
    def _sorted_reports(self, survey: int) -> Iterable[Row]:
        """Return the level, outcomes and count of each report, in the order of `reports`."""

    @abstractmethod
    def make_room(self, survey: int) -> None:
        """Prepare for the responses of a survey that has just been added."""

    @abstractmethod
    def mark_for_erasing(self, survey: int) -> None:
        """Record that `erase_traces` has work to do, so that a crash cannot make it forget."""

    def add(self, arrivals: Sequence[Arrival]) -> list[Receipt]:
        """Do the work of `Store.submit` with a few statements for many arrivals.

        Python lets another thread run at every statement, and all other writers would have to wait
        for those threads too. Surveys are taken in order, so that locks on them cannot deadlock.
        """
        receipts = {
            survey: iter(self._add(survey, [one for one in arrivals if one.survey == survey]))
            for survey in sorted({arrival.survey for arrival in arrivals})
        }
        return [next(receipts[arrival.survey]) for arrival in arrivals]

    def _add(self, survey: int, arrivals: list[Arrival]) -> list[Receipt]:
        names = [[fingerprint(n) for n in (own.submission_id, *own.aliases)] for own in arrivals]
        revision, before = self._look_up(survey, [name for own in names for name in own])
        new: dict[bytes, Report] = {}
        receipts = []
        for arrival, hashes in zip(arrivals, names, strict=True):
            if any(hashed in before or hashed in new for hashed in hashes):
                receipts.append(Receipt.COUNTED_BEFORE)
            elif revision is None or arrival.revision not in (None, revision):
                receipts.append(Receipt.NOT_OPEN)
            elif arrival.invitation is not None and not self._spend(survey, arrival.invitation):
                receipts.append(Receipt.NOT_INVITED)
            else:
                receipts.append(Receipt.COUNTED)
                new[hashes[0]] = arrival.report
        if new:
            self._insert(survey, Additions.of(new))
        return receipts

    def _spend(self, survey: int, invitation: str) -> bool:
        sql = f"""UPDATE {self._db.table_of("invitations", survey)} SET spent = 1
            WHERE survey = ? AND hash = ? AND spent = 0"""
        return self._run(sql, survey, fingerprint(invitation)).rowcount == 1

    def has_counted(self, survey: int, submission_id: str) -> bool:
        sql = f"SELECT 1 FROM {self._db.table_of('submissions', survey)}"
        hashed = fingerprint(submission_id)
        return bool(self._value(f"{sql} WHERE survey = ? AND hash = ?", survey, hashed))

    def count(self, survey: int) -> int:
        sql = f"SELECT sum(count) FROM {self._db.table_of('tallies', survey)}"
        return self._value(f"{sql} WHERE survey = ? AND item = 0", survey) or 0

    def _tallies(self, survey: int) -> Iterable[Row]:
        sql = f"""SELECT item, level, outcome, count FROM {self._db.table_of("tallies", survey)}
            WHERE survey = ? ORDER BY {KEYS["tallies"]}"""
        return self._run(sql, survey)

    def snapshot(self, stored: StoredSurvey) -> Snapshot:
        cells: dict[int, dict[tuple[int, int], int]] = defaultdict(dict)
        keys: dict[tuple[int, int], tuple[int, int]] = {}  # Items share them, which saves memory.
        for item, level, outcome, count in self._tallies(stored.key):
            key = level, outcome
            cells[item][keys.setdefault(key, key)] = count
        return Snapshot(stored.survey, dict(cells))

    def reports(self, survey: int) -> Iterator[tuple[Report, int]]:
        return (
            (Report(level, tuple(map(int, outcomes.split(",")))), count)
            for level, outcomes, count in self._sorted_reports(survey)
        )

"""Reports and their tallies. No row has a time, an address, or a place in any order."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto

from dpsurvey.model.responses import Report
from dpsurvey.model.snapshot import Snapshot
from dpsurvey.model.survey import StoredSurvey
from dpsurvey.store.invitations import Invitations
from dpsurvey.store.tables import Tables, fingerprint


@dataclass(frozen=True)
class Arrival:
    """A report on its way to disk. The three parts are stored apart, with nothing to join them."""

    survey: int
    submission_id: str = field(repr=False)
    invitation: str | None = field(repr=False)
    report: Report = field(repr=False)


class Receipt(Enum):
    COUNTED = auto()
    COUNTED_BEFORE = auto()
    NOT_OPEN = auto()
    NOT_INVITED = auto()


class Responses(Tables):
    def has_counted(self, survey: int, submission_id: str) -> bool:
        sql = "SELECT 1 FROM submissions WHERE survey = ? AND hash = ?"
        return self._db.execute(sql, [survey, fingerprint(submission_id)]).fetchone() is not None

    def add(self, arrival: Arrival) -> Receipt:
        survey, report = arrival.survey, arrival.report
        if self.has_counted(survey, arrival.submission_id):
            return Receipt.COUNTED_BEFORE
        state = self._db.execute("SELECT state FROM surveys WHERE id = ?", [survey]).fetchone()
        if state != ("open",):
            return Receipt.NOT_OPEN
        invitation = arrival.invitation
        if invitation is not None and not Invitations(self._db).spend(survey, invitation):
            return Receipt.NOT_INVITED
        self._db.execute(
            "INSERT INTO submissions VALUES (?, ?)", [survey, fingerprint(arrival.submission_id)]
        )
        self._db.execute(
            "INSERT INTO reports VALUES (?, ?, ?, 1) ON CONFLICT DO UPDATE SET count = count + 1",
            [survey, report.level, ",".join(map(str, report.outcomes))],
        )
        self._db.conn.executemany(
            "INSERT INTO tallies VALUES (?, ?, ?, ?, 1)"
            " ON CONFLICT DO UPDATE SET count = count + 1",
            [(survey, item, report.level, outcome) for item, outcome in enumerate(report.outcomes)],
        )
        return Receipt.COUNTED

    def count(self, survey: int) -> int:
        sql = "SELECT coalesce(sum(count), 0) FROM tallies WHERE survey = ? AND item = 0"
        return int(self._db.execute(sql, [survey]).fetchone()[0])

    def snapshot(self, stored: StoredSurvey) -> Snapshot:
        cells: dict[int, dict[tuple[int, int], int]] = defaultdict(dict)
        sql = "SELECT item, level, outcome, count FROM tallies WHERE survey = ?"
        for item, level, outcome, count in self._db.execute(sql, [stored.key]):
            cells[item][level, outcome] = count
        return Snapshot(stored.survey, dict(cells))

    def reports(self, survey: int) -> Iterator[tuple[Report, int]]:
        """Each distinct report with its count, sorted by content."""
        sql = "SELECT level, outcomes, count FROM reports WHERE survey = ? ORDER BY level, outcomes"
        for level, outcomes, count in self._db.execute(sql, [survey]):
            yield Report(level, tuple(map(int, outcomes.split(",")))), count

"""Reports and their tallies. No row has a time, an address, or a place in any order."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

from sqlite_utils import Database

from dpsurvey.model.responses import Report
from dpsurvey.model.snapshot import Snapshot
from dpsurvey.model.survey import StoredSurvey
from dpsurvey.store.sqlite.invitations import Invitations
from dpsurvey.store.sqlite.tables import Tables, fingerprint

_MOST_AT_ONCE = 500  # keeps a statement within SQLite's limit on parameters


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
    def __init__(self, db: Database, reads_only: bool = False) -> None:
        super().__init__(db)
        self._reads_only = reads_only
        self._copied: set[int] = set()

    def has_counted(self, survey: int, submission_id: str) -> bool:
        sql = "SELECT 1 FROM submissions WHERE survey = ? AND hash = ?"
        return self._db.execute(sql, [survey, fingerprint(submission_id)]).fetchone() is not None

    def add(self, arrivals: Sequence[Arrival]) -> list[Receipt]:
        """As if one by one, but in a few statements for them all.

        Python lets another thread run at every row that SQLite takes or gives, and all other
        writers would wait for those threads too.
        """
        places: dict[int, list[int]] = defaultdict(list)
        for place, arrival in enumerate(arrivals):
            places[arrival.survey].append(place)
        receipts: dict[int, Receipt] = {}
        for survey, its_places in places.items():
            for start in range(0, len(its_places), _MOST_AT_ONCE):
                some = its_places[start : start + _MOST_AT_ONCE]
                receipts.update(
                    zip(some, self._add(survey, [arrivals[n] for n in some]), strict=True)
                )
        return [receipts[place] for place in range(len(arrivals))]

    def _add(self, survey: int, arrivals: list[Arrival]) -> list[Receipt]:
        hashes = [fingerprint(arrival.submission_id) for arrival in arrivals]
        state, known = self._db.execute(
            "SELECT (SELECT state FROM surveys WHERE id = ?1), group_concat(hex(hash))"
            f" FROM submissions WHERE survey = ?1 AND hash IN ({','.join('?' * len(hashes))})",
            [survey, *hashes],
        ).fetchone()
        before = set(map(bytes.fromhex, known.split(","))) if known else set()
        invitations, receipts = Invitations(self._db), []
        new: dict[bytes, Report] = {}
        for arrival, hashed in zip(arrivals, hashes, strict=True):
            invitation = arrival.invitation
            if hashed in before or hashed in new:
                receipts.append(Receipt.COUNTED_BEFORE)
            elif state != "open":
                receipts.append(Receipt.NOT_OPEN)
            elif invitation is not None and not invitations.spend(survey, invitation):
                receipts.append(Receipt.NOT_INVITED)
            else:
                receipts.append(Receipt.COUNTED)
                new[hashed] = arrival.report
        if new:
            self._insert(survey, new)
        return receipts

    def _insert(self, survey: int, new: dict[bytes, Report]) -> None:
        self._db.execute(
            f"INSERT INTO submissions VALUES {','.join(['(?1, ?)'] * len(new))}",
            [survey, *sorted(new)],
        )
        reports = sorted((r.level, ",".join(map(str, r.outcomes))) for r in new.values())
        self._db.execute(
            f"INSERT INTO reports VALUES {','.join(['(?1, ?, ?, 1)'] * len(new))}"
            " ON CONFLICT DO UPDATE SET count = count + 1",
            [survey, *(value for report in reports for value in report)],
        )
        cells = Counter(
            (item, report.level, outcome)
            for report in new.values()
            for item, outcome in enumerate(report.outcomes)
        )
        columns = ", ".join(f"json_extract(value, '$[{column}]')" for column in range(4))
        self._db.execute(
            f"INSERT INTO tallies SELECT ?, {columns} FROM json_each(?) WHERE true"
            " ON CONFLICT DO UPDATE SET count = count + excluded.count",
            [survey, json.dumps([(*cell, count) for cell, count in cells.items()])],
        )

    def count(self, survey: int) -> int:
        sql = f"SELECT coalesce(sum(count), 0) FROM {self._table('tallies', survey)}"
        return int(self._db.execute(f"{sql} WHERE survey = ? AND item = 0", [survey]).fetchone()[0])

    def snapshot(self, stored: StoredSurvey) -> Snapshot:
        cells: dict[int, dict[tuple[int, int], int]] = defaultdict(dict)
        sql = f"SELECT item, level, outcome, count FROM {self._table('tallies', stored.key)}"
        for item, level, outcome, count in self._db.execute(
            f"{sql} WHERE survey = ?", [stored.key]
        ):
            cells[item][level, outcome] = count
        return Snapshot(stored.survey, dict(cells))

    def reports(self, survey: int) -> Iterator[tuple[Report, int]]:
        """Each distinct report with its count, sorted by content.

        In a reading transaction they come from a private copy, and the hold on the file ends:
        a slow download must not keep a closed survey's old bytes there. This survey's reports,
        `snapshot` and `count` stay as they were; anything else read later is as it is by then.
        """
        if self._reads_only and survey not in self._copied:
            self._copy(survey)
        order = "rowid" if survey in self._copied else "level, outcomes"
        rows = self._db.execute(
            f"SELECT level, outcomes, count FROM {self._table('reports', survey)}"
            f" WHERE survey = ? ORDER BY {order}",
            [survey],
        )
        return (
            (Report(level, tuple(map(int, outcomes.split(",")))), count)
            for level, outcomes, count in rows
        )

    @property
    def has_copies(self) -> bool:
        return bool(self._copied)

    def _table(self, name: str, survey: int) -> str:
        return f"temp.{name}_{survey}" if survey in self._copied else name

    def _copy(self, survey: int) -> None:
        self._copied.add(survey)
        for name, order in (("reports", "ORDER BY level, outcomes"), ("tallies", "")):
            self._db.execute(
                f"CREATE TABLE {self._table(name, survey)} AS"
                f" SELECT * FROM {name} WHERE survey = ? {order}",
                [survey],
            )
        self._db.conn.commit()
        self._db.execute("BEGIN")

"""The tables that a response changes: invitations, submission ids, reports and tallies."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from sqlite_utils import Database

from dpsurvey.model.responses import Report
from dpsurvey.model.snapshot import Snapshot
from dpsurvey.model.survey import StoredSurvey
from dpsurvey.store.interface import Arrival, Receipt
from dpsurvey.store.sqlite.tables import Tables, fingerprint

_MAX_AT_ONCE = 500  # keeps a statement within SQLite's limit on parameters


class Invitations(Tables):
    def add(self, survey: int, codes: Iterable[str]) -> None:
        rows = sorted((survey, fingerprint(code)) for code in codes)
        self._db.conn.executemany("INSERT INTO invitations (survey, hash) VALUES (?, ?)", rows)

    def exists(self, survey: int, code: str) -> bool:
        sql = "SELECT 1 FROM invitations WHERE survey = ? AND hash = ?"
        return bool(self._value(sql, survey, fingerprint(code)))

    def count(self, survey: int) -> tuple[int, int]:
        sql = "SELECT count(*), coalesce(sum(spent), 0) FROM invitations WHERE survey = ?"
        return tuple(self._run(sql, survey).fetchone())


class Responses(Tables):
    def __init__(self, db: Database, reads_only: bool) -> None:
        super().__init__(db)
        self._reads_only = reads_only
        self.copied: set[int] = set()  # the surveys that are read from temporary tables

    def add(self, arrivals: Sequence[Arrival]) -> list[Receipt]:
        """Do the work of `Store.submit` with a few statements for many arrivals.

        Python lets another thread run at every row that SQLite takes or gives, and all other
        writers would have to wait for those threads too.
        """
        if len(arrivals) > _MAX_AT_ONCE:
            half = len(arrivals) // 2
            return self.add(arrivals[:half]) + self.add(arrivals[half:])
        receipts = {
            survey: iter(self._add(survey, [one for one in arrivals if one.survey == survey]))
            for survey in {arrival.survey for arrival in arrivals}
        }
        return [next(receipts[arrival.survey]) for arrival in arrivals]

    def _add(self, survey: int, arrivals: list[Arrival]) -> list[Receipt]:
        hashes = [fingerprint(arrival.submission_id) for arrival in arrivals]
        state, known = self._run(
            "SELECT (SELECT state FROM surveys WHERE id = ?1), group_concat(hex(hash))"
            f" FROM submissions WHERE survey = ?1 AND hash IN ({','.join('?' * len(hashes))})",
            survey,
            *hashes,
        ).fetchone()
        before = set(map(bytes.fromhex, known.split(","))) if known else set()
        new: dict[bytes, Report] = {}
        receipts = []
        for arrival, hashed in zip(arrivals, hashes, strict=True):
            if hashed in before or hashed in new:
                receipts.append(Receipt.COUNTED_BEFORE)
            elif state != "open":
                receipts.append(Receipt.NOT_OPEN)
            elif arrival.invitation is not None and not self._spend(survey, arrival.invitation):
                receipts.append(Receipt.NOT_INVITED)
            else:
                receipts.append(Receipt.COUNTED)
                new[hashed] = arrival.report
        if new:
            self._insert(survey, new)
        return receipts

    def _spend(self, survey: int, invitation: str) -> bool:
        sql = "UPDATE invitations SET spent = 1 WHERE survey = ? AND hash = ? AND NOT spent"
        return self._run(sql, survey, fingerprint(invitation)).rowcount == 1

    def _insert(self, survey: int, new: dict[bytes, Report]) -> None:
        sql = f"INSERT INTO submissions VALUES {','.join(['(?1, ?)'] * len(new))}"
        self._run(sql, survey, *sorted(new))
        reports = sorted((r.level, ",".join(map(str, r.outcomes))) for r in new.values())
        sql = f"""INSERT INTO reports VALUES {",".join(["(?1, ?, ?, 1)"] * len(new))}
            ON CONFLICT DO UPDATE SET count = count + 1"""
        self._run(sql, survey, *(value for report in reports for value in report))
        cells = Counter(
            (item, report.level, outcome)
            for report in new.values()
            for item, outcome in enumerate(report.outcomes)
        )
        columns = ", ".join(f"json_extract(value, '$[{column}]')" for column in range(4))
        sql = f"""INSERT INTO tallies SELECT ?, {columns} FROM json_each(?) WHERE true
            ON CONFLICT DO UPDATE SET count = count + excluded.count"""
        self._run(sql, survey, json.dumps([(*cell, count) for cell, count in cells.items()]))

    def has_counted(self, survey: int, submission_id: str) -> bool:
        sql = "SELECT 1 FROM submissions WHERE survey = ? AND hash = ?"
        return bool(self._value(sql, survey, fingerprint(submission_id)))

    def count(self, survey: int) -> int:
        sql = f"SELECT sum(count) FROM {self._table('tallies', survey)}"
        return self._value(f"{sql} WHERE survey = ? AND item = 0", survey) or 0

    def snapshot(self, stored: StoredSurvey) -> Snapshot:
        cells: dict[int, dict[tuple[int, int], int]] = defaultdict(dict)
        sql = f"SELECT item, level, outcome, count FROM {self._table('tallies', stored.key)}"
        for item, level, outcome, count in self._run(f"{sql} WHERE survey = ?", stored.key):
            cells[item][level, outcome] = count
        return Snapshot(stored.survey, dict(cells))

    def reports(self, survey: int) -> Iterator[tuple[Report, int]]:
        if self._reads_only and survey not in self.copied:
            self._copy(survey)
        sql = f"SELECT level, outcomes, count FROM {self._table('reports', survey)}"
        order = "rowid" if survey in self.copied else "level, outcomes"
        rows = self._run(f"{sql} WHERE survey = ? ORDER BY {order}", survey)
        return (
            (Report(level, tuple(map(int, outcomes.split(",")))), count)
            for level, outcomes, count in rows
        )

    def _table(self, name: str, survey: int) -> str:
        return f"temp.{name}_{survey}" if survey in self.copied else name

    def _copy(self, survey: int) -> None:
        """Copy a survey's reports and tallies to temporary tables, and let go of the snapshot.

        What outgrows SQLite's cache goes to a scratch file in the system's temporary folder, not
        the data folder. It holds the reports sorted by content, until the connection closes.
        """
        self.copied.add(survey)
        for name, order in (("reports", "ORDER BY level, outcomes"), ("tallies", "")):
            rows = f"SELECT * FROM {name} WHERE survey = ? {order}"
            self._run(f"CREATE TABLE {self._table(name, survey)} AS {rows}", survey)
        self._db.conn.commit()
        self._run("BEGIN")

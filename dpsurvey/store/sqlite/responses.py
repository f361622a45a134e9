"""The statements on responses that are SQLite's own."""

import json
from collections.abc import Iterable
from typing import Any

from dpsurvey.store.sql import responses
from dpsurvey.store.sql.responses import KEYS, Additions
from dpsurvey.store.sql.tables import Row
from dpsurvey.store.sql.transaction import Settings, Transaction
from dpsurvey.store.sqlite.connections import Connection

# The setting that says what is left to rewrite, and its two values. All three are stored.
REWRITE_OWED, FILE_AND_WAL, WAL = "rewrite_owed", "file and log", "log"
_MAX_AT_ONCE = 500  # keeps a statement within SQLite's limit on parameters


def _in_parts(values: list[Any]) -> Iterable[list[Any]]:
    return (values[start : start + _MAX_AT_ONCE] for start in range(0, len(values), _MAX_AT_ONCE))


class Responses(responses.Responses):
    """Python lets another thread run at every row that SQLite takes or gives, so these use few."""

    _db: Connection

    def __init__(self, db: Connection, reads_only: bool) -> None:
        super().__init__(db)
        self._reads_only = reads_only

    def _look_up(self, survey: int, hashes: list[bytes]) -> tuple[int | None, set[bytes]]:
        revision, before = None, set[bytes]()
        for part in _in_parts(hashes):
            sql = f"""SELECT (SELECT revision FROM surveys WHERE id = ?1 AND state = 'open'),
                group_concat(hex(hash))
                FROM submissions WHERE survey = ?1 AND hash IN ({",".join("?" * len(part))})"""
            revision, known = self._run(sql, survey, *part).fetchone()
            before.update(map(bytes.fromhex, known.split(",")) if known else ())
        return revision, before

    def _insert(self, survey: int, additions: Additions) -> None:
        for part in _in_parts(additions.hashes):
            sql = f"INSERT INTO submissions VALUES {','.join(['(?1, ?)'] * len(part))}"
            self._run(sql, survey, *part)
        for table, rows in (("reports", additions.reports), ("tallies", additions.tallies)):
            columns = ", ".join(f"json_extract(value, '$[{n}]')" for n in range(len(rows[0])))
            sql = f"""INSERT INTO {table} SELECT ?, {columns} FROM json_each(?) WHERE true
                ON CONFLICT DO UPDATE SET count = count + excluded.count"""
            self._run(sql, survey, json.dumps(rows))

    def _sorted_reports(self, survey: int) -> Iterable[Row]:
        if self._reads_only and survey not in self._db.copied:
            self._copy(survey)
        order = "rowid" if survey in self._db.copied else KEYS["reports"]
        sql = f"SELECT level, outcomes, count FROM {self._db.table_of('reports', survey)}"
        return self._run(f"{sql} WHERE survey = ? ORDER BY {order}", survey)

    def _copy(self, survey: int) -> None:
        """Copy a survey's reports and tallies to temporary tables, and let go of the snapshot.

        What outgrows SQLite's cache goes to a scratch file in the system's temporary folder, not
        the data folder. It holds the reports sorted by content, until the connection closes.
        """
        self._db.copied.add(survey)
        for name in ("reports", "tallies"):
            rows = f"SELECT * FROM {name} WHERE survey = ? ORDER BY {KEYS[name]}"
            self._run(f"CREATE TABLE {self._db.table_of(name, survey)} AS {rows}", survey)
        self._run("COMMIT")
        self._run("BEGIN")

    def make_room(self, survey: int) -> None:
        """All surveys share their tables, so nothing is needed."""

    def mark_for_erasing(self, survey: int) -> None:
        Settings(self._db).set(REWRITE_OWED, FILE_AND_WAL)


def transaction_on(db: Connection, reads_only: bool = False) -> Transaction:
    return Transaction(db, Responses(db, reads_only))

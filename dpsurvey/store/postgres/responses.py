"""Responses in PostgreSQL, where each survey has tables of its own.

So closing a survey rewrites only its rows, deleting one drops them whole, and neither holds up
other surveys.
"""

import json
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from tempfile import SpooledTemporaryFile
from typing import IO

from dpsurvey.store.postgres import locks
from dpsurvey.store.postgres.connections import Connection
from dpsurvey.store.sql import responses
from dpsurvey.store.sql.responses import COLUMNS, KEYS, Additions
from dpsurvey.store.sql.tables import Row

_IN_MEMORY_BYTES = 2 << 20
# With no statistics, the planner would take a leading `survey` for enough, and read every row.
_PRIMARY_KEYS = {name: f"{key}, survey" for name, key in KEYS.items()}
_PRIMARY_KEYS["reports"] = "level, digest, survey"
_INSERT = """
WITH ids AS (INSERT INTO submissions_{survey} SELECT {survey}, unnest(?::bytea[])),
new_reports AS (
    INSERT INTO reports_{survey} AS old (survey, level, outcomes, count)
    SELECT {survey}, (own->>0)::integer, own->>1, (own->>2)::integer
    FROM jsonb_array_elements(?::jsonb) AS own
    ON CONFLICT (survey, level, digest) DO UPDATE SET count = old.count + excluded.count)
INSERT INTO tallies_{survey} AS old
SELECT {survey}, (own->0)::integer, (own->1)::integer, (own->2)::bigint, (own->3)::integer
FROM jsonb_array_elements(?::jsonb) AS own
ON CONFLICT (survey, item, level, outcome) DO UPDATE SET count = old.count + excluded.count"""


def sorted_copy(db: Connection, name: str, survey: int) -> IO[bytes]:
    """Return a table's rows in key order, as COPY's text. A large one goes to a nameless file."""
    rows = f"SELECT {COLUMNS[name]} FROM {db.table_of(name, survey)} ORDER BY {KEYS[name]}"
    with ExitStack() as stack, db.conn.cursor().copy(f"COPY ({rows}) TO STDOUT".encode()) as copy:
        scratch = stack.enter_context(SpooledTemporaryFile(_IN_MEMORY_BYTES))
        for line in copy:
            scratch.write(line)
        stack.pop_all()
    return scratch


def _fields_in(scratch: IO[bytes]) -> Iterator[list[str]]:
    """Go through the rows, less their survey. Several readers may do so at once."""
    position = scratch.seek(0)
    while lines := scratch.readlines(1 << 16):
        position = scratch.tell()
        yield from (line.decode().split("\t")[1:] for line in lines)
        scratch.seek(position)


class Responses(responses.Responses):
    _db: Connection

    def __init__(self, db: Connection, reads_only: bool) -> None:
        super().__init__(db)
        self._reads_only = reads_only
        self._copies: dict[tuple[str, int], IO[bytes]] = {}

    def close(self) -> None:
        for scratch in self._copies.values():
            scratch.close()

    def _look_up(self, survey: int, hashes: list[bytes]) -> tuple[int | None, set[bytes]]:
        # Nothing can close or delete the survey meanwhile, since that needs the store's lock.
        sql = f"""SELECT state = 'open', revision, ({locks.of_survey(survey)})
            FROM surveys WHERE id = ?"""
        if (found := self._run(sql, survey).fetchone()) is None:
            return None, set()
        sql = f"SELECT hash FROM submissions_{survey} WHERE survey = ? AND hash = ANY(?)"
        return found[1] if found[0] else None, {own for (own,) in self._run(sql, survey, hashes)}

    def _insert(self, survey: int, additions: Additions) -> None:
        rows = map(json.dumps, (additions.reports, additions.tallies))
        self._run(_INSERT.format(survey=survey), additions.hashes, *rows)

    def _sorted_reports(self, survey: int) -> Iterable[Row]:
        if not (self._reads_only and ("reports", survey) in self._copies):
            for name in ("reports", "tallies") if self._reads_only else ("reports",):
                self._copies[name, survey] = sorted_copy(self._db, name, survey)
            if self._reads_only:
                self._db.commit()
        rows = _fields_in(self._copies["reports", survey])
        return ((int(level), outcomes, int(count)) for level, outcomes, count in rows)

    def _tallies(self, survey: int) -> Iterable[Row]:
        if scratch := self._copies.get(("tallies", survey)):
            return (tuple(map(int, row)) for row in _fields_in(scratch))
        return super()._tallies(survey)

    def count(self, survey: int) -> int:
        if ("tallies", survey) in self._copies:
            return sum(count for item, _, _, count in self._tallies(survey) if item == 0)
        return super().count(survey)

    def make_room(self, survey: int) -> None:
        statements = [f"INSERT INTO response_tables VALUES ({survey:d}, false)"]
        for name, key in _PRIMARY_KEYS.items():
            table = self._db.table_of(name, survey)
            # ANALYZE would keep a sample of the rows so far, which shows who came early.
            columns = {*COLUMNS[name].split(", "), *key.split(", ")}
            unsampled = ", ".join(f"ALTER {column} SET STATISTICS 0" for column in columns)
            statements.append(f"CREATE TABLE {table} (PRIMARY KEY ({key})) INHERITS ({name})")
            statements += (f"ALTER TABLE ONLY {own} {unsampled}" for own in (name, table))
        self._run(";".join(statements))

    def mark_for_erasing(self, survey: int) -> None:
        self._run("UPDATE response_tables SET needs_erasing = true WHERE survey = ?", survey)

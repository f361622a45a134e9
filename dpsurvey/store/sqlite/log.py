"""The log of what organisers did. Entries are added, and never changed or removed."""

from datetime import UTC, datetime

from dpsurvey.model.accounts import LogEntry
from dpsurvey.store.sqlite.tables import Tables

_LARGEST_ID = 2**63 - 1


class Log(Tables):
    def add(self, actor: str, action: str, subject: str = "") -> None:
        sql = """INSERT INTO actions (at, actor, action, subject)
            VALUES (CURRENT_TIMESTAMP, ?, ?, ?)"""
        self._db.execute(sql, [actor, action, subject])

    def newest(self, count: int, before: int | None = None) -> list[LogEntry]:
        sql = """SELECT id, at, actor, action, subject FROM actions
            WHERE id < ? ORDER BY id DESC LIMIT ?"""
        bounds = [_LARGEST_ID if before is None else before, min(count, _LARGEST_ID)]
        return [
            LogEntry(key, datetime.fromisoformat(at).replace(tzinfo=UTC), *words)
            for key, at, *words in self._db.execute(sql, bounds)
        ]

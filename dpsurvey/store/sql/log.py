"""The table of what organisers did."""

from dpsurvey.model.accounts import SHARED, Account, LogEntry
from dpsurvey.store.sql.tables import Tables, moment_of, timestamp

_LARGEST_ID = 2**63 - 1


def _readable_by(reader: Account) -> tuple[str, list[object]]:
    owned = """series IN (SELECT series FROM members
        WHERE account = ? AND role = 'owner' AND is_paused = 0)"""
    shared = "series = ? OR series IN (SELECT series FROM offices WHERE is_shared = 1)"
    parts: list[tuple[bool, str, list[object]]] = [
        (reader.manages_accounts, "series IS NULL", []),
        (reader.makes_surveys, owned, [reader.key]),
        (reader.role_in_shared == "owner", shared, [SHARED]),
    ]
    condition = " OR ".join(sql for applies, sql, _ in parts if applies) or "false"
    return condition, [value for applies, _, values in parts if applies for value in values]


class Log(Tables):
    def add(self, actor: str, action: str, subject: str = "", series: bytes | None = None) -> None:
        sql = "INSERT INTO actions (at, actor, action, subject, series) VALUES (?, ?, ?, ?, ?)"
        self._run(sql, timestamp(), actor, action, subject, series)

    def newest(
        self, count: int, before: int | None = None, reader: Account | None = None
    ) -> list[LogEntry]:
        condition, values = _readable_by(reader) if reader else ("true", [])
        sql = f"""SELECT id, at, actor, action, subject FROM actions
            WHERE ({condition}) AND id < ? ORDER BY id DESC LIMIT ?"""
        below = _LARGEST_ID if before is None else before
        rows = self._run(sql, *values, below, min(count, _LARGEST_ID))
        return [LogEntry(key, moment_of(at), *words) for key, at, *words in rows]

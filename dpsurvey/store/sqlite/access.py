"""The tables of who may act as an organiser, and the log of what they did."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from dpsurvey.model.accounts import Account, LogEntry, Role, Token
from dpsurvey.store.sqlite.tables import Tables, fingerprint

_LARGEST_ID = 2**63 - 1


def _ago(age: timedelta) -> str:
    return f"-{age.total_seconds():.0f} seconds"


def _utc(timestamp: str) -> datetime:
    return datetime.fromisoformat(timestamp).replace(tzinfo=UTC)


class Accounts(Tables):
    def _select(self, clause: str, *values: object) -> Iterator[Account]:
        rows = self._run(f"SELECT id, name, role FROM accounts {clause}", *values)
        return (Account(*row) for row in rows)

    def add(self, name: str, password_hash: str, role: Role) -> Account:
        sql = "INSERT INTO accounts (name, password_hash, role) VALUES (?, ?, ?) RETURNING id"
        return Account(self._value(sql, name, password_hash, role), name, role)

    def find(self, name: str) -> Account | None:
        return next(self._select("WHERE name = ?", name.encode(errors="replace").decode()), None)

    def any(self) -> bool:
        return bool(self._value("SELECT 1 FROM accounts"))

    def all(self) -> list[Account]:
        return list(self._select("ORDER BY name"))

    def remove(self, account: Account) -> None:
        self._run("DELETE FROM accounts WHERE id = ?", account.key)

    def set_role(self, account: Account, role: Role) -> None:
        self._run("UPDATE accounts SET role = ? WHERE id = ?", role, account.key)

    def password_hash(self, account: Account) -> str | None:
        return self._value("SELECT password_hash FROM accounts WHERE id = ?", account.key) or None

    def set_password_hash(self, account: Account, password_hash: str) -> None:
        self._run("UPDATE accounts SET password_hash = ? WHERE id = ?", password_hash, account.key)
        self._run("DELETE FROM sessions WHERE account = ?", account.key)

    def add_session(self, account: Account, secret: str) -> None:
        sql = "INSERT INTO sessions (hash, account) VALUES (?, ?)"
        self._run(sql, fingerprint(secret), account.key)

    def remove_session(self, secret: str) -> None:
        self._run("DELETE FROM sessions WHERE hash = ?", fingerprint(secret))

    def remove_sessions_older_than(self, age: timedelta) -> None:
        self._run("DELETE FROM sessions WHERE started <= datetime('now', ?)", _ago(age))

    def of_session(self, secret: str, oldest: timedelta) -> Account | None:
        clause = "JOIN sessions ON account = id WHERE hash = ? AND started > datetime('now', ?)"
        return next(self._select(clause, fingerprint(secret), _ago(oldest)), None)


class Tokens(Tables):
    def _tokens(self, sql: str, *values: object) -> Iterator[Token]:
        return (Token(key, name, _utc(created)) for key, name, created in self._run(sql, *values))

    def add(self, name: str, secret: str) -> Token:
        sql = "INSERT INTO tokens (name, hash) VALUES (?, ?) RETURNING id, name, created"
        return next(self._tokens(sql, name, fingerprint(secret)))

    def find(self, secret: str) -> Token | None:
        sql = "SELECT id, name, created FROM tokens WHERE hash = ?"
        return next(self._tokens(sql, fingerprint(secret)), None)

    def all(self) -> list[Token]:
        return list(self._tokens("SELECT id, name, created FROM tokens ORDER BY id"))

    def remove(self, token: Token) -> None:
        self._run("DELETE FROM tokens WHERE id = ?", token.key)


class SignInFailures(Tables):
    def add(self, counter: str, now: float) -> None:
        sql = """INSERT INTO sign_in_failures VALUES (?, 1, ?)
            ON CONFLICT (name_hash) DO UPDATE SET count = count + 1, latest = excluded.latest"""
        self._run(sql, fingerprint(counter), now)

    def clear(self, counter: str) -> None:
        self._run("DELETE FROM sign_in_failures WHERE name_hash = ?", fingerprint(counter))

    def clear_before(self, moment: float) -> None:
        self._run("DELETE FROM sign_in_failures WHERE latest < ?", moment)

    def get(self, counter: str) -> tuple[int, float]:
        sql = "SELECT count, latest FROM sign_in_failures WHERE name_hash = ?"
        return self._run(sql, fingerprint(counter)).fetchone() or (0, 0.0)


class Log(Tables):
    def add(self, actor: str, action: str, subject: str = "") -> None:
        sql = "INSERT INTO actions (at, actor, action, subject) VALUES (CURRENT_TIMESTAMP, ?, ?, ?)"
        self._run(sql, actor, action, subject)

    def newest(self, count: int, before: int | None = None) -> list[LogEntry]:
        sql = "SELECT id, at, actor, action, subject FROM actions WHERE id < ? ORDER BY id DESC"
        below = _LARGEST_ID if before is None else before
        rows = self._run(f"{sql} LIMIT ?", below, min(count, _LARGEST_ID))
        return [LogEntry(key, _utc(at), *words) for key, at, *words in rows]

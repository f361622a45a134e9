"""Accounts and their sessions. Every secret is kept as a hash."""

from datetime import timedelta

from dpsurvey.model.accounts import Account, Role
from dpsurvey.store.sqlite.tables import Tables, fingerprint


def _ago(age: timedelta) -> str:
    return f"-{age.total_seconds():.0f} seconds"


class Accounts(Tables):
    def any(self) -> bool:
        return self._db.execute("SELECT 1 FROM accounts").fetchone() is not None

    def all(self) -> list[Account]:
        rows = self._db.execute("SELECT id, name, role FROM accounts ORDER BY name")
        return [Account(*row) for row in rows]

    def find(self, name: str) -> Account | None:
        sql = "SELECT id, name, role FROM accounts WHERE name = ?"
        row = self._db.execute(sql, [name.encode(errors="replace").decode()]).fetchone()
        return Account(*row) if row else None

    def add(self, name: str, password_hash: str, role: Role) -> Account:
        sql = "INSERT INTO accounts (name, password_hash, role) VALUES (?, ?, ?) RETURNING id"
        ((key,),) = self._db.execute(sql, [name, password_hash, role]).fetchall()
        return Account(key, name, role)

    def remove(self, account: Account) -> None:
        """Its sessions go with it."""
        self._db.execute("DELETE FROM accounts WHERE id = ?", [account.key])

    def set_role(self, account: Account, role: Role) -> None:
        self._db.execute("UPDATE accounts SET role = ? WHERE id = ?", [role, account.key])

    def password_hash(self, account: Account) -> str | None:
        sql = "SELECT password_hash FROM accounts WHERE id = ?"
        row = self._db.execute(sql, [account.key]).fetchone()
        return row[0] if row else None

    def set_password_hash(self, account: Account, password_hash: str) -> None:
        """No session outlives the password that it was started with."""
        sql = "UPDATE accounts SET password_hash = ? WHERE id = ?"
        self._db.execute(sql, [password_hash, account.key])
        self._db.execute("DELETE FROM sessions WHERE account = ?", [account.key])

    def add_session(self, account: Account, secret: str) -> None:
        self._db.execute(
            "INSERT INTO sessions (hash, account) VALUES (?, ?)", [fingerprint(secret), account.key]
        )

    def of_session(self, secret: str, oldest: timedelta) -> Account | None:
        sql = """SELECT id, name, role FROM accounts JOIN sessions ON account = id
            WHERE hash = ? AND started > datetime('now', ?)"""
        row = self._db.execute(sql, [fingerprint(secret), _ago(oldest)]).fetchone()
        return Account(*row) if row else None

    def remove_session(self, secret: str) -> None:
        self._db.execute("DELETE FROM sessions WHERE hash = ?", [fingerprint(secret)])

    def remove_sessions_older_than(self, age: timedelta) -> None:
        self._db.execute("DELETE FROM sessions WHERE started <= datetime('now', ?)", [_ago(age)])

"""Accounts, their sessions, and API tokens. Every secret is kept as a hash."""

from dpsurvey.model.accounts import Account
from dpsurvey.store.tables import Tables, fingerprint


class Accounts(Tables):
    def any(self) -> bool:
        return self._db.execute("SELECT 1 FROM accounts").fetchone() is not None

    def add(self, name: str, password_hash: str) -> Account:
        sql = "INSERT INTO accounts (name, password_hash) VALUES (?, ?) RETURNING id"
        ((key,),) = self._db.execute(sql, [name, password_hash]).fetchall()
        return Account(key, name)

    def with_password_hash(self, name: str) -> tuple[Account, str] | None:
        sql = "SELECT id, name, password_hash FROM accounts WHERE name = ?"
        row = self._db.execute(sql, [name]).fetchone()
        return (Account(row[0], row[1]), row[2]) if row else None

    def add_session(self, account: Account, secret: str) -> None:
        self._db.execute(
            "INSERT INTO sessions (hash, account) VALUES (?, ?)", [fingerprint(secret), account.key]
        )

    def of_session(self, secret: str) -> Account | None:
        sql = "SELECT id, name FROM accounts JOIN sessions ON account = id WHERE hash = ?"
        row = self._db.execute(sql, [fingerprint(secret)]).fetchone()
        return Account(*row) if row else None

    def remove_session(self, secret: str) -> None:
        self._db.execute("DELETE FROM sessions WHERE hash = ?", [fingerprint(secret)])

    def add_token(self, name: str, secret: str) -> None:
        sql = "INSERT INTO tokens (name, hash) VALUES (?, ?)"
        self._db.execute(sql, [name, fingerprint(secret)])

    def token_name(self, secret: str) -> str | None:
        sql = "SELECT name FROM tokens WHERE hash = ?"
        row = self._db.execute(sql, [fingerprint(secret)]).fetchone()
        return row[0] if row else None

"""The tables of who may act as an organiser: accounts, their ways of signing in, and tokens."""

from collections.abc import Iterable, Iterator
from datetime import timedelta

from dpsurvey.model.accounts import Account, PasswordLink, Role, Token
from dpsurvey.store.sql.tables import Row, Tables, fingerprint, moment_of, timestamp

ACCOUNT_COLUMNS = (
    "accounts.id, accounts.name, accounts.role, password_hash != '', totp_secret IS NOT NULL"
)


def account_in(row: Row) -> Account:
    key, name, role, has_password, has_second_factor = row[:5]
    return Account(key, name, role, bool(has_password), bool(has_second_factor))


class Accounts(Tables):
    def _select(self, clause: str, *values: object) -> Iterator[Account]:
        rows = self._run(f"SELECT {ACCOUNT_COLUMNS} FROM accounts {clause}", *values)
        return map(account_in, rows)

    def add(self, name: str, password_hash: str | None, role: Role) -> Account:
        sql = "INSERT INTO accounts (name, password_hash, role) VALUES (?, ?, ?) RETURNING id"
        key = self._value(sql, name, password_hash or "", role)
        return Account(key, name, role, has_password=bool(password_hash))

    def find(self, name: str) -> Account | None:
        folded = name.encode(errors="replace").lower().decode()  # bytes have only ASCII letters
        return next(self._select("WHERE lower(name) = ?", folded), None)

    def with_key(self, key: int) -> Account | None:
        return next(self._select("WHERE id = ?", key), None)

    def any(self) -> bool:
        return bool(self._value("SELECT 1 FROM accounts LIMIT 1"))

    def all(self) -> list[Account]:
        return list(self._select("ORDER BY lower(name)"))

    def remove(self, account: Account) -> None:
        self._run("DELETE FROM accounts WHERE id = ?", account.key)

    def set_role(self, account: Account, role: Role) -> None:
        self._run("UPDATE accounts SET role = ? WHERE id = ?", role, account.key)

    def password_hash(self, account: Account) -> str | None:
        return self._value("SELECT password_hash FROM accounts WHERE id = ?", account.key) or None

    def set_password_hash(self, account: Account, password_hash: str) -> None:
        self._run("UPDATE accounts SET password_hash = ? WHERE id = ?", password_hash, account.key)
        self.remove_sessions(account)
        self.remove_password_link(account)

    def set_password_link(self, account: Account, code: str) -> None:
        self.remove_password_link(account)
        sql = "INSERT INTO password_links VALUES (?, ?, ?)"
        self._run(sql, account.key, fingerprint(code), timestamp())

    def remove_password_link(self, account: Account) -> None:
        self._run("DELETE FROM password_links WHERE account = ?", account.key)

    def password_link(self, code: str) -> PasswordLink | None:
        sql = f"SELECT {ACCOUNT_COLUMNS}, made FROM accounts JOIN password_links ON account = id"
        row = self._run(f"{sql} WHERE hash = ?", fingerprint(code)).fetchone()
        return PasswordLink(account_in(row), moment_of(row[-1])) if row else None

    def add_session(self, account: Account, secret: str) -> None:
        sql = "INSERT INTO sessions VALUES (?, ?, ?)"
        self._run(sql, fingerprint(secret), account.key, timestamp())

    def remove_session(self, secret: str) -> None:
        self._run("DELETE FROM sessions WHERE hash = ?", fingerprint(secret))

    def remove_sessions(self, account: Account, except_for: str = "") -> None:
        sql = "DELETE FROM sessions WHERE account = ? AND hash != ?"
        self._run(sql, account.key, fingerprint(except_for))

    def remove_sessions_older_than(self, age: timedelta) -> None:
        self._run("DELETE FROM sessions WHERE started <= ?", timestamp(age))

    def of_session(self, secret: str, oldest: timedelta) -> Account | None:
        clause = "JOIN sessions ON account = id WHERE hash = ? AND started > ?"
        return next(self._select(clause, fingerprint(secret), timestamp(oldest)), None)


class SecondFactors(Tables):
    def secret(self, account: Account) -> str | None:
        sql = "SELECT totp_secret FROM accounts WHERE id = ?"
        secret: str | None = self._value(sql, account.key)
        return secret

    def set(self, account: Account, secret: str | None, recovery_codes: Iterable[str] = ()) -> None:
        sql = "UPDATE accounts SET totp_secret = ?, totp_step = 0 WHERE id = ?"
        self._run(sql, secret, account.key)
        self._run("DELETE FROM recovery_codes WHERE account = ?", account.key)
        rows = [(account.key, fingerprint(code)) for code in recovery_codes]
        self._db.insert("recovery_codes", "account, hash", rows)

    def spend_step(self, account: Account, step: int) -> bool:
        sql = "UPDATE accounts SET totp_step = ? WHERE id = ? AND totp_step < ?"
        return self._run(sql, step, account.key, step).rowcount == 1

    def spend_recovery_code(self, account: Account, code: str) -> bool:
        sql = "DELETE FROM recovery_codes WHERE account = ? AND hash = ?"
        return self._run(sql, account.key, fingerprint(code)).rowcount == 1

    def recovery_codes_left(self, account: Account) -> int:
        sql = "SELECT count(*) FROM recovery_codes WHERE account = ?"
        return int(self._value(sql, account.key))


class Tokens(Tables):
    def _select(self, clause: str, *values: object) -> Iterator[Token]:
        sql = f"""SELECT tokens.id, tokens.name, created, {ACCOUNT_COLUMNS}
            FROM tokens LEFT JOIN accounts ON account = accounts.id {clause}"""
        for row in self._run(sql, *values):
            key, name, created, maker = row[:4]
            yield Token(key, name, moment_of(created), account_in(row[3:]) if maker else None)

    def add(self, name: str, secret: str, account: Account | None) -> Token:
        sql = "INSERT INTO tokens (name, hash, created, account) VALUES (?, ?, ?, ?) RETURNING id"
        now = timestamp()
        key = self._value(sql, name, fingerprint(secret), now, account and account.key)
        return Token(key, name, moment_of(now), account)

    def find(self, secret: str) -> Token | None:
        return next(self._select("WHERE hash = ?", fingerprint(secret)), None)

    def all(self) -> list[Token]:
        return list(self._select("ORDER BY tokens.id"))

    def remove(self, token: Token) -> None:
        self._run("DELETE FROM tokens WHERE id = ?", token.key)


class SignInFailures(Tables):
    def add(self, counter: str, now: float) -> None:
        sql = """INSERT INTO sign_in_failures VALUES (?, 1, ?) ON CONFLICT (name_hash)
            DO UPDATE SET count = sign_in_failures.count + 1, latest = excluded.latest"""
        self._run(sql, fingerprint(counter), now)

    def clear(self, counter: str) -> None:
        self._run("DELETE FROM sign_in_failures WHERE name_hash = ?", fingerprint(counter))

    def clear_before(self, moment: float) -> None:
        self._run("DELETE FROM sign_in_failures WHERE latest < ?", moment)

    def get(self, counter: str) -> tuple[int, float]:
        sql = "SELECT count, latest FROM sign_in_failures WHERE name_hash = ?"
        return self._run(sql, fingerprint(counter)).fetchone() or (0, 0.0)

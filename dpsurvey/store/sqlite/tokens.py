"""API tokens, kept as hashes."""

from datetime import UTC, datetime

from dpsurvey.model.accounts import Token
from dpsurvey.store.sqlite.tables import Tables, fingerprint


def _token(key: int, name: str, created: str) -> Token:
    return Token(key, name, datetime.fromisoformat(created).replace(tzinfo=UTC))


class Tokens(Tables):
    def add(self, name: str, secret: str) -> Token:
        sql = "INSERT INTO tokens (name, hash) VALUES (?, ?) RETURNING id, name, created"
        (row,) = self._db.execute(sql, [name, fingerprint(secret)]).fetchall()
        return _token(*row)

    def find(self, secret: str) -> Token | None:
        sql = "SELECT id, name, created FROM tokens WHERE hash = ?"
        row = self._db.execute(sql, [fingerprint(secret)]).fetchone()
        return _token(*row) if row else None

    def all(self) -> list[Token]:
        rows = self._db.execute("SELECT id, name, created FROM tokens ORDER BY id")
        return [_token(*row) for row in rows]

    def remove(self, token: Token) -> None:
        self._db.execute("DELETE FROM tokens WHERE id = ?", [token.key])

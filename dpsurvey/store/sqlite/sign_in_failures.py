"""Counts of wrong passwords, which all workers share. They hold no name and no address."""

from dpsurvey.store.sqlite.tables import Tables, fingerprint


class SignInFailures(Tables):
    def get(self, counter: str) -> tuple[int, float]:
        """How many there have been, and when the latest was."""
        sql = "SELECT count, latest FROM sign_in_failures WHERE name_hash = ?"
        row = self._db.execute(sql, [fingerprint(counter)]).fetchone()
        return (row[0], row[1]) if row else (0, 0.0)

    def add(self, counter: str, now: float) -> None:
        sql = """INSERT INTO sign_in_failures VALUES (?, 1, ?)
            ON CONFLICT (name_hash) DO UPDATE SET count = count + 1, latest = excluded.latest"""
        self._db.execute(sql, [fingerprint(counter), now])

    def clear(self, counter: str) -> None:
        self._db.execute("DELETE FROM sign_in_failures WHERE name_hash = ?", [fingerprint(counter)])

    def clear_before(self, moment: float) -> None:
        self._db.execute("DELETE FROM sign_in_failures WHERE latest < ?", [moment])

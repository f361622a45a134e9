"""Invitations, kept as hashes. Nothing here says which ones are spent."""

from collections.abc import Iterable

from dpsurvey.store.sqlite.tables import Tables, fingerprint


class Invitations(Tables):
    def add(self, survey: int, codes: Iterable[str]) -> None:
        self._db.conn.executemany(
            "INSERT INTO invitations (survey, hash) VALUES (?, ?)",
            sorted((survey, fingerprint(code)) for code in codes),
        )

    def exists(self, survey: int, code: str) -> bool:
        """Spent or not."""
        sql = "SELECT 1 FROM invitations WHERE survey = ? AND hash = ?"
        return self._db.execute(sql, [survey, fingerprint(code)]).fetchone() is not None

    def spend(self, survey: int, code: str) -> bool:
        sql = "UPDATE invitations SET spent = 1 WHERE survey = ? AND hash = ? AND NOT spent"
        return self._db.execute(sql, [survey, fingerprint(code)]).rowcount == 1

    def count(self, survey: int) -> tuple[int, int]:
        """How many were made, and how many of those are spent."""
        sql = "SELECT count(*), coalesce(sum(spent), 0) FROM invitations WHERE survey = ?"
        made, spent = self._db.execute(sql, [survey]).fetchone()
        return made, spent

"""Named values that belong to the whole installation."""

from dpsurvey.store.sqlite.tables import Tables


class Settings(Tables):
    def get(self, name: str) -> str | None:
        row = self._db.execute("SELECT value FROM settings WHERE name = ?", [name]).fetchone()
        return row[0] if row else None

    def set(self, name: str, value: str) -> None:
        self._db.execute("INSERT OR REPLACE INTO settings VALUES (?, ?)", [name, value])

    def remove(self, name: str) -> None:
        self._db.execute("DELETE FROM settings WHERE name = ?", [name])

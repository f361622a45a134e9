"""The table by which an organiser's form that arrives twice is acted on once."""

from dpsurvey.store.interface import SentForm
from dpsurvey.store.sql.tables import Tables, fingerprint


class SentForms(Tables):
    def find(self, secret: str) -> SentForm | None:
        sql = "SELECT arrived, is_done, location, message FROM sent_forms WHERE hash = ?"
        row = self._run(sql, fingerprint(secret)).fetchone()
        return SentForm(row[0], bool(row[1]), *row[2:]) if row else None

    def set(self, secret: str, form: SentForm) -> None:
        values = (form.arrived, int(form.is_done), form.location, form.message)
        self.remove(secret)
        self._run("INSERT INTO sent_forms VALUES (?, ?, ?, ?, ?)", fingerprint(secret), *values)

    def remove(self, secret: str) -> None:
        self._run("DELETE FROM sent_forms WHERE hash = ?", fingerprint(secret))

    def remove_before(self, moment: float) -> None:
        self._run("DELETE FROM sent_forms WHERE arrived < ?", moment)

"""The tables of who may see each survey."""

from dpsurvey.model.accounts import Account, Member, SurveyRole
from dpsurvey.store.sql.accounts import ACCOUNT_COLUMNS, account_in
from dpsurvey.store.sql.tables import Tables


class Offices(Tables):
    def is_shared(self, series: bytes) -> bool:
        return bool(self._value("SELECT is_shared FROM offices WHERE series = ?", series))

    def set_shared(self, series: bytes, is_shared: bool) -> None:
        sql = """INSERT INTO offices VALUES (?, ?)
            ON CONFLICT (series) DO UPDATE SET is_shared = excluded.is_shared"""
        self._run(sql, series, int(is_shared))

    def members(self, series: bytes) -> list[Member]:
        sql = f"""SELECT {ACCOUNT_COLUMNS}, members.role, is_paused
            FROM members JOIN accounts ON account = id WHERE series = ? ORDER BY lower(name)"""
        return [Member(account_in(row), row[-2], bool(row[-1])) for row in self._run(sql, series)]

    def set_member(self, series: bytes, account: Account, role: SurveyRole | None) -> None:
        self._run("DELETE FROM members WHERE series = ? AND account = ?", series, account.key)
        if role:
            self._run("INSERT INTO members VALUES (?, ?, ?, 0)", series, account.key, role)

    def pause(self, account: Account) -> None:
        self._run("UPDATE members SET is_paused = 1 WHERE account = ?", account.key)

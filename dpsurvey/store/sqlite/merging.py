"""Merging a file attached as `backup` into the live one, whose tables have no prefix here."""

import json

from sqlite_utils import Database

from dpsurvey.model.survey import StoredSurvey
from dpsurvey.store.interface import Outcome
from dpsurvey.store.sqlite.ledger import WRITTEN_OFF
from dpsurvey.store.sqlite.tables import Tables, fingerprint
from dpsurvey.store.sqlite.transaction import Transaction

_WRITE_OFF_NUMBER = 2**31 - 1  # after every release, so that `spent` counts it from any start
_LOG_COLUMNS = "at, actor, action, subject"
_NEW_IN_LOG = f"""FROM backup.actions
    WHERE ({_LOG_COLUMNS}) NOT IN (SELECT {_LOG_COLUMNS} FROM main.actions)"""
# What the log of format 1 calls publishing. Each such entry stands for at least one release.
_PUBLISHING = "('publish results', 'create release', 'create batch')"


def merge(
    db: Database, surveys: list[StoredSurvey], trust_ledger: bool
) -> list[tuple[str, Outcome]]:
    outcomes = [_SurveyMerge(db, saved).merge(trust_ledger) for saved in surveys]
    db.execute(
        f"INSERT INTO actions ({_LOG_COLUMNS}) SELECT {_LOG_COLUMNS} {_NEW_IN_LOG} ORDER BY id"
    )
    return outcomes


class _SurveyMerge(Tables):
    def __init__(self, db: Database, saved: StoredSurvey) -> None:
        super().__init__(db)
        self._saved, self._live = saved, Transaction(db)

    def merge(self, trust_ledger: bool) -> tuple[str, Outcome]:
        # A draft that is restored in two places and opened in both is two surveys from then on.
        mark = "created_as" if self._saved.state == "draft" else "opened_as"
        sql = f"SELECT slug FROM surveys WHERE {mark} = (SELECT {mark} FROM backup.surveys"
        known = self._live.surveys.find(self._value(f"{sql} WHERE id = ?)", self._saved.key))
        if self._saved.state == "draft":
            return self._restore_draft(known)
        # A survey that is known here keeps its words and its look, which may have been corrected.
        key, slug = (known.key, known.survey.slug) if known else self._add()
        self._live.surveys.set_state(key, "closed")
        # An outline that was saved here stays, so that withdrawn commentary does not come back.
        sql = "SELECT outline FROM backup.surveys WHERE id = ?"
        sql = f"UPDATE main.surveys SET outline = coalesce(outline, ({sql})) WHERE id = ?"
        self._run(sql, self._saved.key, key)
        for table in ("reports", "tallies", "submissions"):
            self._run(f"DELETE FROM {table} WHERE survey = ?", key)
            self._copy(table, key)
        self._copy("invitations", key, "ON CONFLICT DO UPDATE SET spent = spent OR excluded.spent")
        # A ledger that lacks a release of the backup is not the newer one, and may lack others.
        added, ledger = self._add_missing_releases(key), self._live.ledger
        is_newer = known and not added
        # If both copies used one item's credit, their charges add up to less than was lost.
        credits = ledger.credits(key)
        is_known = len(set(credits)) == len(credits) and (is_newer or trust_ledger)
        if known and self._log_shows_more_releases(added):
            is_known = False
        if ledger.is_written_off(self._saved.key, "backup") or not is_known:
            self._write_off(key)
        if ledger.is_written_off(key):
            return slug, "written_off"
        return slug, "ledger_kept" if is_newer else "ledger_trusted"

    def _restore_draft(self, known: StoredSurvey | None) -> tuple[str, Outcome]:
        """Restore a draft without its invitations, which may have been spent since the backup."""
        if known is None:
            return self._add()[1], "draft"
        if known.state != "draft":
            return known.survey.slug, "left_alone"
        self._live.surveys.replace(known.key, self._saved.survey.changed(slug=known.survey.slug))
        self._copy_columns(known.key, "logo, unfinished, study")
        return known.survey.slug, "draft"

    def _add(self) -> tuple[int, str]:
        surveys, survey = self._live.surveys, self._saved.survey
        if holder := surveys.find(survey.slug):
            free = surveys.free_slug(survey.slug)
            if holder.state == "draft" and self._saved.state != "draft":
                # The slug goes to the survey whose link the public has been given.
                surveys.replace(holder.key, holder.survey.changed(slug=free))
            else:
                survey = survey.changed(slug=free)
        key = surveys.add(survey, self._saved.simulated).key
        self._copy_columns(key, "created_as, opened_as, logo, unfinished, study")
        self._copy_columns(key, "series, wave, last_deleted")
        return key, survey.slug

    def _copy_columns(self, key: int, columns: str) -> None:
        saved = f"SELECT {columns} FROM backup.surveys WHERE id = ?"
        self._run(f"UPDATE surveys SET ({columns}) = ({saved}) WHERE id = ?", self._saved.key, key)

    def _copy(self, table: str, key: int, on_conflict: str = "") -> None:
        rest = ", ".join(column.name for column in self._db.table(table).columns[1:])
        sql = f"INSERT INTO {table} SELECT ?, {rest} FROM backup.{table} WHERE survey = ?"
        self._run(f"{sql} {on_conflict}", key, self._saved.key)

    def _marks(self, schema: str, key: int) -> dict[bytes, int]:
        """Map each charge's mark to the number of its release.

        Two releases can be equal by chance, and each was paid for, so content cannot identify one.
        A charge of format 1 has no mark. It gets one made of itself and all before it, and so
        matches only in a ledger that is the same up to there.
        """
        sql = f"""SELECT number, mark, json_array(json(body), request, idempotency_key)
            FROM {schema}.releases JOIN {schema}.ledger USING (survey)
            WHERE survey = ? AND release = number ORDER BY number"""
        marks, latest = {}, b""
        for number, mark, content in self._run(sql, key):
            latest = mark or fingerprint(latest.hex() + content)
            marks[latest] = number
        return marks

    def _add_missing_releases(self, key: int) -> int:
        """Append the releases that only the backup has, with their charges. Return how many."""
        here, saved = self._marks("main", key), self._saved.key
        missing = [pair for pair in self._marks("backup", saved).items() if pair[0] not in here]
        first = self._live.ledger.next_number(key)
        # An idempotency key that both copies used goes on naming the releases made here.
        add_release = """INSERT INTO releases SELECT ?1, ?2, json_set(body, '$.id', ?2), request,
            iif(idempotency_key IN (SELECT idempotency_key FROM main.releases
                WHERE survey = ?1 AND number < ?5), NULL, idempotency_key)
            FROM backup.releases WHERE survey = ?3 AND number = ?4"""
        add_charge = """INSERT INTO ledger SELECT ?1, ?2, costs, mechanism, noise, items, credits,
            ?5 FROM backup.ledger WHERE survey = ?3 AND release = ?4"""
        for new_number, (mark, number) in enumerate(missing, first):
            self._run(add_release, key, new_number, saved, number, first)
            self._run(add_charge, key, new_number, saved, number, mark)
        return len(missing)

    def _log_shows_more_releases(self, added: int) -> bool:
        """Return whether the backup's log shows that charges with no mark were wrongly matched."""
        unmarked = """SELECT 1 FROM backup.ledger
            WHERE survey = ? AND mark IS NULL AND mechanism != ?"""
        if not self._value(unmarked, self._saved.key, WRITTEN_OFF):
            return False
        logged = f"SELECT count(*) {_NEW_IN_LOG} AND subject = ? AND action IN {_PUBLISHING}"
        return bool(self._value(logged, self._saved.survey.slug) > added)

    def _write_off(self, key: int) -> None:
        """Charge all the budget that is left, for whatever was published after the backup."""
        spent, levels = self._live.ledger.spent(key), range(len(self._saved.survey.levels))
        costs = json.dumps({level: str(max(1 - spent[level], 0)) for level in levels})
        sql = "INSERT OR IGNORE INTO ledger VALUES (?, ?, ?, ?, '{}', '[]', '[]', NULL)"
        self._run(sql, key, _WRITE_OFF_NUMBER, costs, WRITTEN_OFF)

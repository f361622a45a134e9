"""Merging a file attached as `backup` into the live one, whose tables have no prefix here."""

import json
from collections import Counter

from sqlite_utils import Database

from dpsurvey.model.survey import StoredSurvey
from dpsurvey.store.interface import Outcome
from dpsurvey.store.sqlite.ledger import WRITTEN_OFF
from dpsurvey.store.sqlite.tables import Tables
from dpsurvey.store.sqlite.transaction import Transaction

_WRITE_OFF_NUMBER = 2**31 - 1  # after every release, so that `spent` counts it from any start


def merge(
    db: Database, surveys: list[StoredSurvey], trust_ledger: bool
) -> list[tuple[str, Outcome]]:
    columns = "at, actor, action, subject"
    db.execute(
        f"INSERT INTO actions ({columns}) SELECT {columns} FROM backup.actions"
        f" WHERE ({columns}) NOT IN (SELECT {columns} FROM main.actions) ORDER BY id"
    )
    return [_SurveyMerge(db, saved).merge(trust_ledger) for saved in surveys]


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
        key, slug = (known.key, known.survey.slug) if known else self._add()
        self._live.surveys.set_state(key, "closed")
        for table in ("reports", "tallies", "submissions"):
            self._run(f"DELETE FROM {table} WHERE survey = ?", key)
            self._copy(table, key)
        self._copy("invitations", key, "ON CONFLICT DO UPDATE SET spent = spent OR excluded.spent")
        # A ledger that lacks a release of the backup is not the newer one, and may lack others.
        is_newer, ledger = not self._add_missing_releases(key) and known, self._live.ledger
        # If both copies used one item's credit, their charges add up to less than was lost.
        credits = ledger.credits(key)
        is_known = len(set(credits)) == len(credits) and (is_newer or trust_ledger)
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
        sql = """UPDATE surveys SET (created_as, opened_as) =
            (SELECT created_as, opened_as FROM backup.surveys WHERE id = ?) WHERE id = ?"""
        self._run(sql, self._saved.key, key)
        return key, survey.slug

    def _copy(self, table: str, key: int, on_conflict: str = "") -> None:
        rest = ", ".join(column.name for column in self._db.table(table).columns[1:])
        sql = f"INSERT INTO {table} SELECT ?, {rest} FROM backup.{table} WHERE survey = ?"
        self._run(f"{sql} {on_conflict}", key, self._saved.key)

    def _charged(self, schema: str, key: int) -> list[tuple[int, str]]:
        """List each release's number, with what it published and the credits that it used."""
        sql = f"""SELECT number, json_remove(body, '$.id') || credits FROM {schema}.releases
            JOIN {schema}.ledger USING (survey) WHERE survey = ? AND release = number ORDER BY 1"""
        return self._run(sql, key).fetchall()

    def _add_missing_releases(self, key: int) -> int:
        """Append the releases that only the backup has, with their charges. Return how many."""
        here, missing = Counter(content for _, content in self._charged("main", key)), []
        for number, content in self._charged("backup", self._saved.key):
            # Two releases can be equal by chance, and each of them was paid for.
            here[content] -= 1
            if here[content] < 0:
                missing.append(number)
        add_release = """INSERT INTO releases SELECT ?1, ?2, json_set(body, '$.id', ?2), request,
            idempotency_key FROM backup.releases WHERE survey = ?3 AND number = ?4"""
        add_charge = """INSERT INTO ledger SELECT ?1, ?2, costs, mechanism, noise, items, credits
            FROM backup.ledger WHERE survey = ?3 AND release = ?4"""
        for new_number, number in enumerate(missing, self._live.ledger.next_number(key)):
            for sql in (add_release, add_charge):
                self._run(sql, key, new_number, self._saved.key, number)
        return len(missing)

    def _write_off(self, key: int) -> None:
        """Charge all the budget that is left, for whatever was published after the backup."""
        spent, levels = self._live.ledger.spent(key), range(len(self._saved.survey.levels))
        costs = json.dumps({level: str(max(1 - spent[level], 0)) for level in levels})
        sql = "INSERT OR IGNORE INTO ledger VALUES (?, ?, ?, ?, '{}', '[]', '[]')"
        self._run(sql, key, _WRITE_OFF_NUMBER, costs, WRITTEN_OFF)

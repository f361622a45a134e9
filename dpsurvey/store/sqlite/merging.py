"""Merging one survey of an attached backup into the live file."""

import json
from fractions import Fraction
from typing import Literal

from sqlite_utils import Database

from dpsurvey.model.survey import StoredSurvey
from dpsurvey.store.sqlite.ledger import WRITTEN_OFF
from dpsurvey.store.sqlite.transaction import Transaction

_AFTER_EVERY_RELEASE = 2**31 - 1  # its number

Outcome = Literal["draft", "left_alone", "ledger_kept", "ledger_trusted", "written_off"]


class Merge:
    """One survey of the backup. A table that has no prefix here is the live file's."""

    def __init__(self, db: Database, saved: StoredSurvey) -> None:
        self._db, self._saved, self._live = db, saved, Transaction(db)

    def run(self, trust_ledger: bool) -> tuple[str, Outcome]:
        # A draft that is restored in two places and opened in both is two surveys from then on.
        mark = "created_as" if self._saved.state == "draft" else "opened_as"
        sql = f"SELECT slug FROM surveys WHERE {mark} = (SELECT {mark} FROM backup.surveys"
        rows = self._db.execute(f"{sql} WHERE id = ?)", [self._saved.key]).fetchall()
        known = self._live.surveys.find(rows[0][0]) if rows else None
        if self._saved.state == "draft":
            return self._restore_draft(known)
        key, slug = (known.key, known.survey.slug) if known else self._add()
        self._live.surveys.set_state(key, "closed")
        for table in ("reports", "tallies", "submissions"):
            self._db.execute(f"DELETE FROM {table} WHERE survey = ?", [key])
            self._copy(table, key)
        self._copy("invitations", key, "ON CONFLICT DO UPDATE SET spent = spent OR excluded.spent")
        # A ledger that lacks a release of the backup is not the newer one, and may lack others.
        is_newer = not self._add_missing_releases(key) and known
        if self._is_written_off("backup", self._saved.key) or not (is_newer or trust_ledger):
            self._write_off(key)
        if self._is_written_off("main", key):
            return slug, "written_off"
        return slug, "ledger_kept" if is_newer else "ledger_trusted"

    def _restore_draft(self, known: StoredSurvey | None) -> tuple[str, Outcome]:
        """Its invitations are left behind: they may have been spent since."""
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
                # The address belongs to the one that the public has been given.
                surveys.replace(holder.key, holder.survey.changed(slug=free))
            else:
                survey = survey.changed(slug=free)
        key = surveys.add(survey, self._saved.simulated).key
        self._db.execute(
            "UPDATE surveys SET (created_as, opened_as) ="
            " (SELECT created_as, opened_as FROM backup.surveys WHERE id = ?) WHERE id = ?",
            [self._saved.key, key],
        )
        return key, survey.slug

    def _copy(self, table: str, key: int, on_conflict: str = "") -> None:
        rest = ", ".join(column.name for column in self._db.table(table).columns[1:])
        self._db.execute(
            f"INSERT INTO {table} SELECT ?, {rest} FROM backup.{table} WHERE survey = ?"
            f" {on_conflict}",
            [key, self._saved.key],
        )

    def _add_missing_releases(self, key: int) -> int:
        """Each with its charge, after those that the folder has. Gives how many there were."""
        content = "json_remove(body, '$.id')"
        missing = self._db.execute(
            "SELECT number FROM backup.releases WHERE survey = ?"
            f" AND {content} NOT IN (SELECT {content} FROM main.releases WHERE survey = ?)"
            " ORDER BY number",
            [self._saved.key, key],
        ).fetchall()
        for (number,) in missing:
            values = [key, self._live.ledger.next_number(key), self._saved.key, number]
            self._db.execute(
                "INSERT INTO releases SELECT ?1, ?2, json_set(body, '$.id', ?2), request,"
                " idempotency_key FROM backup.releases WHERE survey = ?3 AND number = ?4",
                values,
            )
            self._db.execute(
                "INSERT INTO ledger SELECT ?1, ?2, costs, mechanism, noise, items"
                " FROM backup.ledger WHERE survey = ?3 AND release = ?4",
                values,
            )
        return len(missing)

    def _is_written_off(self, schema: str, key: int) -> bool:
        sql = f"SELECT 1 FROM {schema}.ledger WHERE survey = ? AND mechanism = ?"
        return self._db.execute(sql, [key, WRITTEN_OFF]).fetchall() != []

    def _write_off(self, key: int) -> None:
        """Charge all that is left, for whatever was published after the backup."""
        spent = self._live.ledger.spent(key)
        levels = range(len(self._saved.survey.levels))
        costs = {level: str(max(1 - spent[level], Fraction())) for level in levels}
        self._db.execute(
            "INSERT OR IGNORE INTO ledger VALUES (?, ?, ?, ?, '{}', '[]')",
            [key, _AFTER_EVERY_RELEASE, json.dumps(costs), WRITTEN_OFF],
        )

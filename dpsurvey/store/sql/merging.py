"""Merging a backup, which is always an SQLite file, into the live store."""

import json
from collections.abc import Iterator
from itertools import islice

from dpsurvey.model.survey import StoredSurvey
from dpsurvey.store.interface import Outcome
from dpsurvey.store.sql.ledger import WRITE_OFF_NUMBER, WRITTEN_OFF
from dpsurvey.store.sql.responses import COLUMNS, KEYS
from dpsurvey.store.sql.tables import Connection, Row, Tables, fingerprint
from dpsurvey.store.sql.transaction import Transaction

_LOG_COLUMNS = "at, actor, action, subject, series"
# What the log of format 1 calls publishing. Each such entry stands for at least one release.
_PUBLISHING = ("publish results", "create release", "create batch")
_INVITATIONS_AT_ONCE = 300


def merge(live: Transaction, backup: Transaction, trust_ledger: bool) -> list[tuple[str, Outcome]]:
    """Merge in the backup's surveys and log, and return each survey's slug and outcome."""
    entries = f"SELECT {_LOG_COLUMNS} FROM actions ORDER BY id"
    known = {row[:4] for row in live.db.stream(entries)}
    new_entries = [row for row in backup.db.run(entries) if row[:4] not in known]
    outcomes = [
        _SurveyMerge(live, backup, saved, new_entries).merge(trust_ledger)
        for saved in reversed(backup.surveys.all())
    ]
    live.db.insert("actions", _LOG_COLUMNS, new_entries)
    # A survey that is no longer shared here must not become so again.
    for office in backup.db.run("SELECT series, is_shared FROM offices"):
        live.db.run("INSERT INTO offices VALUES (?, ?) ON CONFLICT DO NOTHING", *office)
    return outcomes


class _SurveyMerge(Tables):
    def __init__(
        self, live: Transaction, backup: Transaction, saved: StoredSurvey, new_entries: list[Row]
    ) -> None:
        super().__init__(live.db)
        self._live, self._backup, self._saved = live, backup, saved
        self._new_entries = new_entries

    def _saved_columns(self, columns: str) -> Row:
        sql = f"SELECT {columns} FROM surveys WHERE id = ?"
        return tuple(self._backup.db.run(sql, self._saved.key).fetchone())

    def merge(self, trust_ledger: bool) -> tuple[str, Outcome]:
        # A draft that is restored in two places and opened in both is two surveys from then on.
        mark = "created_as" if self._saved.state == "draft" else "opened_as"
        slug = self._value(f"SELECT slug FROM surveys WHERE {mark} = ?", *self._saved_columns(mark))
        known = self._live.surveys.find(slug) if slug else None
        if self._saved.state == "draft":
            return self._restore_draft(known)
        # A survey that is known here keeps its words and its look, which may have been corrected.
        key, slug = (known.key, known.survey.slug) if known else self._add()
        # An outline that was saved here stays, so that withdrawn commentary does not come back.
        sql = "UPDATE surveys SET outline = coalesce(outline, ?) WHERE id = ?"
        self._run(sql, *self._saved_columns("outline"), key)
        self._restore_responses(key)
        self._live.surveys.set_state(key, "closed")
        # A ledger that lacks a release of the backup is not the newer one, and may lack others.
        added, ledger = self._add_missing_releases(key), self._live.ledger
        is_newer = known and not added
        # If both copies used one item's credit, their charges add up to less than was lost.
        credits = ledger.credits(key)
        is_known = len(set(credits)) == len(credits) and (is_newer or trust_ledger)
        if known and self._log_shows_more_releases(added):
            is_known = False
        if self._backup.ledger.is_written_off(self._saved.key) or not is_known:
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
        sql = f"UPDATE surveys SET {columns.replace(',', ' = ?,')} = ? WHERE id = ?"
        self._run(sql, *self._saved_columns(columns), key)

    def _saved_rows(self, name: str, key: int) -> Iterator[Row]:
        sql = f"SELECT {COLUMNS[name]} FROM {name} WHERE survey = ? ORDER BY {KEYS[name]}"
        return ((key, *row[1:]) for row in self._backup.db.stream(sql, self._saved.key))

    def _restore_responses(self, key: int) -> None:
        for name in ("reports", "tallies", "submissions"):
            table = self._db.table_of(name, key)
            self._run(f"DELETE FROM {table} WHERE survey = ?", key)
            self._db.insert(table, COLUMNS[name], self._saved_rows(name, key))
        invitations = self._saved_rows("invitations", key)
        while part := list(islice(invitations, _INVITATIONS_AT_ONCE)):
            sql = f"""INSERT INTO {self._db.table_of("invitations", key)}
                VALUES {",".join(["(?, ?, ?)"] * len(part))}
                ON CONFLICT (survey, hash) DO UPDATE SET spent = 1 WHERE excluded.spent = 1"""
            self._run(sql, *(value for row in part for value in row))

    def _json(self, expression: str, *values: object) -> str:
        """Let the backup's SQLite write some JSON, so that it is the same for every back end."""
        return str(self._backup.db.run(f"SELECT {expression}", *values).fetchone()[0])

    def _marks(self, db: Connection, key: int) -> dict[bytes, int]:
        """Map each charge's mark to the number of its release.

        Two releases can be equal by chance, and each was paid for, so content cannot identify one.
        A charge of format 1 has no mark. It gets one made of itself and all before it, and so
        matches only in a ledger that is the same up to there.
        """
        sql = """SELECT number, mark, body, request, idempotency_key
            FROM releases JOIN ledger USING (survey)
            WHERE survey = ? AND release = number ORDER BY number"""
        marks, latest = {}, b""
        for number, mark, *content in db.stream(sql, key):
            whole = "" if mark else self._json("json_array(json(?), ?, ?)", *content)
            latest = mark or fingerprint(latest.hex() + whole)
            marks[latest] = number
        return marks

    def _add_missing_releases(self, key: int) -> int:
        """Append the releases that only the backup has, with their charges. Return how many."""
        here, saved = self._marks(self._db, key), self._saved.key
        there = self._marks(self._backup.db, saved)
        missing = {mark: number for mark, number in there.items() if mark not in here}
        # An idempotency key that both copies used goes on naming the releases made here.
        sql = "SELECT idempotency_key FROM releases WHERE survey = ?"
        used = {name for (name,) in self._run(sql, key)}
        sql = """SELECT body, request, idempotency_key, costs, mechanism, noise, items, credits
            FROM releases JOIN ledger USING (survey)
            WHERE survey = ? AND number = ? AND release = number"""
        for new, (mark, number) in enumerate(missing.items(), self._live.ledger.next_number(key)):
            body, request, name, *charge = self._backup.db.run(sql, saved, number).fetchone()
            body = self._json("json_set(?, '$.id', ?)", body, new)
            release = (key, new, body, request, None if name in used else name)
            self._run("INSERT INTO releases VALUES (?, ?, ?, ?, ?)", *release)
            self._run("INSERT INTO ledger VALUES (?, ?, ?, ?, ?, ?, ?, ?)", key, new, *charge, mark)
        return len(missing)

    def _log_shows_more_releases(self, added: int) -> bool:
        """Return whether the backup's log shows that charges with no mark were wrongly matched."""
        unmarked = "SELECT 1 FROM ledger WHERE survey = ? AND mark IS NULL AND mechanism != ?"
        if not self._backup.db.run(unmarked, self._saved.key, WRITTEN_OFF).fetchone():
            return False
        slug, entries = self._saved.survey.slug, self._new_entries
        return (
            sum(subject == slug and did in _PUBLISHING for _, _, did, subject, _ in entries) > added
        )

    def _write_off(self, key: int) -> None:
        """Charge all the budget that is left, for whatever was published after the backup."""
        spent, levels = self._live.ledger.spent(key), range(len(self._saved.survey.levels))
        costs = json.dumps({level: str(max(1 - spent[level], 0)) for level in levels})
        sql = (
            "INSERT INTO ledger VALUES (?, ?, ?, ?, '{}', '[]', '[]', NULL) ON CONFLICT DO NOTHING"
        )
        self._run(sql, key, WRITE_OFF_NUMBER, costs, WRITTEN_OFF)

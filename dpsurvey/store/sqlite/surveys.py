"""Survey definitions and their states."""

import json
from functools import lru_cache
from itertools import count
from typing import Any

from dpsurvey.model.survey import State, StoredSurvey, Survey
from dpsurvey.store.sqlite.tables import Tables

_SELECT = "SELECT id, definition, state, simulated FROM surveys"


@lru_cache(maxsize=64)
def _parsed(definition: str) -> Survey:
    return Survey.model_validate(json.loads(definition))


def _stored(row: tuple[Any, ...]) -> StoredSurvey:
    key, definition, state, simulated = row
    return StoredSurvey(key, _parsed(definition), state, bool(simulated))


class Surveys(Tables):
    def find(self, slug: str) -> StoredSurvey | None:
        row = self._db.execute(f"{_SELECT} WHERE slug = ?", [slug]).fetchone()
        return _stored(row) if row else None

    def all(self) -> list[StoredSurvey]:
        """Newest first."""
        return [_stored(row) for row in self._db.execute(f"{_SELECT} ORDER BY id DESC")]

    def open_with_closing_date(self) -> list[StoredSurvey]:
        sql = f"{_SELECT} WHERE state = 'open' AND json_extract(definition, '$.closes_at') NOT NULL"
        return [_stored(row) for row in self._db.execute(sql)]

    def free_slug(self, wanted: str) -> str:
        """`wanted`, or that with the first number that no survey has."""
        slugs = (f"{wanted[:58]}-{number}" if number > 1 else wanted for number in count(1))
        return next(slug for slug in slugs if not self.find(slug))

    def add(self, survey: Survey, simulated: bool) -> StoredSurvey:
        ((key,),) = self._db.execute(
            "INSERT INTO surveys (slug, state, simulated, definition)"
            " VALUES (?, 'draft', ?, ?) RETURNING id",
            [survey.slug, simulated, json.dumps(survey.definition())],
        ).fetchall()
        return StoredSurvey(key, survey, "draft", simulated)

    def replace(self, key: int, survey: Survey) -> None:
        self._db.execute(
            "UPDATE surveys SET slug = ?, definition = ? WHERE id = ?",
            [survey.slug, json.dumps(survey.definition()), key],
        )

    def set_state(self, key: int, state: State) -> None:
        self._db.execute(
            "UPDATE surveys SET state = ?, opened_as = coalesce(opened_as, randomblob(16))"
            " WHERE id = ?",
            [state, key],
        )

    def delete(self, key: int) -> None:
        """With its reports, invitations, releases and ledger."""
        self._db.execute("DELETE FROM surveys WHERE id = ?", [key])

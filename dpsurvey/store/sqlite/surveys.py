"""The table of survey definitions and their states."""

import json
from collections.abc import Iterator
from functools import lru_cache
from itertools import count
from typing import cast

from dpsurvey.model.outline import Outline
from dpsurvey.model.survey import State, StoredSurvey, Survey
from dpsurvey.store.sqlite.tables import Tables


@lru_cache(maxsize=64)
def _parsed(definition: str) -> Survey:
    return Survey.model_validate(json.loads(definition))


class Surveys(Tables):
    def _select(self, clause: str, *values: object) -> Iterator[StoredSurvey]:
        rows = self._run(f"SELECT id, definition, state, simulated FROM surveys {clause}", *values)
        for key, definition, state, simulated in rows:
            yield StoredSurvey(key, _parsed(definition), state, bool(simulated))

    def add(self, survey: Survey, simulated: bool) -> StoredSurvey:
        sql = """INSERT INTO surveys (slug, state, simulated, definition)
            VALUES (?, 'draft', ?, ?) RETURNING id"""
        key = self._value(sql, survey.slug, simulated, json.dumps(survey.definition()))
        return StoredSurvey(key, survey, "draft", simulated)

    def find(self, slug: str) -> StoredSurvey | None:
        return next(self._select("WHERE slug = ?", slug), None)

    def all(self) -> list[StoredSurvey]:
        return list(self._select("ORDER BY id DESC"))

    def open_with_closing_date(self) -> list[StoredSurvey]:
        clause = "WHERE state = 'open' AND json_extract(definition, '$.closes_at') NOT NULL"
        return list(self._select(clause))

    def replace(self, key: int, survey: Survey) -> None:
        sql = "UPDATE surveys SET slug = ?, definition = ? WHERE id = ?"
        self._run(sql, survey.slug, json.dumps(survey.definition()), key)

    def set_state(self, key: int, state: State) -> None:
        mark = "opened_as = coalesce(opened_as, randomblob(16))"
        self._run(f"UPDATE surveys SET state = ?, {mark} WHERE id = ?", state, key)

    def outline(self, key: int) -> Outline:
        saved = self._value("SELECT outline FROM surveys WHERE id = ?", key)
        return Outline.model_validate_json(saved or "{}")

    def set_outline(self, key: int, outline: Outline) -> None:
        self._run("UPDATE surveys SET outline = ? WHERE id = ?", outline.model_dump_json(), key)

    def unfinished(self, key: int) -> str | None:
        return cast(str | None, self._value("SELECT unfinished FROM surveys WHERE id = ?", key))

    def set_unfinished(self, key: int, work: str | None) -> None:
        self._run("UPDATE surveys SET unfinished = ? WHERE id = ?", work, key)

    def logo(self, key: int) -> bytes | None:
        return cast(bytes | None, self._value("SELECT logo FROM surveys WHERE id = ?", key))

    def set_logo(self, key: int, logo: bytes | None) -> None:
        self._run("UPDATE surveys SET logo = ? WHERE id = ?", logo, key)

    def delete(self, key: int) -> None:
        self._run("DELETE FROM surveys WHERE id = ?", key)

    def free_slug(self, wanted: str) -> str:
        slugs = (f"{wanted[:58]}-{number}" if number > 1 else wanted for number in count(1))
        return next(slug for slug in slugs if not self.find(slug))

"""The table of survey definitions and their states."""

import json
from collections.abc import Iterator
from functools import lru_cache
from itertools import count
from typing import cast

from dpsurvey.model.outline import Outline
from dpsurvey.model.study import Study
from dpsurvey.model.survey import State, StoredSurvey, Survey
from dpsurvey.store.sqlite.tables import Tables

# A series of waves is known by its first wave's mark, which that wave has only as `created_as`.
_SERIES = "coalesce(series, created_as)"
_SAME_SERIES = f"WHERE {_SERIES} = (SELECT {_SERIES} FROM surveys WHERE id = ?)"


@lru_cache(maxsize=64)
def _parsed(definition: str) -> Survey:
    return Survey.model_validate(json.loads(definition))


@lru_cache(maxsize=64)
def _parsed_study(study: str) -> Study:
    return Study.model_validate_json(study)


class Surveys(Tables):
    def _select(self, clause: str, *values: object) -> Iterator[StoredSurvey]:
        columns = "id, definition, state, simulated, wave, study, last_deleted"
        sql = f"SELECT {columns} FROM surveys {clause}"
        for key, definition, state, simulated, wave, study, gone in self._run(sql, *values):
            survey = _parsed(definition)
            yield StoredSurvey(
                key, survey, state, bool(simulated), wave, _parsed_study(study), gone
            )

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

    def set_study(self, key: int, study: Study) -> None:
        self._run("UPDATE surveys SET study = ? WHERE id = ?", study.model_dump_json(), key)

    def make_next_wave(self, key: int, earlier: int) -> int:
        sql = f"""UPDATE surveys SET (series, wave) =
            (SELECT {_SERIES}, max(max(wave, last_deleted)) + 1 FROM surveys {_SAME_SERIES})
            WHERE id = ? RETURNING wave"""
        return cast(int, self._value(sql, earlier, key))

    def waves(self, key: int) -> list[StoredSurvey]:
        return list(self._select(f"{_SAME_SERIES} ORDER BY wave, id", key))

    def delete(self, key: int) -> None:
        number = "SELECT wave * (state != 'draft') FROM surveys WHERE id = ?"
        sql = f"UPDATE surveys SET last_deleted = max(last_deleted, ({number})) {_SAME_SERIES}"
        self._run(sql, key, key)
        self._run("DELETE FROM surveys WHERE id = ?", key)

    def free_slug(self, wanted: str) -> str:
        slugs = (f"{wanted[:58]}-{number}" if number > 1 else wanted for number in count(1))
        return next(slug for slug in slugs if not self.find(slug))

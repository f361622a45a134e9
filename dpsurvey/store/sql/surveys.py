"""The table of survey definitions and their states."""

import json
import secrets
from collections.abc import Iterator
from functools import lru_cache
from itertools import count
from typing import cast

from dpsurvey.model.outline import Outline
from dpsurvey.model.study import Study
from dpsurvey.model.survey import State, StoredSurvey, Survey
from dpsurvey.store.sql.responses import Responses
from dpsurvey.store.sql.tables import Connection, Tables

# A series of waves is known by its first wave's mark, which that wave has only as `created_as`.
_SERIES = "coalesce(series, created_as)"
_SAME_SERIES = f"WHERE {_SERIES} = (SELECT {_SERIES} FROM surveys WHERE id = ?)"


@lru_cache(maxsize=64)
def _parsed(definition: str) -> Survey:
    return Survey.model_validate(json.loads(definition))


@lru_cache(maxsize=64)
def _parsed_study(study: str) -> Study:
    return Study.model_validate_json(study)


def _new_revision() -> int:
    """A count would come round again if the database were ever put back to an earlier time."""
    return secrets.randbits(62)


class Surveys(Tables):
    def __init__(self, db: Connection, responses: Responses) -> None:
        super().__init__(db)
        self._responses = responses

    def _select(self, clause: str, *values: object) -> Iterator[StoredSurvey]:
        columns = "id, definition, state, simulated, wave, study, last_deleted"
        sql = f"SELECT {columns}, {_SERIES}, revision, created_as FROM surveys {clause}"
        for key, definition, state, simulated, wave, study, *rest in self._run(sql, *values):
            survey, rest[-1] = _parsed(definition), rest[-1].hex()
            yield StoredSurvey(
                key, survey, state, bool(simulated), wave, _parsed_study(study), *rest
            )

    def add(self, survey: Survey, simulated: bool) -> StoredSurvey:
        sql = """INSERT INTO surveys (slug, state, simulated, definition, created_as, revision)
            VALUES (?, 'draft', ?, ?, ?, ?) RETURNING id"""
        mark, definition = secrets.token_bytes(16), json.dumps(survey.definition())
        key = self._value(sql, survey.slug, int(simulated), definition, mark, _new_revision())
        self._responses.make_room(key)
        return StoredSurvey(key, survey, "draft", simulated, series=mark, mark=mark.hex())

    def find(self, slug: str) -> StoredSurvey | None:
        return next(self._select("WHERE slug = ?", slug), None)

    def with_key(self, key: int) -> StoredSurvey | None:
        return next(self._select("WHERE id = ?", key), None)

    def with_mark(self, mark: str) -> StoredSurvey | None:
        # A restore may have put a draft's opened twin beside it.
        clause = "WHERE created_as = ? ORDER BY state != 'draft'"
        return next(self._select(clause, bytes.fromhex(mark)), None)

    def all(self) -> list[StoredSurvey]:
        return list(self._select("ORDER BY id DESC"))

    def open_revisions(self) -> dict[int, int]:
        return dict(iter(self._run("SELECT id, revision FROM surveys WHERE state = 'open'")))

    def replace(self, key: int, survey: Survey) -> None:
        sql = "UPDATE surveys SET slug = ?, definition = ?, revision = ? WHERE id = ?"
        self._run(sql, survey.slug, json.dumps(survey.definition()), _new_revision(), key)

    def set_state(self, key: int, state: State) -> None:
        sql = "UPDATE surveys SET state = ?, opened_as = coalesce(opened_as, ?) WHERE id = ?"
        self._run(sql, state, secrets.token_bytes(16), key)
        if state == "closed":
            self._responses.mark_for_erasing(key)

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
        sql = f"SELECT {_SERIES}, max(wave), max(last_deleted) FROM surveys {_SAME_SERIES}"
        series, *numbers = self._run(f"{sql} GROUP BY 1", earlier).fetchone()
        wave: int = max(numbers) + 1
        self._run("UPDATE surveys SET series = ?, wave = ? WHERE id = ?", series, wave, key)
        return wave

    def waves(self, key: int) -> list[StoredSurvey]:
        return list(self._select(f"{_SAME_SERIES} ORDER BY wave, id", key))

    def delete(self, key: int) -> None:
        wave = self._value("SELECT wave FROM surveys WHERE id = ? AND state != 'draft'", key) or 0
        sql = f"UPDATE surveys SET last_deleted = ? {_SAME_SERIES} AND last_deleted < ?"
        self._run(sql, wave, key, wave)
        self._run("DELETE FROM surveys WHERE id = ?", key)
        self._responses.mark_for_erasing(key)

    def free_slug(self, wanted: str) -> str:
        slugs = (f"{wanted[:58]}-{number}" if number > 1 else wanted for number in count(1))
        return next(slug for slug in slugs if not self.find(slug))

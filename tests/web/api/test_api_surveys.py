import json
import math
from datetime import UTC, datetime, timedelta

import pytest

from dpsurvey.service.surveys import life_cycle
from tests.support.api import (
    CAUGHT,
    COPIED,
    DRINKS,
    EVERY_TYPE,
    HOURS,
    SCHOOL,
    assert_refused,
    definition,
)


def test_defaults_are_filled_in(api):
    survey = api.draft(COPIED, DRINKS)
    assert survey == api.read()
    assert api.http.get("/api/v1/surveys").json() == {"surveys": [survey]}
    settings = [survey[name] for name in ("state", "language", "randomize_on", "access", "sealed")]
    assert settings == ["draft", "en", "server", "link", False]
    assert [(level["id"], level["epsilon"], level["budget"]) for level in survey["levels"]] == [
        (name, math.log(odds), math.log(odds))
        for name, odds in [("strongest", 2), ("strong", 3), ("moderate", 9), ("light", 19)]
    ]
    assert survey["questions"][0]["randomized"] is True
    assert survey["questions"][1]["options"][0] == {"id": "Never", "label": "Never"}


def test_survey_read_back_can_be_sent_again(api):
    survey = api.draft(*EVERY_TYPE)
    body = {k: v for k, v in survey.items() if k not in ("state", "simulated")} | {"title": "New"}
    assert api.http.put(api.path(), json=body).json() == survey | {"title": "New"}


def level(**changes):
    return definition(levels=[{"id": "a", "label": "A", "epsilon": 1} | changes])


@pytest.mark.parametrize(
    ("body", "detail"),
    [
        ([], "body: must be an object"),
        ({}, "slug: is required"),
        (definition(slug="Not a slug"), "slug: must be 1 to 64"),
        (definition(slug="a\n"), "slug"),
        (definition(title=" "), "title: must not be empty"),
        (definition(title="a\x00"), "title"),
        (definition(seald=True), "seald: is not a known field"),
        (definition(sealed="yes"), "sealed"),
        (definition(language="xx"), "language"),
        (definition(delta=1), "delta"),
        (definition(closes_at="2030-01-01T00:00"), "closes_at"),
        (definition(closes_at="0001-01-01T00:00+10:00"), "closes_at"),
        (definition(completion={"url": "javascript:alert(1)"}), "completion.url"),
        (definition(plan={"people": 9, "publish": ["other"]}), "plan.publish"),
        (definition(questions=[]), "questions: needs at least 1"),
        (definition(questions=[7]), "questions[0]"),
        (definition(*[COPIED | {"id": f"q{n}"} for n in range(101)]), "the limit is 100"),
        (definition(COPIED, COPIED), "questions[1].id: repeats"),
        (definition(COPIED | {"randomised": False}), "questions[0].randomised"),
        (definition(COPIED | {"type": "text"}), "free text is not offered"),
        (definition(COPIED | {"options": ["a", "b"]}), "questions[0].options"),
        (definition(DRINKS | {"options": ["a"]}), "questions[0].options: needs at least 2"),
        (definition(DRINKS | {"options": ["a", "a"]}), "questions[0].options[1]: repeats"),
        (definition(DRINKS | {"options": ["a", "not_asked"]}), "reserved"),
        (definition(DRINKS | {"options": list(map(str, range(31)))}), "is 30"),
        (definition(SCHOOL | {"options": list(map(str, range(301)))}), "the limit is 300"),
        (definition(HOURS | {"max": 0}), "questions[0].max"),
        (definition(HOURS | {"max": 0.001}), "questions[0].max"),
        (definition(CAUGHT, COPIED), "questions[0].show_if: must depend on a question that comes"),
        (definition(COPIED, CAUGHT | {"randomized": False}), "may not depend on a randomized"),
        (definition(HOURS | {"id": "copied"}, CAUGHT), "cannot depend on a number"),
        (definition(DRINKS | {"id": "copied"}, CAUGHT), "names an answer"),
        (level(epsilon=0), "levels[0].epsilon: must be greater than or equal to 0.01"),
        (level(epsilon=10.5), "levels[0].epsilon: must be less than or equal to 10"),
        (level(epsilon="1"), "levels[0].epsilon"),
        (level(epsilon=True), "levels[0].epsilon"),
        (level(budget=101), "levels[0].budget"),
        (level(budget=0), "levels[0].budget"),
        (definition(levels=[{"id": "a"}]), "levels[0].epsilon: is required"),
        (definition(levels=[{"id": "a", "epsilon": 1}] * 2), "levels[1].id"),
        (definition(levels=[{"id": f"l{n}", "epsilon": 1} for n in range(51)]), "the limit is 50"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.slow
def test_bad_survey_is_refused_by_its_field_and_nothing_is_made(api, body, detail):
    assert_refused(api.create(body), 422, detail)
    assert api.http.get("/api/v1/surveys").json() == {"surveys": []}


@pytest.mark.parametrize(
    ("raw", "status", "detail"),
    [
        (b"", 400, "body"),
        (b"{", 400, "body"),
        (b"\xff\xfe", 400, "body"),
        (b'{"delta": NaN}', 400, "body"),
        (b'{"title": "\\ud800"}', 400, "body"),
        (b"[" * 100_000, 400, "body"),
        (json.dumps(definition(delta=7)).replace("7", "1e999").encode(), 422, "delta"),
        (json.dumps(definition(delta=10**400)).encode(), 422, "delta"),
        (b" " * (2**20 + 1), 413, "1 MiB"),
    ],
    ids=range(9),
)
def test_bad_json_is_refused(api, raw, status, detail):
    assert_refused(api.http.post("/api/v1/surveys", content=raw), status, detail)


def test_slug_is_taken_once(api):
    api.draft()
    assert_refused(api.create(definition(title="Other")), 409, "slug")
    assert api.read()["title"] == "Campus life"


def test_opening_freezes_and_closing_is_final(api):
    api.draft()
    assert_refused(api.post("/close"), 409, "state")
    assert api.post("/open").json()["state"] == "open"
    assert_refused(api.http.put(api.path(), json=definition(title="Other")), 409, "frozen")
    assert api.post("/close").json()["state"] == "closed"
    assert_refused(api.post("/open"), 409, "state")
    assert_refused(api.respond({"copied": "no"}), 409, "closed")
    assert_refused(api.http.put(api.path("/closing-date"), json={"closes_at": None}), 409, "final")


def test_draft_is_not_public(api):
    api.draft()
    for path in ("", "/thanks", "/declined", "/results", "/results.json"):
        assert api.public.get(f"/s/campus{path}").status_code == 404
    assert_refused(api.respond({"copied": "no"}), 404, "slug")


@pytest.mark.parametrize("header", [None, "Bearer", "Bearer wrong", "Basic YTpi", "Bearer a=b, c"])
def test_api_needs_a_token(api, header):
    response = api.public.get(
        "/api/v1/surveys", headers={"Authorization": header} if header else {}
    )
    assert_refused(response, 401, "Authorization")


@pytest.fixture
def two_days_pass(monkeypatch):
    class Later(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.now(tz) + timedelta(days=2)

    return lambda: monkeypatch.setattr(life_cycle, "datetime", Later)


def tomorrow():
    return (datetime.now(UTC) + timedelta(days=1)).isoformat()


def test_survey_closes_on_its_date(api, two_days_pass):
    api.open(closes_at=tomorrow())
    assert api.respond({"copied": "no"}).status_code == 201
    two_days_pass()
    assert_refused(api.respond({"copied": "no"}), 409, "closed")
    assert api.read()["state"] == "closed"


def test_survey_closes_on_its_date_with_nobody_looking(api, store, two_days_pass):
    api.open(closes_at=tomorrow())
    two_days_pass()
    life_cycle.catch_up(store)
    with store.read() as transaction:
        assert transaction.surveys.find("campus").state == "closed"


def test_survey_whose_date_has_passed_does_not_open(api, two_days_pass):
    api.draft(closes_at=tomorrow())
    two_days_pass()
    assert_refused(api.post("/open"), 409, "closes_at")


def test_deleted_survey_leaves_nothing_to_the_next_with_its_slug(api, data):
    api.open(title="Telltale title")
    api.respond({"copied": "no"})
    api.release(share=1)
    assert api.http.delete(api.path()).status_code == 204
    assert not any(b"Telltale" in path.read_bytes() for path in data.iterdir())
    api.open()
    assert api.read("/count")["responses"] == 0
    assert api.results()["releases"] == []


def test_openapi_document_lists_the_routes(api):
    document = api.public.get("/api/v1/openapi.json").json()
    assert document["paths"]["/api/v1/surveys/{slug}/responses"]["post"]["security"] == []
    assert "epsilon" in document["components"]["schemas"]["Level"]["required"]

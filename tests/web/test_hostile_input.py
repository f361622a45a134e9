import json
from urllib.parse import quote

import pytest

from dpsurvey.web.api.routes import OPERATIONS
from tests.support import site
from tests.support.api import EVERY_TYPE, assert_refused, definition

HOSTILE = (
    None,  # left out
    "",
    "\x00\r\n\u202e💥%s{0}'\"",
    "-1",
    "0",
    "nan",
    "1e308",
    "1e-320",
    "²",
    "9" * 5000,
    "0001-01-01T00:00",
    "9999-12-31T23:59-23:59",
    "[" * 3000,
    '{"Never": [], "Monthly": {"a": 1}, "Weekly": "\\ud800", "Notes": 1e999}',
)


@pytest.fixture
def unplanned(api, surveys):
    """A forecast is slow, so there is one only where the plan's own form has saved a plan."""
    api.http.put("/api/v1/surveys/draft", json=definition(*EVERY_TYPE, slug="draft"))


@pytest.mark.slow
def test_no_value_in_any_form_gives_a_500(app, unplanned, organiser, viewer, checkpoint):
    client, tried, crashes = organiser.client, set(), []
    found = list(site.submissions(client, checkpoint, list(site.crawl(app, client))))
    # Forms that work come first: a field is tried once, and should be where it gets furthest.
    found.sort(key=lambda form: (form[3].status_code >= 400, form[3].status_code == 200))
    for method, path, values, response in found:
        assert response.status_code < 500, path
        endpoint = site.endpoint_of(app, path, method)
        for name in values:
            if (kind := (endpoint, site.kind_of(name))) in tried:
                continue
            tried.add(kind)
            for value in HOSTILE[:3] if name in ("csrf_token", "once") else HOSTILE:
                changed = values.copy()
                changed.setlist(name, [] if value is None else [value])
                answer = site.send(client, method, path, changed)
                if answer.status_code == 303:  # what was saved must be fit to show
                    answer = client.get(answer.location, buffered=True)
                if answer.status_code >= 500:
                    crashes.append((path, name, value and value[:30]))
                checkpoint.go_back()
    assert crashes == []
    assert tried >= {
        ("admin.new_survey", "title"),
        ("admin.plan_survey", "people"),
        ("admin.publish_results", "confirm"),
        ("admin.remove_account", "confirm"),
        ("respondent.step", "q.hours"),
    }


@pytest.mark.slow
def test_no_address_query_or_cookie_gives_a_500(app, api, surveys, organiser):
    names = ("by", "before", "starter", "page", "proof", "invitation", "question", "format")
    token = {"Authorization": api.http.headers["Authorization"]}
    for value in (HOSTILE[2], "9" * 5000):
        query = "&".join(f"{name}={quote(value)}" for name in names) + "&x=%ff"
        for _, method, path in site.routes(app, ["open", value]):
            if method == "GET":
                response = organiser.client.get(f"{path}?{query}", headers=token, buffered=True)
                assert response.status_code < 500, path[:80]
    for name in ("dpsurvey", "dpsurvey_browser", "remember_token"):
        client = app.test_client()
        client.set_cookie(name, "é|é.é", path="/admin")
        token = site.soup(client.get("/admin/login")).select_one("[name=csrf_token]")["value"]
        assert client.post("/admin/login", data={"csrf_token": token}).status_code == 403


def test_deeply_nested_json_is_refused_by_every_operation(app, api, surveys):
    with_body = {f"api.{operation.view.__name__}" for operation in OPERATIONS if operation.body}
    for endpoint, method, path in site.routes(app, ["open"]):
        if endpoint in with_body:
            for depth, status in ((190, 422), (10_000, 400)):
                for opening, closing in (("[", "]"), ('{"a":', "}")):
                    body = opening * depth + "0" + closing * depth
                    assert_refused(api.http.request(method, path, content=body), status, ": ")


def test_nesting_that_the_parser_takes_is_refused_by_its_field(api, surveys):
    nested = json.loads("[" * 190 + "]" * 190)
    for question in site.ANSWERS:
        assert_refused(api.respond(site.ANSWERS | {question: nested}), 422, f"answers.{question}")
    for field in ("language", "levels", "questions", "closes_at", "plan"):
        assert_refused(api.create(definition() | {field: nested}), 422, field)
    api.slug = "device"
    for question in site.ANSWERS:
        assert_refused(api.respond(reports={question: nested}), 422, f"reports.{question}")

"""Submissions that are taken together get the replies that each would have got alone."""

import json
import secrets

import pytest

from dpsurvey.service.surveys import life_cycle
from dpsurvey.web.http.rate_limits import Limiter
from tests.support import places, site
from tests.support.api import COPIED, DRINKS, SCHOOL, Api
from tests.support.bridged import through_the_server
from tests.support.stored import assert_consistent

pytestmark = pytest.mark.back_ends("sqlite", "postgres")
API, FORM = "/api/v1/surveys/campus/responses", "/s/campus"


def by_api(answers=None, **rest):
    body = {"submission_id": secrets.token_hex(16), "level": "strong"}
    return {"url": API, "json": body | {"answers": answers or {"copied": "no"}} | rest}


def by_form(answers=None, query="", **rest):
    fields = {f"q.{name}": own for name, own in (answers or {"copied": "no"}).items()}
    fields |= {"submission_id": secrets.token_hex(16), "level": "strong", "send": "1"}
    return {"url": FORM + query, "data": fields | rest}


def together(app, *requests):
    return through_the_server(app, *({"method": "POST"} | own for own in requests))


def statuses(app, *requests):
    return [reply.status_code for reply in together(app, *requests)]


def opened(api, store, *questions, **settings):
    api.open(*questions, **settings)
    life_cycle.catch_up(store)  # as each worker does every two seconds


def seen(reply):
    return reply.status_code, dict(reply.headers), reply.content


def test_the_replies_are_those_of_the_usual_way_and_take_no_read(app, api, store, monkeypatch):
    codes = {
        "code": "DONE",
        "by_answer": [{"question": "school", "answers": ["arts"], "code": "A"}],
    }
    opened(api, store, COPIED, SCHOOL, completion=codes)

    def requests():
        answers = [{"copied": "no", "school": own} for own in ("arts", "science") * 2]
        return [way(own) for way in (by_api, by_form) for own in answers]

    usual = [seen(api.public.post(**own)) for own in requests()]
    assert len({content for *_, content in usual}) == 4
    with monkeypatch.context() as patch:
        patch.setattr(store, "read", None)
        assert list(map(seen, together(app, *requests()))) == usual
    assert api.read("/count")["responses"] == 16


def test_those_that_are_not_counted_get_their_own_refusals(app, api, store, data):
    opened(api, store, access="invitation")
    a, b = (own["code"] for own in api.post("/invitations", {"count": 2}).json()["invitations"])
    first, second = by_api(invitation=a), by_form(query=f"?invitation={b}", invitation=b)
    expected = [
        (by_api({"copied": "maybe"}, invitation=a), 422),
        (first, 201),
        (first, 200),
        (by_api(invitation=a), 403),
        (by_api(invitation="unknown"), 403),
        ({"url": API, "content": b"{"}, 400),
        (by_form({"copied": "maybe"}, invitation=b), 422),
        (by_form(invitation=b, edition="another"), 409),
        (by_api() | {"url": API.replace("campus", "missing")}, 404),
    ]
    assert statuses(app, *(own for own, _ in expected)) == [status for _, status in expected]
    assert statuses(app, second, second) == [303, 303]
    assert api.read("/count")["responses"] == 2
    assert_consistent(data)


def test_what_another_node_has_done_to_the_survey_counts_at_once(app, api, store, data):
    other = Api.in_process(places.app_at(data), api.http.headers["Authorization"].split()[1])
    other.slug = "campus"
    opened(api, store)
    other.http.delete(other.path())
    other.open(DRINKS)
    assert statuses(app, by_api(), by_api({"drinks": "Never"})) == [422, 201]
    other.post("/close")
    assert statuses(app, by_api({"drinks": "Never"}), by_form({"drinks": "0"})) == [409, 409]
    assert api.read("/count")["responses"] == 1


def test_each_request_counts_once_against_the_rate_limit(app, api, store):
    opened(api, store)
    app.extensions["rate_limits"]["responses"] = Limiter(4, 0.001)
    repeat = by_api()
    requests = [repeat, repeat, by_api({"copied": "maybe"}), by_form(), by_api(), by_form()]
    assert [statuses(app, own)[0] for own in requests] == [201, 200, 422, 303, 429, 429]


def test_another_form_at_a_similar_address_is_run_once(app, api, store, organiser):
    opened(api, store, slug="s")
    form = {"csrf_token": site.csrf_token(organiser)}
    cookie = {"Cookie": f"dpsurvey={organiser.client.get_cookie('dpsurvey', path='/admin').value}"}
    assert statuses(app, {"url": "/admin/s/s/copy", "data": form, "headers": cookie}) == [303]
    assert len(life_cycle.get_all(store)) == 2


def test_a_fault_in_the_commit_acknowledges_nobody(app, api, store, monkeypatch):
    opened(api, store)
    monkeypatch.setattr(store, "submit", lambda arrivals: 1 / 0)
    assert statuses(app, by_api(), by_form()) == [500, 500]


def test_a_body_over_the_limit_is_refused_though_it_names_no_length(app, api, store):
    async def in_one_piece():
        yield json.dumps(by_api()["json"]).encode().ljust(100_000)

    opened(api, store)
    assert statuses(app, {"url": API, "content": in_one_piece()}) == [413]

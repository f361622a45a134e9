from types import SimpleNamespace

import pytest

from dpsurvey.web import create_app
from dpsurvey.web.http import rate_limits
from dpsurvey.web.http.rate_limits import Limiter
from tests.support import site
from tests.support.api import assert_refused
from tests.support.organiser import Visitor


@pytest.fixture(autouse=True)
def clock(_no_rate_limit, monkeypatch):
    monkeypatch.delenv("DPSURVEY_RATE_LIMIT")
    clock = SimpleNamespace(now=1e6)
    monkeypatch.setattr(rate_limits, "monotonic", lambda: clock.now)
    return clock


def use_up(app, kind="responses"):
    """Gives how many requests were left."""
    limiter = app.extensions["rate_limits"][kind]
    return next(n for n in range(10**6) if limiter.take("127.0.0.1"))


def test_one_address_may_send_ten_thousand_and_then_fifty_a_second(app, clock):
    assert use_up(app) == 10_000
    clock.now += 1
    assert use_up(app) == 50
    clock.now += 86_400
    assert use_up(app) == 10_000


def test_waiting_as_told_is_enough_and_asking_again_costs_nothing(clock):
    limiter = Limiter(2, 0.1)
    assert [limiter.take("a") for _ in range(5)] == [0, 0, 10, 10, 10]
    clock.now += 10
    assert [limiter.take("a"), limiter.take("a"), limiter.take("b")] == [0, 10, 0]


def test_an_ipv6_network_is_one_address_and_mapped_ipv4_ones_are_not():
    limiter = Limiter(1, 1)
    fresh = ["2001:db8::1", "2001:db8:0:1::1", "::ffff:192.0.2.1", "::ffff:192.0.2.2", "unix:", ""]
    assert [limiter.take(address) for address in fresh] == [0] * 6
    assert [limiter.take(address) for address in ("2001:db8::2", "192.0.2.1")] == [1, 1]


def test_memory_is_bounded_and_a_busy_address_is_not_forgotten(clock, monkeypatch):
    monkeypatch.setattr(rate_limits, "MAX_ADDRESSES", 100)
    limiter = Limiter(1, 1)
    limiter.take("busy")
    for number in range(1000):
        assert (limiter.take(str(number)), limiter.take("busy")) == (0, 1)
    assert len(limiter) == 100
    clock.now += 2
    limiter.take("late")
    assert len(limiter) == 1


def test_the_api_gives_429_stores_nothing_and_recovers(app, api, stranger, data, clock):
    api.open()
    assert api.respond({"copied": "no"}).status_code == 201
    assert use_up(app) == 9_999
    before = site.contents(data)
    refused = api.respond({"copied": "no"})
    assert_refused(refused, 429, "too many responses")
    assert site.contents(data) == before
    documented = api.public.get("/api/v1/openapi.json").json()["paths"]
    responses = documented["/api/v1/surveys/{slug}/responses"]["post"]["responses"]
    assert all(name in refused.headers for name in responses["429"]["headers"])

    body = {"submission_id": "x" * 16, "level": "strong", "answers": {"copied": "no"}}
    pretending = {"headers": {"X-Forwarded-For": "192.0.2.1"}}
    elsewhere = {"environ_base": {"REMOTE_ADDR": "192.0.2.1"}}
    sent = [stranger.post(api.path("/responses"), json=body, **o) for o in (pretending, elsewhere)]
    assert [response.status_code for response in sent] == [429, 201]
    clock.now += int(refused.headers["Retry-After"])
    assert api.respond({"copied": "no"}).status_code == 201


@pytest.mark.slow
def test_the_form_keeps_the_answers_through_a_429(app, api, clock):
    api.open()
    use_up(app)
    person = Visitor(app).visit("/s/campus")
    person.press("I agree, show the questions", {"level": "strong"})
    person.press("Send my answers", {"q.copied": "yes"})
    assert (person.status, person.response.headers["Retry-After"]) == (429, "1")
    assert person.ticked("q.copied") == ["Yes"]
    assert "Your answers are still here" in person.text
    clock.now += 1
    assert person.press("Send my answers").status == 200
    assert api.read("/count")["responses"] == 1


def test_sign_ins_are_limited_by_address_except_from_a_known_browser(app, organiser):
    organiser.press("Sign out")
    assert use_up(app, "sign-ins") == 60
    refused = site.sign_in(app, "any name")
    assert (refused.status, refused.response.headers["Retry-After"]) == (429, "2")
    assert site.is_in(site.sign_in(app, visitor=organiser))


@pytest.mark.parametrize(("setting", "status"), [("off", 400), ("on", 429), ("", 429)])
def test_only_off_turns_limits_off(data, monkeypatch, setting, status):
    monkeypatch.setenv("DPSURVEY_RATE_LIMIT", setting)
    monkeypatch.setitem(rate_limits.ALLOWANCES, "responses", (1, 1))
    client = create_app({"DATA": data}).test_client()
    sent = [client.post("/api/v1/surveys/campus/responses").status_code for _ in range(2)]
    assert sent == [400, status]

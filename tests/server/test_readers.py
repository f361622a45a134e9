"""Readers who wait for the same public page share one reply, and nobody else does."""

import pytest

from dpsurvey.server import downloads, readers
from tests.support.bridged import through_the_server
from tests.support.questionnaire import LAYOUT, QUESTIONS


def get(url, **headers):
    headers = {name.replace("_", "-"): own for name, own in headers.items()}
    return {"method": "GET", "url": url, "headers": headers}


@pytest.fixture
def served(app, monkeypatch):
    """A list of the addresses that reach the app."""
    real, paths = app.wsgi_app, []
    monkeypatch.setattr(app, "wsgi_app", lambda e, s: paths.append(e["PATH_INFO"]) or real(e, s))
    return paths


def test_eighty_readers_are_served_by_a_few_runs_of_the_app(app, api, served):
    api.open()
    alone = api.public.get("/s/campus/results").text
    replies = through_the_server(app, *[get("/s/campus/results")] * 80)
    assert {reply.text for reply in replies} == {alone}
    assert served.count("/s/campus/results") < 10


def test_each_reader_gets_the_reply_that_they_would_get_alone(app, api):
    api.open(*QUESTIONS, **LAYOUT)
    tag = api.public.get(page := "/s/campus/results").headers["ETag"]
    requests = [get(page), get(f"{page}?lang=es"), get(f"{page}.json"), get("/s/none/results")]
    requests += [get(page, accept_language="ar"), get(page, if_none_match=tag)]
    requests += [get(page, accept_encoding="identity")]

    def seen(reply):
        return reply.status_code, reply.headers.get("Content-Encoding"), reply.text

    alone = [seen(api.public.request(**own)) for own in requests]
    assert len(set(alone)) == len(requests)
    assert list(map(seen, through_the_server(app, *requests * 3))) == alone * 3


def test_the_internal_report_is_never_shared(app, api, organiser):
    api.open()
    cookie = f"dpsurvey={organiser.client.get_cookie('dpsurvey', path='/admin').value}"
    page = "/admin/s/campus/report"
    replies = through_the_server(app, *[get(page, cookie=cookie), get(page)] * 3)
    assert [reply.status_code for reply in replies] == [200, 303] * 3
    for path in (page, f"/surveys{page}"):
        assert not readers.is_reader({"REQUEST_METHOD": "GET", "PATH_INFO": path})


def test_a_reply_that_is_streamed_reaches_each_reader_whole(app, api, monkeypatch):
    api.open()
    alone = api.public.get("/s/campus/results.json").content
    monkeypatch.setattr(downloads, "_WHOLE_REPLY_BYTES", 10)
    replies = through_the_server(app, *[get("/s/campus/results.json")] * 5)
    assert [reply.content for reply in replies] == [alone] * 5

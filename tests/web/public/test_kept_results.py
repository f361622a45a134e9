"""The public results are written once, and never shown once they are out of date."""

import gzip
from concurrent.futures import ThreadPoolExecutor

import pytest
from flask import Response

from dpsurvey.service.publishing import public_record
from dpsurvey.store.sql.ledger import WRITE_OFF_NUMBER
from dpsurvey.web.public.kept_pages import KeptPages, Page
from tests.support import places, staff
from tests.support.api import COPIED, DRINKS, store_reports
from tests.support.pictures import upload
from tests.support.questionnaire import LAYOUT, QUESTIONS
from tests.support.stored import eventually

PATHS = ("/s/campus/results", "/s/campus/results.json")


def pages(app):
    return [(own.status_code, own.text) for own in map(app.test_client().get, PATHS)]


@pytest.fixture
def written(monkeypatch):
    """A list that grows each time that a page is written."""
    read, calls = public_record.read, []
    monkeypatch.setattr(public_record, "read", lambda *given: calls.append(1) or read(*given))
    return calls


@pytest.mark.back_ends("sqlite", "postgres")
@pytest.mark.slow
def test_each_change_at_another_node_shows_at_once(api, store, organiser, data):
    def publish_in_the_next_wave():
        api.post("/waves", {"slug": "second"}).raise_for_status()
        api.http.post("/api/v1/surveys/second/open").raise_for_status()
        store_reports(store, "second", {(1, 0, 1): 40})
        api.slug = "second"
        api.release().raise_for_status()
        api.slug = "campus"

    def write_off():
        with store.write() as transaction:
            sql = "INSERT INTO ledger VALUES (1, ?, ?, 'written_off', '{}', '[]', '[]', NULL)"
            transaction.db.run(sql, WRITE_OFF_NUMBER, '{"1": "1/2"}')

    def look(**fields):
        return organiser.visit("/admin/s/campus/look").press("Save", fields)

    api.open(COPIED, DRINKS)
    store_reports(store, "campus", {(1, 0, 0): 60, (1, 1, 2): 40})
    merges = [{"question": "drinks", "label": "At all", "answers": ["Monthly", "Weekly"]}]
    changes = {
        "a release": api.release,
        "another": lambda: api.release("drinks"),
        "a comment": lambda: staff.put(api, "/outline", {"opening": "We listened."}),
        "a merge": lambda: staff.put(api, "/merges", {"merges": merges}),
        "the title": lambda: look(**{"title-en": "Mended"}),
        "a logo": lambda: look(logo=upload()),
        "a date": lambda: staff.put(api, "/closing-date", {"closes_at": "2999-01-01T00:00:00Z"}),
        "closing": lambda: api.post("/close"),
        "a later wave": publish_in_the_next_wave,
        "a write-off": write_off,
        "deleting": lambda: api.http.delete(api.path()),
        "a successor": api.open,
    }
    node = places.app_at(data)
    before = pages(node)
    for name, change in changes.items():
        change()
        assert before != (before := pages(node)), name
        fresh = places.app_at(data)
        assert before == pages(fresh), name
        fresh.extensions["store"].close()


def test_responses_and_odd_addresses_write_nothing_again(app, api, stranger, written):
    api.open()
    api.respond({"copied": "no"})
    api.release()
    first = stranger.get(PATHS[0])
    api.respond({"copied": "no"})
    for query in ("", "x=1", "lang=xx", "part=x"):
        again = stranger.get(f"{PATHS[0]}?{query}", headers={"Host": "other.example"})
        assert (again.data, again.headers["ETag"]) == (first.data, first.headers["ETag"])
    for query in ("part=2", "part=-1", "chart=none"):
        assert stranger.get(f"{PATHS[0]}?{query}").status_code == 404
    assert len(written) == 1


def test_one_readers_address_or_language_never_reaches_the_next(app, api, store, data):
    api.open(*QUESTIONS, **LAYOUT)
    asked = [("?lang=es&telltale=1", "en"), ("", "ar"), ("", "en"), ("?lang=es", "en")]
    for query, language in asked:
        kept, fresh = (
            own.test_client().get(PATHS[0] + query, headers={"Accept-Language": language}).text
            for own in (app, places.app_at(data))
        )
        assert kept == fresh and "telltale" not in kept


def test_a_page_is_sent_compressed_or_not_at_all_if_the_reader_allows(api, stranger):
    api.open()
    plain = stranger.get(PATHS[0])
    packed = stranger.get(PATHS[0], headers={"Accept-Encoding": "gzip"})
    assert gzip.decompress(packed.data) == plain.data
    assert (
        stranger.get(PATHS[0], headers={"If-None-Match": plain.headers["ETag"]}).status_code == 304
    )


def test_readers_who_come_together_wait_for_one_writer():
    def write():
        writers.append(1)
        eventually(lambda: len(asked) > 20)
        return Page.of(b"1", Response("page"))

    kept, asked, writers = KeptPages(), [], []
    with ThreadPoolExecutor(20) as threads:
        for _ in range(20):
            threads.submit(kept.get, "results", lambda: asked.append(1) or b"1", write)
    assert (len(asked), len(writers)) == (40, 1)


def test_the_pages_that_were_read_last_are_kept_within_the_limit():
    def read(name):
        return kept.get(name, lambda: b"1", lambda: written.append(name) or page)

    page, written = Page.of(b"1", Response("x" * 1000)), []
    kept = KeptPages(3 * page.size)
    for name in "abcadab":
        read(name)
    assert ("".join(written), kept.size) == ("abcdb", 3 * page.size)

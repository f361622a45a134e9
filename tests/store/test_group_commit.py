import secrets
import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pytest

from dpsurvey.model.responses import Report
from dpsurvey.service.surveys import life_cycle
from dpsurvey.store import Arrival, Receipt
from dpsurvey.store.sql.responses import Responses
from tests.support import places
from tests.support.stored import assert_consistent, eventually, query


def arrival(key, name=None, invitation=None):
    return Arrival(key, name or secrets.token_hex(16), invitation, Report(0, (1,)))


def submit_together(store, arrivals):
    with ThreadPoolExecutor(len(arrivals)) as pool, store.write():
        futures = [pool.submit(store.submit, [one]) for one in arrivals]
        eventually(lambda: len(store._group_commit._line) == len(arrivals))
        assert not any(future.done() for future in futures)
    return futures


@pytest.mark.back_ends("sqlite")
def test_waiting_submissions_share_one_durable_commit(api, store, data):
    api.open()
    key, statements = life_cycle.get(store, "campus").key, []
    with store.writer() as db:
        assert db.run("PRAGMA synchronous").fetchone() == (2,)  # FULL
        db.conn.set_trace_callback(statements.append)
    futures = submit_together(store, [arrival(key) for _ in range(20)])
    assert [future.result() for future in futures] == [[Receipt.COUNTED]] * 20
    assert statements.count("COMMIT") == 2  # the write that they waited for, and theirs
    assert_consistent(data)


@pytest.mark.back_ends("postgres")
def test_waiting_submissions_share_one_transaction_in_postgres(api, store, data):
    api.open()
    key = life_cycle.get(store, "campus").key
    futures = submit_together(store, [arrival(key) for _ in range(20)])
    assert [future.result() for future in futures] == [[Receipt.COUNTED]] * 20
    assert query(data, "SELECT count(*) FROM submissions GROUP BY xmin::text") == [(20,)]


def test_each_in_a_group_gets_the_receipt_that_it_would_get_alone(api, store, data):
    api.draft(slug="draft")
    api.open(access="invitation")
    first, second = (
        i["code"] for i in api.post("/invitations", {"count": 2}).json()["invitations"]
    )
    key, draft = (life_cycle.get(store, slug).key for slug in ("campus", "draft"))
    expected = [
        (arrival(key, "a", "unknown"), Receipt.NOT_INVITED),
        (arrival(key, "a", first), Receipt.COUNTED),
        (arrival(draft, "a"), Receipt.NOT_OPEN),
        (arrival(key, "a", second), Receipt.COUNTED_BEFORE),
        (arrival(key, "b", first), Receipt.NOT_INVITED),
        (arrival(key, "b", second), Receipt.COUNTED),
        (arrival(99, "a"), Receipt.NOT_OPEN),
    ]
    assert store.submit([one for one, _ in expected]) == [receipt for _, receipt in expected]
    assert api.read("/count")["responses"] == 2
    assert_consistent(data)


def test_a_group_too_large_for_one_statement_keeps_its_order(api, store, data):
    api.open()
    key = life_cycle.get(store, "campus").key
    if not places.is_postgres():
        with store.writer() as db:
            db.conn.setlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER, 1001)
    arrivals = [arrival(survey) for _ in range(700) for survey in (key, key, 99)]
    first = [Receipt.COUNTED, Receipt.COUNTED, Receipt.NOT_OPEN] * 700
    again = [Receipt.COUNTED_BEFORE, Receipt.COUNTED_BEFORE, Receipt.NOT_OPEN] * 700
    assert store.submit(arrivals * 2) == first + again
    assert_consistent(data)


def test_a_group_that_fails_acknowledges_nobody_and_the_next_one_works(api, store, monkeypatch):
    api.open()
    key, add = life_cycle.get(store, "campus").key, Responses._add
    arrivals = [arrival(key) for _ in range(5)]
    with monkeypatch.context() as patch:
        patch.setattr(Responses, "_add", lambda *given: add(*given) and 1 / 0)
        for future in submit_together(store, arrivals):
            with pytest.raises((ZeroDivisionError, RuntimeError)):
                future.result()
    assert store.submit(arrivals) == [Receipt.COUNTED] * 5

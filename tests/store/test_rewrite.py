import secrets
from concurrent.futures import ThreadPoolExecutor

import pytest

from dpsurvey.service.surveys import life_cycle
from dpsurvey.store.sql.tables import fingerprint
from tests.support import places
from tests.support.api import store_reports
from tests.support.stored import eventually, folder_bytes, run


@pytest.fixture
def hashes(api):
    """Open `other` and `campus`, answer `campus`, and return its ids' hashes in arrival order."""
    api.open(slug="other")
    api.open()
    ids = [secrets.token_hex(16) for _ in range(40)]
    for submission_id in ids:
        api.respond({"copied": "no"}, submission_id=submission_id)
    return list(map(fingerprint, ids))


def shows_order(content, hashes, copies=1):
    """Rows fill a page from its end, so those that are in key order are found in reverse."""
    by_position = sorted(hashes, key=content.find)
    return by_position != sorted(hashes, reverse=True) or max(map(content.count, hashes)) > copies


def store_shows_order(data, hashes):
    """PostgreSQL keeps each id twice: in its table, and in the table's index."""
    return shows_order(folder_bytes(data), hashes, copies=2 if places.is_postgres() else 1)


def test_a_paused_export_keeps_its_snapshot_and_no_order_in_the_file(api, store, data, hashes):
    store_reports(store, "other", {(0, 0): 1, (0, 1): 2, (1, 0): 3})
    other = life_cycle.get(store, "other")
    with store.read() as transaction:
        export = transaction.responses.reports(other.key)
        assert next(export)[1] == 1
        store_reports(store, "other", {(1, 0): 10, (2, 0): 10})
        assert store_shows_order(data, hashes)
        api.post("/close").raise_for_status()
        assert not store_shows_order(data, hashes)
        assert [count for _, count in export] == [2, 3]
        assert [count for _, count in transaction.responses.reports(other.key)] == [1, 2, 3]
        assert transaction.responses.snapshot(other).sizes == [3, 3, 0, 0]
        assert transaction.responses.count(other.key) == 6
    assert life_cycle.count_responses(store, other) == 26


@pytest.mark.slow
def test_another_programs_reader_delays_the_rewrite_but_no_submission(api, store, data, hashes):
    with places.connect(data) as reader, ThreadPoolExecutor() as pool:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM submissions").fetchall()
        closing_it = pool.submit(life_cycle.close_survey, store, "campus")
        api.slug = "other"
        assert {api.respond({"copied": "no"}).status_code for _ in range(30)} == {201}
        assert not closing_it.done()
        eventually(lambda: life_cycle.get(store, "campus").state == "closed")
        assert not store.erase_traces(patience=0)
        reader.rollback()
        closing_it.result()
    assert not store_shows_order(data, hashes)


def test_a_rewrite_that_a_crash_cut_short_is_made_up(store, data, hashes):
    with store.write() as transaction:
        transaction.responses.mark_for_erasing(transaction.surveys.find("campus").key)
    assert store_shows_order(data, hashes)
    assert life_cycle.catch_up(store)
    assert not store_shows_order(data, hashes)


def test_a_survey_that_nobody_looks_at_is_closed_on_its_date(store, data, hashes, monkeypatch):
    life_cycle.set_closing_date(store, "campus", "2999-01-01T00:00:00Z")
    with monkeypatch.context() as patch:
        patch.setattr(life_cycle, "is_past", lambda moment: moment is not None)
        assert life_cycle.catch_up(store)
    assert [stored.state for stored in life_cycle.get_all(store)] == ["closed", "open"]
    assert not store_shows_order(data, hashes)


def test_a_backup_of_an_open_survey_shows_no_order(data, tmp_path, hashes):
    assert run("backup", tmp_path / "copy.db", "--data", data).exit_code == 0
    assert not shows_order((tmp_path / "copy.db").read_bytes(), hashes)


def test_a_reader_who_finds_a_survey_due_does_not_wait_for_its_rewrite(api, store, monkeypatch):
    api.open(closes_at="2999-01-01T00:00:00Z")
    monkeypatch.setattr(life_cycle, "is_past", lambda moment: moment is not None)
    monkeypatch.setattr(store, "erase_traces", (waits := []).append)
    assert (api.results()["survey"]["state"], waits) == ("closed", [0])

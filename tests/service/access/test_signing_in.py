import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

from dpsurvey.errors import Forbidden, Refusal
from dpsurvey.model.accounts import NewPassword
from dpsurvey.service.access import accounts, passwords, sessions, throttle, tokens
from tests.support import site
from tests.support.organiser import NAME, PASSWORD, Visitor
from tests.support.places import app_at
from tests.support.stored import folder_bytes, query

NEW = "quite another password"


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=1e9)
    monkeypatch.setattr(throttle, "time", SimpleNamespace(time=lambda: clock.now))
    return clock


def copy_of(app, visitor):
    copy = Visitor(app, cookies=True)
    cookie = visitor.client.get_cookie("dpsurvey", path="/admin")
    copy.client.set_cookie("dpsurvey", cookie.value, path="/admin")
    assert site.is_in(copy)
    return copy


def change_password(visitor, current=PASSWORD, password=NEW, again=NEW):
    fields = {"current": current, "password": password, "again": again}
    return visitor.visit("/admin/password").press("Change the password", fields)


def outcome(store, name=NAME, password="wrong", mark=""):
    try:
        sessions.sign_in(store, name, password, mark)
    except Refusal as refusal:
        return getattr(refusal, "seconds", type(refusal).__name__)
    return "in"


def test_signing_out_ends_a_copy_of_the_cookie_too(app, organiser):
    copy, elsewhere = copy_of(app, organiser), site.sign_in(app)
    organiser.press("Sign out")
    assert (site.is_in(copy), site.is_in(elsewhere)) == (False, True)


def test_changing_a_password_ends_every_other_session(app, organiser, viewer):
    copy, elsewhere = copy_of(app, viewer), site.sign_in(app, "viewer")
    assert "Your password is changed" in change_password(viewer).text
    assert list(map(site.is_in, (viewer, organiser, copy, elsewhere))) == [True, True, False, False]
    assert site.sign_in(app, "viewer").status == 403
    assert site.is_in(site.sign_in(app, "viewer", NEW))


@pytest.mark.parametrize(
    ("field", "label"),
    [("current", "Current password"), ("password", "Password"), ("again", "New password again")],
)
def test_a_refused_change_leaves_the_password_and_shows_none(app, organiser, field, label):
    assert change_password(organiser, **{field: "telltale"}).status == 422
    assert f"{label}: " in organiser.text
    assert not any(typed in organiser.response.text for typed in ("telltale", NEW, PASSWORD))
    assert site.is_in(site.sign_in(app))


def test_a_session_cannot_be_used_to_guess_the_password(organiser, clock):
    assert [change_password(organiser, "wrong").status for _ in range(6)] == [422] * 5 + [429]


def test_a_session_expires_but_a_form_left_open_can_still_be_sent(app, organiser, data):
    def age(minutes):
        started = datetime.now(UTC) - timedelta(minutes=minutes)
        query(data, "UPDATE sessions SET started = ?", f"{started:%Y-%m-%d %H:%M:%S}")

    form = {"csrf_token": site.csrf_token(organiser), "title": "Late"}
    age(12 * 60 - 1)
    assert site.is_in(organiser)
    age(12 * 60 + 1)
    assert not site.is_in(organiser)
    assert organiser.client.post("/admin/new", data=form).location == "/admin/s/late/edit"
    age(14 * 60 + 1)
    assert organiser.client.post("/admin/new", data=form).location == "/admin/login"
    site.sign_in(app)
    assert query(data, "SELECT count(*) FROM sessions") == [(1,)]


def test_cookies_are_hidden_from_scripts_and_secure_under_https(app, organiser):
    client, address = app.test_client(), "https://localhost/admin/login"
    token = site.soup(client.get(address)).select_one("[name=csrf_token]")["value"]
    form = {"csrf_token": token, "name": NAME, "password": PASSWORD}
    cookies = client.post(address, data=form, headers={"Referer": address}).headers.getlist(
        "Set-Cookie"
    )
    assert len(cookies) == 2
    for attribute in ("Secure", "HttpOnly", "SameSite", "Path=/admin"):
        assert all(attribute in cookie for cookie in cookies)


def test_waits_double_up_to_a_minute_and_being_turned_away_adds_none(store, organiser, clock):
    assert [outcome(store) for _ in range(5)] == ["Forbidden"] * 5
    for wait in (2, 4, 8, 16, 32, 60, 60):
        assert [outcome(store), outcome(store, password=PASSWORD)] == [wait, wait]
        clock.now += wait
        assert outcome(store) == "Forbidden"
    clock.now += 60
    assert outcome(store, password=PASSWORD) == "in"
    assert [outcome(store), outcome(store)] == ["Forbidden"] * 2


def test_throttling_holds_across_workers_and_spellings(app, data, organiser, clock):
    workers = [app, app_at(data)] * 3
    names = [NAME, NAME.upper(), f" {NAME}", NAME.title(), f"{NAME} ", NAME]
    tries = [site.sign_in(w, name, "wrong") for w, name in zip(workers, names, strict=True)]
    assert [visitor.status for visitor in tries] == [403] * 5 + [429]
    assert tries[-1].response.headers["Retry-After"] == "2"


def test_guesses_sent_together_are_counted_one_by_one(store, organiser, clock):
    with ThreadPoolExecutor(8) as pool:
        outcomes = list(pool.map(lambda _: outcome(store), range(24)))
    assert outcomes.count("Forbidden") == 5


@pytest.mark.slow
def test_an_unknown_name_looks_and_costs_like_a_known_one(app, organiser, clock, monkeypatch, data):
    methods, check = [], passwords.check_password_hash

    def spy(password_hash, password):
        methods.append(password_hash.partition("$")[0])
        return check(password_hash, password)

    def seen(name):
        tries = [site.sign_in(app, name, "wrong") for _ in range(6)]
        return [(visitor.status, visitor.text) for visitor in tries]

    monkeypatch.setattr(passwords, "check_password_hash", spy)
    assert seen(NAME) == seen("telltale")
    assert methods == [passwords._METHOD] * 10
    assert "telltale" not in str(site.contents(data))


def test_a_stranger_cannot_lock_out_a_browser_that_signed_in_before(app, store, organiser, clock):
    organiser.press("Sign out")
    assert [outcome(store) for _ in range(6)][-1] == 2
    assert site.sign_in(app).status == 429
    assert site.is_in(site.sign_in(app, visitor=organiser))
    assert outcome(store) == 2


def test_a_mark_helps_only_its_own_name_and_password(store, organiser, viewer, clock):
    own, viewers = (sessions.sign_in(store, name, PASSWORD).mark for name in (NAME, "viewer"))
    assert [outcome(store, mark=own) for _ in range(6)][-2:] == ["Forbidden", 2]
    clock.now += 2
    accounts.reset_password(store, NAME, NewPassword(password=NEW))
    assert [outcome(store) for _ in range(6)][-1] == 2
    assert [outcome(store, mark=mark) for mark in (own, viewers, f"x{own}", ".")] == [2] * 4


def test_old_failures_are_forgotten_and_a_clock_put_back_locks_nobody_out(store, data, clock):
    assert [outcome(store) for _ in range(6)][-1] == 2
    clock.now -= 3600
    assert outcome(store) == "Forbidden"
    clock.now += 901
    outcome(store, "another")
    assert query(data, "SELECT count FROM sign_in_failures") == [(1,)]


def test_a_reset_during_a_sign_in_wins(store, organiser, monkeypatch):
    def reset_meanwhile(*_):
        accounts.reset_password(store, NAME, NewPassword(password=NEW))
        return True

    monkeypatch.setattr(passwords, "matches", reset_meanwhile)
    with pytest.raises(Forbidden):
        sessions.sign_in(store, NAME, PASSWORD)


def test_a_flood_hashes_one_at_a_time_and_leaves_most_threads_free(store, monkeypatch):
    hashing, release = [], threading.Event()

    def slow(*_):
        hashing.append(None)
        release.wait(30)
        return False

    monkeypatch.setattr(passwords, "check_password_hash", slow)
    with ThreadPoolExecutor(32) as pool:
        tries = [pool.submit(outcome, store, f"name{n}") for n in range(32)]
        deadline = time.monotonic() + 20
        while time.monotonic() < deadline and not (hashing and sum(t.done() for t in tries) >= 24):
            time.sleep(0.01)
        time.sleep(0.2)
        at_once = len(hashing)
        release.set()
    assert at_once == 1
    assert sorted(t.result() for t in tries) == ["Forbidden"] * 8 + ["Unavailable"] * 24


@pytest.mark.slow
def test_only_hashes_of_secrets_are_stored(real_hashes, store, organiser, data):
    entry, token = sessions.sign_in(store, NAME, PASSWORD), tokens.create(store, "script")
    folder = folder_bytes(data)
    assert b"scrypt:32768:8:1$" in folder
    assert not any(s.encode() in folder for s in (PASSWORD, entry.session, entry.mark, token))


def test_a_browser_that_blocks_cookies_is_told_so(app, organiser):
    refused = site.sign_in(app, visitor=Visitor(app, cookies=False))
    assert (refused.status, "Allow cookies for this site" in refused.text) == (400, True)


def test_signing_in_from_a_second_tab_leads_in(app, organiser):
    first, second = Visitor(app, cookies=True), Visitor(app)
    second.client = first.client
    second.visit("/admin/login")
    site.sign_in(app, visitor=first)
    assert "New survey" in second.press("Sign in", {"name": NAME, "password": PASSWORD}).text
    assert second.status == 200


def sign_in_at(app, path):
    visitor = Visitor(app, cookies=True).visit(path)
    form = {"csrf_token": visitor.value("csrf_token")[0], "name": NAME, "password": PASSWORD}
    return visitor.client.post(visitor.response.request.full_path, data=form).location


def test_signing_in_leads_to_the_page_that_was_asked_for(app, api, organiser):
    api.open()
    assert sign_in_at(app, "/admin/s/campus/publish?single") == "/admin/s/campus/publish?single"
    assert sign_in_at(app, "/admin") == "/admin"


@pytest.mark.parametrize("wanted", ["//example.org", "https://example.org", "%0d%0aX:1", "\\\\x"])
def test_signing_in_never_leads_to_another_site(app, organiser, wanted):
    assert sign_in_at(app, f"/admin/login?next={wanted}").startswith("/admin")

"""A form that arrives twice acts once, and its sender gets the same outcome."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from dpsurvey.errors import Conflict
from dpsurvey.service.access import log, sent_forms, tokens
from dpsurvey.service.surveys import invitations, life_cycle
from dpsurvey.web.admin.once import REPEATED
from tests.support import site
from tests.support.organiser import PASSWORD

SHARE, MANAGE = "/admin/s/campus/share", "/admin/s/campus/manage"
NEW = {"password": "another long password", "again": "another long password"}


@pytest.mark.parametrize(
    ("state", "page", "button", "typed"),
    [
        ("draft", "/admin/s/campus/open", "Open the survey", {}),
        ("draft", "/admin/s/campus/plan", "Show the margins", {"people": "90"}),
        ("open", MANAGE, "Make a copy", {}),
        ("open", MANAGE, "Delete the survey", {"confirm": "campus"}),
        ("open", SHARE, "Close the survey", {"confirm": "on"}),
        ("open", SHARE, "Save the date", {"closes_at": "2999-01-01T10:00", "zone": "UTC"}),
        ("open", "/admin/s/campus/look", "Save", {"title-en": "Mended"}),
        ("open", "/admin/s/campus/people", "Stop sharing it", {}),
    ],
)
def test_a_repeat_changes_nothing_and_leads_to_the_same_page(
    api, data, store, organiser, state, page, button, typed
):
    getattr(api, state)()
    entries = len(log.newest(store, 99))
    first = organiser.visit(page).press(button, typed).response.request.path
    before = site.contents(data)
    assert (organiser.resend().status, organiser.response.request.path) == (200, first)
    assert REPEATED in organiser.text
    assert (site.contents(data), len(log.newest(store, 99))) == (before, entries + 1)


def test_requests_that_overlap_make_one_copy(app, api, store, organiser, monkeypatch):
    api.open()
    copy, together = life_cycle.copy, threading.Barrier(4)
    monkeypatch.setattr(life_cycle, "copy", lambda *given: time.sleep(0.2) or copy(*given))
    sent = {name: organiser.visit(MANAGE).value(name)[0] for name in ("csrf_token", "once")}

    def send(_):
        client = app.test_client()
        client.set_cookie("dpsurvey", organiser.client.get_cookie("dpsurvey", path="/admin").value)
        together.wait()
        return client.post("/admin/s/campus/copy", data=sent).location

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(send, range(4))) == {"/admin/s/campus-2/edit"}
    assert len(life_cycle.get_all(store)) == 2


def test_a_form_that_was_refused_can_be_sent_again(api, organiser):
    api.draft(slug="campus", access="invitation")
    organiser.visit(SHARE).press("Make the links", {"count": "0"})
    assert (organiser.status, organiser.resend().status) == (422, 422)


def test_a_form_whose_worker_died_is_not_acted_on_again(store, monkeypatch):
    assert sent_forms.claim(store, "secret") is None
    monkeypatch.setattr(sent_forms, "PATIENCE_SECONDS", 0.1)
    with pytest.raises(Conflict, match="not known whether"):
        sent_forms.claim(store, "secret")


def test_a_repeat_delivers_the_same_invitations_which_the_database_does_not_hold(
    api, data, store, organiser
):
    api.open(access="invitation")
    organiser.visit(SHARE)
    secrets = organiser.value("once")
    first = organiser.press("Make the links", {"count": "50"}).value("seed")
    assert "0 of 50 invitations are spent" in organiser.text
    assert (organiser.resend().value("seed"), "same links" in organiser.text) == (first, True)
    file = organiser.press("Download the links").response.text
    assert organiser.resend().response.text == file
    codes = {line.partition(",")[0] for line in file.splitlines()[1:]}
    stored = life_cycle.get(store, "campus")
    assert (len(codes), invitations.count(store, stored)) == (50, (50, 0))
    assert all(invitations.admits(store, stored, code) for code in codes)
    kept = "".join(site.contents(data)).lower()
    assert [secret for secret in (*secrets, *first, *codes) if secret in kept] == []

    more = organiser.visit(SHARE).press("Make the links", {"count": "50"})
    assert "0 of 100 invitations" in more.text
    assert more.press("Download the links", {"seed": "guessed"}).status == 409


def test_a_repeat_shows_the_same_token_but_does_not_bring_a_revoked_one_back(store, organiser):
    organiser.visit("/admin/tokens").press("Make the token", {"name": "nightly"})
    token = organiser.page.select_one("#secret").text
    assert organiser.resend().page.select_one("#secret").text == token
    assert tokens.get_all(store) == [tokens.find(store, token)]
    tokens.revoke(store, "1")
    assert "has been revoked" in organiser.resend().text
    assert tokens.get_all(store) == []


def test_a_lost_reply_to_a_new_password_says_that_it_was_changed(organiser):
    organiser.visit("/admin/password")
    old = organiser.client.get_cookie("dpsurvey", path="/admin").value
    label = organiser.page.select_one("main button").text
    organiser.press(label, NEW | {"current": PASSWORD})
    organiser.client.set_cookie("dpsurvey", old, path="/admin")
    assert "Your password is changed" in organiser.resend().text


@pytest.mark.parametrize(
    ("state", "tab", "button", "typed"),
    [
        ("draft", "open", "Open the survey", {}),
        ("open", "share", "Close the survey", {"confirm": "on"}),
    ],
)
def test_a_second_tab_is_told_the_state_rather_than_of_a_conflict(
    api, organiser, state, tab, button, typed
):
    getattr(api, state)()
    organiser.visit(f"/admin/s/campus/{tab}")
    api.post("/open" if state == "draft" else "/close").raise_for_status()
    assert organiser.press(button, typed).status == 200

"""A token belongs to its maker, and has the rights that they have now."""

import pytest

from dpsurvey.service.access import tokens
from tests.support import site
from tests.support.api import Api, definition
from tests.support.organiser import PASSWORD
from tests.support.stored import assert_fails, run


@pytest.fixture
def colleague(app, organiser):
    return site.signed_in(app, "colleague", "owner")


def test_a_token_loses_what_its_maker_loses(app, organiser, colleague):
    script = site.token_of(app, colleague)
    script.open()
    assert script.get("/reports").status_code == 200
    assert (
        "tokens follow it"
        in organiser.visit("/admin/accounts").press("Make viewer: colleague").text
    )
    assert script.get("/estimates").status_code == 200
    refused = script.get("/reports"), script.post("/close"), script.create(definition(slug="new"))
    assert [reply.status_code for reply in refused] == [403] * 3
    organiser.press("Remove: colleague").press("Remove the account")
    assert script.get().status_code == 401


@pytest.mark.slow
def test_a_viewers_token_changes_nothing_and_gets_no_reports(app, surveys, viewer, data):
    script, before = site.token_of(app, viewer), site.contents(data, without=["actions"])
    for endpoint, method, path in site.routes(app, ["draft", "open"]):
        if "/surveys/" in path and endpoint != "api.submit_response":
            status = script.http.request(method, path, json={}).status_code
            assert (status == 403) == (method != "GET" or path.endswith("/reports")), path
    assert site.contents(data, without=["actions"]) == before


def test_nobody_else_sees_or_revokes_a_token(app, organiser, colleague):
    script = site.token_of(app, colleague, "for the complaints")
    assert (
        "complaints"
        not in organiser.visit("/admin/tokens").text + organiser.visit("/admin/log").text
    )
    form = {"csrf_token": site.csrf_token(organiser), "number": "1"}
    assert organiser.client.post("/admin/tokens/revoke", data=form).status_code == 404
    assert script.http.get("/api/v1/surveys").status_code == 200


def test_reloading_the_page_of_a_new_token_makes_no_second_one(store, organiser):
    organiser.visit("/admin/tokens").press("Make the token", {"name": "nightly"})
    first = organiser.page.select_one("#secret").text
    assert organiser.resend().page.select_one("#secret").text == first
    assert len(tokens.get_all(store)) == 1


def test_the_command_makes_a_token_for_an_account(app, api, viewer, data):
    api.open()
    made = run("token", "create", "theirs", "--account", "viewer", "--data", data)
    script = Api.in_process(app, made.stdout.strip())
    assert [script.http.get(api.path(own)).status_code for own in ("", "/reports")] == [200, 403]
    assert_fails(
        run("token", "create", "x", "--account", "typo", "--data", data), "no such account"
    )


@pytest.mark.parametrize("how", ["changed", "reset"])
def test_whoever_knew_an_earlier_password_keeps_no_token(app, api, colleague, data, how):
    planted, new = site.token_of(app, colleague), "quite another password"
    if how == "reset":
        run("account", "reset", "colleague", "--data", data, typed=new)
    else:
        typed = {"current": PASSWORD, "password": new, "again": new}
        colleague.visit("/admin/password").press("Change the password", typed)
    assert [own.http.get("/api/v1/surveys").status_code for own in (planted, api)] == [401, 200]

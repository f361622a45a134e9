import pytest

from dpsurvey.service.access import accounts
from tests.support import places, site, stored
from tests.support.api import Api
from tests.support.organiser import NAME, PASSWORD, Visitor


@pytest.fixture
def run(data):
    def run(*arguments, typed=f"{PASSWORD}\n"):
        return stored.run(*arguments, "--data", data, typed=typed)

    return run


def roles(store):
    return {account.name: account.role for account in accounts.get_all(store)}


def works(app, token):
    return Api.in_process(app, token).http.get("/api/v1/surveys").status_code == 200


def test_an_owner_adds_promotes_and_removes_and_each_counts_at_once(app, organiser):
    organiser.visit("/admin/accounts")
    organiser.press("Add the account", {"name": "Zoë", "role": "viewer"})
    site.use_link(app, organiser.page.select_one("#secret").text)
    other = site.sign_in(app, "Zoë")
    assert other.visit("/admin/new").status == 403
    organiser.press("Make owner: Zoë")
    assert other.visit("/admin/new").status == 200
    assert "Their tokens stop working" in organiser.press("Remove: Zoë").text
    assert site.is_in(other)
    organiser.press("Remove the account")
    assert not site.is_in(other)
    assert site.sign_in(app, "Zoë").status == 403


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"name": NAME.upper()}, "Another account has this name."),
        ({"name": " "}, "Name: must not be empty"),
        ({"name": f"{NAME}\u200b"}, "printable"),
        ({"name": "x" * 101}, "100"),
        ({"role": "root"}, "Role: "),
    ],
)
def test_a_bad_account_is_refused(store, organiser, fields, words):
    organiser.visit("/admin/accounts")
    organiser.press("Add the account", {"name": "other"} | fields)
    assert words in organiser.text
    assert roles(store) == {NAME: "owner"}


def test_a_program_may_still_send_a_first_password(app, organiser):
    form = {"csrf_token": site.csrf_token(organiser), "name": "other", "role": "viewer"}
    for password, status in (("short", 422), (PASSWORD, 303)):
        reply = organiser.client.post("/admin/accounts", data=form | {"password": password})
        assert reply.status_code == status
    assert site.is_in(site.sign_in(app, "other"))


def test_the_last_owner_stays(app, store, organiser, run):
    other = site.signed_in(app, "other", "owner").visit("/admin/accounts")
    organiser.visit("/admin/accounts").press(f"Make viewer: {NAME}")
    assert organiser.status == 200
    assert "last owner" in other.press("Make viewer: other").text
    form = {"csrf_token": site.csrf_token(other), "account": "other", "confirm": ""}
    assert other.client.post("/admin/accounts/remove", data=form).status_code == 409
    for arguments in (("remove", "other"), ("role", "other", "viewer")):
        assert "last owner" in run("account", *arguments).stderr
    assert roles(store) == {NAME: "viewer", "other": "owner"}


def test_a_token_is_shown_once_and_can_be_revoked(app, organiser):
    organiser.visit("/admin/tokens").press("Make the token", {"name": "nightly"})
    token = organiser.page.select_one("#secret").text
    assert works(app, token)
    assert "nightly" in organiser.visit("/admin/tokens").text
    assert token not in organiser.text + organiser.visit("/admin/log").text
    organiser.visit("/admin/tokens").press("Revoke token 1")
    assert not works(app, token)
    assert "no longer works" in organiser.resend().text


def test_commands_manage_accounts(app, store, run):
    link = f"/admin/setup/{accounts.new_setup_code(store)}"
    assert "must be an owner" in run("account", "add", "a", "--role", "viewer").stderr
    assert run("account", "add", "a", "--role", "owner").exit_code == 0
    assert Visitor(app).visit(link).status == 404
    run("account", "add", "b", "--role", "viewer", typed=f"\ufeff{PASSWORD}\r\n")
    assert run("account", "list").stdout == "owner\ta\nviewer\tb\n"
    assert site.is_in(site.sign_in(app, "b"))
    run("account", "role", "b", "owner")
    run("account", "remove", "A")
    assert roles(store) == {"b": "owner"}


def test_a_reset_ends_sessions_and_any_wait(app, organiser, run):
    for _ in range(5):
        site.sign_in(app, password="wrong")
    assert run("account", "reset", NAME, typed="the next password").exit_code == 0
    assert not site.is_in(organiser)
    assert site.sign_in(app).status == 403
    assert site.is_in(site.sign_in(app, password="the next password"))


def test_commands_list_and_revoke_tokens(app, run):
    first, second = (run("token", "create", "same").stdout.strip() for _ in range(2))
    listed = run("token", "list").stdout
    assert [line.split("\t")[::2] for line in listed.splitlines()] == [["1", "same"], ["2", "same"]]
    assert first not in listed
    run("token", "revoke", "1")
    assert (works(app, first), works(app, second)) == (False, True)
    assert [line.split("\t")[1:] for line in run("log", "--last", "2").stdout.splitlines()] == [
        ["command line", "create token", "token 2 (same)"],
        ["command line", "revoke token", "token 1 (same)"],
    ]


@pytest.mark.parametrize(
    ("arguments", "typed", "words"),
    [
        (("account", "reset", "nobody"), "", "no such account"),
        (("account", "remove", "\udcff"), "", "no such account"),
        (("account", "reset", NAME), "", "password: must have 12"),
        (("account", "reset", NAME), b"\xff" * 20, "UTF-8"),
        (("account", "add", "\udcff", "--role", "owner"), PASSWORD, "name: "),
        (("token", "create", "a\nb"), "", "name: "),
        (("token", "revoke", "9" * 30), "", "no token has this number"),
    ],
)
def test_a_bad_command_says_why_and_changes_nothing(organiser, run, data, arguments, typed, words):
    before = site.contents(data)
    result = run(*arguments, typed=typed)
    assert (result.exit_code, words in result.stderr) == (1, True)
    assert site.contents(data) == before


@pytest.mark.parametrize("arguments", [("token", "list"), ("account", "list"), ("log",)])
def test_a_mistyped_folder_is_not_made(run, data, arguments):
    for _ in range(2):
        kind = "database yet" if places.is_postgres() else "data folder"
        assert f"not a dpsurvey {kind}" in run(*arguments).stderr
    assert not data.exists()

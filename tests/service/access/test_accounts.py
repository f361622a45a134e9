from click.testing import CliRunner

from dpsurvey.cli import main
from dpsurvey.service.access import accounts
from tests.support import places
from tests.support.api import Api
from tests.support.organiser import NAME, PASSWORD, Organiser, Visitor
from tests.support.places import app_at
from tests.support.stored import folder_bytes


def test_first_account_needs_the_newest_link_and_it_works_once(app, store):
    old, new = accounts.new_setup_code(store), accounts.new_setup_code(store)
    assert Visitor(app).visit(f"/admin/setup/{old}").status == 404
    late = Visitor(app, cookies=True).visit(f"/admin/setup/{new}")
    late.press("Create account", {"name": "late", "password": "short"})
    assert "Password: must have 12" in late.text
    assert "New survey" in Organiser.first(app, new).text
    assert late.press("Create account", {"password": PASSWORD}).status == 404
    assert accounts.new_setup_code(store) is None


def test_signing_out_and_in(organiser, data):
    assert PASSWORD.encode() not in folder_bytes(data)
    assert "New survey" not in organiser.press("Sign out").visit("/admin").text
    assert organiser.press("Sign in", {"name": NAME, "password": "wrong"}).status == 403
    assert organiser.press("Sign in", {"name": "nobody", "password": PASSWORD}).status == 403
    assert "New survey" in organiser.press("Sign in", {"name": NAME, "password": PASSWORD}).text


def test_organisers_cookie_is_not_sent_to_the_form(organiser, api):
    api.open()
    assert "Cookie" in organiser.visit("/admin").response.request.headers
    assert "Cookie" not in organiser.visit("/s/campus").response.request.headers


def test_each_installation_has_a_key_of_its_own_that_lasts(app, data, tmp_path):
    assert app_at(data).secret_key == app.secret_key
    assert app_at(tmp_path / "other").secret_key != app.secret_key


def test_token_is_printed_alone_and_works(app, data):
    flag, where = places.flags(data)
    env = {f"DPSURVEY_{flag[2:].upper()}": str(where)}
    result = CliRunner().invoke(main, ["token", "create", "script"], env=env)
    (token,) = result.stdout.splitlines()
    assert Api.in_process(app, token).draft()["state"] == "draft"

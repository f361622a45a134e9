"""An ombuds and an HR office share one installation, and neither sees the other's surveys."""

import json
import re
import shutil

import pytest

from dpsurvey.service.access import tokens
from tests.fixtures import make_database
from tests.support import places, site
from tests.support.api import Api, definition
from tests.support.organiser import NAME
from tests.support.stored import run

_FRESH = re.compile(rb'(name="(csrf_token|once)"[^>]*value=|"token": ?)"[^"]*"')


@pytest.fixture
def ombuds(app, organiser):
    return site.signed_in(app, "ombuds", "organiser")


@pytest.fixture
def complaints(app, ombuds):
    """The ombuds's script, with an open survey that has a response."""
    api = site.token_of(app, ombuds)
    api.open(slug="complaints")
    api.respond({"copied": "no"}).raise_for_status()
    return api


def sees(visitor, slug="complaints"):
    status = visitor.client.get(f"/admin/s/{slug}").status_code
    assert (f"/admin/s/{slug}" in visitor.client.get("/admin").text) == (status != 404)
    return status != 404


def all_replies(app, visitor, headers):
    """Ask every organiser's route and every route with a token about each of `site.SLUGS`."""
    form, replies = {"csrf_token": site.csrf_token(visitor), "confirm": "open"}, {}
    for endpoint, method, path in site.routes(app):
        is_guarded = endpoint.startswith(("admin.", "api.")) and endpoint != "api.submit_response"
        names_survey = re.search("/(s|surveys)/", path)
        if is_guarded and (names_survey or method == "GET"):
            reply = visitor.client.open(path, method=method, data=form, headers=headers)
            replies[method, path] = reply.status_code, _FRESH.sub(b"", reply.get_data())
    return replies


@pytest.mark.parametrize("role", ["organiser", "administrator", "owner", "viewer"])
@pytest.mark.slow
def test_every_reply_to_an_outsider_is_as_if_the_surveys_did_not_exist(app, ombuds, data, role):
    outsider, theirs = site.signed_in(app, "hr", role), site.token_of(app, ombuds, "draft")
    headers = {"Authorization": site.token_of(app, outsider).http.headers["Authorization"]}
    before = all_replies(app, outsider, headers)
    site.add_surveys(theirs)
    theirs.read("/reports")
    ombuds.visit("/admin/s/open/export/estimates")
    site.add_person(ombuds, "open", NAME, "viewer")
    stored = site.contents(data)
    after = all_replies(app, outsider, headers)
    assert [route for route in before if after[route] != before[route]] == []
    assert len(after) > 300 and site.contents(data) == stored
    assert sees(ombuds, "open")


def test_a_token_of_no_account_sees_only_shared_surveys(api, complaints):
    api.open(slug="shared")
    assert [own["slug"] for own in api.http.get("/api/v1/surveys").json()["surveys"]] == ["shared"]
    assert api.http.get(complaints.path("/reports")).status_code == 404


def test_an_outsider_cannot_save_a_draft_by_its_mark(app, ombuds, data):
    site.token_of(app, ombuds).draft(slug="complaints")
    builder, hr = ombuds.builder("complaints"), site.signed_in(app, "hr", "owner")
    builder._client, builder.start["token"] = hr.client, site.csrf_token(hr)
    before = site.contents(data)
    assert builder.save(title="Taken over").status == 404
    assert site.contents(data) == before


def test_the_address_that_is_proposed_does_not_show_that_another_office_has_the_title(app, ombuds):
    hr = site.signed_in(app, "hr", "organiser")
    slugs = [
        own.visit("/admin/new").start_building("Harassment").work["slug"] for own in (ombuds, hr)
    ]
    assert len(set(slugs)) == 2
    assert all(re.fullmatch("harassment-[a-z2-7]{6}", slug) for slug in slugs)


def test_a_role_in_a_survey_counts_at_once_on_pages_and_for_tokens(app, ombuds, complaints):
    deputy = site.signed_in(app, "deputy", "organiser")
    script = site.token_of(app, deputy)
    script.slug = "complaints"

    def statuses():
        pages = (deputy.client.get(f"/admin/s/complaints{rest}") for rest in ("", "/people"))
        replies = (*pages, script.get("/estimates"), script.get("/reports"), script.release())
        return [reply.status_code for reply in replies]

    assert statuses() == [404] * 5
    site.add_person(ombuds, "complaints", "Deputy", "viewer")
    assert statuses() == [200, 403, 200, 403, 403]
    ombuds.press("Make owner: deputy")
    assert statuses() == [200, 200, 200, 200, 201]
    ombuds.press("Take off: deputy")
    assert statuses() == [404] * 5


def test_later_waves_have_the_same_people_and_a_copy_has_only_its_maker(app, ombuds, complaints):
    deputy = site.signed_in(app, "deputy", "owner")
    site.add_person(ombuds, "complaints", "deputy", "owner")
    complaints.post("/waves", {"slug": "second"}).raise_for_status()
    assert sees(deputy, "second")
    form = {"csrf_token": site.csrf_token(deputy)}
    copy = deputy.client.post("/admin/s/complaints/copy", data=form).location.split("/")[3]
    assert re.fullmatch("complaints-[a-z2-7]{6}", copy)
    assert sees(deputy, copy) and not sees(ombuds, copy) and not sees(site.sign_in(app), copy)


def test_a_new_survey_at_a_deleted_ones_address_inherits_nobody(app, ombuds, complaints):
    complaints.http.delete(complaints.path()).raise_for_status()
    hr = site.signed_in(app, "hr", "organiser")
    site.token_of(app, hr).draft(slug="complaints")
    assert sees(hr) and not sees(ombuds)
    assert "delete survey" not in hr.visit("/admin/log").text


def test_a_survey_keeps_its_last_owner(app, ombuds, complaints, data):
    form = {"csrf_token": site.csrf_token(ombuds), "name": "ombuds"}
    for role in ("viewer", "none"):
        reply = ombuds.client.post("/admin/s/complaints/people", data=form | {"role": role})
        assert (reply.status_code, "last owner" in reply.text) == (409, True)
    site.add_person(ombuds, "complaints", NAME, "owner").press("Take off: ombuds")
    assert not sees(ombuds) and ombuds.status == 200


def test_sharing_opens_a_survey_to_owners_and_viewers_until_it_is_stopped(
    app, organiser, viewer, ombuds, complaints
):
    others = [organiser, viewer, site.signed_in(app, "it", "administrator")]
    ombuds.visit("/admin/s/complaints/people").press("Share it")
    assert list(map(sees, others)) == [True, True, False]
    ombuds.press("Stop sharing it")
    assert list(map(sees, others)) == [False, False, False]
    assert "complaints" not in organiser.visit("/admin/log").text


def test_an_administrator_cannot_make_an_account_that_reads_shared_surveys(app, api, viewer, data):
    api.open()
    it = site.signed_in(app, "it", "administrator")
    form, before = {"csrf_token": site.csrf_token(it)}, site.contents(data)
    for path, fields in [
        ("accounts", {"name": "spy", "role": "viewer"}),
        ("accounts/role", {"account": "it", "role": "owner"}),
        ("accounts/role", {"account": NAME, "role": "organiser"}),
        ("accounts/remove", {"account": "viewer", "confirm": ""}),
        ("accounts/link", {"account": NAME}),
        ("accounts/link", {"account": "viewer"}),
    ]:
        assert it.client.post(f"/admin/{path}", data=form | fields).status_code == 403
    assert site.contents(data) == before and not sees(it, "campus")
    assert [own.text for own in it.visit("/admin/accounts").page.select("summary")] == [
        "Change: it"
    ]


def test_the_log_of_a_survey_is_for_its_owners(app, organiser, ombuds, complaints):
    site.add_person(ombuds, "complaints", NAME, "viewer")
    assert "open survey" in ombuds.visit("/admin/log").text
    assert "add organiser" not in ombuds.text
    assert "add organiser" in organiser.visit("/admin/log").text
    assert "complaints" not in organiser.text


def test_a_stranded_survey_gets_an_owner_only_from_the_command_line(organiser, complaints, data):
    run("account", "remove", "ombuds", "--data", data)
    assert complaints.get().status_code == 401 and not sees(organiser)
    assert run("survey", "list", "--data", data).stdout == "complaints\topen\tnot shared\t\n"
    assert run("survey", "member", "complaints", NAME, "owner", "--data", data).exit_code == 0
    assert sees(organiser) and "command line" in organiser.visit("/admin/log").text


def test_a_restore_opens_no_survey_to_others(organiser, ombuds, complaints, data, tmp_path):
    ombuds.visit("/admin/s/complaints/people").press("Share it")
    run("backup", tmp_path / "shared.db", "--data", data)
    ombuds.press("Stop sharing it")
    run("backup", tmp_path / "own.db", "--data", data)
    assert run("restore", tmp_path / "shared.db", "--data", data).exit_code == 0
    assert sees(ombuds) and not sees(organiser)
    told = run("restore", tmp_path / "own.db", "--data", tmp_path / "new").output
    assert "dpsurvey survey member" in told
    elsewhere = places.app_at(tmp_path / "new")
    assert not sees(site.signed_in(elsewhere, "ombuds", "owner"))


@pytest.mark.slow
def test_accounts_and_tokens_of_the_first_format_keep_their_rights(data):
    database, notes = make_database.paths(1)
    data.mkdir()
    shutil.copy(database, data / "dpsurvey.db")
    if places.is_postgres():
        run("move", "--data", data, *places.flags(data))
    app = places.app_at(data)
    script = Api.in_process(app, json.loads(notes.read_text())["token"])
    owner, viewer = site.sign_in(app), site.signed_in(app, "reader", "viewer")
    assert script.http.get("/api/v1/surveys/campus/reports").status_code == 200
    for path in ("s/campus/export/reports", "accounts", "log"):
        statuses = [own.client.get(f"/admin/{path}").status_code for own in (owner, viewer)]
        assert statuses == [200, 403]
    assert "belongs to no account" in owner.visit("/admin/tokens").text
    owner.visit("/admin/new").start_building("Later")
    script.create(definition(slug="scripted")).raise_for_status()
    assert all(sees(viewer, slug) for slug in ("campus", "later", "scripted"))
    assert script.http.get("/api/v1/surveys/later").status_code == 200
    assert len(tokens.get_all(app.extensions["store"])) == 1


def test_the_words_about_a_viewer_say_what_they_can_take_away(api, organiser, viewer):
    api.open()
    for page in ("/admin/accounts", "/admin/s/campus/people"):
        words = "can download them, the internal report and the questions"
        assert words in organiser.visit(page).text
    for rest, status in [
        ("export/estimates", 200),
        ("report", 200),
        ("definition.json", 200),
        ("export/reports", 403),
    ]:
        assert viewer.client.get(f"/admin/s/campus/{rest}").status_code == status

from datetime import UTC, datetime, timedelta

import pytest

from tests.support import site
from tests.support.organiser import PASSWORD, Visitor
from tests.support.second_factors import turn_on
from tests.support.stored import folder_bytes, query

NEW = "quite another password"


@pytest.fixture
def it(app, organiser):
    return site.signed_in(app, "it", "administrator")


@pytest.fixture
def ombuds(app, it):
    """An organiser who owns the survey `campus`."""
    visitor = site.signed_in(app, "ombuds", "organiser")
    visitor.script = site.token_of(app, visitor)
    visitor.script.open()
    return visitor


def add(it, name="new"):
    it.visit("/admin/accounts").press("Add the account", {"name": name})
    return it.page.select_one("#secret").text


def new_link(it, name="ombuds"):
    it.visit("/admin/accounts").press(f"New password link: {name}")
    return it.page.select_one("#secret").text


def test_a_new_account_sets_its_password_by_a_link_that_works_once(app, it, data):
    link = add(it)
    assert it.resend().page.select_one("#secret").text == link
    assert link.rpartition("/")[2].encode() not in folder_bytes(data)
    assert site.sign_in(app, "new", "").status == 403
    late = Visitor(app, cookies=True).visit(link)  # A mail scanner's look does not use it up.
    assert "must have 12" in site.use_link(app, link, "short").text
    assert site.is_in(site.use_link(app, link))
    assert late.press("Set the password", {"password": NEW, "again": NEW}).status == 404
    assert site.is_in(site.sign_in(app, "new"))


@pytest.mark.parametrize(("hours", "status"), [(71, 200), (73, 404)])
def test_a_link_lasts_three_days(app, it, data, hours, status):
    link, made = add(it), datetime.now(UTC) - timedelta(hours=hours)
    query(data, "UPDATE password_links SET made = ?", f"{made:%Y-%m-%d %H:%M:%S}")
    assert Visitor(app).visit(link).status == status


def test_a_newer_link_or_a_wider_role_ends_a_link(app, organiser, it):
    first, second = add(it), new_link(it, "new")
    assert [Visitor(app).visit(own).status for own in (first, second)] == [404, 200]
    organiser.visit("/admin/accounts").press("Make viewer: new")
    assert Visitor(app).visit(second).status == 404


def test_the_old_password_and_sessions_last_until_the_link_is_used(app, it, ombuds):
    link = new_link(it)
    assert site.is_in(ombuds) and site.is_in(site.sign_in(app, "ombuds"))
    site.use_link(app, link, NEW)
    assert not site.is_in(ombuds) and site.sign_in(app, "ombuds").status == 403


def test_an_administrator_who_uses_a_link_themselves_reads_no_survey(app, it, ombuds):
    deputy = site.signed_in(app, "deputy", "organiser")
    site.add_person(ombuds, "campus", "deputy", "owner")
    taken = site.use_link(app, new_link(it), NEW)
    assert taken.visit("/admin/s/campus").status == 404
    assert "campus" not in taken.visit("/admin").text + taken.visit("/admin/log").text
    assert ombuds.script.get().status_code == 401
    made_meanwhile = site.token_of(app, taken)
    assert made_meanwhile.http.get("/api/v1/surveys/campus").status_code == 404

    deputy.visit("/admin/s/campus/people").press("Confirm: ombuds")
    assert taken.visit("/admin/s/campus/people").status == 200
    assert made_meanwhile.http.get("/api/v1/surveys/campus").status_code == 401


def test_with_a_second_factor_a_link_needs_a_code_and_pauses_nothing(app, it, ombuds):
    _, codes = turn_on(ombuds)
    link = new_link(it)
    assert site.use_link(app, link, NEW, code="000000").status == 422
    assert site.is_in(ombuds)
    assert site.use_link(app, link, NEW, code=codes[0]).visit("/admin/s/campus").status == 200
    assert ombuds.script.get().status_code == 200


def test_nobody_is_added_to_a_survey_while_their_first_link_is_unused(app, it, ombuds):
    link = add(it)
    assert "set their password before" in site.add_person(ombuds, "campus", "new", "viewer").text
    assert site.use_link(app, link, PASSWORD).visit("/admin/s/campus").status == 404


def test_a_new_account_with_a_removed_ones_name_has_none_of_its_surveys(app, it, ombuds):
    it.visit("/admin/accounts").press("Remove: ombuds").press("Remove the account")
    assert site.use_link(app, add(it, "ombuds")).visit("/admin/s/campus").status == 404


def test_a_second_tab_with_the_same_link_leads_in(app, it):
    first, second = Visitor(app, cookies=True).visit(link := add(it)), Visitor(app)
    second.client = first.client
    for tab in (second.visit(link), first):
        assert "New survey" in tab.press("Set the password", {"password": NEW, "again": NEW}).text

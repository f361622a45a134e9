"""The Open, Share and Manage tabs."""

from datetime import UTC, datetime

import pytest

from dpsurvey.service.surveys import life_cycle
from tests.support.api import COPIED, SCHOOL, definition
from tests.support.questionnaire import LAYOUT, QUESTIONS

TAB, OPEN, SAVE = "/admin/s/campus/open", "Open the survey", "Save the date"
PACIFIC = {"zone": "America/Los_Angeles"}
MANY = [COPIED | {"id": f"q{n}"} for n in range(12)]
FOLLOW_UP = COPIED | {"id": "told", "show_if": {"question": "copied", "answers": ["yes"]}}


def closes_at(store):
    return life_cycle.get(store, "campus").survey.closes_at


@pytest.mark.parametrize(("state", "tab"), [("draft", "open"), ("open", "share")])
def test_a_closing_date_is_read_in_the_organisers_zone_and_repeated(
    api, store, organiser, state, tab
):
    getattr(api, state)()
    organiser.visit(f"/admin/s/campus/{tab}")
    organiser.press(SAVE, PACIFIC | {"closes_at": "2035-06-29T17:00"})
    assert closes_at(store) == datetime(2035, 6, 30, 0, 0, tzinfo=UTC)
    assert "the time in America/Los Angeles" in organiser.text
    words = "Friday 29 June 2035 at 17:00 (UTC-07:00)"
    assert words in organiser.visit(f"/admin/s/campus/{tab}").text
    assert (organiser.press(SAVE).status, closes_at(store).year) == (422, 2035)
    organiser.press("Remove the date")
    assert (closes_at(store), api.read()["state"]) == (None, state)


@pytest.mark.parametrize(
    ("typed", "field", "message"),
    [
        (PACIFIC | {"closes_at": "2035-03-11T02:30"}, "closes_at", "the clocks go forward"),
        (PACIFIC | {"closes_at": "2020-01-01T10:00"}, "closes_at", "in the future"),
        (PACIFIC | {"closes_at": "0001-01-01T00:00"}, "closes_at", "2000 to 2999"),
        ({"closes_at": "2035-01-01T10:00"}, "zone", "Choose the"),
        ({"closes_at": "2035-01-01T10:00", "zone": "../UTC"}, "zone", "Choose the"),
    ],
)
def test_a_wrong_date_is_named_beside_its_field_and_opens_nothing(
    api, organiser, typed, field, message
):
    draft = api.draft()
    organiser.visit(TAB).press(OPEN, typed)
    assert message in organiser.page.select_one(f"#{field}-help .fault").text
    assert (organiser.value("closes_at"), api.read()) == ([typed["closes_at"]], draft)


def test_opening_saves_a_typed_date_and_says_which_of_two_it_is(api, store, organiser):
    api.draft()
    organiser.visit(TAB).press(OPEN, PACIFIC | {"closes_at": "2035-11-04T01:30"})
    assert "the first 01:30" in organiser.text
    assert closes_at(store) == datetime(2035, 11, 4, 8, 30, tzinfo=UTC)
    assert api.read()["state"] == "open"


def test_a_date_that_has_passed_is_pointed_out_before_opening(api, organiser):
    api.draft(closes_at="2020-01-01T00:00:00Z")
    assert "has passed" in organiser.visit(TAB).page.select_one("#closes_at-help .fault").text
    assert (organiser.press(OPEN).status, "closes_at" in organiser.text) == (409, False)
    assert "The survey is open" in organiser.press("Remove the date").press(OPEN).text


def test_the_tab_sums_up_access_the_seal_and_the_languages(api, organiser):
    api.draft(*QUESTIONS, **LAYOUT, access="invitation", smallest_group=30)
    summary = organiser.visit(TAB).page.select_one("#summary").text
    for words in ("an invitation", "Sealed", "fewer than 30", "English, Spanish, Arabic"):
        assert words in summary
    api.http.put(api.path(), json=definition())
    summary = organiser.visit(TAB).page.select_one("#summary").text
    assert "Anyone who has the link" in summary and "Not sealed" in summary


def test_what_is_not_translated_is_counted_before_opening(api, organiser):
    spanish = {"text": "¿Edad?", "options": {"Older": "Mayor"}}
    age = SCHOOL | {"options": ["18-24", "Older"], "translations": {"es": spanish}}
    titles = {"es": {"title": "Campus"}, "he": {}, "fr": {"title": "Campus"}}
    api.draft(age, description="", translations=titles)
    warning = organiser.visit(TAB).page.select_one("#summary .warn").text
    assert "3 texts in Hebrew" in warning and "2 texts in French" in warning
    assert "Spanish" not in warning
    api.http.put(
        api.path(), json=definition(age, description="", translations={"es": titles["es"]})
    )
    assert not organiser.visit(TAB).page.select("#summary .warn")


def test_the_ethics_pack_gives_the_closing_date_in_words(api, organiser):
    api.draft(closes_at="2035-06-29T17:00:00+05:30")
    text = organiser.visit("/admin/s/campus/ethics").text
    assert "closes on Friday 29 June 2035 at 17:00 (UTC+05:30)." in text


def test_unfinished_changes_are_discarded_only_by_choice(api, store, organiser):
    def set_unfinished(work):
        with store.write() as transaction:
            transaction.surveys.set_unfinished(stored.key, work)

    api.draft()
    stored = life_cycle.get(store, "campus")
    set_unfinished("first")
    assert "not part of the draft yet" in organiser.visit(TAB).text
    assert organiser.press(OPEN).status == 409
    set_unfinished("more, from another tab")
    assert "has changed since" in organiser.press(OPEN, {"discard": "on"}).text
    assert api.read()["state"] == "draft"
    organiser.press(OPEN, {"discard": "on"})
    assert (api.read()["state"], life_cycle.unfinished(store, stored)) == ("open", None)


def test_a_draft_that_changed_after_its_last_check_is_not_opened(api, organiser):
    api.draft()
    organiser.visit(TAB)
    changed = api.http.put(api.path(), json=definition(COPIED | {"randomized": False})).json()
    assert (organiser.press(OPEN).status, api.read()) == (409, changed)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("questions", "settings", "expected"),
    [
        ([COPIED], {"plan": {"people": 100}}, {"fixed", "drop_level", "plain"}),
        ([COPIED, FOLLOW_UP], {"plan": {"people": 60}, "sealed": True}, {"fixed", "drop_level"}),
        ([COPIED | {"optional": True}], {"delta": 0.01}, {"required", "delta"}),
        (MANY, {"levels": [{"id": "a", "epsilon": 1, "budget": 20}]}, {"seal", "lower_budget"}),
        (
            [COPIED, SCHOOL],
            {
                "levels": [{"id": "a", "epsilon": 2, "budget": 0.05}],
                "sealed": True,
                "smallest_group": 50,
                "plan": {"people": 900, "smallest_group": 40},
            },
            {"raise_budget", "smallest_group"},
        ),
        ([COPIED], {"plan": {"people": 5000, "rarest": 0.2, "protect_from": "server"}}, {"design"}),
    ],
)
def test_each_remedy_on_offer_is_applied_by_one_click(
    api, organiser, questions, settings, expected
):
    draft = api.draft(*questions, **settings)
    offered = {b["value"]: b.text for b in organiser.visit(TAB).page.select("[name=remedy]")}
    assert offered.keys() - {"raise_budget"} == expected - {"raise_budget"}
    for name in expected:
        api.http.put(api.path(), json=definition(*questions, **settings)).raise_for_status()
        assert organiser.visit(TAB).press(offered[name]).status == 200
        assert (api.read() != draft, api.read()["state"]) == (True, "draft")
        assert name == "drop_level" or not organiser.page.select(f"button[value={name}]")


@pytest.mark.parametrize("access", ["link", "invitation"])
@pytest.mark.parametrize(
    ("host", "is_local"),
    [("127.0.0.1:8000", True), ("[::1]", True), ("0.0.0.0", True), ("localhost.example", False)],
)
def test_links_that_work_only_on_this_computer_are_pointed_out(
    api, organiser, access, host, is_local
):
    api.open(*QUESTIONS, **LAYOUT, access=access)
    cookie = organiser.client.get_cookie("dpsurvey", path="/admin").value
    page = organiser.client.application.test_client(use_cookies=False).get(
        "/admin/s/campus/share", headers={"Host": host, "Cookie": f"dpsurvey={cookie}"}
    )
    assert ("only on this computer" in page.text) == is_local
    assert ("?lang=es" if access == "link" else "&amp;lang=es") in page.text


def test_copies_are_told_apart_also_where_they_are_deleted(api, store, organiser):
    api.open(title="T" * 300)
    api.respond({"copied": "no"}).raise_for_status()
    for _ in range(2):
        organiser.visit("/admin/s/campus/manage").press("Make a copy")
    titles = [stored.survey.title for stored in life_cycle.get_all(store)]
    assert [title.lstrip("T") for title in titles] == [" (copy 2)", " (copy)", ""]
    assert "/s/campus-2, which is a draft" in organiser.visit("/admin/s/campus-2/manage").text
    assert "/s/campus, with its 1 response " in organiser.visit("/admin/s/campus/manage").text

import secrets

import pytest
from playwright.sync_api import expect

from dpsurvey.model.survey import Survey
from tests.support import building
from tests.support.api import CAUGHT, COPIED, DRINKS, SCHOOL, definition
from tests.support.browsing import DESKTOP, PHONE, check_page, press, sign_in
from tests.support.building import click, field, open_entry, saved, status
from tests.support.combined import when
from tests.support.questionnaire import LAYOUT, QUESTIONS


@pytest.fixture
def page(shared_server, new_page):
    return sign_in(new_page(viewport=DESKTOP), shared_server)


@pytest.fixture
def draft(shared_server, page):
    """Make a draft, show it in the builder, and give its API client."""

    def make(*questions, **settings):
        api = shared_server.api()
        api.draft(*questions, slug=f"s{secrets.token_hex(4)}", **settings)
        page.goto(f"{shared_server.url}/admin/s/{api.slug}/edit")
        return api

    return make


def ids(api):
    return [question["id"] for question in api.read()["questions"]]


def test_a_whole_questionnaire_is_built_from_an_empty_survey(page, shared_server):
    note = {"id": "help", "text": "Talk to us.", "before": "tutor", "show_if": when("told", "no")}
    wanted = Survey.parse(definition(*QUESTIONS, **LAYOUT | {"notes": [note]}, slug="whole"))
    building.start_survey(page, "Whole")
    building.build(page, wanted)
    api = shared_server.api()
    api.slug = "whole"
    assert api.read() == wanted.definition() | {"state": "draft", "simulated": False}

    open_entry(page, "How often has someone")
    expect(page.locator("iframe:not(.loading)[src$='?at=often&lang=ar']")).to_be_visible()
    check_page(page, "builder-grid")
    page.reload()
    expect(field(page, "Row 2")).to_have_value("shouted at you?")


def test_a_scale_is_translated_and_a_language_is_removed_on_a_phone(page, draft):
    api = draft()
    page.set_viewport_size(PHONE)
    building.add_question(page, "How often?", "scale", scale="How many times")
    building.add_language(page, "French")
    building.add_language(page, "Welsh")
    open_entry(page, "How often?")
    building.translate(page, "Welsh", {"Option 2": ["Unwaith", "Mwy"]})
    building.paste(field(page, "Option 3"), map(str, range(300)))
    expect(page.locator("#notice")).to_contain_text("302 options, and the limit is 300")
    saved(page)
    words = api.read()["questions"][0]["translations"]
    assert words["cy"] == {"options": {"Once": "Unwaith", "More than once": "Mwy"}}
    assert words["fr"]["options"]["Never"] == "Jamais"
    open_entry(page, "Languages")
    click(page, "Remove French")
    saved(page)
    assert list(api.read()["translations"]) == ["cy"]


def test_a_translator_can_read_all_of_a_long_text_which_stays_one_line(page, draft):
    long = "I have seen this happen in my own team more than once, and nothing was done about it"
    api = draft(SCHOOL | {"options": [long, "No"]}, title=long, translations={"es": {}})
    building.translate(page, "Spanish", {"Title": "Una\nlínea\n"})
    page.keyboard.press("Enter")
    is_whole = "box => box.scrollWidth <= box.clientWidth && box.scrollHeight <= box.clientHeight"
    assert field(page, "Title").evaluate(is_whole)
    open_entry(page, SCHOOL["text"])
    building.translate(page, "Spanish", {"Option 1": long})
    page.keyboard.press("Enter")
    page.keyboard.type("!")
    for label in ("Option 1", "Option 1 in Spanish"):
        assert field(page, label).evaluate(is_whole), label
    saved(page)
    assert api.read()["translations"]["es"]["title"] == "Una línea"
    assert api.read()["questions"][0]["translations"]["es"]["options"] == {long: f"{long}!"}


def test_the_preview_comes_back_after_its_quick_exit(page, draft):
    draft()
    quick_exit = building.preview(page).get_by_role("link", name="Quick exit")
    quick_exit.wait_for()
    with page.expect_response("**/preview?*"):
        quick_exit.click()
    expect(quick_exit).to_be_visible()


def test_deleting_says_what_else_it_affects_and_undo_brings_all_of_it_back(page, draft):
    either = {"id": "either", "type": "any_of", "text": "Either"}
    either["of"] = [when("copied"), when("drinks", "Weekly")]
    plan, merges = {"people": 90, "publish": ["copied"]}, [when("copied") | {"headline": True}]
    api = draft(COPIED, CAUGHT, DRINKS, either, CAUGHT | {"id": "again"}, plan=plan, merges=merges)
    before = api.read()
    open_entry(page, "Have you copied?")
    page.get_by_role("button", name="Delete", exact=True).dblclick()
    said = "Questions 1 and 4 are now shown to everybody. Question 3 no longer counts it."
    expect(page.get_by_text(said)).to_be_in_viewport()
    saved(page)
    assert ids(api) == ["caught", "drinks", "either", "again"]
    page.locator("#notice-undo").click()
    saved(page)
    assert api.read() == before


def test_entries_move_by_dragging_and_by_keyboard(page, draft):
    sections = [{"id": "a", "title": "First"}, {"id": "b", "title": "Second"}]
    api = draft(COPIED | {"section": "a"}, DRINKS, SCHOOL | {"section": "b"}, sections=sections)
    handle = page.get_by_role("button", name="Move How often do you drink?")
    handle.drag_to(page.locator("#entry-ending"))
    saved(page)
    assert ids(api) == ["copied", "school", "drinks"]
    handle.press("ArrowUp")
    expect(handle).to_be_focused()
    page.get_by_role("button", name="Move Second").press("ArrowUp")
    open_entry(page, "How often")
    page.get_by_role("button", name="Move option 1").press("ArrowDown")
    page.keyboard.press("ArrowDown")
    saved(page)
    questions = api.read()["questions"]
    places = [(own["id"], own.get("section")) for own in questions]
    assert places == [("drinks", "b"), ("school", None), ("copied", "a")]
    assert [own["id"] for own in questions[0]["options"]] == ["Monthly", "Weekly", "Never"]


def test_a_preset_keeps_the_budget_and_says_so(page, draft):
    api = draft(levels=[{"id": own, "epsilon": 2, "budget": 4.5} for own in "ab"])
    page.goto(page.url.partition("#")[0] + "#delta")
    expect(field(page, "Delta")).to_be_focused()
    click(page, "One fixed level")
    expect(page.locator("#notice")).to_contain_text("The budget stays at 4.5.")
    saved(page)
    assert [(own["id"], own["budget"]) for own in api.read()["levels"]] == [("strong", 4.5)]
    check_page(page, "builder-privacy")


def test_a_preview_that_fails_to_load_leaves_the_last_one(page, draft):
    draft()
    field(page, "Title").fill("First")
    expect(building.preview(page)).to_contain_text("First")
    page.route("**/preview?*", lambda route: route.abort(), times=1)
    with page.expect_event("requestfailed"):
        field(page, "Title").fill("Second")
    expect(page.locator("iframe.loading")).to_have_count(0)
    expect(building.preview(page)).to_contain_text("First")
    field(page, "Title").fill("Third")
    expect(building.preview(page)).to_contain_text("Third")


def test_work_outlasts_a_lost_reply_a_clash_and_the_end_of_a_session(page, draft, shared_server):
    api, address = draft(), page.url

    def lose_the_reply(route):
        route.fetch()
        route.abort()

    page.route("**/edit", lose_the_reply, times=1)
    field(page, "Title").fill("Lost")
    expect(page.locator("#trouble")).to_contain_text("cannot be reached")
    field(page, "Title").fill("Lost and found")
    saved(page)
    assert api.read()["title"] == "Lost and found"

    api.http.put(api.path(), json=definition(COPIED, SCHOOL, slug=api.slug, title="Theirs"))
    field(page, "Title").fill("Mine")
    expect(status(page)).to_have_text("Not saved")
    click(page, "Keep what is here")
    saved(page)
    expect(page.locator("#outline")).to_contain_text("Your school")
    assert (api.read()["title"], ids(api)) == ("Mine", ["copied", "school"])
    expect(building.preview(page)).to_contain_text("Mine")

    other = page.context.new_page()
    other.goto(f"{shared_server.url}/admin")
    press(other, "Sign out")
    field(page, "Introduction").fill("Typed while signed out")
    expect(page.locator("#trouble")).to_contain_text("You are signed out")
    sign_in(other, shared_server)
    saved(page)
    assert api.read()["description"] == "Typed while signed out"
    expect(building.preview(page)).to_contain_text("Typed while signed out")

    page.context.clear_cookies()
    field(page, "Minutes needed").fill("12")
    page.once("dialog", lambda dialog: dialog.accept())
    sign_in(page, shared_server).goto(address)
    saved(page)
    assert api.read()["minutes"] == 12


def test_a_hundred_questions_fit_the_window(page, draft):
    draft(*(DRINKS | {"id": f"q{n}"} for n in range(100)))
    assert page.evaluate("document.documentElement.scrollHeight") == DESKTOP["height"]
    building.add(page, "Question")
    expect(page.locator("#notice")).to_contain_text("the limit is 100")

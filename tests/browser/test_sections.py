"""Moving through a survey's sections on a phone, when the network and the fingers misbehave."""

import json
import re

import pytest
from playwright.sync_api import expect

from dpsurvey.model.levels import PRESETS
from dpsurvey.web.respondent.typed_numbers import group_sign
from tests.support.api import COPIED, DRINKS, HOURS, NEARLY_PLAIN, SCHOOL, USED
from tests.support.browsing import DESKTOP, check_page, press
from tests.support.combined import when
from tests.support.experiments import ARM, DIRECT, VEILED, open_next_wave
from tests.support.questionnaire import LAYOUT, QUESTIONS
from tests.support.typed_numbers import TYPED

AGREE, SEND = "I agree, show the questions", "Send my answers"
COUNTED, UNSURE = "Your response has been counted", "may or may not have been counted"
MODES = pytest.mark.parametrize("mode", ["server", "device"])
TRACES = (
    "JSON.stringify([localStorage, sessionStorage, document.cookie, history.state, history.length])"
)


def tick(page, question, label):
    page.locator(f"#question-{question}").get_by_label(label, exact=True).check()


def is_at(page, title):
    expect(page.locator("main h2:visible")).to_have_text([title])


def begin(page, link):
    page.goto(link)
    if page.get_by_role("radio").count():
        page.get_by_role("radio").last.check()
    press(page, AGREE)
    return page


def to_the_end(page, shouted="Never"):
    tick(page, "role", "Staff")
    press(page, "Next")
    tick(page, "mocked", "Never")
    tick(page, "shouted", shouted)
    press(page, "Next")
    if shouted != "Never":
        tick(page, "told", "No")
        press(page, "Next")
    page.get_by_label("Years here").fill("3")
    return page


@MODES
def test_sections_are_pages_with_errors_beside_their_questions(live, new_page, mode):
    api, link = live(*QUESTIONS, **LAYOUT, randomize_on=mode, levels=NEARLY_PLAIN)
    page = begin(new_page(), link)
    expect(page.get_by_text("Part 1 of 4")).to_be_visible()
    expect(page.get_by_role("button", name=SEND)).to_be_hidden()
    press(page, "Next")
    expect(page.locator("#question-role .fault")).to_have_text("Please answer this question.")
    tick(page, "role", "Student")
    press(page, "Next")
    expect(page.get_by_role("heading", name="What happened")).to_be_focused()
    tick(page, "mocked", "Never")
    press(page, "Next")
    expect(page.locator(".faulty")).to_have_id("question-shouted")
    stem, row = (page.locator(own).bounding_box() for own in (".stem", ".faulty"))
    assert 0 < stem["y"] < stem["y"] + stem["height"] <= row["y"]
    check_page(page, f"grid-{mode}")
    tick(page, "shouted", "Never")
    press(page, "Next")
    is_at(page, "Last of all")
    press(page, "Back")
    tick(page, "shouted", "Often")
    press(page, "Next")
    tick(page, "told", "Yes")
    expect(page.get_by_text("Was it your tutor?")).to_be_visible()
    expect(page.get_by_text("You can talk to us.")).to_be_hidden()
    tick(page, "told", "No")
    expect(page.get_by_text("Was it your tutor?")).to_be_hidden()
    expect(page.get_by_text("You can talk to us.")).to_be_visible()
    for name in ("https://nightline.example", "Quick exit"):
        expect(page.get_by_role("link", name=name)).to_be_visible()
    press(page, "Next")
    page.get_by_label("Years here").fill("50")
    page.get_by_label("Years here").press("Enter")
    assert api.read("/count")["responses"] == 0
    press(page, SEND)
    expect(page.get_by_text(COUNTED)).to_be_visible()
    assert api.read("/count")["responses"] == 1


def test_without_scripts_enter_in_a_number_does_not_send(live, new_page):
    api, link = live(HOURS, DRINKS)
    page = begin(new_page(java_script_enabled=False), link)
    page.get_by_label("Hours of study").fill("3")
    page.get_by_label("Hours of study").press("Enter")
    page.get_by_label("Weekly").check()
    assert api.read("/count")["responses"] == 0
    press(page, SEND)
    expect(page.get_by_text(COUNTED)).to_be_visible()


def test_a_grids_buttons_are_under_their_headings_on_a_wide_screen(live, new_page):
    _, link = live(*QUESTIONS, **LAYOUT)
    for language, agree, move in (("en", AGREE, "Next"), ("ar", "أوافق، اعرض الأسئلة", "التالي")):
        page = new_page(viewport=DESKTOP)
        page.goto(f"{link}?lang={language}")
        page.get_by_role("radio").first.check()
        press(page, agree)
        page.locator("#question-role input").first.check()
        press(page, move)
        parts = (".headings > span", "#question-mocked input")
        for heading, button in zip(*(page.locator(own).all() for own in parts), strict=True):
            wide, narrow = heading.bounding_box(), button.bounding_box()
            assert wide["x"] < narrow["x"] < wide["x"] + wide["width"] - narrow["width"]
    check_page(page, "grid-ar")


@pytest.mark.parametrize("language", ["en", "he"])
def test_a_label_is_beside_its_button_whatever_its_direction(live, new_page, language):
    options = ["18-24", "أكثر من 24", "Never", "אף פעם"]
    page = begin(new_page(), live(SCHOOL | {"options": options}, language=language)[1])
    gaps = page.locator("#asking .option").evaluate_all(
        """labels => labels.map((label) => {
            const range = new Range();
            range.selectNodeContents(label.lastChild);
            const [text, button] = [range, label.control].map((own) => own.getBoundingClientRect());
            return document.dir === "rtl" ? button.left - text.right : text.left - button.right;
        })"""
    )
    assert len(gaps) == 4 and all(0 < gap < 20 for gap in gaps)


def test_the_browsers_back_and_forward_stay_on_our_pages_and_keep_the_answers(live, new_page):
    api, link = live(*QUESTIONS, **LAYOUT)
    page = to_the_end(begin(new_page(), link))
    for title in ("What happened", "About you"):
        page.evaluate("history.back()")
        is_at(page, title)
        page.wait_for_function("history.state")
    page.go_back()
    is_at(page, "Choose your privacy level")
    page.go_forward()
    is_at(page, "About you")
    press(page, "Back")
    page.get_by_role("radio", name="Strongest").check()
    press(page, AGREE)
    for name in ("Next", "Next", SEND):
        press(page, name)
    expect(page.get_by_text(COUNTED)).to_be_visible()
    assert [own["level"] for own in api.read("/reports")["reports"]] == ["strongest"]
    page.go_back()
    expect(page.get_by_role("button", name=AGREE)).to_be_visible()
    expect(page.locator("input:checked")).to_have_count(0)
    page.go_forward()
    expect(page.get_by_text(COUNTED)).to_be_visible()


def test_the_level_that_is_ticked_is_the_one_used(live, new_page):
    api, link = live()
    page, held = new_page(), []
    page.goto(link)
    page.get_by_role("radio", name="Light").check()
    page.route("**", lambda route: held.append(route), times=1)
    page.get_by_role("button", name=AGREE).click()
    page.get_by_role("radio", name="Moderate").check()
    held[0].continue_()
    expect(page.get_by_text("Your privacy level: Moderate.")).to_be_visible()
    press(page, "Back")
    page.get_by_role("radio", name="Strongest").check()
    page.go_forward()
    expect(page.get_by_text("Your privacy level: Strongest.")).to_be_visible()
    tick(page, "copied", "No")
    press(page, SEND)
    expect(page.get_by_text(COUNTED)).to_be_visible()
    assert [own["level"] for own in api.read("/reports")["reports"]] == ["strongest"]


def test_a_lost_reply_does_not_keep_the_next_invitation_from_being_used(live, new_page):
    api, _ = live(access="invitation")
    first, second = api.post("/invitations", {"count": 2}).json()["invitations"]
    page = begin(new_page(), first["url"])
    page.on("dialog", lambda dialog: dialog.accept())
    tick(page, "copied", "Yes")
    page.route("**", lambda route: (route.fetch(), route.abort()), times=1)
    press(page, SEND)
    tick(begin(page, second["url"]), "copied", "No")
    press(page, SEND)
    expect(page.get_by_text(COUNTED)).to_be_visible()
    assert api.read("/count")["invitations_spent"] == 2


@MODES
def test_what_the_browser_keeps_is_the_same_whatever_the_answers(live, new_page, mode):
    _, link = live(*QUESTIONS, **LAYOUT, randomize_on=mode)
    traces = set()
    for shouted in ("Never", "Often"):
        page = to_the_end(begin(new_page(), link), shouted)
        page.context.set_offline(True)
        press(page, SEND)
        own_id = page.locator("[name=submission_id]").first.input_value()
        assert own_id in page.evaluate(TRACES)
        traces.add((page.url, page.evaluate(TRACES).replace(own_id, "")))
    assert len(traces) == 1


@MODES
def test_a_cut_network_loses_nothing_and_leaving_warns_first(live, new_page, mode):
    api, link = live(*QUESTIONS, **LAYOUT, randomize_on=mode, levels=NEARLY_PLAIN)
    page, warnings = new_page(), []
    page.on("dialog", lambda dialog: (warnings.append(dialog.type), dialog.dismiss()))
    page.goto(link)
    page.context.set_offline(True)
    press(page, AGREE)
    expect(page.get_by_text("The questions could not be loaded")).to_be_in_viewport()
    page.context.set_offline(False)
    press(page, AGREE)
    page.context.set_offline(True)
    to_the_end(page)
    page.evaluate("location.reload()")
    press(page, SEND)
    expect(page.get_by_text(UNSURE)).to_be_in_viewport()
    expect(page.get_by_label("Years here")).to_have_value("3")
    page.context.set_offline(False)
    press(page, SEND)
    expect(page.get_by_text(COUNTED)).to_be_visible()
    assert warnings == ["beforeunload"]
    assert [own["values"]["role"] for own in api.read("/reports")["reports"]] == ["Staff"]


@MODES
@pytest.mark.parametrize("then", ["send again", "open the link again"])
def test_a_response_whose_reply_was_lost_is_counted_once(live, new_page, mode, then):
    api, link = live(COPIED, randomize_on=mode, completion={"code": "C0DE"})
    page = begin(new_page(), link)
    tick(page, "copied", "Yes")
    page.route("**", lambda route: (route.fetch(), route.abort()), times=1)
    press(page, SEND)
    expect(page.get_by_text(UNSURE)).to_be_visible()
    if then == "send again":
        press(page, SEND)
    else:
        page.on("dialog", lambda dialog: dialog.accept())
        begin(page, link)
    expect(page.get_by_text("C0DE")).to_be_visible()
    assert api.read("/count")["responses"] == 1
    page.wait_for_load_state()
    tick(begin(page, link), "copied", "No")  # The next person at this device is counted too.
    press(page, SEND)
    expect(page.get_by_text("C0DE")).to_be_visible()
    assert api.read("/count")["responses"] == 2


@MODES
def test_double_clicks_move_once_and_a_slow_send_says_so_at_once(live, new_page, mode):
    questions = [DRINKS | {"id": name, "section": name} for name in "abc"]
    sections = [{"id": name, "title": name.upper()} for name in "abc"]
    api, link = live(*questions, sections=sections, randomize_on=mode, levels=NEARLY_PLAIN)
    page, held = new_page(), []
    page.goto(link)
    for name, title in ((AGREE, "A"), ("Next", "B"), ("Next", "C")):
        page.get_by_role("button", name=name).dblclick()
        is_at(page, title)
    page.route("**", lambda route: held.append(route))
    page.get_by_role("button", name=SEND).click()
    page.get_by_role("button", name=SEND).click()
    expect(page.get_by_text("Sending…").last).to_be_visible()
    (request,) = held
    request.continue_()
    page.unroute("**")
    expect(page.get_by_text(COUNTED)).to_be_visible()
    assert api.read("/count")["responses"] == 1


@MODES
@pytest.mark.parametrize(("status", "words"), [(409, "has closed"), (422, "cannot accept")])
def test_a_refusal_is_never_shown_as_send_again(live, new_page, mode, status, words):
    api, link = live(COPIED, randomize_on=mode)
    page = begin(new_page(), f"{link}?invitation=x")
    tick(page, "copied", "Yes")
    if status == 409:
        api.post("/close")
    else:
        page.route("**", lambda route: route.fulfill(status=status))
    press(page, SEND)
    expect(page.locator("[data-outcome]:visible")).to_contain_text(words)


def test_the_quick_exit_leaves_at_once_and_back_shows_no_answer(live, new_page):
    _, link = live(*QUESTIONS, **LAYOUT)
    page = to_the_end(begin(new_page(), link))
    page.on("dialog", lambda dialog: pytest.fail("the quick exit asked a question"))
    page.get_by_role("link", name="Quick exit").click()
    page.wait_for_url("about:blank")
    page.go_back()
    expect(page.get_by_role("button", name=AGREE)).to_be_visible()
    expect(page.locator("input:checked, #asking")).to_have_count(0)


@pytest.mark.parametrize("levels", ["default", "fixed", "slider"])
@pytest.mark.parametrize("settings", [{}, {"randomize_on": "device", "access": "invitation"}])
@pytest.mark.parametrize("is_panel", [False, True])
def test_at_most_150_of_our_words_and_no_epsilon_come_first(
    live, new_page, levels, settings, is_panel
):
    """The panel's survey has most to say: it has arms and two codes, and has been run before."""
    weak = [level.model_dump() | {"budget": 10} for level in PRESETS[levels]]
    own = {
        "title": "✎",
        "support_contacts": "✎",
        "sections": [{"id": n, "title": "✎"} for n in "ab"],
    }
    questions = [
        COPIED | {"section": "a"},
        DRINKS | {"show_if": when("copied")},
        SCHOOL | {"section": "b"},
    ]
    if is_panel:
        questions += [ARM, DIRECT, VEILED]
        own["completion"] = {"code": "A", "by_answer": [when("school", "arts") | {"code": "B"}]}
    api, link = live(*questions, levels=weak, **own, **settings)
    if is_panel:
        link = link.replace(api.slug, open_next_wave(api))
    if settings:
        link = api.post("/invitations", {"count": 1}).json()["invitations"][0]["url"]
    page = new_page()
    page.goto(link)
    if levels != "fixed":
        page.locator("#slider, [name=level]").first.press("ArrowRight")
    shown = page.locator("body").inner_text()
    press(page, AGREE)
    shown += " " + page.locator("body").inner_text().partition("1. Have you copied?")[0]
    assert 80 < len([word for word in shown.split() if word != "✎"]) <= 150
    assert not re.search("ε|epsilon", shown, re.IGNORECASE)


def test_a_long_list_can_be_searched_and_keeps_what_is_ticked_in_view(live, new_page):
    options = [f"Place {number}" for number in range(248)] + ["Côte d’Ivoire"]
    api, link = live(SCHOOL | {"options": options})
    page = begin(new_page(), link)
    assert page.evaluate("document.documentElement.scrollHeight") < 1000
    page.get_by_label("Search the list").fill(" COTE")
    page.get_by_role("radio").check()
    page.get_by_label("Search the list").fill("nowhere")
    expect(page.get_by_text("Nothing matches your search.")).to_be_visible()
    expect(page.locator(".option:visible")).to_have_text(["Côte d’Ivoire"])
    page.get_by_label("Search the list").fill("")
    check_page(page, "long-list")
    press(page, SEND)
    expect(page.get_by_text(COUNTED)).to_be_visible()
    assert api.read("/reports")["reports"][0]["values"] == {"school": "Côte d’Ivoire"}


@pytest.mark.parametrize("options", [["Tea", "Coffee"], ["Tea", "Coffee", "None of these"]])
def test_none_of_these_clears_the_other_boxes_and_they_clear_it(live, new_page, options):
    page = begin(new_page(), live(USED | {"options": options, "optional": True})[1])
    for label, ticked in [
        ("Tea", ["Tea"]),
        ("Coffee", ["Tea", "Coffee"]),
        ("None of these", ["None of these"]),
        ("Prefer not to say", ["Prefer not to say"]),
        ("Coffee", ["Coffee"]),
    ]:
        tick(page, "used", label)
        expect(page.locator("#asking .option:has(:checked)")).to_have_text(ticked)


def test_the_script_reads_numbers_just_as_the_server_does(live, new_page):
    page = new_page()
    page.goto(live()[1])
    cases = [[typed, group_sign(language)] for language, typed, _ in TYPED]
    read = page.evaluate("cases => JSON.stringify(cases.map(own => typedNumber(...own)))", cases)
    assert json.loads(read) == [meant for _, _, meant in TYPED]

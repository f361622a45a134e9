"""Building an experiment, and keeping a respondent's arm, in a real browser."""

import pytest
from playwright.sync_api import expect

from tests.support import building
from tests.support.api import NEARLY_PLAIN
from tests.support.browsing import DESKTOP, check_page, follow, press, sign_in
from tests.support.combined import when
from tests.support.experiments import ARM, CHECK, CODES, DIRECT, VEILED

AGREE, SEND = "I agree, show the questions", "Send my answers"
# With so many arms, a respondent who was given a new one would seldom land in the same.
NAMES = [f"a{n}" for n in range(30)]
MANY = [
    ARM | {"options": NAMES},
    *(VEILED | {"id": n, "text": f"Is it {n}?", "show_if": when("arm", n)} for n in NAMES),
]


def shown_arm(page):
    press(page, AGREE)
    return page.locator("fieldset.card").first.get_attribute("id").removeprefix("question-")


@pytest.mark.parametrize(
    ("mode", "scripts"), [("server", True), ("device", True), ("server", False)]
)
def test_the_arm_survives_reload_back_and_another_language(live, new_page, mode, scripts):
    spanish = {"es": {"title": "Vida"}}
    api, link = live(
        *MANY, CHECK, randomize_on=mode, levels=NEARLY_PLAIN, translations=spanish, completion=CODES
    )
    page, requests = new_page(java_script_enabled=scripts), []
    page.on("request", requests.append)
    page.goto(f"{link}?PROLIFIC_PID=member7")
    if not scripts:
        page.wait_for_url("**draw=*")
    arm = shown_arm(page)
    page.go_back()
    page.reload()
    follow(page, "Español")
    follow(page, "English")
    assert shown_arm(page) == arm
    if scripts:
        page.reload()
        assert shown_arm(page) == arm
    page.get_by_label("Yes").check()
    press(page, SEND)
    expect(page.locator(".faulty")).to_have_count(1)
    if scripts:
        (kept,) = page.evaluate("Object.values(sessionStorage).concat(Object.values(localStorage))")
        assert kept.isdigit()
    page.get_by_label("Red").check()
    press(page, SEND)
    expect(page.get_by_text("INATTENTIVE-1")).to_be_visible()
    (report,) = api.read("/reports")["reports"]
    assert report["values"]["arm"] == arm and report["values"].keys() == {"arm", "check", *NAMES}
    assert not page.context.cookies()
    assert not scripts or page.evaluate("sessionStorage.length") == 0
    assert not [own.url for own in requests if "member7" in f"{own.headers} {own.post_data}"]


@pytest.mark.parametrize("mode", ["server", "device"])
def test_a_submission_has_one_length_in_every_arm(live, new_page, mode):
    _, link = live(ARM, DIRECT, VEILED, randomize_on=mode, levels=NEARLY_PLAIN)
    page, lengths = new_page(), {}
    for _ in range(40):
        page.goto(link)
        arm = shown_arm(page)
        page.get_by_label("No" if lengths else "Yes", exact=True).check()
        with page.expect_request(lambda own: own.method == "POST") as sent:
            press(page, SEND)
        expect(page.locator("#finished")).to_be_visible()
        lengths[arm] = len(sent.value.post_data_buffer)
        if len(lengths) == 2:
            break
    assert lengths["direct"] == lengths["indirect"]


def test_an_experiment_is_built_and_each_arm_is_previewed(shared_server, new_page):
    page, api = sign_in(new_page(viewport=DESKTOP), shared_server), shared_server.api()
    building.start_survey(page, "Two ways of asking")
    building.add_arms(page, "Way of asking", ["Bluntly", "Gently", "Not at all"])
    building.add_question(page, "Please pick blue", "choice", ["Red", "Blue"], protection="plain")
    building.show_if(page, ("Way of asking", ["Bluntly", "Gently"]))
    building.add_question(page, "Did you ever cheat?", protection="plain")
    building.show_in(page, "Bluntly")
    check_page(page, "builder-in-arm")
    building.add_section(page, "In confidence")
    building.show_in(page, "Gently")
    building.add_question(page, "Have you bent the rules?")
    building.add_completion_codes(page, "PAID", ("OUT", "pick blue", ["Red"]))
    building.saved(page)
    check_page(page, "builder-codes")
    page.reload()
    building.open_entry(page, "Way of asking")
    expect(page.locator("#field-shown li").first).to_have_text("Bluntly: questions 2 and 3")
    check_page(page, "builder-arms")

    api.slug = page.url.split("/")[-2]
    made = api.read()
    assert [own.get("show_if") for own in (*made["questions"], *made["sections"])] == [
        None,
        when("q1", "Bluntly", "Gently"),
        when("q1", "Bluntly"),
        None,
        when("q1", "Gently"),
    ]
    assert made["completion"]["by_answer"] == [when("q2", "Red") | {"code": "OUT"}]

    page.goto(page.url.partition("/edit")[0] + "/preview")
    follow(page, "Gently")
    page.get_by_role("radio").first.check()
    check_page(page, "arms-welcome")
    press(page, AGREE)
    expect(page.locator("legend[id]")).to_have_text(
        ["1. Please pick blue", "2. Have you bent the rules?"]
    )
    page.goto(page.url.partition("/preview")[0] + "/ethics")
    check_page(page, "arms-ethics")

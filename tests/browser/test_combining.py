import json

import pytest
from playwright.sync_api import expect

from dpsurvey.model.responses import Answers
from dpsurvey.model.survey import Survey
from tests.support import building
from tests.support.api import COPIED, DRINKS, definition
from tests.support.browsing import check_page, press, sign_in
from tests.support.combined import COMBINING, plain

AGREE, SEND = "I agree, show the questions", "Send my answers"
# Every draw is so large that the randomizer keeps the truth.
NEVER_SWAP = "crypto.getRandomValues = (array) => array.fill(0xf000f000)"
PEOPLE = [
    {"hit": "no", "sad": "Never"},
    {"hit": "yes", "abuse": ["Teasing"], "told": "no", "sad": "Always", "tired": "Always"},
    {"hit": "no", "abuse": ["Teasing"], "sad": "Always", "tired": "Sometimes"},
    {"hit": "no", "abuse": ["Threats", "Insults"], "told": "yes", "sad": "Always"},
]


def fill_in(page, link, answers):
    page.goto(link)
    for level in page.locator("[type=radio][value=strong]").all():
        level.check()
    press(page, AGREE)
    for name, answer in answers.items():
        for value in answer if isinstance(answer, list) else [answer]:
            page.locator(f"#question-{name}").get_by_label(value.title(), exact=True).check()


def send(page):
    with page.expect_request(lambda request: request.method == "POST") as sent:
        press(page, SEND)
    page.wait_for_url("**/thanks?*")
    return sent.value.post_data


def on_the_server(answers):
    survey = Survey.parse(definition(*plain(*COMBINING)))
    return Answers(survey, answers).randomize(0).values(survey)


def test_device_sends_what_the_server_would_work_out_and_no_unstored_answer(live, new_page):
    api, link = live(*COMBINING, randomize_on="device")
    for answers in PEOPLE:
        page = new_page()
        page.add_init_script(NEVER_SWAP)
        fill_in(page, link, answers)
        body, expected = send(page), on_the_server(answers)
        rounded_up = 100 * expected["mood"] > (0xF000 << 32 | 0xF000F000) % 400
        expected["mood"] = "high" if rounded_up else "low"
        stored = {name: expected[name] for name in ("harmed", "told", "mood", "low")}
        assert json.loads(body)["reports"] == stored
        assert json.loads(body).keys() == {"submission_id", "level", "invitation", "reports"}
    assert api.read("/count")["responses"] == len(PEOPLE)


def test_device_and_server_agree_on_plain_combined_answers(live, new_page):
    _, link = live(*plain(*COMBINING), randomize_on="device")
    for answers in PEOPLE:
        page = new_page()
        fill_in(page, link, answers)
        sent, expected = json.loads(send(page))["reports"], on_the_server(answers)
        assert all(sent[name] == expected[name] for name in ("harmed", "told", "mood", "low"))


@pytest.mark.parametrize("mode", ["server", "device"])
def test_follow_up_of_a_combined_answer_comes_and_goes(live, new_page, mode):
    after_low = COPIED | {"show_if": {"question": "low", "answers": ["yes"]}}
    api, link = live(*COMBINING, after_low, randomize_on=mode)
    page = new_page()
    fill_in(page, link, {"abuse": ["Teasing"], "sad": "Always"})
    told, copied = page.locator("#question-told"), page.locator("#question-copied")
    expect(told).to_be_hidden()
    expect(copied).to_be_hidden()
    page.get_by_label("Insults").check()
    page.locator("#question-tired").get_by_label("Sometimes").check()
    told.get_by_label("Yes").check()
    expect(copied).to_be_visible()
    check_page(page, f"combined-form-{mode}")
    page.locator("#question-sad").get_by_label("Sometimes").check()
    expect(copied).to_be_hidden()
    press(page, SEND)
    expect(page.locator("#fault-hit")).to_have_text("Please answer this question.")
    page.locator("#question-hit").get_by_label("No").check()
    send(page)
    (report,) = api.read("/reports")["reports"]
    assert list(report["values"]) == ["harmed", "told", "mood", "low", "copied"]


def test_organiser_combines_answers_and_reads_the_result(server, new_page):
    api = server.api()
    api.draft(COPIED, DRINKS)
    page = sign_in(new_page(), server)
    page.goto(f"{server.url}/admin/s/campus/edit")
    building.open_entry(page, "How often do you drink?")
    counted = [("Have you copied?", ["Yes"]), ("How often", ["Weekly"])]
    building.add_any_of(page, "Copied, or drinks weekly", counted)
    building.click(page, "Stop storing the ticked questions")
    building.add_score(page, "Drinking score", ["2. How often do you drink?"])
    building.saved(page)
    check_page(page, "combined-builder")
    assert [own["stored"] for own in api.read()["questions"]] == [False, False, True, True]
    api.post("/open")
    for number in range(60):
        api.respond({"copied": "no", "drinks": "Never" if number % 3 else "Weekly"}, "light")
    page.goto(f"{server.url}/admin/s/campus")
    page.locator(".overview th a").first.click()
    expect(page.get_by_text("the share of yes is a lower bound")).to_be_visible()
    check_page(page, "combined-dashboard")
    page.goto(f"{server.url}/admin/s/campus/ethics")
    check_page(page, "combined-ethics")

from contextlib import suppress

import pytest
from playwright.sync_api import Error, expect

from dpsurvey.model.levels import PRESETS
from tests.support.api import CAUGHT, COPIED, EVERY_TYPE, HOURS, SCHOOL, USED
from tests.support.browsing import check_page, follow, press

AGREE, SEND = "I agree, show the questions", "Send my answers"
ENDING = {
    "description": "A few questions about life on campus, from the student ombuds office.",
    "closing_words": "Results come out in May.",
    "support_contacts": "Nightline: https://nightline.example",
    "completion": {"code": "C0DE1234", "url": "https://panel.example/done"},
}


def test_respondent_can_read_the_details_decline_and_answer(live, new_page):
    api, link = live(*EVERY_TYPE, **ENDING)
    page = new_page()
    page.goto(link)
    follow(page, "No, thanks")
    expect(page.get_by_role("link", name="https://nightline.example")).to_be_visible()
    check_page(page, "declined")
    page.goto(link)
    press(page, AGREE)
    expect(page.get_by_text("Please choose a privacy level")).to_be_in_viewport()
    page.get_by_role("radio", name="Strongest").check()
    page.get_by_text("All privacy details").click()
    expect(page.locator(".draws")).to_be_visible()
    check_page(page, "start")
    press(page, AGREE)
    expect(page.get_by_text("most records hold some yeses by chance")).to_be_visible()
    expect(page.get_by_text("Were you caught?")).to_be_hidden()
    page.locator("#question-copied").get_by_label("Yes").check()
    page.locator("#question-caught").get_by_label("No").check()
    page.get_by_label("None of these").check()
    page.get_by_label("Hours of study").fill("400")
    press(page, SEND)
    check_page(page, "questions")
    assert api.read("/count")["responses"] == 0
    page.get_by_label("Hours of study").fill("4")
    page.get_by_label("Science").check()
    press(page, SEND)
    for words in ("Results come out in May.", "C0DE1234", "Nightline", "Return to your panel"):
        expect(page.get_by_text(words)).to_be_visible()
    check_page(page, "thanks")
    assert api.read("/count")["responses"] == 1


@pytest.mark.parametrize(
    ("mode", "script"), [("server", True), ("server", False), ("device", True)]
)
def test_back_reveals_no_answers(live, new_page, mode, script):
    _, link = live(COPIED, HOURS, randomize_on=mode)
    page = new_page(java_script_enabled=script)
    page.goto(link)
    page.get_by_role("radio", name="Light").check()
    press(page, AGREE)
    page.get_by_label("Hours of study").fill("31.37")
    press(page, SEND)
    page.get_by_label("Yes").check()
    press(page, SEND)
    page.wait_for_url("**/thanks?*")
    for move in [page.go_back, page.reload] * 3:
        with suppress(Error):  # Without scripts, the browser refuses to show a sent form again.
            move()
        page.wait_for_timeout(300)
        expect(page.locator("input:checked, input[type=text]")).to_have_count(0)


def tab_to(page, selector):
    for _ in range(40):
        page.keyboard.press("Tab")
        if page.evaluate("(s) => document.activeElement.matches(s)", selector):
            return
    raise AssertionError(f"Tab never reaches {selector}")


@pytest.mark.parametrize("mode", ["server", "device"])
def test_form_can_be_completed_by_keyboard_alone(live, new_page, mode):
    plain = [question | {"randomized": False} for question in (COPIED, CAUGHT, USED, HOURS, SCHOOL)]
    api, link = live(*plain, randomize_on=mode)
    page = new_page()
    page.goto(link)
    tab_to(page, "#welcome button")
    page.keyboard.press("Enter")
    expect(page.locator("#asking")).to_be_focused()
    for name, keys in [
        ("copied", ["Space"]),
        ("caught", ["ArrowDown"]),
        ("used", ["Tab", "Space"]),
        ("hours", ["8"]),
        ("school", ["Space"]),
    ]:
        tab_to(page, f"[name='q.{name}']")
        for key in keys:
            page.keyboard.press(key)
    tab_to(page, "#send")
    page.keyboard.press("Enter")
    page.wait_for_url("**/thanks?*")
    values = {"copied": "yes", "caught": "no", "used": {"Notes": "no", "Phone": "yes"}}
    assert api.read("/reports")["reports"] == [
        {"level": "strongest", "values": values | {"hours": 8, "school": "arts"}, "count": 1}
    ]


def test_slider_starts_with_no_level_and_picks_one(live, new_page):
    _, link = live(levels=[level.model_dump() for level in PRESETS["slider"]])
    page = new_page()
    page.goto(link)
    expect(page.locator("[name=level]:checked")).to_have_count(0)
    for _ in range(9):
        page.get_by_role("slider").press("ArrowRight")
    expect(page.locator(".option:visible")).to_contain_text("80 times in 100")
    check_page(page, "slider")
    press(page, AGREE)
    expect(page.locator("#about-copied")).to_contain_text("Keeps your answer 80 times in 100")


WORDS = {
    "es": ("es", "Moderado", "Acepto, ver las preguntas", "Sí", "Enviar mis respuestas", "Gracias"),
    "zh": ("zh-Hans", "中等", "我同意，显示问题", "是", "提交我的回答", "谢谢"),
    "fr": ("fr", "Modéré", "J’accepte, voir les questions", "Oui", "Envoyer mes réponses", "Merci"),
    "ar": ("ar", "متوسط", "أوافق، اعرض الأسئلة", "نعم", "إرسال إجاباتي", "شكرًا لك"),
}
MODEL_MADE = {"es": "IA", "zh": "AI", "fr": "IA", "ar": "ذكاء اصطناعي"}


@pytest.mark.parametrize("language", WORDS)
def test_form_in_another_language(live, new_page, language):
    tag, level, agree, yes, send, thanks = WORDS[language]
    _, link = live(COPIED | {"text": "هل غششت؟ 你作弊过吗？"}, language=language)
    page = new_page()
    page.goto(link)
    expect(page.locator("html")).to_have_attribute("lang", tag)
    expect(page.get_by_role("contentinfo")).to_contain_text(MODEL_MADE[language])
    check_page(page, f"start-{language}")
    page.get_by_role("radio", name=level).check()
    press(page, agree)
    page.get_by_label(yes, exact=True).check()
    check_page(page, f"questions-{language}")
    press(page, send)
    expect(page.get_by_role("heading", name=thanks)).to_be_visible()

"""A real instrument, made in the browser alone and answered on a phone by keyboard."""

from playwright.sync_api import expect

from dpsurvey.model.survey import Survey
from tests.support import building, campus
from tests.support.browsing import DESKTOP, check_page, follow, press, sign_in
from tests.support.pictures import lettering, saved

IS_UNANSWERED = """() => document.activeElement.matches("fieldset input")
  && !document.activeElement.closest("fieldset").querySelector(":checked")"""


def tab_through(page, button):
    """Take the first option of each question on the way to a button, and stop on that."""
    for _ in range(80):
        page.keyboard.press("Tab")
        if page.evaluate(IS_UNANSWERED):
            page.keyboard.press("Space")
        if page.evaluate("own => document.activeElement.matches(own)", button):
            return
    raise AssertionError(f"Tab never reaches {button}")


def press_enter_offline_and_again(page):
    page.context.set_offline(True)
    page.keyboard.press("Enter")
    expect(page.locator("[data-outcome=retry]:visible")).to_be_in_viewport()
    page.context.set_offline(False)
    page.keyboard.press("Enter")


def answer(page, link, name):
    page.goto(link)
    check_page(page, f"{name}-welcome")
    tab_through(page, "#welcome button")
    press_enter_offline_and_again(page)
    expect(page.locator("#asking")).to_be_visible()
    page.context.set_offline(True)
    for number in range(1, 7):
        expect(page.locator("progress:visible")).to_have_attribute("value", str(number))
        tab_through(page, "#next, #send")
        check_page(page, f"{name}-{number}")
        if number < 6:
            page.keyboard.press("Enter")
    press_enter_offline_and_again(page)
    expect(page.locator("#finished")).to_be_visible()
    check_page(page, f"{name}-thanks")


def open_it(page):
    follow(page, "Open")
    press(page, "Open the survey")
    return page.get_by_label("Send people here").input_value()


def test_the_campus_survey_is_built_and_answered_in_both_modes(server, new_page):
    wanted = Survey.parse(campus.rebuilt())
    page = sign_in(new_page(viewport=DESKTOP), server)
    building.start_survey(page, wanted.title)
    building.build(page, wanted)
    building.open_entry(page, "Since you enrolled, has anyone")
    expect(building.preview(page).locator("#grid-v")).to_be_visible()
    check_page(page, "campus-builder")
    page.goto(page.url.replace("/edit", "/look"))
    logo = {"name": "logo.png", "mimeType": "image/png", "buffer": saved(lettering())}
    page.get_by_label("Logo").set_input_files(logo)
    page.get_by_label("Colour").fill("#7a1f5c")
    press(page, "Save")
    links = {"server": open_it(page)}

    follow(page, "Manage")
    press(page, "Make a copy")
    building.open_entry(page, "Privacy")
    page.get_by_label("On the respondent's device").check()
    building.saved(page)
    links["device"] = open_it(page)

    api = server.api()
    for (mode, link), language in zip(links.items(), ("en", "es"), strict=True):
        phone = new_page(locale=language)
        answer(phone, link, f"campus-{mode}")
        expect(phone.locator("html")).to_have_attribute("lang", language)
        assert phone.locator(".logo").evaluate("logo => logo.naturalWidth") > 0
        assert phone.context.cookies() == []
        api.slug = link.rpartition("/")[2]
        made = api.read()
        assert made["randomize_on"] == mode
        for part in ("sections", "grids", "questions"):
            assert made[part] == wanted.definition()[part]
        (report,) = api.read("/reports")["reports"]
        assert (report["level"], report["values"]["clim7"]) == ("strongest", "Strongly disagree")

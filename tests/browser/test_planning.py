from playwright.sync_api import expect

from tests.support import building
from tests.support.browsing import DESKTOP, check_page, follow, press, sign_in


def test_from_the_four_questions_to_an_open_survey(shared_server, new_page):
    page = sign_in(new_page(viewport=DESKTOP), shared_server)
    follow(page, "New survey")
    check_page(page, "start")
    page.get_by_label("How many people").fill("164")
    page.get_by_label("How rare").fill("3")
    press(page, "Compare designs")
    expect(page.get_by_role("status")).to_contain_text("Randomizing cannot tell you what you need")
    check_page(page, "start-too-few")
    page.get_by_label("How many people").fill("900")
    page.get_by_label("How rare").fill("10")
    page.get_by_label("How small").fill("200")
    page.get_by_label("Whoever runs the server").check()
    press(page, "Compare designs")
    check_page(page, "start-designs")
    press(page, "Use this design: Plain, sealed, published with noise")
    page.go_back()
    press(page, "Use this design: Randomized, with a choice of level")

    building.name_survey(page, "Planned")
    building.add_question(page, "Have you been bullied?")
    building.add_question(page, "Have you been threatened?")
    expect(page.locator("#notice")).to_contain_text("the budget is now", timeout=30_000)
    follow(page, "Plan")
    expect(page.get_by_text("The survey has this design")).to_be_visible()
    check_page(page, "plan-designs")
    press(page, "Store it instead of them")
    page.get_by_role("button", name="Use this design: Randomized, at one level").dblclick()
    expect(page.locator("#fixed")).to_contain_text("The survey has this design")
    follow(page, "Open")
    press(page, "Open the survey")

    phone = new_page()
    phone.goto(f"{shared_server.url}/s/planned")
    phone.get_by_text("All privacy details").click()
    expect(phone.get_by_text("The randomizing happens on your device")).to_be_visible()
    expect(phone.get_by_text("This survey is sealed")).to_be_visible()

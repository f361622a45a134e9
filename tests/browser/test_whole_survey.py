import math

from playwright.sync_api import expect

from tests.support import building
from tests.support.browsing import DESKTOP, check_page, follow, press
from tests.support.organiser import NAME, PASSWORD


def test_from_the_first_account_to_the_published_page(server, new_page):
    page = new_page(viewport=DESKTOP)
    page.goto(server.url)
    check_page(page, "no-account")
    page.goto(server.setup_link)
    check_page(page, "first-account")
    page.get_by_label("Name").fill(NAME)
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Create account")
    check_page(page, "home-empty")

    building.start_survey(page, "Campus life")
    building.add_question(page, "Have you copied in an exam?")
    often = ["Never", "Monthly", "Weekly"]
    building.add_question(page, "How often do you drink?", "scale", often, optional=True)
    building.add_question(page, "Your school", "choice", protection="plain")
    expect(page.locator("#fault-options")).to_have_text("Give at least two options.")
    check_page(page, "builder")
    building.field(page, "Option 1").press_sequentially("Arts")
    page.keyboard.press("Enter")
    page.keyboard.type("Science")
    follow(page, "Plan")

    page.get_by_label("How many people").fill("300")
    press(page, "Show the margins")
    check_page(page, "plan")
    press(page, "Use the proposed budget")
    follow(page, "Preview")
    expect(page.get_by_text("Preview: nothing is saved")).to_be_visible()
    follow(page, "Leave the preview")
    expect(page.get_by_text("Skipping is randomized like any answer")).to_be_visible()
    check_page(page, "open")
    press(page, "Open the survey")
    check_page(page, "share")
    link = page.get_by_label("Send people here").input_value()
    follow(page, "Estimates")
    check_page(page, "dashboard-empty")

    phone = new_page(java_script_enabled=False)
    phone.goto(link)
    phone.get_by_role("radio", name="Moderate").check()
    press(phone, "I agree, show the questions")
    phone.get_by_label("Yes", exact=True).check()
    press(phone, "Send my answers")
    expect(phone.get_by_label("Yes", exact=True)).to_be_checked()
    phone.get_by_label("Science").check()
    phone.get_by_role("button", name="Send my answers").dblclick()
    expect(phone.get_by_text("Your response has been counted")).to_be_visible()
    phone.reload()
    assert phone.context.cookies() == []

    api = server.api()
    api.slug = "campus-life"
    for n in range(299):
        answers = {
            "q1": "no" if n % 4 else "yes",
            "q2": "Monthly",
            "q3": "Arts" if n % 9 else "Science",
        }
        api.respond(answers, ("strongest", "strong", "moderate", "light")[n % 4]).raise_for_status()
    page.reload()
    expect(page.get_by_text("300 responses", exact=True)).to_be_visible()
    check_page(page, "dashboard")
    follow(page, "Share")
    page.get_by_label("I understand").check()
    press(page, "Close the survey")

    follow(page, "Publish")
    page.get_by_label("Part of the budget").fill("50")
    press(page, "See the margins")
    check_page(page, "confirm")
    press(page, "Publish for good")
    follow(page, "Other ways to publish")
    page.get_by_label("Question", exact=True).select_option(label="Your school")
    page.get_by_label("Only the most common answer").check()
    press(page, "See the cost and margin")
    press(page, "Publish for good")
    expect(page.get_by_role("heading", name="Ledger")).to_be_visible()
    check_page(page, "publish")

    public = new_page()
    public.goto(link)
    check_page(public, "closed")
    follow(public, "See the published results")
    share = api.results()["releases"][0]["shares"][0]
    upper_end = f"{math.ceil(100 * share['high'])}%"
    expect(public.locator("#question-q1 .lead")).to_contain_text(upper_end)
    expect(public.get_by_text("Picked as the most common answer: Arts")).to_be_visible()
    check_page(public, "results")
    follow(page, "Surveys")
    check_page(page, "home")
    press(page, "Sign out")
    check_page(page, "sign-in")
    page.goto(f"{server.url}/s/nothing")
    check_page(page, "not-found")

import secrets

from playwright.sync_api import expect

from tests.support.browsing import DESKTOP, check_page, follow, press, sign_in
from tests.support.pictures import lettering, saved
from tests.support.questionnaire import LAYOUT, QUESTIONS


def test_a_survey_is_given_a_look_opened_and_shared_over_a_bad_network(shared_server, new_page):
    api = shared_server.api()
    slug = f"s{secrets.token_hex(4)}"
    api.draft(*QUESTIONS, **LAYOUT, slug=slug, access="invitation", plan={"people": 150})
    page = sign_in(new_page(viewport=DESKTOP, timezone_id="Asia/Kolkata"), shared_server)
    page.goto(f"{shared_server.url}/admin/s/{slug}/look")
    logo = {"name": "logo.png", "mimeType": "image/png", "buffer": saved(lettering())}
    page.get_by_label("Logo").set_input_files(logo)
    page.get_by_label("Colour").fill("#ff9900")
    press(page, "Save")
    expect(page.get_by_text("corrected to the darker")).to_be_visible()
    assert page.locator("img.logo").evaluate("logo => logo.naturalWidth") > 0

    follow(page, "Open")
    page.get_by_label("Closing date").fill("2035-06-29T17:00")
    page.keyboard.press("Enter")
    expect(page.locator("#summary")).to_contain_text("29 June 2035 at 17:00 (UTC+05:30)")
    assert api.read()["state"] == "draft"
    check_page(page, "open")
    page.get_by_role("button", name="Open the survey").dblclick()
    expect(page.get_by_text("The survey is open.")).to_be_visible()

    # The server acts on the first request, whose reply is then lost.
    page.route("**/invitations", lambda route: (route.fetch(), route.abort()), times=1)
    page.get_by_label("How many new links?").fill("50")
    press(page, "Make the links")
    page.wait_for_url("chrome-error://**")
    page.reload()
    expect(page.get_by_text("0 of 50 invitations are spent")).to_be_visible()
    check_page(page, "links-ready")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the links").click()
    assert len(download.value.path().read_text().splitlines()) == 51
    assert api.read("/count")["invitations"] == 50

    follow(page, "Look and words")
    page.get_by_role("group", name="Arabic").get_by_label("Introduction").fill("مرحبًا")
    press(page, "Save")
    assert api.read()["translations"]["ar"]["description"] == "مرحبًا"
    check_page(page, "look")


def test_back_leads_to_a_page_and_links_are_not_left_without_a_warning(shared_server, new_page):
    api = shared_server.api()
    api.draft(slug=f"s{secrets.token_hex(4)}", access="invitation")
    page = sign_in(new_page(timezone_id="America/New_York"), shared_server)
    page.goto(f"{shared_server.url}/admin/s/{api.slug}/open")
    for date in ("2035-03-11T02:30", "2035-03-11T03:30"):  # The clocks skip the first.
        page.get_by_label("Closing date").fill(date)
        press(page, "Save the date")
    page.go_back()
    expect(page.locator("#summary")).to_contain_text("11 March 2035 at 03:30")

    press(page, "Open the survey")
    page.get_by_label("How many new links?").fill("3")
    press(page, "Make the links")
    warnings = []
    page.on("dialog", lambda dialog: (warnings.append(dialog.type), dialog.dismiss()))
    page.get_by_role("link", name="Manage").click(no_wait_after=True)
    with page.expect_download():
        page.get_by_role("button", name="Download the links").click()
    follow(page, "Manage")
    page.go_back()
    expect(page.get_by_text("0 of 3 invitations are spent")).to_be_visible()
    assert warnings == ["beforeunload"]

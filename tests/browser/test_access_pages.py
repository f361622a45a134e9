import pyotp
from playwright.sync_api import expect

from tests.support.browsing import check_page, follow, press, sign_in
from tests.support.organiser import NAME, PASSWORD


def add_account(page, new_page, name, role):
    """Add an account, and return the page on which its holder has opened the link."""
    follow(page, "Access")
    page.get_by_label("Name", exact=True).fill(name)
    page.get_by_role("radio", name=role).first.check()
    press(page, "Add the account")
    link = page.locator("#secret").inner_text()
    page.reload()
    assert page.locator("#secret").inner_text() == link
    (theirs := new_page()).goto(link)
    return theirs


def set_password(page):
    for field in page.locator("[type=password]").all():
        field.fill(PASSWORD)
    press(page, "Set the password")


def test_owners_and_viewers_pages_are_accessible(server, new_page):
    server.api().open()
    page = sign_in(new_page(), server)
    viewer = add_account(page, new_page, "assistant", "Viewer")
    check_page(page, "accounts")
    page.get_by_text("Change: assistant").click()
    press(page, "Remove: assistant")
    check_page(page, "remove-account")
    follow(page, "Revoke any token")
    page.get_by_label("Name", exact=True).fill("nightly export")
    press(page, "Make the token")
    check_page(page, "tokens")
    follow(page, "Log")
    check_page(page, "log")
    check_page(viewer, "password-link")
    set_password(viewer)
    assert viewer.get_by_role("link", name="New survey").count() == 0
    follow(viewer, "Your account")
    check_page(viewer, "password")


def test_an_ombuds_keeps_a_survey_to_themselves_and_adds_a_second_factor(server, new_page):
    owner = sign_in(new_page(), server)
    set_password(page := add_account(owner, new_page, "ombuds", "Organiser"))
    page.goto(f"{server.url}/admin/new")
    page.get_by_label("Title").fill("Complaints")
    press(page, "Start building")
    follow(page, "People")
    people = page.url
    assert owner.goto(people).status == 404
    page.get_by_label("Their account's name").fill(NAME)
    page.get_by_role("button", name="Add to the survey").dblclick()
    expect(page.get_by_role("button", name=f"Take off: {NAME}")).to_have_count(1)
    check_page(page, "people")
    assert owner.reload().status == 403

    follow(page, "Your account")
    page.locator("a[href$='second-factor']").click()
    check_page(page, "second-factor")
    phone = pyotp.TOTP(page.locator("#secret").inner_text().replace(" ", ""))
    page.get_by_label("Code", exact=True).fill(phone.now())
    page.get_by_label("Current password").fill(PASSWORD)
    press(page, "Turn it on")
    codes = page.locator("#codes code").all_inner_texts()
    page.reload()
    assert page.locator("#codes code").all_inner_texts() == codes
    check_page(page, "recovery-codes")

    press(page, "Sign out")
    page.goto(people)
    page.get_by_label("Name").fill("ombuds")
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Sign in")
    check_page(page, "code")
    page.get_by_label("Code").fill(codes[0])
    press(page, "Sign in")
    assert page.url == people

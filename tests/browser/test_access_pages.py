from tests.support.browsing import check_page, follow, press, sign_in
from tests.support.organiser import PASSWORD


def test_owners_and_viewers_pages_are_accessible(server, new_page):
    server.api().open()
    page = sign_in(new_page(), server)
    follow(page, "Access")
    page.get_by_label("Name", exact=True).fill("assistant")
    page.get_by_label("First password").fill(PASSWORD)
    press(page, "Add the account")
    check_page(page, "accounts")
    press(page, "Remove: assistant")
    check_page(page, "remove-account")
    follow(page, "Revoke any token")
    page.get_by_label("Name", exact=True).fill("nightly export")
    press(page, "Make the token")
    check_page(page, "tokens")
    follow(page, "Log")
    check_page(page, "log")
    press(page, "Sign out")
    page.get_by_label("Name").fill("assistant")
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Sign in")
    assert page.get_by_role("link", name="New survey").count() == 0
    follow(page, "Your account")
    check_page(page, "password")

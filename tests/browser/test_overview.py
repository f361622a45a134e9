from dpsurvey.store import open_store
from tests.support.browsing import DESKTOP, PHONE, check_page, follow, sign_in
from tests.support.crowds import answer_with_crowd, long_survey


def test_thirty_questions_fit_three_screens_and_each_is_one_click_away(server, new_page):
    server.api().open(*long_survey(), plan={"people": 2000})
    answer_with_crowd(store := open_store(server.data), "campus", 1500)
    store.close()
    page = sign_in(new_page(viewport=DESKTOP), server)
    page.goto(f"{server.url}/admin/s/campus")
    assert page.locator(".overview tbody tr").count() == 30
    assert page.evaluate("document.documentElement.scrollHeight") <= 3 * DESKTOP["height"]
    check_page(page, "overview")
    page.get_by_role("link", name="conduct 0").click()
    follow(page, "Next")
    check_page(page, "question")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download SVG").first.click()
    assert download.value.suggested_filename.endswith(".svg")

    # On a phone, no heading may stand beside a tick, where it would read as a value.
    page.set_viewport_size(PHONE)
    assert page.locator(".chart thead").first.bounding_box()["height"] <= 1

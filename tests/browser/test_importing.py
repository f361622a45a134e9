from tests.support.browsing import check_page, press, sign_in
from tests.support.xlsforms import CAMPUS, workbook


def test_an_import_survives_a_double_click_a_reload_a_lost_reply_and_back(
    server, new_page, tmp_path
):
    (file := tmp_path / "campus.xlsx").write_bytes(workbook(CAMPUS))
    page = sign_in(new_page(), server)
    page.get_by_text("Import an XLSForm").click()
    page.get_by_label("XLSForm or definition file").set_input_files(file)
    page.get_by_role("button", name="Upload").dblclick()
    page.get_by_role("heading", name="Which questions are sensitive?").wait_for()
    page.reload()
    check_page(page, "imported")

    def lose_reply(route):
        route.fetch(max_redirects=0)
        route.fulfill(status=204)

    page.get_by_label("Do you agree").uncheck()
    page.route("**/upload", lose_reply, times=1)
    with page.expect_response("**/upload"):
        page.get_by_role("button", name="Save and see the draft").click(no_wait_after=True)
    press(page, "Save and see the draft")
    page.get_by_text("Questions that are randomized: 5 of 6.").first.wait_for()
    page.go_back()
    assert page.get_by_role("link", name="campus", exact=True).count() == 1

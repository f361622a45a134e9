from tests.support.api import COPIED, SCHOOL
from tests.support.browsing import check_page, follow, press, sign_in


def test_an_organiser_names_a_smallest_group_and_is_told_why_nothing_is_shown(server, new_page):
    api = server.api()
    api.draft(COPIED, SCHOOL)
    page = sign_in(new_page(), server)
    page.goto(f"{server.url}/admin/s/campus/edit")
    page.get_by_label("Sealed", exact=True).select_option("yes")
    page.get_by_label("Smallest group, if sealed").fill("2")
    press(page, "Save draft")
    assert "Smallest group: must be" in page.get_by_role("alert").inner_text()
    page.get_by_label("Smallest group, if sealed").fill("8")
    page.get_by_role("button", name="Save draft").dblclick()
    page.wait_for_url("**/plan")
    assert api.post("/open").json()["smallest_group"] == 8
    api.respond({"copied": "no", "school": "arts"})
    api.post("/close")
    page.goto(f"{server.url}/admin/s/campus")
    check_page(page, "smallest-group-withheld")
    for tab in ("Estimates", "Compare", "Publish"):
        follow(page, tab)
        assert "fewer than 8 people. Only 1 answered" in page.inner_text("main")

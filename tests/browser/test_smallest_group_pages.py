from tests.support import building
from tests.support.api import COPIED, SCHOOL
from tests.support.browsing import check_page, follow, sign_in


def test_an_organiser_names_a_smallest_group_and_is_told_why_nothing_is_shown(server, new_page):
    api = server.api()
    api.draft(COPIED, SCHOOL)
    page = sign_in(new_page(), server)
    page.goto(f"{server.url}/admin/s/campus/edit")
    building.open_entry(page, "Privacy")
    page.get_by_label("Invited people only").check()
    assert building.field(page, "Smallest group").input_value() == "20"
    page.get_by_label("Anyone with the link").check()
    building.field(page, "Smallest group").fill("2")
    building.kept(page)
    assert page.inner_text("#fault-smallest_group") == "This must be at least 5."
    building.field(page, "Smallest group").fill("8")
    building.saved(page)
    assert api.post("/open").json()["smallest_group"] == 8
    api.respond({"copied": "no", "school": "arts"})
    api.post("/close")
    page.goto(f"{server.url}/admin/s/campus")
    check_page(page, "smallest-group-withheld")
    for tab in ("Estimates", "Compare", "Publish"):
        follow(page, tab)
        assert "fewer than 8 people. Only 1 answered" in page.inner_text("main")

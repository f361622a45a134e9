from tests.support.api import SCHOOL
from tests.support.browsing import check_page, follow, press, sign_in
from tests.support.merging import FAIR


def test_an_organiser_merges_options_of_a_result_that_is_already_published(server, new_page):
    api = server.api()
    api.open(FAIR, SCHOOL, levels=[{"id": "strong", "epsilon": 3, "budget": 8}])
    for n in range(120):
        answer = [*FAIR["options"], "Agree", None][n % 6]
        api.respond({"fair": answer, "school": "arts" if n % 5 < 3 else "science"})
    api.post("/releases/joint", {"share": 1, "questions": ["fair"], "by": ["school"]})
    page = sign_in(new_page(), server)
    page.goto(f"{server.url}/admin/s/campus")
    follow(page, "I am treated fairly")
    page.locator("summary", has_text="answers that matter").click()
    page.get_by_label("Agree", exact=True).check()
    press(page, "Only add a merged row")
    assert "at least two" in page.get_by_role("alert").inner_text()
    check_page(page, "merge-refused")
    page.get_by_label("Strongly agree").check()
    page.get_by_label("Label").fill("Feel fairly treated")
    page.get_by_role("button", name="Make this the headline").dblclick()
    # The refusal has taken the same address, so wait until that page is gone.
    page.locator("#posted").wait_for(state="detached")
    page.wait_for_url("**/admin/s/campus/questions/fair*")
    page.reload()
    assert len(api.read()["merges"]) == 1
    check_page(page, "merge-dashboard")
    follow(page, "Compare subgroups")
    check_page(page, "merge-compare")
    page.goto(f"{server.url}/s/campus/results")
    assert "said “Feel fairly treated”" in page.inner_text("main")
    check_page(page, "merge-results")

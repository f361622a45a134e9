import csv
import io

import pytest
import segno
from playwright.sync_api import expect

from tests.support import building
from tests.support.browsing import DESKTOP, check_page, follow, press, sign_in


@pytest.fixture
def page(shared_server, new_page):
    return sign_in(new_page(viewport=DESKTOP), shared_server)


def downloaded(page, control):
    with page.expect_download() as download:
        control.click()
    return download.value.path()


def test_building_with_every_tool_then_copying_and_deleting(page, shared_server):
    follow(page, "Academic integrity")
    follow(page, "Skip to the questions")
    building.name_survey(page, "Built")
    building.open_entry(page, "In the past 12 months")
    building.click(page, "Delete row 2")
    building.add_question(page, "What did you use?", "multi_choice", ["Notes", "Phone"])
    expect(page.get_by_text("There is no free text")).to_be_visible()
    building.show_if(page, ("copied from someone", ["Yes"]))
    building.click(page, "Copy")
    building.field(page, "Question text").fill("Hours of study")
    building.field(page, "Type").select_option("number")
    expect(building.field(page, "Option 1")).to_be_hidden()
    building.field(page, "Lowest").fill("0")
    building.field(page, "Highest").fill("60")
    building.open_entry(page, "Privacy")
    building.click(page, "A fine slider")
    building.click(page, "One fixed level")
    page.get_by_label("On the respondent's device").check()
    follow(page, "Plan")
    page.wait_for_url("**/plan")

    api = shared_server.api()
    api.slug = "built"
    built = api.read()
    assert [q["type"] for q in built["questions"]] == ["yes_no", "multi_choice", "number", "choice"]
    assert built["questions"][1]["show_if"] == {"question": "copied", "answers": ["yes"]}
    assert (len(built["levels"]), built["randomize_on"]) == (1, "device")

    page.get_by_label("How many people").fill("80")
    press(page, "Show the margins")
    page.get_by_text("Advanced: power").click()
    expect(page.get_by_role("heading", name="People needed")).to_be_visible()
    follow(page, "Open")
    expect(page.get_by_text("too uncertain to act on")).to_be_visible()
    follow(page, "Ethics pack")
    check_page(page, "ethics")
    page.emulate_media(media="print")
    expect(page.get_by_role("navigation", name="This survey")).to_be_hidden()
    for part in ("The way of the data", "Their limits", "Planned margins", "Who can see what"):
        expect(page.get_by_role("heading", name=part)).to_be_visible()
    expect(page.get_by_text("A response cannot be withdrawn", exact=True)).to_be_visible()
    expect(page.get_by_role("group", name="2. What did you use?")).to_be_visible()
    page.emulate_media(media="screen")

    planned = api.read()
    follow(page, "Manage")
    check_page(page, "manage")
    file = downloaded(page, page.get_by_role("link", name="Download the definition"))
    press(page, "Make a copy")
    follow(page, "Surveys")
    page.get_by_text("Upload a survey's definition").click()
    page.get_by_label("Definition file").set_input_files(file)
    press(page, "Upload")
    for api.slug, ending in (("built-2", " (copy)"), ("built-3", "")):
        assert api.read() == planned | {"slug": api.slug, "title": planned["title"] + ending}
    follow(page, "Manage")
    for typed, status in (("built", 200), ("built-3", 404)):
        page.get_by_label("To confirm").fill(typed)
        press(page, "Delete the survey")
        assert api.get().status_code == status


def test_invitations_from_the_mail_merge_file_to_a_sealed_dashboard(page, live, new_page):
    api, link = live(access="invitation")
    admin = link.replace("/s/", "/admin/s/")
    page.goto(f"{admin}/share")
    page.get_by_label("How many new links?").fill("3")
    press(page, "Make the links")
    file = downloaded(page, page.get_by_role("button", name="Download the links"))
    rows = list(csv.DictReader(file.read_text().splitlines()))
    assert len(rows) == 3

    invited = new_page()
    invited.goto(link)
    check_page(invited, "uninvited")
    invited.goto(rows[0]["url"])
    invited.get_by_role("radio", name="Light").check()
    press(invited, "I agree, show the questions")
    assert api.read("/count")["invitations_spent"] == 0
    invited.get_by_label("No", exact=True).check()
    press(invited, "Send my answers")

    page.reload()
    expect(page.get_by_text("1 of 3 invitations are spent")).to_be_visible()
    check_page(page, "invitations")
    page.goto(admin)
    expect(page.get_by_text("1 response so far")).to_be_visible()
    check_page(page, "sealed")


def test_qr_code_holds_the_link(page, live):
    _, link = live()
    page.goto(link.replace("/s/", "/admin/s/") + "/share")
    expected = io.BytesIO()
    segno.make_qr(link).save(expected, "png", scale=16)
    file = downloaded(page, page.get_by_role("link", name="Download the QR code"))
    assert file.read_bytes() == expected.getvalue()

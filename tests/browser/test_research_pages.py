import pytest

from dpsurvey.store import open_store
from tests.support.browsing import DESKTOP, check_page, follow, press, sign_in
from tests.support.files import workbook
from tests.support.studies import open_study


@pytest.fixture
def page(server, new_page):
    return sign_in(new_page(viewport=DESKTOP), server)


def test_researcher_compares_exports_and_reads_the_export_back(server, page, tmp_path):
    api, store = server.api(), open_store(server.data)
    open_study(api, store)
    store.close()
    api.release(share=0.5).raise_for_status()
    api.release("drinks", "exponential").raise_for_status()
    page.goto(f"{server.url}/admin/s/campus")
    follow(page, "Compare")
    press(page, "Compare")
    assert "Some subgroups differ" in page.inner_text("#result")
    check_page(page, "breakdown")

    follow(page, "Two sensitive answers")
    page.get_by_label("Second question").select_option("used")
    press(page, "Compare")
    assert "These answers go together" in page.inner_text("#result")
    check_page(page, "association")

    follow(page, "Regression")
    for name in ("Your school", "Your year", "Your age"):
        page.get_by_role("checkbox", name=name).check()
    press(page, "Fit")
    assert "Science, against Arts and Letters p < 0.001" in " ".join(
        page.inner_text("#result").split()
    )
    check_page(page, "regression")

    follow(page, "Export")
    check_page(page, "export")
    with page.expect_download() as download:
        page.get_by_role("link", name="Reports as Excel").click()
    download.value.save_as(saved := tmp_path / download.value.suggested_filename)
    with page.expect_download() as download:
        page.get_by_role("button", name="Estimates as CSV").click()
    assert download.value.suggested_filename == "campus-estimates.csv"
    follow(page, "Report")
    page.get_by_label("Also split by").select_option("school")
    press(page, "Open the internal report")
    check_page(page, "internal-report")
    page.emulate_media(media="print")
    assert page.get_by_text("not covered by the publication promise").first.is_visible()
    page.emulate_media(media="screen")
    follow(page, "Report")
    follow(page, "Open the public report")
    check_page(page, "public-report")

    page.goto(f"{server.url}/admin/analyse")
    page.get_by_label("File", exact=True).set_input_files(saved)
    page.get_by_label("Column of yes/no reports").select_option("copied")
    page.get_by_label("Compare the subgroups of").select_option("school")
    page.get_by_text("Regression", exact=True).click()
    page.get_by_role("checkbox", name="age", exact=True).check()
    press(page, "Analyse")
    share = api.read("/estimates")["questions"]["copied"]["shares"][0]["estimate"]
    page.get_by_text(f"Share of yes: {share:.6f}").wait_for()
    check_page(page, "analysed")


def test_upload_keeps_its_file_while_a_message_is_settled(server, page, tmp_path):
    (path := tmp_path / "coded.csv").write_text("q;town\n" + "1;Jyväskylä\n" * 40 + "2;Åbo\n" * 60)
    page.goto(f"{server.url}/admin/analyse")
    page.get_by_label("File", exact=True).set_input_files(path)
    page.get_by_label("Column of yes/no reports").select_option("q")
    page.get_by_label("How the answers were randomized").select_option("warner")
    assert not page.get_by_label("Chance of a forced yes").is_visible()
    page.get_by_label("Main chance").fill("3/4")
    press(page, "Analyse")
    assert "either could be yes" in page.get_by_role("alert").inner_text()
    check_page(page, "analyse-refused")
    press(page, "1 means yes")
    page.get_by_text("Share of yes: 0.300000").wait_for()


def test_upload_is_weighted_and_filtered(server, page, tmp_path):
    rows = "1,Lund,3,yes\n0,Lund,1,yes\n1,Åbo,1,yes\n0,Åbo,1,yes\n1,Åbo,5,no\n" * 200
    (path := tmp_path / "panel.csv").write_text("q,town,weight,attentive\n" + rows)
    page.goto(f"{server.url}/admin/analyse")
    page.get_by_label("File", exact=True).set_input_files(path)
    page.get_by_label("Column of yes/no reports").select_option("q")
    page.get_by_label("How the answers were randomized").select_option("direct")
    page.get_by_label("Compare the subgroups of").select_option("town")
    page.get_by_text("Which rows to use").click()
    page.get_by_label("Only rows where").fill("attentive=yes")
    for button in ("Analyse", "Use them"):
        press(page, button)
    page.get_by_text("Weighted share of yes: 0.666667").wait_for()
    assert page.get_by_label("Column of survey weights").input_value() == "weight"
    assert "which left out 200 rows" in page.inner_text("#result")
    page.get_by_text("Each subgroup’s effective size").click()
    page.get_by_text("The size of the gap").click()
    check_page(page, "analysed-weighted")


def test_result_goes_with_its_inputs_and_a_new_file_starts_afresh(server, page, tmp_path):
    question = "Throw_the_die_and_answer_as_it_tells_you_" * 12
    rows = [["Survey Preview", 1]] * 5 + [["IP Address", 1]] * 3 + [["IP Address", 2]] * 7
    content = workbook(
        about=[["Read me"]], spring=[["Status", question], *rows], autumn=[["q"], [1]]
    )
    (first := tmp_path / "first.xlsx").write_bytes(content)
    (second := tmp_path / "second.csv").write_text("q\n2\n1\n")
    page.goto(f"{server.url}/admin/analyse")
    page.get_by_label("File", exact=True).set_input_files(first)
    page.get_by_label("Sheet").select_option("autumn")
    page.locator("#answer option[value=q]").wait_for(state="attached")
    page.get_by_label("Sheet").select_option("spring")
    page.get_by_label("Column of yes/no reports").select_option(question)
    page.get_by_label("How the answers were randomized").select_option("direct")
    for button in ("Analyse", "1 means yes", "Leave them out"):
        press(page, button)
    page.get_by_text("Share of yes: 0.300000").wait_for()
    assert "From first.xlsx, sheet spring. Read as yes: '1'" in page.inner_text("#result")
    check_page(page, "analysed-workbook")
    page.get_by_label("Compare the subgroups of").select_option("Status")
    assert not page.locator("#result").count()

    page.get_by_label("File", exact=True).set_input_files(second)
    page.get_by_text("This is a different file").wait_for()
    assert page.input_value("#yes") == page.input_value("#where") == ""
    page.context.clear_cookies()
    press(page, "Analyse")
    page.get_by_text("You are no longer signed in").wait_for()

import pytest

from tests.support.api import CAUGHT, COPIED, DRINKS, HOURS, ODDS, SCHOOL, store_reports
from tests.support.browsing import DESKTOP, check_page, follow, press, sign_in
from tests.support.organiser import Visitor

TAB, PREVIEW, CONFIRM = "/admin/s/campus/publish", "See the margins", "Publish for good"
QUESTIONS = COPIED, DRINKS, HOURS | {"randomized": False}, SCHOOL


@pytest.fixture
def campus(api, store):
    api.open(*QUESTIONS)
    store_reports(store, "campus", {(n, n % 2, 1, 900, n % 2): 200 for n in range(4)})
    return api


def made(api):
    return [(own["question"], own.get("by_question")) for own in api.results()["releases"]]


def test_two_presses_publish_every_question_and_a_double_click_pays_once(campus, organiser):
    organiser.visit(TAB).press(PREVIEW)
    margins = campus.post("/releases/joint/preview", {"share": 1}).json()["releases"]
    assert f"Have you copied?±{100 * margins[0]['margin']:.1f} points" in organiser.text
    assert "This uses up the budget" in organiser.text
    assert "uses the one-time credit of 2 randomized questions" in organiser.text
    assert made(campus) == []
    organiser.press(CONFIRM).resend()
    assert made(campus) == [("copied", None), ("drinks", None), ("school", None)]
    assert "The budget is spent" in organiser.text
    assert "Shares (joint)" in organiser.text


def test_going_back_keeps_what_was_ticked(campus, organiser):
    typed = {"questions": ["drinks"], "by": ["school"], "share": ["30"]}
    organiser.visit(TAB).press(PREVIEW, typed).press("Go back")
    assert {name: organiser.value(name) for name in typed} == typed


def test_subgroups_that_spoil_the_other_margins_can_be_left_out(campus, organiser):
    organiser.visit(TAB).press(PREVIEW, {"by": "school", "share": "50"})
    assert "too wide to act on" in organiser.text
    organiser.press("Leave out the subgroups")
    assert made(campus) == []
    organiser.press(CONFIRM)
    assert {by for _, by in made(campus)} == {None}


def test_the_form_proposes_what_is_left_and_what_is_not_yet_published(campus, organiser):
    campus.post("/releases/joint", {"share": 0.35, "questions": ["copied"]}).raise_for_status()
    organiser.visit(TAB)
    assert (organiser.value("questions"), organiser.value("share")) == (
        ["drinks", "school"],
        ["65"],
    )
    assert organiser.press(PREVIEW).press(CONFIRM).status == 200


def test_the_form_leaves_budget_for_planned_rounds_and_means(api, store, organiser):
    api.open(*QUESTIONS, plan={"people": 100, "rounds": 2, "publish": ["copied", "hours"]})
    store_reports(store, "campus", {(0, 0, 0, 0, 0): 1})
    organiser.visit(TAB)
    assert (organiser.value("questions"), organiser.value("share")) == (["copied"], ["25"])


@pytest.mark.parametrize(("budget", "by"), [(0.1, []), (5, ["school"])])
def test_the_form_proposes_the_plans_groups_if_the_budget_covers_them(
    api, store, organiser, budget, by
):
    plan = {"people": 900, "rarest": 0.2, "smallest_group": 300}
    api.open(COPIED, SCHOOL, plan=plan, levels=[{"id": "a", "epsilon": 2, "budget": budget}])
    store_reports(store, "campus", {(0, 0, 0): 1})
    assert organiser.visit(TAB).value("by") == by


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ({"questions": []}, "Questions: tick at least one"),
        ({"share": "0"}, "Part of the budget: must be from 0.01 to 100"),
        ({"share": "lots"}, "Part of the budget: must be from 0.01 to 100"),
        ({"questions": ["school"], "by": "school"}, "Split by: must differ from the question"),
        ({"questions": ["no such thing"]}, "Questions: must be"),
    ],
)
@pytest.mark.slow
def test_a_mistake_is_named_in_the_forms_words(campus, organiser, typed, words):
    organiser.visit(TAB).press(PREVIEW, typed)
    assert (organiser.status, words in organiser.text) == (422, True), organiser.text
    assert made(campus) == []


@pytest.mark.parametrize(
    ("query", "button"), [("", PREVIEW), ("?single", "See the cost and margin")]
)
def test_margins_that_another_tab_has_outdated_are_not_published(campus, organiser, query, button):
    organiser.visit(TAB + query).press(button, {"share": "50"})
    campus.release().raise_for_status()
    organiser.press(CONFIRM)
    assert (organiser.status, made(campus)) == (409, [("copied", None)])
    assert "published since you saw these margins" in organiser.text


def test_the_public_report_names_the_method_and_the_credit(campus, app):
    campus.post("/releases/joint", {"share": 1}).raise_for_status()
    text = Visitor(app).visit("/s/campus/report").text
    assert "K-norm mechanism" in text
    assert "does not have the stored reports" in text


def test_publishing_in_a_browser(server, new_page):
    api = server.api()
    levels = [{"id": name, "epsilon": 1 + n, "budget": 3} for n, name in enumerate(ODDS)]
    api.open(COPIED, CAUGHT, DRINKS, HOURS, SCHOOL, levels=levels)
    for n in range(400):
        answers = {"copied": "yes", "caught": "no"} if n % 3 == 0 else {"copied": "no"}
        answers |= {"drinks": "Monthly", "hours": n % 17, "school": "arts" if n % 5 else "science"}
        api.respond(answers, list(ODDS)[n % 4]).raise_for_status()
    page = sign_in(new_page(viewport=DESKTOP), server)
    page.goto(server.url + TAB)
    check_page(page, "joint-form")
    page.get_by_role("group", name="Subgroups").get_by_label("Your school").check()
    page.get_by_label("Part of the budget").fill("80")
    press(page, PREVIEW)
    check_page(page, "joint-confirm")
    page.reload()
    page.get_by_role("button", name=CONFIRM).dblclick()
    page.get_by_role("heading", name="Ledger").wait_for()
    check_page(page, "joint-ledger")
    assert len(made(api)) == 9
    follow(page, "public results page")
    check_page(page, "joint-results")


def test_a_combined_question_is_published_and_explained_and_its_sources_are_not(api, organiser):
    sources = [COPIED | {"id": name, "stored": False, "optional": True} for name in "ab"]
    of = [{"question": name, "answers": ["yes"]} for name in "ab"]
    api.open(*sources, {"id": "any", "type": "any_of", "text": "Either", "of": of}, SCHOOL)
    api.respond({"a": "yes", "school": "arts"}).raise_for_status()
    assert organiser.visit(TAB).value("questions") == ["any", "school"]
    assert "Have you copied" not in organiser.visit(TAB + "?single").text
    assert api.post("/releases/joint", {"share": 1, "questions": ["a"]}).status_code == 422
    api.post("/releases/joint", {"share": 1, "by": ["school"]}).raise_for_status()
    text = organiser.visit("/s/campus/report").text
    assert "1 of 2 stored questions used randomized response" in text
    assert "2 further questions were used only for combining" in text
    # It is said under the question, and in the methods.
    assert text.count("lower bound") == 2
    assert "may be low, as a skipped one counts for nothing" in text

import pytest

from tests.support.api import COPIED, DRINKS, HOURS, SCHOOL
from tests.support.combined import ABUSE, COMBINING, HARMED, HIT, LOW, SAD, TIRED, when

EDIT, SAVE = "/admin/s/campus/edit", "Save draft"


def offered(organiser, name):
    return [box["value"] for box in organiser.page.find_all("input", attrs={"name": name})]


def test_saving_without_a_change_changes_nothing(api, organiser):
    before = api.draft(*COMBINING)
    assert "The draft is saved" in organiser.visit(EDIT).press(SAVE).text
    assert api.read() == before


def test_any_of_and_unstored_sources_are_made_without_json(api, organiser):
    api.draft(COPIED, HOURS, SCHOOL)
    organiser.visit(EDIT).press("Add “any of these”")
    ticks = ["copied=yes", "copied=no", "school=arts", "school=science"]
    assert offered(organiser, "questions.3.of") == ticks
    typed = {"questions.3.text": "Either", "questions.3.of": ["copied=yes", "school=arts"]}
    organiser.press("Stop storing the ticked questions of question 4", typed)
    assert "asked but not stored: 1." in organiser.text
    organiser.press(SAVE)
    copied, _, school, either = api.read()["questions"]
    assert (copied["stored"], school["stored"], either["type"]) == (False, True, "any_of")
    assert either["of"] == [when("copied"), when("school", "arts")]


@pytest.mark.parametrize(("typed", "least"), [("", None), ("2", 2)])
@pytest.mark.slow
def test_score_is_made_by_changing_a_questions_type(api, organiser, typed, least):
    api.draft(DRINKS, SCHOOL, COPIED | {"optional": True})
    organiser.visit(EDIT)
    organiser.press("List the earlier questions for question 3", {"questions.2.type": "score"})
    assert offered(organiser, "questions.2.of") == ["drinks"]
    organiser.press(SAVE, {"questions.2.of": "drinks", "questions.2.at_least": typed})
    score = api.read()["questions"][2]
    assert (score["of"], score.get("at_least")) == (["drinks"], least)


def test_sources_follow_a_renamed_question_and_lose_a_deleted_one(api, organiser):
    api.draft(HIT, ABUSE, HARMED)
    organiser.visit(EDIT).press(SAVE, {"questions.0.id": "struck"})
    assert api.read()["questions"][2]["of"][0] == when("struck")
    assert "no longer counts" in organiser.visit(EDIT).press("Delete question 2").text
    organiser.press(SAVE)
    assert api.read()["questions"][1]["of"] == [when("struck")]


@pytest.mark.parametrize(
    ("typed", "control", "message"),
    [
        ({"questions.2.of": []}, "questions.2.of", "what is combined: tick at least one"),
        ({"questions.2.of": "sad"}, "questions.1.privacy", "2, protection: this answer would be"),
        ({"questions.2.privacy": "plain"}, "questions.2.of", "answer away (see question 1)"),
        ({"questions.1.type": "choice"}, "questions.2.of", "must be a scale (see question 2)"),
        ({"questions.2.at_least": "9"}, "questions.2.at_least", "yes from: must be at most 4"),
        ({"questions.2.at_least": "x"}, "questions.2.at_least", "must be a whole number"),
    ],
)
@pytest.mark.slow
def test_fault_leads_to_its_control_and_loses_nothing(api, organiser, typed, control, message):
    api.draft(SAD, TIRED, LOW | {"at_least": 1})
    organiser.visit(EDIT).press(SAVE, typed)
    assert organiser.status == 422
    assert message in organiser.page.find("a", href=f"#{control}").text
    assert organiser.page.find(id=control)
    assert "questions.2.of" in typed or organiser.value("questions.2.of") == ["sad", "tired"]


def test_source_that_is_moved_after_its_combined_question_stays_ticked(api, organiser):
    api.draft(HIT, ABUSE, HARMED)
    organiser.visit(EDIT).press("Move up question 3").press(SAVE)
    assert "comes before this one (see question 3)" in organiser.text
    assert organiser.value("questions.1.of") == ["hit=yes", "abuse=Threats", "abuse=Insults"]

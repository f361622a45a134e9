import io

import pytest

from dpsurvey.service.surveys import life_cycle
from tests.support.xlsforms import CAMPUS, CHOICES, workbook

SAVE = "Save and see the draft"
ALL = {"consent", "age", "food", "caught", "copied", "lied"}


def upload(organiser, raw=None, name="campus.xlsx"):
    file = io.BytesIO(workbook(CAMPUS) if raw is None else raw)
    return organiser.visit("/admin").press("Upload", {"definition": (file, name)})


def randomized(store):
    (stored,) = life_cycle.get_all(store)
    return {question.id for question in stored.survey.questions if question.randomized}


def test_all_is_randomized_until_the_organiser_says_otherwise(organiser, store):
    upload(organiser)
    assert "drove: the condition was (${consent} = 'yes') and (${age} >= 18)" in organiser.text
    assert randomized(store) == set(organiser.value("sensitive")) == ALL
    organiser.press(SAVE, {"sensitive": ["food", "caught", "copied"]})
    assert (organiser.status, randomized(store)) == (200, {"food", "caught", "copied"})


def test_a_follow_up_of_a_sensitive_question_stays_randomized(organiser, store):
    upload(organiser).press(SAVE, {"sensitive": ["food"]})
    assert randomized(store) == {"food", "caught"}
    assert "would give its answer away: “Were you caught?”" in organiser.text


def test_repeating_either_step_leaves_one_draft_with_the_choices_made(organiser, store):
    upload(organiser)
    upload(organiser).press(SAVE, {"sensitive": ["lied"]}).resend()
    assert upload(organiser).value("sensitive") == ["lied"]
    assert randomized(store) == {"lied"}


def test_a_changed_form_is_a_new_draft(organiser, store):
    upload(organiser)
    upload(organiser, workbook(CAMPUS.replace("caught?", "seen?")))
    assert {own.survey.slug for own in life_cycle.get_all(store)} == {"campus", "campus-2"}


def test_an_old_page_changes_neither_an_open_survey_nor_a_later_one(organiser, store):
    upload(organiser)
    (stored,) = life_cycle.get_all(store)
    life_cycle.open_survey(store, "campus")
    assert organiser.press(SAVE, {"sensitive": []}).status == 409
    life_cycle.delete(store, "campus")
    life_cycle.create(store, stored.survey)
    assert (organiser.resend().status, randomized(store)) == (404, ALL)


def test_the_page_says_which_questions_cannot_be_randomized(organiser, store):
    places = "".join(f"place | p{n} | Place {n}\n" for n in range(31))
    survey = "type|name|label\nselect_one place|home|<x>Home?\nselect_one yn|hit|Hit?"
    upload(organiser, workbook(survey, CHOICES + places))
    assert "<x>Home? home has too many options to be randomized" in organiser.text
    organiser.press(SAVE, {"sensitive": ["home", "hit"]})
    assert randomized(store) == {"hit"}


@pytest.mark.parametrize(
    ("raw", "name", "message"),
    [(b"a,b", "form.csv", "it is not an XLSForm"), (b"PK\3\4", "form", "it is damaged")],
)
def test_a_file_that_is_no_form_is_refused(organiser, store, raw, name, message):
    assert message in upload(organiser, raw, name).text
    assert (organiser.status, life_cycle.get_all(store)) == (422, [])

"""A draft that is changed in two places at once."""

import pytest

from tests.support.api import CAUGHT, COPIED, DRINKS, SCHOOL, definition
from tests.support.combined import when

LEVELS = [{"id": "own", "label": "Own", "epsilon": 1, "budget": 5}]


def texts(api):
    return [question["text"] for question in api.read()["questions"]]


def test_an_older_tab_keeps_the_newer_questions_and_budget(api, organiser):
    api.draft(COPIED, DRINKS)
    older, newer = organiser.builder(), organiser.builder()
    newer.work["levels"][0]["budget"] = "5"
    newer.add("q1", "Newer").change("copied", optional=True).save()
    older.add("q1", "Older").change("copied", text="Reworded").save()
    survey = api.read()
    assert older.reply["changedElsewhere"]
    assert [(own["id"], own["text"]) for own in survey["questions"]] == [
        ("copied", "Reworded"),
        ("drinks", DRINKS["text"]),
        ("q1", "Newer"),
        ("q2", "Older"),
    ]
    assert (survey["levels"][0]["budget"], survey["questions"][0]["optional"]) == (5, True)
    newer.save()
    assert (api.read(), newer["q2"]["text"]) == (survey, "Older")


@pytest.mark.parametrize(("prefer", "title"), [("mine", "Mine"), ("theirs", "Theirs")])
def test_the_organiser_settles_a_clash_and_the_rest_is_kept(api, organiser, prefer, title):
    api.draft()
    mine = organiser.builder()
    organiser.builder().save(title="Theirs", minutes="7")
    before = api.read()
    assert mine.save(title="Mine", description="Why").status == 409
    assert mine.reply["clashes"] == ["The title: “Mine” here, and “Theirs” elsewhere."]
    assert api.read() == before
    mine.save(prefer)
    assert api.read() == before | {"title": title, "description": "Why"}


def test_a_question_that_was_edited_elsewhere_is_not_deleted_unasked(api, organiser):
    api.draft(COPIED, SCHOOL)
    mine = organiser.builder()
    organiser.builder().change("school", text="Your faculty").save()
    mine.work["entries"].pop()
    assert mine.save().reply["clashes"] == ["“Your school”: deleted here, and changed elsewhere."]


def test_a_move_here_and_an_addition_elsewhere_are_both_kept(api, organiser):
    api.draft(COPIED, DRINKS, SCHOOL)
    mine = organiser.builder()
    organiser.builder().add("q1", "Added").save()
    mine.work["entries"].reverse()
    mine.save()
    assert texts(api) == ["Your school", "Added", DRINKS["text"], COPIED["text"]]


def test_a_condition_on_something_new_survives_a_change_elsewhere(api, organiser):
    api.draft()
    mine = organiser.builder().add("pet", "Pet", type="choice", options=["Cat", "Dog"]).save()
    other = organiser.builder()
    other["pet"]["options"].append({"key": "new", "label": "Fish"})
    other.save()
    dog = when(mine["pet"]["key"], mine["pet"]["options"][1]["key"])
    mine["pet"]["options"][1]["label"] = "Hound"
    assert mine.add("walk", "Walks?", conditions=[dog]).save().faults == {}
    _, pet, walk = api.read()["questions"]
    assert [own["label"] for own in pet["options"]] == ["Cat", "Hound", "Fish"]
    assert walk["show_if"] == when("pet", "Hound")


def test_unfinished_work_takes_in_what_the_api_did_meanwhile(api, organiser):
    api.draft()
    organiser.builder().add("q1", "Saved").save().add("q2", "").save()
    later = api.read() | {"levels": LEVELS, "closes_at": "2999-01-01T00:00:00Z"}
    del later["state"], later["simulated"]
    api.http.put(api.path(), json=later).raise_for_status()
    organiser.builder().change("q2", text="Finished").save()
    assert texts(api) == [COPIED["text"], "Saved", "Finished"]
    assert (api.read()["levels"], api.read()["closes_at"]) == (LEVELS, later["closes_at"])


@pytest.mark.parametrize(("prefer", "title"), [("mine", "Mine"), ("theirs", "Theirs")])
def test_unfinished_work_that_clashes_with_the_api_is_settled_first(api, organiser, prefer, title):
    api.draft()
    organiser.builder().add("q1", "").save(title="Mine")
    api.http.put(api.path(), json=definition(COPIED, CAUGHT, title="Theirs")).raise_for_status()
    builder = organiser.builder()
    assert builder.reply["clashes"] and builder.save().status == 409
    builder.save(prefer).change("q1", text="Finished").save()
    assert api.read()["title"] == title
    assert texts(api) == [COPIED["text"], CAUGHT["text"], "Finished"]


@pytest.mark.parametrize("text", ["Valid ", ""])
def test_a_save_that_is_sent_twice_is_not_taken_for_another_tab(api, organiser, text):
    api.draft()
    builder = organiser.builder().add("q1", text, type="choice", options=["A", "B", ""]).save()
    first, before = builder.reply, api.read()
    assert (builder.resend().reply, api.read()) == (first, before)


def test_a_tab_does_not_write_to_another_survey_at_its_address(api, organiser):
    api.draft()
    builder = organiser.builder()
    api.http.delete(api.path()).raise_for_status()
    other = api.draft(SCHOOL)
    assert builder.save(title="Mine").reply["refusal"].startswith("This survey has been deleted")
    assert api.read() == other

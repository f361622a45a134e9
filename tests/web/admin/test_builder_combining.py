import pytest

from tests.support.api import COPIED, DRINKS, SCHOOL
from tests.support.combined import ABUSE, HARMED, HIT, LOW, SAD, TIRED, when


def test_any_of_and_unstored_sources_are_made_without_json(api, organiser):
    api.draft(COPIED, SCHOOL)
    builder = organiser.builder().change("copied", stored=False)
    arts = builder["school"]["options"][0]["key"]
    counted = [when(builder["copied"]["key"]), when(builder["school"]["key"], arts)]
    builder.add("either", "Either", type="any_of", of=counted).save()
    copied, school, either = api.read()["questions"]
    assert (copied["stored"], school["stored"], either["type"]) == (False, True, "any_of")
    assert either["of"] == [when("copied"), when("school", "arts")]


@pytest.mark.parametrize(("typed", "least", "answers"), [("", None, []), ("2", 2, ["yes", "no"])])
def test_score_has_answers_to_depend_on_only_with_a_threshold(
    api, organiser, typed, least, answers
):
    api.draft(DRINKS)
    builder = organiser.builder()
    counted = [{"question": builder["drinks"]["key"]}]
    builder.add("sum", "Sum", type="score", of=counted, settings={"at_least": typed}).save()
    score = api.read()["questions"][1]
    assert (score["of"], score.get("at_least")) == (["drinks"], least)
    assert [own["id"] for own in builder.reply["choices"][builder["sum"]["key"]]] == answers


def test_sources_follow_a_renamed_question(api, organiser):
    api.draft(HIT, ABUSE, HARMED)
    organiser.builder().change("hit", id="struck").save()
    assert api.read()["questions"][2]["of"][0] == when("struck")


@pytest.mark.parametrize(
    ("name", "fields", "place", "words"),
    [
        ("low", {"of": []}, ("low", "of"), "Tick what is to be combined."),
        ("low", {"of": [{"question": "question.sad"}]}, ("tired", "protection"), "nor used"),
        ("low", {"randomized": False}, ("low", "of"), "Question 1: A plain question may not"),
        ("tired", {"type": "choice"}, ("low", "of"), "Question 2: This must be a scale."),
        ("low", {"settings": {"at_least": "9"}}, ("low", "at_least"), "must be at most 4"),
        ("low", {"settings": {"at_least": "x"}}, ("low", "at_least"), "must be a whole number"),
    ],
)
@pytest.mark.slow
def test_a_problem_is_put_beside_its_field(api, organiser, name, fields, place, words):
    api.draft(SAD, TIRED, LOW | {"at_least": 1})
    assert words in organiser.builder().change(name, **fields).save().faults[place]

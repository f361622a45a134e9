import itertools

import pytest

from dpsurvey.errors import InvalidInput
from dpsurvey.model.responses import Answers
from dpsurvey.model.survey import Survey
from tests.support.api import COPIED, HOURS, SCHOOL, definition
from tests.support.combined import (
    ABUSE,
    COMBINING,
    HARMED,
    HIT,
    LOW,
    MOOD,
    SAD,
    TIRED,
    TOLD,
    plain,
    when,
)

PLAIN = {"randomized": False}
OF_HIT = HARMED | {"of": [when("hit")]}
AFTER_HIT = {"show_if": when("hit")}


def survey_of(*questions, **settings):
    return Survey.parse(definition(*questions, **settings))


@pytest.mark.parametrize(
    ("questions", "message"),
    [
        ([HIT], "questions[0].stored: this answer would be neither stored nor used"),
        ([COPIED, HOURS | {"stored": False}], "questions[1].stored: this answer would be neither"),
        ([HIT, OF_HIT | {"stored": False}], "questions[1].stored: this answer would be neither"),
        ([OF_HIT, HIT], "questions[0].of[0]: must be a question that comes before"),
        ([HARMED | {"of": [when("harmed")]}], "questions[0].of[0]: must be a question that comes"),
        ([HIT, HARMED | {"of": []}], "questions[1].of: needs at least 1"),
        ([HIT, HARMED | {"of": [when("hit")] * 2}], "questions[1].of[1]: names the same question"),
        ([HIT, HARMED | {"of": [when("hit")] * 101}], "questions[1].of: the limit is 100"),
        ([HIT, HARMED | {"of": [when("hit", "not_asked")]}], "questions[1].of[0]: names an answer"),
        ([HOURS, HARMED | {"of": [when("hours", "high")]}], "of[0]: cannot be a number"),
        ([SAD, TIRED, MOOD, HARMED | {"of": [when("mood", "high")]}], "cannot be a number"),
        ([SAD, TIRED, MOOD, TOLD | {"show_if": when("mood", "high")}], "depend on a number"),
        ([SAD, TIRED, LOW, HARMED | {"of": [when("low", "no")]}], "only the yes of a combined"),
        ([HIT, OF_HIT | {"optional": True}], "questions[1].optional: a combined question is not"),
        ([SAD, SCHOOL, MOOD | {"of": ["sad", "school"]}], "questions[2].of[1]: must be a scale"),
        ([SAD, TIRED, LOW | {"at_least": 5}], "questions[2].at_least: must be at most 4"),
        ([SAD, TIRED, LOW | {"at_least": 0}], "questions[2].at_least: must be greater than or"),
        ([SAD, TIRED, LOW | {"at_least": 1.5}], "questions[2].at_least: must be a whole number"),
        ([HIT | {"stored": "no"}, OF_HIT], "questions[0].stored"),
    ],
)
def test_definition_that_makes_no_sense_is_refused_at_its_field(questions, message):
    with pytest.raises(InvalidInput) as refusal:
        survey_of(*questions)
    assert message in str(refusal.value)


@pytest.mark.parametrize(
    ("questions", "field"),
    [
        ([HIT, OF_HIT | PLAIN], "questions[1].of[0]"),
        ([HIT | PLAIN, OF_HIT | PLAIN], "questions[1].of[0]"),
        ([HIT | {"stored": True}, OF_HIT | PLAIN], "questions[1].of[0]"),
        ([*plain(SAD), TIRED, MOOD | PLAIN], "questions[2].of[1]"),
        ([HIT, SCHOOL | AFTER_HIT], "questions[1].show_if"),
        ([HIT | PLAIN, SCHOOL | AFTER_HIT], "questions[1].show_if"),
        ([*plain(HIT), OF_HIT, TOLD | PLAIN], "questions[2].show_if"),
        ([*plain(HIT), OF_HIT | PLAIN | {"stored": False}, TOLD | PLAIN], "questions[2].show_if"),
        ([HIT, *plain(SAD, TIRED, LOW | AFTER_HIT)], "questions[3].show_if"),
        ([HIT, *plain(SAD | AFTER_HIT, TIRED, LOW)], "questions[1].show_if"),
        ([*plain(SAD, TIRED), LOW, *plain(HARMED | {"of": [when("low")]})], "questions[3].of[0]"),
    ],
)
def test_nothing_plain_comes_from_a_protected_answer(questions, field):
    with pytest.raises(InvalidInput, match="give the true answer away") as refusal:
        survey_of(*questions)
    assert refusal.value.problems[0].field == field


def test_only_stored_questions_have_items_and_the_definition_reads_back():
    survey = survey_of(*COMBINING)
    assert [(item.id, item.outcomes) for item in survey.items] == [
        ("harmed", 2),
        ("told", 3),
        ("mood", 2),
        ("low", 2),
    ]
    assert [own.id for own in survey.asked_questions] == ["hit", "abuse", "told", "sad", "tired"]
    assert survey.question("mood").bounds.high == 4
    assert Survey.parse(survey.definition()) == survey


def test_every_combination_of_answers_is_combined_as_defined():
    survey, positions = survey_of(*plain(*COMBINING)), {"Never": 0, "Sometimes": 1, "Always": 2}
    boxes = [None, [], ["Teasing"], ["Insults"], ["Teasing", "Threats"], ["Threats", "Insults"]]
    for hit, abuse, sad, tired in itertools.product(
        ["yes", "no"], boxes, positions, [None, *positions]
    ):
        harmed = hit == "yes" or abuse not in (None, [], ["Teasing"])
        total = positions[sad] + positions.get(tired, 0)
        given = {"hit": hit, "abuse": abuse, "sad": sad, "tired": tired}
        report = Answers(survey, given | ({"told": "no"} if harmed else {})).randomize(0)
        values = report.values(survey)
        assert values["harmed"] == ("yes" if harmed else "no")
        assert values["told"] == ("no" if harmed else "not_asked")
        assert (values["mood"], values["low"]) == (total, "yes" if total >= 3 else "no")


def test_source_that_was_not_asked_counts_as_no_and_a_hidden_combined_one_is_not_asked():
    either = HARMED | {"id": "either", "of": [when("low"), when("copied")]}
    survey = survey_of(*plain(HIT, COPIED | AFTER_HIT, SAD, TIRED, LOW | AFTER_HIT, either))
    given = {"hit": "no", "sad": "Always", "tired": "Always"}
    values = Answers(survey, given).randomize(0).values(survey)
    assert (values["low"], values["either"]) == ("not_asked", "no")
    values = Answers(survey, given | {"hit": "yes", "copied": "no"}).randomize(0).values(survey)
    assert (values["low"], values["either"]) == ("yes", "yes")


@pytest.mark.parametrize("wrong", [None, "Secret", ["Secret"], [["Secret"]], {"Secret": 1}, 7])
def test_unstored_answer_is_checked_and_never_repeated(wrong):
    with pytest.raises(InvalidInput) as refusal:
        Answers(survey_of(HIT, ABUSE, HARMED), {"hit": wrong})
    assert [problem.field for problem in refusal.value.problems] == ["answers.hit"]
    assert "Secret" not in str(refusal.value)


@pytest.mark.parametrize("value", ["no", None])
def test_combined_answer_cannot_be_given_and_an_unstored_one_cannot_be_reported(value):
    survey = survey_of(HIT, OF_HIT)
    with pytest.raises(InvalidInput, match=r"answers\.harmed: must be left out"):
        Answers(survey, {"hit": "no", "harmed": value})
    with pytest.raises(InvalidInput, match=r"reports\.hit: must be left out"):
        Answers(survey, {"hit": value, "harmed": "no"}, on_device=True)
    with pytest.raises(InvalidInput, match=r"reports\.harmed: is required"):
        Answers(survey, {}, on_device=True)


def test_plain_combined_answer_from_a_device_must_follow_from_its_sources():
    survey, given = survey_of(*plain(SAD, TIRED, MOOD)), {"sad": "Sometimes", "tired": None}
    for sent in ({}, {"mood": 1}):
        assert Answers(survey, given | sent, True).randomize(0).values(survey)["mood"] == 1
    for wrong in (2, True, "1", "not_asked"):
        with pytest.raises(InvalidInput, match=r"reports\.mood: does not follow"):
            Answers(survey, given | {"mood": wrong}, True)


def test_plan_cannot_publish_an_unstored_question_and_drops_one_that_becomes_so():
    plan = {"people": 100, "publish": ["hit", "harmed"]}
    with pytest.raises(InvalidInput, match=r"plan\.publish: .* not stored"):
        survey_of(HIT, OF_HIT, plan=plan)
    before = survey_of(HIT | {"stored": True}, OF_HIT, plan=plan)
    assert survey_of(HIT, OF_HIT).with_plan_of(before).plan.publish == ("harmed",)

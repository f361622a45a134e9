"""The question that puts each respondent in an arm, as a definition and through the API."""

import pytest

from dpsurvey.errors import InvalidInput
from dpsurvey.model.survey import Survey
from tests.support.api import COPIED, SCHOOL, assert_refused, definition
from tests.support.combined import when
from tests.support.experiments import ARM, EXPERIMENT


def test_an_arm_is_plain_splits_results_and_is_not_asked():
    survey = Survey.parse(definition(*EXPERIMENT))
    assert [own.id for own in survey.splitting_questions] == ["arm", "direct"]
    assert [own.id for own in survey.asked_questions] == ["direct", "indirect"]
    assert Survey.parse(survey.definition()) == survey


@pytest.mark.parametrize(
    ("questions", "settings", "reason"),
    [
        ([ARM | {"randomized": True}, COPIED], {}, "cannot be randomized"),
        ([ARM | {"optional": True}, COPIED], {}, "cannot be skipped"),
        ([ARM | {"stored": False}, COPIED], {}, "must be stored"),
        ([ARM | {"options": ["Only"]}, COPIED], {}, "at least 2"),
        ([SCHOOL, ARM | {"show_if": when("school", "arts")}], {}, "cannot have skip logic"),
        (
            [SCHOOL, ARM | {"section": "s"}],
            {"sections": [{"id": "s", "title": "S", "show_if": when("school", "arts")}]},
            "out of a section with skip logic",
        ),
        ([ARM | {"grid": "g"}, COPIED], {"grids": [{"id": "g", "text": "G"}]}, "in a grid"),
        (
            [ARM, COPIED, {"id": "a", "type": "any_of", "text": "A", "of": [when("arm", "open")]}],
            {},
            "cannot be an arm",
        ),
        ([ARM], {}, "needs a question that respondents answer"),
    ],
)
def test_an_arm_that_not_everybody_would_get_as_it_is_is_refused(questions, settings, reason):
    with pytest.raises(InvalidInput, match=reason):
        Survey.parse(definition(*questions, **settings))


@pytest.mark.parametrize("field", ["answers", "reports"])
def test_a_script_sends_the_arm_and_is_refused_without_it(api, field):
    api.open(*EXPERIMENT, randomize_on="server" if field == "answers" else "device")
    given = {"arm": "veiled", "indirect": "no"}
    assert api.respond(**{field: given}).status_code == 201
    assert_refused(api.respond(**{field: {"indirect": "no"}}), 422, f"{field}.arm")
    assert_refused(api.respond(**{field: given | {"arm": "third"}}), 422, f"{field}.arm")
    assert_refused(api.respond(**{field: given | {"direct": "no"}}), 422, f"{field}.direct")
    assert api.read("/count")["responses"] == 1

import itertools

import pytest

from dpsurvey.model.survey import Survey
from dpsurvey.service.access import log
from dpsurvey.service.surveys import life_cycle
from tests.support.api import COPIED, HOURS, USED, assert_refused, definition
from tests.support.merging import AGREE, FAIR, set_merges

LETTERS = {"id": "letters", "type": "choice", "text": "?", "options": list("abcdef")}
PAIRS = [{"question": "letters", "answers": pair} for pair in itertools.combinations("abcdef", 2)]
UNSTORED = FAIR | {"id": "gate", "stored": False}
FOLLOW_UP = COPIED | {"show_if": {"question": "gate", "answers": ["Agree"]}}


def test_merges_can_change_in_any_state_and_each_change_is_logged(api, store):
    assert "merges" not in api.draft(FAIR)
    for step in ("/open", "/close", None):
        assert set_merges(api, AGREE).json()["merges"] == api.read()["merges"] == [AGREE]
        assert "merges" not in set_merges(api).json()
        if step:
            api.post(step).raise_for_status()
    assert [entry.action for entry in log.newest(store, 100)].count("set merges") == 6


@pytest.mark.parametrize(
    ("merges", "words"),
    [
        ([AGREE | {"question": "nothing"}], "merges[0].question: is not one of"),
        ([{"question": "used", "answers": ["Notes", "Phone"]}], "“any of these”"),
        ([{"question": "copied", "answers": ["yes", "no"]}], "three or more options"),
        ([AGREE | {"question": "hours"}], "three or more options"),
        ([AGREE | {"question": "gate"}], "not stored"),
        ([AGREE | {"answers": ["Agree"]}], "merges[0].answers: choose at least two"),
        ([AGREE | {"answers": FAIR["options"]}], "not all"),
        ([AGREE | {"answers": ["Agree", "Agree"]}], "twice"),
        ([AGREE | {"answers": ["Agree", "not_asked"]}], "does not have"),
        ([AGREE | {"label": "x" * 301}], "merges[0].label"),
        ([AGREE, AGREE | {"answers": AGREE["answers"][::-1]}], "merges[1].answers: these"),
        ([pair | {"label": "Same"} for pair in PAIRS[:2]], "merges[1].label"),
        (PAIRS[:11], "merges[10].question: the limit is 10"),
        ([AGREE] * 1001, "merges: the limit is 1000"),
    ],
)
@pytest.mark.slow
def test_a_merge_that_does_not_fit_is_refused_and_changes_nothing(api, merges, words):
    api.open(FAIR, UNSTORED, FOLLOW_UP, USED, HOURS, LETTERS, merges=PAIRS[:10])
    before = api.read()
    assert_refused(set_merges(api, *merges), 422, words)
    assert api.read() == before


def test_a_copy_keeps_the_merges(api, store):
    api.open(FAIR, merges=[AGREE])
    assert life_cycle.copy(store, "campus", None).survey.definition()["merges"] == [AGREE]


def test_a_question_that_stops_being_stored_loses_its_merges():
    survey = Survey.parse(definition(FAIR, FAIR | {"id": "gate"}, FOLLOW_UP))
    survey = survey.changed(merges=[AGREE | {"question": "gate"}, AGREE])
    assert survey.changed(questions=[FAIR, UNSTORED, FOLLOW_UP]).definition()["merges"] == [AGREE]

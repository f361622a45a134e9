"""How many randomized items count against one answer, in cases that were worked out by hand."""

from dpsurvey.model.promise import Promise
from dpsurvey.model.survey import Survey
from tests.support.api import COPIED, definition
from tests.support.combined import COMBINING, HARMED, HIT, when


def copies(*questions):
    survey = Survey.parse(definition(*questions, levels=[{"id": "one", "epsilon": 1}]))
    promise = Promise(survey, survey.levels[0])
    return {own.id: promise.question_epsilon(own) for own in survey.questions if not own.plain}


def test_each_link_of_a_chain_counts_the_earlier_ones_too():
    chain = [COPIED | {"id": "a"}]
    chain += [COPIED | {"id": own, "show_if": when(before)} for before, own in ("ab", "bc")]
    assert copies(*chain) == {"a": 3, "b": 3, "c": 3}


def test_follow_ups_of_a_plain_answer_do_not_count_against_each_other():
    after = [COPIED | {"id": name, "show_if": when("copied")} for name in "ab"]
    assert copies(COPIED | {"randomized": False}, *after) == {"a": 1, "b": 1}


def test_sources_cost_one_item_if_unstored_and_two_if_stored():
    sources = [HIT | {"id": name} for name in "abcde"]
    combined = HARMED | {"of": [when(name) for name in "abcde"]}
    assert copies(*sources, combined) == dict.fromkeys([*"abcde", "harmed"], 1)
    stored = [source | {"stored": True} for source in sources]
    assert copies(*stored, combined) == dict.fromkeys("abcde", 2) | {"harmed": 6}
    assert set(copies(*COMBINING).values()) == {2}

import numpy as np
import pytest

from dpsurvey.errors import Conflict
from dpsurvey.model.survey import Survey
from dpsurvey.service.planning import combining
from tests.support.api import CAUGHT, COPIED, DRINKS, SCHOOL, definition

OFTEN = DRINKS | {"optional": False}
AGREE = OFTEN | {"options": ["Disagree", "Neither", "Agree"]}


def several(question, count=3):
    return [question | {"id": f"{question['id']}{n}"} for n in range(count)]


def survey_of(*questions, **plan):
    levels, plan = [{"id": "a", "epsilon": np.log(4)}], {"people": 1000, "rarest": 0.1} | plan
    return Survey.parse(definition(*questions, levels=levels, plan=plan))


@pytest.mark.parametrize(
    ("question", "kind", "first"),
    [
        (COPIED, "any_of", {"question": "copied0", "answers": ["yes"]}),
        (OFTEN, "any_of", {"question": "drinks0", "answers": ["Monthly", "Weekly"]}),
        (
            OFTEN | {"options": ["Daily", "Nunca"]},
            "any_of",
            {"question": "drinks0", "answers": ["Daily"]},
        ),
        (AGREE | {"options": ["No opinion at all", "Some", "A lot"]}, "score", "drinks0"),
        (AGREE, "score", "drinks0"),
    ],
)
def test_neighbours_with_the_same_answers_are_pointed_out(question, kind, first):
    (found,) = combining.suggestions(survey_of(SCHOOL, *several(question)))
    assert (found.question["type"], found.question["of"][0], len(found.sources)) == (kind, first, 3)


def test_plain_questions_and_follow_ups_are_not_combined_with_the_rest():
    plain = several(COPIED | {"randomized": False})
    assert combining.suggestions(survey_of(COPIED, CAUGHT, DRINKS, *plain)) == []


def reports(rng, truth, outcomes):
    """Randomize at odds of 4, by the textbook."""
    swapped = (truth + rng.integers(1, outcomes, truth.shape)) % outcomes
    return np.where(rng.random(truth.shape) < 4 / (3 + outcomes), truth, swapped)


def test_stated_gain_of_any_of_matches_simulation():
    (found,), rng = combining.suggestions(survey_of(*several(OFTEN))), np.random.default_rng(0)
    truth = np.zeros((400_000, 3), int)
    truth[:40_000, 0] = 2
    apart = 1 - (1 - ((reports(rng, truth, 3) > 0) - 2 / 6) / (3 / 6)).prod(axis=1)
    together = (reports(rng, truth.any(axis=1).astype(int), 2) - 1 / 5) / (3 / 5)
    assert apart.mean() == pytest.approx(0.1, abs=0.02)
    for stated, z in ((found.margin_apart, apart), (found.margin, together)):
        assert stated == pytest.approx(1.96 * z.std() / np.sqrt(1000), rel=0.02)


def test_stated_margin_of_a_score_from_separate_reports_matches_simulation():
    (found,), rng = combining.suggestions(survey_of(*several(AGREE))), np.random.default_rng(0)
    truth = np.repeat(rng.integers(0, 3, (400_000, 1)), 3, axis=1)
    z = ((reports(rng, truth, 3) / 2 - 1.5 / 6) / (3 / 6)).mean(axis=1)
    assert found.margin_apart == pytest.approx(1.96 * z.std() / np.sqrt(1000), rel=0.02)
    assert found.margin < found.margin_apart_as_private


@pytest.mark.parametrize(("store_sources", "items"), [(False, 2), (True, 5)])
def test_adding_a_suggestion_adds_it_once_and_keeps_it_in_the_plan(store_sources, items):
    survey = survey_of(*several(COPIED), SCHOOL, publish=["copied0"])
    sources = combining.suggestions(survey)[0].sources
    added = combining.combined(survey, sources, store_sources)
    assert (len(added.items), added.questions[3].sources) == (items, tuple(sources))
    assert added.plan.publish == ("copied0",) * store_sources + ("any_of_1",)
    assert combining.suggestions(added) == []
    assert combining.combined(added, sources, store_sources) is added
    with pytest.raises(Conflict):
        combining.combined(added, sources, not store_sources)


def test_a_suggestion_states_its_rule_and_its_text_ends_on_a_whole_word():
    (found,) = combining.suggestions(survey_of(*several(COPIED | {"text": "Ever so long? " * 20})))
    assert found.question["text"].endswith(" long? / …")
    assert "It is yes for anybody who answered “Yes” to" in found.rule

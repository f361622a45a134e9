"""Comparing the arms of an experiment, and two versions of one question."""

import pytest

from dpsurvey.model.survey import Survey
from dpsurvey.service.results import versions
from tests.support.api import assert_refused, definition, store_reports
from tests.support.combined import when
from tests.support.experiments import ARM, CHECK, DIRECT, VEILED
from tests.support.staff import put

NOT_ASKED = 2
# The level, the arm, both versions and the check. At odds of 9, an outcome is kept 9 times in 11.
REPORTS = {
    (2, 0, 0, NOT_ASKED, 1): 40,
    (2, 0, 1, NOT_ASKED, 1): 360,
    (2, 0, 1, 0, 1): 40,
    (2, 1, NOT_ASKED, 0, 1): 168,
    (2, 1, NOT_ASKED, 1, 1): 232,
    (2, 1, NOT_ASKED, NOT_ASKED, 1): 40,
}


@pytest.fixture(autouse=True)
def _experiment(api, store):
    api.open(ARM, DIRECT, VEILED, CHECK)
    store_reports(store, "campus", REPORTS | {(2, 0, 0, NOT_ASKED, 0): 60})
    put(api, "/cuts", {"only": [{"question": "check", "answers": ["Blue"]}]}).raise_for_status()


def test_each_version_is_estimated_from_its_own_arm(api):
    found = api.read("/versions", first="direct", second="indirect")
    assert (found["first"]["responses"], found["second"]["responses"]) == (440, 440)
    veiled = (168 - 40) / (440 - 3 * 40)
    assert found["first"]["answered"][0]["estimate"] == pytest.approx(1 / 11)
    assert found["second"]["answered"][0]["estimate"] == pytest.approx(veiled)
    (gap,) = found["differences"]
    assert gap["real"] and gap["estimate"] == pytest.approx(1 / 11 - veiled)
    table = api.get("/versions", first="direct", second="indirect", format="csv")
    assert "direct minus indirect" in table.text


@pytest.mark.parametrize(
    ("second", "words"), [("direct", "other people"), ("check", "same answers")]
)
def test_questions_that_are_not_versions_are_refused(api, second, words):
    assert_refused(api.get("/versions", first="direct", second=second), 422, words)


def test_a_report_pairs_only_the_questions_that_stand_for_each_other():
    def paired(*questions):
        survey = Survey.parse(definition(ARM, CHECK, *questions))
        return [(one.id, other.id) for one, other in versions.experiments(survey)]

    more, again = DIRECT | {"id": "more", "text": "And more?"}, VEILED | {"id": "again"}
    assert paired(DIRECT, more, VEILED, again) == [("direct", "indirect"), ("more", "again")]
    assert paired(DIRECT, more, VEILED | {"text": "And more?"}) == [("more", "indirect")]
    by_check = [
        own | {"show_if": when("check", colour)}
        for own, colour in ((DIRECT, "Red"), (VEILED, "Blue"))
    ]
    assert paired(*by_check) == []

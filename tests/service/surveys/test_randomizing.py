from collections import Counter

import pytest

from dpsurvey.model import responses
from dpsurvey.privacy.randomized_response import randomizer
from tests.support.api import CAUGHT, COPIED, DRINKS, HOURS, ODDS, SCHOOL, USED
from tests.support.distributions import assert_frequencies, assert_randomized

PEOPLE, COPIES = 150, 30


def options(k):
    return [f"o{n}" for n in range(k)]


def assert_reports_match_p_and_q(api, slug, level):
    sizes = {f"k{k}_{copy}": k for k in (2, 3, 7) for copy in range(COPIES)}
    questions = [
        {"id": name, "type": "choice", "text": "?", "options": options(k)}
        for name, k in sizes.items()
    ]
    api.open(*questions, slug=slug)
    for _ in range(PEOPLE):
        assert api.respond(dict.fromkeys(sizes, "o1"), level).status_code == 201
    seen = Counter()
    for report in api.read("/reports")["reports"]:
        assert report["level"] == level
        for name, value in report["values"].items():
            seen[sizes[name], value] += report["count"]
    assert seen.total() == PEOPLE * len(sizes)
    for k in (2, 3, 7):
        assert_randomized([seen[k, option] for option in options(k)], 1, ODDS[level])


@pytest.mark.parametrize("level", ODDS)
def test_stored_reports_match_p_and_q_through_a_real_server(shared_server, level):
    assert_reports_match_p_and_q(shared_server.api(), f"pq-{level}", level)


@pytest.mark.slow
def test_that_check_catches_an_epsilon_half_as_large_again(api, monkeypatch):
    monkeypatch.setattr(responses, "randomizer", lambda epsilon, k: randomizer(1.5 * epsilon, k))
    with pytest.raises(AssertionError, match="at a chance of"):
        assert_reports_match_p_and_q(api, "planted", "strong")


@pytest.mark.slow
def test_silences_boxes_and_numbers_are_randomized_and_plain_answers_are_not(api):
    api.open(COPIED, CAUGHT, DRINKS, USED, HOURS, SCHOOL)
    for _ in range(600):
        api.respond({"copied": "no", "used": ["Phone"], "hours": 10, "school": "arts"})
    reports = api.read("/reports")["reports"]

    def counts(pick, values):
        return [sum(r["count"] for r in reports if pick(r["values"]) == v) for v in values]

    assert_randomized(counts(lambda v: v["caught"], ["yes", "no", "not_asked"]), 2, 3)
    assert_randomized(counts(lambda v: v["drinks"], ["Never", "Monthly", "Weekly", None]), 3, 3)
    assert_randomized(counts(lambda v: v["used"]["Notes"], ["yes", "no"]), 1, 3)
    assert_randomized(counts(lambda v: v["used"]["Phone"], ["yes", "no"]), 0, 3)
    # Rounded up a quarter of the time, then kept three times in four.
    assert_frequencies(counts(lambda v: v["hours"], ["high", "low"]), [0.375, 0.625])
    assert counts(lambda v: v["school"], ["arts"]) == [600]

import math

import numpy as np
import pytest
from scipy import stats

from tests.support.api import (
    CAUGHT,
    COPIED,
    DRINKS,
    EVERY_TYPE,
    HOURS,
    SCHOOL,
    USED,
    assert_refused,
    store_reports,
)


def estimates(shares):
    return [share["estimate"] for share in shares]


def test_estimates_worked_by_hand(api, store):
    api.open()
    # Strongest: 50 of 100 yes is 0.5. Strong: 4 of 10 is 0.3. Moderate: 36 of 200 is 0.1.
    counts = {(0, 0): 50, (0, 1): 50, (1, 0): 4, (1, 1): 6, (2, 0): 36, (2, 1): 164}
    store_reports(store, "campus", counts)
    found = api.read("/estimates")
    copied = found["questions"]["copied"]
    assert found["responses"] == 310
    assert [level["responses"] for level in found["levels"]] == [100, 10, 200, 0]
    assert [share["value"] for share in copied["shares"]] == ["yes", "no"]
    assert estimates(copied["shares"]) == pytest.approx([73 / 310, 237 / 310])
    assert copied["pooled"][0]["estimate"] < 0.15
    assert copied["levels_agree_p"] < 0.05
    assert [(g["levels"], g["responses"], g["epsilon"]) for g in copied["groups"]] == [
        (["strongest", "strong"], 110, math.log(2)),
        (["moderate"], 200, math.log(9)),
    ]
    assert copied["groups"][0]["shares"][0]["estimate"] == pytest.approx(53 / 110)


def test_without_responses_everything_is_null(api):
    api.open(*EVERY_TYPE, HOURS | {"id": "age", "randomized": False})
    questions = api.read("/estimates", by="school")["questions"]
    unknown = dict.fromkeys(["estimate", "se", "low", "high"]) | {"wording": "too_few"}
    assert questions["drinks"]["pooled"] == [
        unknown | {"value": value} for value in ["Never", "Monthly", "Weekly", None]
    ]
    assert questions["hours"]["mean"] == questions["age"]["mean"] == unknown
    assert questions["copied"]["levels_agree_p"] is None


def test_shares_among_those_who_were_asked_and_answered(api, store):
    api.open(COPIED, CAUGHT)
    # At ln 3 with three outcomes a share s is reported as 0.2 + 0.4 s: here 0.1, 0.3 and 0.6.
    store_reports(store, "campus", {(1, 0, 0): 240, (1, 0, 1): 320, (1, 1, 2): 440})
    caught = api.read("/estimates")["questions"]["caught"]
    assert [share["value"] for share in caught["shares"]] == ["yes", "no", "not_asked"]
    assert estimates(caught["shares"]) == pytest.approx([0.1, 0.3, 0.6])
    assert estimates(caught["answered"]) == pytest.approx([0.25, 0.75])


def test_no_share_among_the_answered_if_nobody_may_have_answered(api, store):
    api.open(DRINKS)
    store_reports(store, "campus", {(1, 0): 11, (1, 1): 10, (1, 2): 10, (1, 3): 29})
    assert estimates(api.read("/estimates")["questions"]["drinks"]["answered"]) == [None] * 3


def test_each_box_has_its_own_share_and_a_number_its_mean(api, store):
    api.open(USED, HOURS | {"min": 10, "max": 30})
    store_reports(store, "campus", {(1, 0, 0, 0): 35, (1, 1, 0, 1): 35, (1, 1, 1, 1): 30})
    questions = api.read("/estimates")["questions"]
    assert [share["value"] for share in questions["used"]["shares"]] == ["Notes", "Phone"]
    assert estimates(questions["used"]["shares"]) == pytest.approx([0.2, 0.9])
    assert questions["hours"]["mean"]["estimate"] == pytest.approx(10 + 0.2 * 20)


def test_plain_number_has_students_interval_with_one_more_answer_at_each_end(api):
    api.open(HOURS | {"randomized": False, "optional": True})
    given = [12, 15.5, 15.5, 20, 31]
    for hours in [*given, None]:
        api.respond({"hours": hours})
    mean = api.read("/estimates")["questions"]["hours"]["mean"]
    assert mean["estimate"] == pytest.approx(np.mean(given))
    down, up = (stats.ttest_1samp([*given, end], 0).confidence_interval() for end in (0, 40))
    assert (mean["low"], mean["high"]) == pytest.approx((down.low, up.high))


def test_estimates_by_a_plain_question(api, store):
    api.open(COPIED, SCHOOL)
    store_reports(store, "campus", {(1, 0, 0): 6, (1, 1, 0): 4, (1, 0, 1): 30, (1, 1, 1): 70})
    by = api.read("/estimates", by="school")["questions"]["copied"]["by"]
    assert [(part["value"], part["responses"]) for part in by] == [("arts", 10), ("science", 100)]
    assert [part["shares"][0]["estimate"] for part in by] == pytest.approx([0.7, 0.1])
    assert_refused(api.get("/estimates", by="copied"), 422, "by")
    assert_refused(api.get("/estimates", by="nothing"), 422, "by")


@pytest.mark.slow
def test_dashboard_gives_a_sentence_and_warns_only_when_the_levels_disagree(api, store, organiser):
    api.open()
    store_reports(store, "campus", {(1, 0): 350, (1, 1): 650, (2, 0): 260, (2, 1): 740})
    text = organiser.visit("/admin/s/campus/questions/copied").text
    assert "About 20% of respondents answered “Yes”" in text
    assert "very likely between 16% and 24%" in text
    assert "The levels disagree" not in text
    store_reports(store, "campus", {(0, 0): 600, (0, 1): 400})
    assert "The levels disagree" in organiser.visit("/admin/s/campus/questions/copied").text

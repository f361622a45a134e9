"""Weighting a survey's results to the counts of its population."""

import csv
import io

import pytest

from tests.support.api import COPIED, assert_refused
from tests.support.staff import GRADE, HAPPY, PEOPLE, TEAM, happy, put, run, warned

GRADES = {"grade": {"Junior": 300, "Senior": 700}}
TEAMS = {"team": {"Sales": 500, "Legal": 300, "Post": 200}}


def weighted(api, totals, trim=None, **query):
    put(api, "/weights", {"totals": totals, "trim": trim}).raise_for_status()
    return api.get("/estimates", weighted="true", **query)


def table(reply):
    return list(csv.DictReader(io.StringIO(reply.content.decode("utf-8-sig"))))


def test_one_question_gives_the_post_stratified_share_beside_the_unweighted(api, store):
    run(api, store)
    found = weighted(api, GRADES).json()
    share = found["questions"]["happy"]["shares"][0]
    assert share["estimate"] == pytest.approx(0.3 * 86 / 130 + 0.7 * 19 / 70)
    assert share["unweighted"]["estimate"] == pytest.approx(105 / 200)
    assert happy(found["questions"]["copied"]) == pytest.approx(2 * share["estimate"] - 0.5)
    kish = 200 * (0.3**2 / 130 + 0.7**2 / 70)
    assert (found["design_effect"], found["effective_size"]) == pytest.approx((kish, 200 / kish))
    assert f"design effect is {kish:.2f}" in warned(found, "weighted")
    assert "unweighted" not in api.read("/estimates")["questions"]["happy"]["shares"][0]


def test_raking_matches_both_questions_and_a_subgroup_keeps_the_whole_survey_s_weights(api, store):
    run(api, store)
    found = weighted(api, GRADES | TEAMS).json()["questions"]
    assert [own["estimate"] for own in found["team"]["shares"]] == pytest.approx([0.5, 0.3, 0.2])
    assert happy(found["grade"]) == pytest.approx(0.3)
    junior, senior = 300 / 130, 700 / 70
    sales = (60 * junior + 10 * senior) / (80 * junior + 40 * senior)
    assert happy(weighted(api, GRADES, by="team").json()["questions"]["happy"]["by"][0]) == (
        pytest.approx(sales)
    )
    filtered = weighted(api, GRADES, where="team=Sales").json()
    assert happy(filtered["questions"]["happy"]) == pytest.approx(sales)


def test_an_answer_with_no_count_keeps_its_share_of_the_responses(api, store):
    run(api, store)
    found = weighted(api, {"team": {"Sales": 50, "Legal": 50, "Post": None}}).json()
    shares = [own["estimate"] for own in found["questions"]["team"]["shares"]]
    assert shares == pytest.approx([0.45, 0.45, 0.1])


def test_exports_carry_the_weight_and_trimming_limits_it(api, store):
    run(api, store)
    rows = table(weighted(api, TEAMS, format="csv"))
    measures = {row["measure"] for row in rows}
    assert measures >= {"share", "unweighted_share", "design_effect", "effective_size"}
    weights = {
        row["team"]: float(row["weight"]) for row in table(api.get("/reports", format="csv"))
    }
    assert sorted(weights.values()) == pytest.approx([100 / 120, 1, 2])
    assert "weights of 20 of them are trimmed" in warned(
        weighted(api, TEAMS, 1.5).json(), "trimmed"
    )
    trimmed = [float(row["weight"]) for row in table(api.get("/reports", format="csv"))]
    assert (max(trimmed), sum(trimmed)) == pytest.approx((1.5, 200))


@pytest.mark.parametrize(
    ("totals", "words"),
    [
        (GRADES | {"team": {"Sales": 5, "Legal": 3, "Post": 2}}, "add up to 1,000 for"),
        ({"grade": {"Junior": 300}}, "no count for “Senior”"),
        ({"grade": {"Junior": 1, "Senior": 1, "Boss": 1}}, "does not have"),
        ({"grade": {"Junior": 0, "Senior": 0}}, "above 0"),
        ({"grade": {"Junior": -1, "Senior": 2}}, "totals"),
        ({"grade": {"Junior": "300", "Senior": 2}}, "totals"),
        ({"copied": {"yes": 1, "no": 1}}, "must be a plain"),
        ({}, "totals"),
    ],
)
def test_counts_that_cannot_be_right_are_refused_and_the_old_ones_kept(api, store, totals, words):
    run(api, store)
    put(api, "/weights", {"totals": GRADES})
    assert_refused(put(api, "/weights", {"totals": totals}), 422, words)
    assert api.read("/study")["weights"]["totals"] == GRADES


@pytest.mark.parametrize(
    ("people", "totals", "words"),
    [
        ({(0, 0): (5, 5), (1, 1): (5, 5)}, TEAMS, "nobody who is counted answered “Post”"),
        (PEOPLE, {"grade": {"Junior": 9, "Senior": 0}}, "population count of 0"),
        ({(0, 0): (5, 5), (1, 1): (5, 5), (2, 1): (5, 5)}, GRADES | TEAMS, "no weights match"),
        ({}, GRADES, "no responses"),
    ],
)
def test_weights_that_cannot_be_found_give_a_message_and_no_number(
    api, store, organiser, people, totals, words
):
    run(api, store, people)
    assert_refused(weighted(api, totals), 409, words)
    page = organiser.visit("/admin/s/campus")
    assert page.status == 200 and words in page.text and "unweighted:" not in page.text


def test_weighted_figures_need_counts(api, store):
    run(api, store)
    put(api, "/weights", {"totals": GRADES})
    assert api.http.delete(api.path("/weights")).status_code == 204
    assert_refused(api.get("/estimates", weighted="true"), 409, "no population counts")


def test_a_draft_that_lost_its_weighting_question_does_not_open(api):
    body = api.draft(TEAM, GRADE, HAPPY)
    put(api, "/weights", {"totals": GRADES}).raise_for_status()
    changed = {"slug": "campus", "title": body["title"], "questions": [TEAM, COPIED]}
    put(api, "", changed).raise_for_status()
    assert_refused(api.post("/open"), 409, "no longer fits its weights")

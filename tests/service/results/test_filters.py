"""Filters, finer splits and merged subgroups, and parameters that only look like them."""

import csv
import io

import pytest

from tests.support.api import assert_refused
from tests.support.staff import happy, put, run, warned

SMALL_TEAMS = {"question": "team", "answers": ["Legal", "Post"], "label": "Small teams"}


@pytest.fixture(autouse=True)
def _staff(api, store):
    run(api, store, merges=[SMALL_TEAMS])


@pytest.mark.parametrize(
    ("where", "people", "yes"),
    [
        (["team=Sales"], 120, 70),
        (["team=Sales", "grade=Senior"], 40, 10),
        (["team=Legal", "team=Post"], 80, 35),
        (["team=Legal", "grade=Junior", "team=Post"], 50, 26),
    ],
)
def test_a_filter_gives_the_figures_of_those_people(api, where, people, yes):
    found = api.read("/estimates", where=where)
    assert found["responses"] == people == sum(own["responses"] for own in found["levels"])
    assert happy(found["questions"]["happy"]) == pytest.approx(yes / people)
    # At odds of 3 to 1, a reported share r means a true one of 2r - 1/2.
    assert happy(found["questions"]["copied"]) == pytest.approx(2 * yes / people - 0.5)
    assert "Filtered to people whose answer to “Your team” is" in warned(found, "filtered")


def test_a_filter_that_nobody_passes_gives_no_figure(api):
    found = api.read("/estimates", where=["happy=yes"], by="happy")
    assert happy(found["questions"]["copied"]["by"][1]) is None


@pytest.mark.parametrize("wrong", ["team", "team=Nobody", "copied=yes", "nothing=yes", "team="])
def test_a_filter_that_names_no_plain_answer_is_refused(api, wrong):
    assert_refused(api.get("/estimates", where=wrong), 422, "where")


def test_two_questions_split_into_every_combination(api):
    found = api.read("/breakdown", question="happy", by="grade", then_by="team")
    assert {own["label"]: (own["responses"], happy(own)) for own in found["subgroups"]} == {
        "Junior · Sales": (80, 0.75),
        "Junior · Legal": (40, 0.5),
        "Junior · Post": (10, 0.6),
        "Senior · Sales": (40, 0.25),
        "Senior · Legal": (20, 0.2),
        "Senior · Post": (10, 0.5),
    }
    gaps = {(own["first"], own["second"]): own for own in found["differences"]}
    assert gaps["Senior&Sales", "Junior&Sales"]["estimate"] == pytest.approx(-0.5)
    for wrong in ("grade", "happy", "copied"):
        reply = api.get("/breakdown", question="happy", by="grade", then_by=wrong)
        assert_refused(reply, 422, "then_by")


def test_merged_teams_are_one_subgroup_only_when_asked_for(api):
    merged = api.read("/breakdown", question="happy", by="team", merged="true")["subgroups"]
    assert [(own["responses"], happy(own)) for own in merged] == [(120, 70 / 120), (80, 35 / 80)]
    assert merged[1]["label"] == "Small teams"
    assert len(api.read("/breakdown", question="happy", by="team")["subgroups"]) == 3


def test_those_who_are_left_out_are_in_no_estimate_but_in_every_release(api):
    put(api, "/cuts", {"only": [{"question": "grade", "answers": ["Junior"]}]}).raise_for_status()
    found = api.read("/estimates", by="team")
    assert (found["responses"], found["left_out"]) == (130, 70)
    assert [own["responses"] for own in found["questions"]["happy"]["by"]] == [80, 40, 10]
    assert "That leaves out 70" in warned(found, "counted")
    assert api.read("/regression", question="happy", predictors="team")["responses"] == 130
    assert api.release("happy").json()["responses"] == 200


def test_a_table_says_that_it_is_filtered_on_every_row(api):
    reply = api.get("/estimates", where="grade=Senior", by="team", merged="true", format="csv")
    rows = list(csv.DictReader(io.StringIO(reply.content.decode("utf-8-sig"))))
    assert all("“Your grade” is “Senior”" in row["notice"] for row in rows)
    assert {row["responses"] for row in rows if row["subgroup"] == "Small teams"} == {"30"}


@pytest.mark.parametrize(
    ("query", "advice"),
    [
        ({"weight": "team"}, "weighted=true"),
        ({"Weighted": "true"}, "weighted=true"),
        ({"weighted": "team"}, "true or false"),
        ({"filter": "team=Sales"}, "where=QUESTION=OPTION"),
        ({"team": "Sales"}, "where=QUESTION=OPTION"),
        ({"group_by": "team"}, "by=QUESTION"),
        ({"wave": "2"}, "trend"),
        ({"é\r\n": "2"}, "ignored"),
    ],
)
def test_a_parameter_that_has_no_effect_is_named_in_the_reply(api, query, advice):
    reply = api.get("/estimates", **query).raise_for_status()
    assert advice in warned(reply.json(), "ignored_parameter")
    assert advice in reply.headers["Dpsurvey-Warning"]
    assert reply.json()["questions"] == api.read("/estimates")["questions"]


def test_an_analysis_that_takes_no_weights_says_so_and_a_right_request_gets_no_warning(api):
    found = api.read("/regression", question="happy", predictors="team", weighted="true")
    assert "'weighted' was ignored" in warned(found, "ignored_parameter")
    assert "Dpsurvey-Warning" not in api.get("/estimates", by="team", where="grade=Junior").headers

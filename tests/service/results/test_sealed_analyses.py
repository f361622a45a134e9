import itertools

import numpy as np
import pytest

from dpsurvey.analysis.cuts import find_small_difference
from tests.support.api import COPIED, SCHOOL, assert_refused, store_reports
from tests.support.studies import AGE, YEAR, open_study

STAFF = {"id": "staff", "type": "yes_no", "text": "Are you staff?", "randomized": False}
IF_STAFF = {"show_if": {"question": "staff", "answers": ["yes"]}}


def closed(api, store, questions, people):
    """Close a sealed survey with so many people for each set of plain outcomes. Half report yes."""
    api.open(COPIED, *questions, sealed=True)
    halves = {(1, y, *plain): (n + y) // 2 for plain, n in people.items() for y in (0, 1)}
    store_reports(store, "campus", halves)
    api.post("/close")


def shown(api, by, question="copied"):
    found = api.read("/breakdown", question=question, by=by)["subgroups"]
    assert found == api.read("/estimates", by=by)["questions"][question]["by"]
    numbers = {part["value"]: part.get("mean") or part["shares"][0] for part in found}
    return [value for value, own in numbers.items() if own["estimate"] is not None]


def test_nothing_but_a_count_while_open_and_never_any_reports(api, store, organiser):
    open_study(api, store, 200, sealed=True)
    paths = [
        "estimates?format=csv",
        "breakdown?question=copied&by=school",
        "association?first=copied&second=drinks",
        "regression?question=copied&predictors=school",
    ]
    for path in paths:
        assert_refused(api.http.get(api.path(f"/{path}")), 409, "sealed")
        assert organiser.visit(f"/admin/s/campus/export/{path}").status == 409
    assert organiser.visit("/admin/s/campus/report").status == 409
    text = organiser.visit("/admin/s/campus/compare?question=copied&by=school").text
    assert "200 responses so far" in text and "%" not in text
    api.post("/close")
    assert [api.http.get(api.path(f"/{path}")).status_code for path in paths] == [200] * 4
    for kind in ("json", "csv", "xlsx"):
        assert_refused(api.get("/reports", format=kind), 409, "sealed")
        assert organiser.visit(f"/admin/s/campus/export/reports?format={kind}").status == 409


def test_withheld_subgroups_are_in_no_difference_regression_or_page(api, store, organiser):
    options = ["tiny", "next", "big", "bigger"]
    closed(api, store, [SCHOOL | {"options": options}], {(0,): 3, (1,): 30, (2,): 40, (3,): 50})
    assert shown(api, "school") == ["big", "bigger"]
    (gap,) = api.read("/breakdown", question="copied", by="school")["differences"]
    assert (gap["first"], gap["second"]) == ("bigger", "big")
    fit = api.read("/regression", question="copied", predictors="school")
    assert [term["name"] for term in fit["terms"]] == ["intercept", "school=bigger"]
    assert (fit["responses"], fit["missing"]) == (90, 33)
    assert "Withheld: tiny, next." in organiser.visit("/admin/s/campus/report?by=school").text


def test_few_people_cannot_be_had_by_subtracting_one_question_from_another(api, store):
    # All 53 staff, minus the 50 in grade B, would be the 3 in grade A.
    grade = SCHOOL | {"id": "grade", "options": ["A", "B"]} | IF_STAFF
    closed(api, store, [STAFF, grade], {(0, 0): 3, (0, 1): 50, (1, 2): 25})
    assert (shown(api, "staff"), shown(api, "grade")) == (["yes", "no"], [])


def test_questions_that_cross_or_nest_withhold_nothing(api, store):
    grade = SCHOOL | {"id": "grade", "options": ["A", "B"]} | IF_STAFF
    people = {(*own, school): 12 for own in [(0, 0), (0, 1), (1, 2)] for school in (0, 1)}
    closed(api, store, [STAFF, grade, SCHOOL], people)
    assert [len(shown(api, by)) for by in ("staff", "grade", "school")] == [2, 3, 2]


@pytest.mark.parametrize(("corner", "status"), [(19, 409), (20, 200)])
def test_regression_needs_twenty_in_every_combination(api, store, corner, status):
    closed(api, store, [STAFF, SCHOOL], {(0, 0): corner, (0, 1): 60, (1, 0): 60, (1, 1): 60})
    assert api.get("/regression", question="copied", predictors="school").status_code == 200
    both = api.get("/regression", question="copied", predictors="school,staff")
    assert both.status_code == status


@pytest.mark.parametrize(("oldest", "status"), [(1, 409), (20, 200)])
def test_a_number_cannot_single_people_out(api, store, oldest, status):
    closed(api, store, [AGE], {(200,): 60, (300,): 60, (4400,): oldest})
    assert api.get("/regression", question="copied", predictors="age").status_code == status


def test_question_that_only_a_few_were_asked_is_withheld(api, store, organiser):
    follow_up = COPIED | {"id": "bullied"} | IF_STAFF
    closed(api, store, [STAFF, follow_up, AGE], {(0, 0, 100): 4, (1, 2, 4401): 60})
    questions = api.read("/estimates")["questions"]
    assert questions["copied"]["shares"][0]["estimate"] is not None
    for name in ("bullied", "age"):
        own = questions[name]
        numbers = [own.get("mean"), *own["shares"], *own["pooled"], *own["groups"][0]["shares"]]
        assert own["withheld"] and {n["estimate"] for n in numbers if n} == {None}
    assert_refused(api.get("/association", first="copied", second="bullied"), 409, "sealed")
    assert len(organiser.visit("/admin/s/campus").page.select(".overview .withheld")) == 2
    for page, count in (("", 1), ("/questions/age", 1), ("/report?by=staff", 2)):
        assert organiser.visit(f"/admin/s/campus{page}").text.count("Withheld: the survey") == count


def test_mean_of_the_few_in_a_subgroup_who_gave_a_number_is_withheld(api, store):
    people = {(0, 100): 1, (0, 4401): 29, (1, 100): 25, (1, 4401): 5, (2, 100): 40}
    closed(api, store, [YEAR, AGE], people)
    assert shown(api, "year") == ["First", "Second", "Third"]
    assert shown(api, "year", "age") == ["Third"]


def test_thin_cut_is_found_whenever_brute_force_finds_one():
    rng, outcomes = np.random.default_rng(0), set()
    for _ in range(400):
        table = rng.integers(1, 30, (3, 4)) * (rng.random((3, 4)) < 0.5) * 1.0
        thin = {
            columns
            for rows in itertools.product([False, True], repeat=3)
            for columns in itertools.product([False, True], repeat=4)
            if 0 < table[np.not_equal.outer(rows, columns)].sum() < 20
        }
        found = find_small_difference(table, 20)
        assert not thin if found is None else tuple(found) in thin
        outcomes.add(found is None)
    assert outcomes == {True, False}


@pytest.mark.parametrize(
    ("word", "both", "withheld"), [("all", 4, True), ("all", 30, False), ("any", 4, False)]
)
@pytest.mark.parametrize("on_section", [False, True])
def test_a_follow_up_to_several_plain_answers_is_withheld_if_few_gave_them(
    api, store, organiser, word, both, withheld, on_section
):
    rule = {"show_if": {word: [IF_STAFF["show_if"], {"question": "school", "answers": ["arts"]}]}}
    section = {"id": "more", "title": "More"} | (rule if on_section else {})
    last = COPIED | {"section": "more"} | ({} if on_section else rule)
    api.open(STAFF, SCHOOL, last, sealed=True, sections=[section])
    people = {(1, 0, 0, 0): both, (1, 0, 1, 2): 50, (1, 1, 0, 2): 50, (1, 1, 1, 2): 40}
    store_reports(store, "campus", people)
    api.post("/close")
    assert api.read("/estimates")["questions"]["copied"].get("withheld", False) == withheld
    for page in ("", "/questions/copied", "/report", "/compare"):
        assert organiser.visit(f"/admin/s/campus{page}").status == 200

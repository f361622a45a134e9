import math

import pytest

from dpsurvey.model.responses import Answers
from dpsurvey.model.survey import Survey
from tests.support.api import COPIED, HOURS, SCHOOL, assert_refused, definition, store_reports
from tests.support.combined import COMBINING, HARMED, HIT, MOOD, SAD, TIRED, TOLD, plain, when
from tests.support.distributions import assert_frequencies

STORED = ["harmed", "told", "mood", "low", "school"]
STAFF = {"id": "staff", "type": "yes_no", "text": "Are you staff?", "randomized": False}
IF_STAFF = {"show_if": when("staff")}
OF_HIT = HARMED | {"of": [when("hit")]}


@pytest.fixture
def answered(api):
    api.open(*COMBINING, SCHOOL)
    for school in ("arts", "science") * 2:
        given = {"hit": "yes", "told": "no", "sad": "Always", "school": school}
        api.respond(given).raise_for_status()


@pytest.mark.slow
def test_combined_answers_are_randomized_once_each():
    survey = Survey.parse(definition(*COMBINING))
    given = {"hit": "yes", "abuse": ["Threats"], "told": "no", "sad": "Sometimes"}
    reports = [Answers(survey, given).randomize(1).values(survey) for _ in range(5000)]
    # At odds of 3 the truth is kept 3 times in 4. A sum of 1 in 4 is rounded up once in 4.
    for name, value, chance in [
        ("harmed", "yes", 0.75),
        ("low", "yes", 0.25),
        ("mood", "high", 0.375),
    ]:
        count = sum(report[name] == value for report in reports)
        assert_frequencies([count, 5000 - count], [chance, 1 - chance])


def test_results_are_those_of_a_yes_no_question_and_of_a_number(api, store):
    api.open(HIT, OF_HIT, COPIED, SAD, TIRED, MOOD, HOURS | {"max": 4})
    store_reports(store, "campus", {(1, 0, 0, 0, 0): 40, (1, 1, 1, 1, 1): 60})
    found = api.read("/estimates")["questions"]
    assert (found["harmed"], found["mood"]) == (found["copied"], found["hours"])
    assert math.isclose(found["harmed"]["shares"][0]["estimate"], (0.4 - 0.25) / 0.5)
    assert math.isclose(found["mood"]["mean"]["estimate"], 4 * (0.4 - 0.25) / 0.5)


def test_plain_score_has_its_exact_mean_and_is_exported_as_a_number(api):
    api.open(*plain(SAD, TIRED, MOOD))
    api.respond({"sad": "Always", "tired": "Sometimes"})
    api.respond({"sad": "Always"})
    assert api.read("/estimates")["questions"]["mood"]["mean"]["estimate"] == 2.5
    header, *rows = api.get("/reports", format="csv").text.split()
    assert header.endswith(",mood")
    assert sorted(float(row.split(",")[-1]) for row in rows) == [2, 3]
    assert api.release("mood", "mean").status_code == 201


def test_unstored_questions_are_in_no_result_or_export(api, answered):
    assert list(api.read("/estimates", by="school")["questions"]) == STORED
    assert all(list(report["values"]) == STORED for report in api.read("/reports")["reports"])
    assert {entry["question"] for entry in api.read("/codebook")["columns"]} == {None, *STORED}
    header = api.get("/reports", format="csv").text.split()[0].split(",")
    assert {name.split("_")[0] for name in header[2:]} == set(STORED)
    rows = api.get("/estimates", format="csv", by="school").text.splitlines()[1:]
    assert {row.split(",")[0] for row in rows} == set(STORED)
    for path in ("/reports", "/estimates"):
        assert api.get(path, format="xlsx").status_code == 200


@pytest.mark.parametrize(
    "path",
    [
        "estimates?by=hit",
        "breakdown?question=hit&by=school",
        "breakdown?question=harmed&by=hit",
        "association?first=harmed&second=hit",
        "regression?question=hit&predictors=school",
        "regression?question=harmed&predictors=hit",
    ],
)
def test_results_of_an_unstored_question_are_refused(api, answered, path):
    assert_refused(api.http.get(api.path(f"/{path}")), 422, "not stored")


def test_only_the_combined_question_can_be_released(api, answered):
    assert_refused(api.release("hit"), 422, "not stored")
    assert_refused(api.release("harmed", by="hit"), 422, "not stored")
    assert api.read("/budget")["levels"][1]["spent"] == 0
    assert api.release("harmed").status_code == 201


@pytest.mark.slow
def test_wherever_a_result_is_shown_it_is_called_a_lower_bound(api, answered, organiser):
    api.release("harmed")
    said = (
        "“Yes” to “Were you hit?”, or “Threats / Insults” to “Which of these happened?”, and "
        "otherwise no. A question that somebody skipped or was not asked counts as no, so the "
        "share of yes is a lower bound."
    )
    pages = ["/questions/harmed", "/report", "/compare?question=harmed&by=school"]
    pages += ["/compare?show=association&first=harmed&second=low"]
    for path in [*(f"/admin/s/campus{page}" for page in pages), "/s/campus/results"]:
        assert said in organiser.visit(path).text, path
    assert said in api.get("/codebook", format="csv").text
    links = organiser.visit("/admin/s/campus").page.select(".overview th a")
    headings = [organiser.visit(own["href"]).page.select_one("h2 bdi").text for own in links]
    assert [heading[0] for heading in headings] == list("34789")


def test_comparison_warns_of_a_source_that_counts_in_both(answered, organiser):
    path = "/admin/s/campus/compare?show=association&first=mood&second="
    assert "The same answer counts in both" in organiser.visit(f"{path}low").text
    assert "The same answer counts in both" not in organiser.visit(f"{path}harmed").text


def is_withheld(api, name):
    found = api.read("/estimates")["questions"][name]
    return (found.get("mean") or found["shares"][0])["estimate"] is None


def close_with(api, store, questions, people):
    """Close a sealed survey, with so many people for each level and set of outcomes."""
    api.open(STAFF, *questions, sealed=True)
    store_reports(store, "campus", people)
    api.post("/close")


@pytest.mark.parametrize(("staff", "withheld"), [(19, True), (20, False)])
def test_seal_withholds_what_is_combined_from_a_few_peoples_answers(api, store, staff, withheld):
    people = {(1, 0, 0, 0): staff, (1, 1, 1, 2): 100}
    close_with(api, store, [HIT | IF_STAFF, OF_HIT, TOLD], people)
    assert (is_withheld(api, "harmed"), is_withheld(api, "told")) == (withheld, withheld)
    pair = api.get("/association", first="harmed", second="told")
    assert pair.status_code == (409 if withheld else 200)


@pytest.mark.parametrize(("staff", "withheld"), [(19, True), (20, False)])
def test_seal_keeps_a_plain_score_from_giving_a_withheld_source_away(api, store, staff, withheld):
    """Otherwise the score's mean, less that of its first source, is the mean of the second."""
    people = {(1, 0, 1, 2, 300): staff, (1, 1, 1, 3, 100): 100}
    close_with(api, store, plain(SAD, TIRED | IF_STAFF, MOOD), people)
    assert [is_withheld(api, name) for name in ("sad", "tired", "mood")] == [
        False,
        withheld,
        withheld,
    ]


@pytest.mark.parametrize(("staff", "withheld"), [(19, True), (20, False)])
def test_seal_follows_a_plain_answer_through_a_combined_one(api, store, staff, withheld):
    people = {(1, 0, 0, 0): staff, (1, 1, 1, 2): 100}
    close_with(api, store, [HARMED | {"of": [IF_STAFF["show_if"]]}, TOLD], people)
    assert is_withheld(api, "told") == withheld


def test_seal_shows_a_randomized_answer_that_has_a_source_asked_of_everybody(api, store):
    either = HARMED | {"of": [when("hit"), when("sad", "Always")]}
    close_with(api, store, [HIT | IF_STAFF, SAD, either], {(1, 0, 0): 3, (1, 1, 1): 100})
    assert not is_withheld(api, "harmed")


def test_seal_counts_those_asked_a_source_in_each_subgroup_and_group_of_levels(api, store):
    school = SCHOOL | {"options": ["few", "some", "many"]}
    staff = {(0, 0): 3, (3, 1): 30, (3, 2): 40}
    people = {(level, 0, n, y, y): k for (level, n), k in staff.items() for y in (0, 1)}
    people |= {(level, 1, n, 2, 1): 60 for level, n in staff}
    close_with(api, store, [school, *plain(HIT | IF_STAFF, OF_HIT)], people)
    found = api.read("/estimates", by="school")["questions"]["harmed"]
    assert [part["shares"][0]["estimate"] for part in found["by"]] == [None, None, 40 / 140]
    assert [group["shares"][0]["estimate"] for group in found["groups"]] == [None, None]
    fit = api.get("/regression", question="harmed", predictors="school")
    assert "school=some" not in fit.text and "school=many" not in fit.text


def test_seal_withholds_a_combined_subgroup_that_differs_from_its_source_by_a_few(api, store):
    either = HARMED | {"of": [when("staff"), when("hit")]}
    people = {(1, 0, 0, 0, 0): 30, (1, 0, 1, 0, 0): 30, (1, 1, 0, 0, 0): 3, (1, 1, 1, 1, 0): 50}
    close_with(api, store, [*plain(HIT, either), COPIED], people)
    split = api.read("/breakdown", question="copied", by="harmed")["subgroups"]
    assert [part["responses"] for part in split] == [None, None]

"""A sealed survey that names its smallest group gives nothing about fewer people."""

import pytest

from dpsurvey.model.survey import Survey
from dpsurvey.service.planning import advice, designs, switching
from dpsurvey.service.surveys import definitions
from tests.support.api import (
    CAUGHT,
    COPIED,
    NEARLY_PLAIN,
    SCHOOL,
    assert_refused,
    definition,
    store_reports,
)
from tests.support.studies import AGE, YEAR

CHEATED = COPIED | {"id": "cheated"}
FOUR_SCHOOLS = SCHOOL | {"options": ["a", "b", "c", "d"]}


def close(api, store, questions, counts, **settings):
    api.open(*questions, **{"sealed": True} | settings)
    store_reports(store, "campus", counts)
    api.post("/close")


def numbers(found):
    """Collect every estimate, interval end and p-value, wherever it is in a reply."""
    if isinstance(found, list):
        return [number for part in found for number in numbers(part)]
    if not isinstance(found, dict):
        return []
    names = ("estimate", "se", "low", "high", "p", "levels_agree_p")
    own = [found[name] for name in names if found.get(name) is not None]
    return own + numbers(list(found.values()))


def close_with(api, store, people, **settings):
    counts = {(1, 0, 0, 0, 2100): people - people // 2, (1, 1, 1, 0, 2100): people // 2}
    close(api, store, [COPIED, CHEATED, SCHOOL, AGE], counts, **settings)


@pytest.mark.parametrize("wrong", [4, 101, 0, 7.5, "10", True])
def test_smallest_group_is_a_whole_number_from_5_to_100(api, wrong):
    assert_refused(api.create(definition(smallest_group=wrong)), 422, "smallest_group")


def test_a_definition_has_the_field_only_if_it_was_given(api):
    assert "smallest_group" not in api.draft(sealed=True)
    assert api.draft(slug="other", sealed=True, smallest_group=5)["smallest_group"] == 5


@pytest.mark.parametrize("people", [1, 29])
def test_a_survey_that_is_too_small_gives_nothing_by_any_route(api, store, organiser, people):
    close_with(api, store, people, smallest_group=30)
    found = api.read("/estimates", by="school")
    assert found["responses"] == people and not numbers(found)
    split = api.read("/breakdown", question="age", by="school")
    assert not numbers(split)
    # An empty subgroup is withheld too, or the other would be known to hold everybody.
    assert [(s["responses"], s["withheld"]) for s in split["subgroups"]] == [(None, True)] * 2
    assert "37" not in api.get("/estimates", by="school", format="csv").text
    for refused in (
        api.get("/association", first="copied", second="cheated"),
        api.get("/regression", question="copied", predictors="school"),
        api.release(),
        api.release("age", "mean"),
        api.post("/releases/joint", {"share": 0.5}),
        api.post("/releases/joint/preview", {"share": 0.5}),
    ):
        assert_refused(refused, 409, f"fewer than 30 people, and only {people} answered")
    assert {level["spent"] for level in api.read("/budget")["levels"]} == {0}
    for page in ("", "/compare?question=age&by=school", "/report?by=school", "/publish"):
        text = organiser.visit(f"/admin/s/campus{page}").text
        assert f"no results about fewer than 30 people. Only {people} answered" in text


@pytest.mark.parametrize(
    ("people", "settings"),
    [(30, {"smallest_group": 30}), (2, {}), (2, {"smallest_group": 30, "sealed": False})],
)
def test_a_survey_is_shown_if_large_enough_or_without_field_or_seal(api, store, people, settings):
    close_with(api, store, people, **settings)
    assert api.read("/estimates")["questions"]["age"]["mean"]["estimate"] == pytest.approx(37)
    assert api.get("/association", first="copied", second="cheated").status_code == 200
    assert api.release().status_code == 201


@pytest.mark.parametrize(
    ("smallest", "shown"), [(5, "abcd"), (None, "cd"), (35, "cd"), (41, "d"), (100, "")]
)
@pytest.mark.slow
def test_subgroups_are_held_to_the_smallest_group(api, store, organiser, smallest, shown):
    # At 41, a and b together are still too few, so c goes with them.
    sizes = {0: 6, 1: 32, 2: 42, 3: 90}
    counts = {(1, y, school): n // 2 for school, n in sizes.items() for y in (0, 1)}
    close(api, store, [COPIED, FOUR_SCHOOLS], counts, smallest_group=smallest)
    found = api.read("/breakdown", question="copied", by="school")["subgroups"]
    assert "".join(part["value"] for part in found if numbers(part)) == shown
    fit = api.get("/regression", question="copied", predictors="school")
    if shown[1:]:
        assert fit.json()["responses"] == sum(sizes["abcd".index(name)] for name in shown)
    else:
        assert fit.status_code == 422
    text = organiser.visit("/admin/s/campus/compare?question=copied&by=school").text
    assert (f"for under {smallest or 20} people" in text) == (shown != "abcd")


@pytest.mark.parametrize(("smallest", "withheld"), [(55, [False] * 3), (60, [True, True, False])])
def test_groups_of_levels_are_held_to_it_too(api, store, organiser, smallest, withheld):
    counts = {(0, 0): 55, (2, 1): 70, (3, 0): 80}
    close(api, store, [COPIED], counts, smallest_group=smallest)
    groups = api.read("/estimates")["questions"]["copied"]["groups"]
    assert [not numbers(group) for group in groups] == withheld
    assert organiser.visit("/admin/s/campus/questions/copied").text.count("under 60 people") == sum(
        withheld
    )


def test_the_test_that_levels_agree_leaves_out_a_level_that_few_chose(api, store):
    counts = {(0, 0): 4, (2, 0): 30, (2, 1): 30, (3, 0): 30, (3, 1): 30}
    close(api, store, [SCHOOL], counts, smallest_group=5)
    assert api.read("/estimates")["questions"]["school"]["levels_agree_p"] == pytest.approx(1)


@pytest.mark.parametrize(("answered", "is_shown"), [(9, False), (10, True)])
def test_a_plain_question_that_few_answered_is_withheld(api, store, answered, is_shown):
    counts = {(1, 0, 0): answered, (1, 3, 0): 40, (1, 3, 1): 40}
    close(api, store, [YEAR, SCHOOL], counts, smallest_group=10)
    assert bool(numbers(api.read("/estimates", by="school")["questions"]["year"])) == is_shown
    # The options that nobody chose would show what the few chose.
    by_year = api.read("/breakdown", question="school", by="year")["subgroups"]
    assert [part["responses"] for part in by_year] == ([10, 0, 0, 80] if is_shown else [None] * 4)


@pytest.mark.parametrize(("smallest", "named"), [(5, "abcd"), (None, "bcd"), (60, "cd")])
def test_releases_leave_out_subgroups_by_the_same_number(api, store, smallest, named):
    # Every size is 7 or more from each limit, and the noise on a size has a scale under 0.2.
    counts = {(0, 0, school): n for school, n in enumerate([12, 50, 90, 120])}
    close(api, store, [COPIED, FOUR_SCHOOLS], counts, smallest_group=smallest, levels=NEARLY_PLAIN)
    single = api.release(share=0.3, by="school").json()
    assert "".join(part["value"] for part in single["by"] if part["responses"]) == named
    asked = {"share": 0.3, "questions": ["copied"], "by": ["school"]}
    joint = api.post("/releases/joint", asked).json()["releases"][-1]
    # A joint release shows everybody, so it withholds b with a, which alone would be too few.
    expected = named if smallest == 5 else "cd"
    assert "".join(part["value"] for part in joint["by"] if part["responses"]) == expected
    options = {"by": "school", "threshold": 0.2, "max_hits": 4}
    above = api.release(mechanism="above_threshold", share=0.4, **options).json()["above"]
    assert "".join(above) == named
    page = api.public.get("/s/campus/results").text
    assert (f"seem to have under {smallest or 20} people, or" in page) == (named != "abcd")


def test_the_builder_sets_it_and_keeps_what_was_stored(api, organiser):
    api.draft()
    builder = organiser.builder().save(sealed=True, smallest_group="3")
    assert builder.faults == {("privacy", "smallest_group"): "This must be at least 5."}
    builder.save(smallest_group="20")
    assert api.read()["smallest_group"] == 20
    builder.save(smallest_group="")
    organiser.builder().save(title="Renamed")
    assert api.read()["sealed"] and "smallest_group" not in api.read()


def test_sealed_starters_and_designs_name_a_smallest_group():
    assert {own.smallest_group for own in definitions.starters().values() if own.sealed} == {20}
    survey = Survey.parse(definition(plan={"people": 900, "rarest": 0.1}))
    made = designs.designed(survey, survey.plan, "fixed")
    assert "Withholds any result about fewer than 20 people." in switching.changes(survey, made)
    assert designs.designed(made.changed(smallest_group=8), made.plan, "plain").smallest_group == 8


@pytest.mark.parametrize(
    ("plan", "warned"),
    [
        ({"people": 49}, True),
        ({"people": 50}, False),
        ({"people": 900, "smallest_group": 40}, True),
    ],
)
def test_the_planner_warns_of_results_that_would_be_withheld(plan, warned):
    survey = Survey.parse(definition(sealed=True, smallest_group=50, plan=plan))
    assert ("fewer than 50 people" in str(advice.review(survey).concerns)) == warned


@pytest.mark.parametrize("has_follow_up", [True, False])
def test_pages_say_that_a_randomized_follow_up_is_not_held_to_it(api, organiser, has_follow_up):
    api.open(COPIED, CAUGHT if has_follow_up else CHEATED, sealed=True, smallest_group=5)
    said = ["fewer people answer may still get results" in organiser.visit("/s/campus").text]
    for _ in range(5):
        api.respond({"copied": "no"} | ({} if has_follow_up else {"cheated": "no"}))
    api.post("/close")
    said += [
        "has estimates even if few answered it" in organiser.visit("/admin/s/campus/ethics").text,
        "where plain answers show that they are" in organiser.visit("/admin/s/campus/report").text,
    ]
    assert said == [has_follow_up] * 3
    assert all(map(numbers, api.read("/estimates")["questions"].values()))


@pytest.mark.parametrize(("passed_over", "status"), [(0, 200), (1, 409), (9, 409), (10, 200)])
def test_an_association_does_not_show_the_few_who_got_one_question(api, store, passed_over, status):
    follow_up = CAUGHT | {"show_if": {"question": "school", "answers": ["arts"]}}
    counts = {(1, 0, 0, 0): 40, (1, 0, 1, 1): 40, (1, 1, 0, 2): passed_over}
    close(api, store, [SCHOOL, COPIED, follow_up], counts, smallest_group=10)
    for first, second in (("copied", "caught"), ("caught", "copied")):
        assert api.get("/association", first=first, second=second).status_code == status

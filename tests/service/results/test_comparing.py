import math

import numpy as np
import pytest
from scipy import stats

import dpsurvey
from dpsurvey.service.results import scan
from tests.support.api import (
    CAUGHT,
    COPIED,
    DRINKS,
    EPSILONS,
    HOURS,
    SCHOOL,
    USED,
    assert_refused,
    store_reports,
)
from tests.support.studies import AGE, QUESTIONS, open_study

LIED = COPIED | {"id": "lied"}
TWO_SCHOOLS = {(1, 0, 0): 350, (1, 1, 0): 650, (1, 0, 1): 500, (1, 1, 1): 500}


@pytest.fixture(autouse=True)
def _many_blocks(monkeypatch):
    monkeypatch.setattr(scan, "_BLOCK_CELLS", 1000)


def test_difference_worked_by_hand(api, store, organiser):
    api.open(COPIED, SCHOOL)
    store_reports(store, "campus", TWO_SCHOOLS)
    found = api.read("/breakdown", question="copied", by="school")
    (gap,) = found["differences"]
    assert (gap["first"], gap["second"], gap["value"]) == ("science", "arts", "yes")
    assert gap["estimate"] == pytest.approx(0.5 - 0.2)
    assert gap["se"] == pytest.approx(2 * math.sqrt((0.35 * 0.65 + 0.25) / 999))
    assert found["p"] == gap["p"] < 1e-9
    text = organiser.visit("/admin/s/campus/compare?question=copied&by=school").text
    assert "Some subgroups differ" in text and "Science minus Arts and Letters" in text


def test_page_gives_the_seal_as_the_reason_where_it_withholds_a_large_subgroup(
    api, store, organiser
):
    api.open(COPIED, SCHOOL, sealed=True)
    store_reports(store, "campus", {(1, 0, 0): 200, (1, 1, 1): 5})
    api.post("/close")
    text = organiser.visit("/admin/s/campus/compare?question=copied&by=school").text
    assert "because the seal withholds" in text and "enough people" not in text
    assert "a large subgroup can be withheld along with a small one" in text


def test_page_says_when_subgroups_cannot_be_told_apart(api, store, organiser):
    api.open(COPIED, SCHOOL)
    store_reports(store, "campus", {(1, 0, 0): 35, (1, 1, 0): 65, (1, 0, 1): 40, (1, 1, 1): 60})
    text = organiser.visit("/admin/s/campus/compare?question=copied&by=school").text
    assert "These subgroups cannot be told apart" in text


def test_the_options_of_a_multi_choice_are_one_family_of_comparisons(api, store):
    counts = {(1, 0, 0): 35, (1, 1, 0): 65, (1, 0, 1): 50, (1, 1, 1): 50}
    api.open(COPIED, SCHOOL)
    store_reports(store, "campus", counts)
    alone = api.read("/breakdown", question="copied", by="school")["p"]
    api.open(USED, SCHOOL, slug="boxes")
    store_reports(store, "boxes", {(1, y, y, group): n for (_, y, group), n in counts.items()})
    found = api.read("/breakdown", question="used", by="school")["differences"]
    assert [d["value"] for d in found] == ["Notes", "Phone"]
    assert [d["p"] for d in found] == pytest.approx([2 * alone] * 2)


def test_plain_numbers_are_tested_as_the_more_cautious_of_welch_and_student_would(api, store):
    rows = open_study(api, store, 120)
    ages = [16 + rows[(rows[:, 7] == n) & (rows[:, 9] <= 4400), 9] / 100 for n in (1, 0)]
    welch = stats.ttest_ind(*ages, equal_var=False)
    (gap,) = api.read("/breakdown", question="age", by="school")["differences"]
    assert gap["p"] == pytest.approx(max(welch.pvalue, stats.ttest_ind(*ages).pvalue))
    low, high = welch.confidence_interval()
    assert low - 1.5 < gap["low"] < low < high < gap["high"] < high + 1.5


@pytest.mark.parametrize("silence", [{"optional": True}, {"show_if": CAUGHT["show_if"]}])
def test_subgroups_are_compared_among_those_who_were_asked_and_answered(
    api, store, organiser, silence
):
    api.open(COPIED, LIED | silence, SCHOOL)
    # A quarter say yes in each school, of whom 80% and 40% answer. A share s reads as 0.2 + 0.4 s.
    reports = [(280, 440, 280), (240, 320, 440)]
    cells = {(1, 0, y, n): 3 * own[y] for n, own in enumerate(reports) for y in range(3)}
    store_reports(store, "campus", cells)
    found = api.read("/breakdown", question="lied", by="school")
    (gap,) = found["differences"]
    assert (found["among"], gap["value"]) == ("answered", "yes")
    assert (gap["estimate"], found["p"]) == pytest.approx((0, 1), abs=1e-9)
    assert api.read("/breakdown", question="copied", by="school")["among"] == "everybody"
    base = "among those who were asked and answered"
    text = organiser.visit("/admin/s/campus/compare?question=lied&by=school").text
    assert f"These subgroups cannot be told apart, {base}" in text
    assert base in api.get("/breakdown", question="lied", by="school", format="csv").text


def test_gaps_that_are_picked_out_for_being_clear_are_named_without_an_interval(
    api, store, organiser
):
    api.open(COPIED, SCHOOL | {"options": list("ABCDE")})
    cells = {(1, y, n): 160 - 120 * y if n == 0 else 100 for n in range(5) for y in (0, 1)}
    store_reports(store, "campus", cells)
    page = organiser.visit("/admin/s/campus/compare?question=copied&by=school").text
    report = organiser.visit("/admin/s/campus/report?by=school").text
    assert all("“Yes” is more common in A than in B" in text for text in (page, report))
    assert "All 10 comparisons" in page and "Gaps, in percentage points" not in report


def test_randomized_numbers_differ_in_their_own_unit(api, store):
    api.open(HOURS, SCHOOL)
    store_reports(store, "campus", TWO_SCHOOLS)
    (gap,) = api.read("/breakdown", question="hours", by="school")["differences"]
    assert gap["estimate"] == pytest.approx(40 * 0.3) and "value" not in gap
    # With a skip, a share s is reported as 0.2 + 0.4 s: 0.1 of 0.5 who answer, and 0.4 of 0.8.
    api.open(HOURS | {"optional": True}, SCHOOL, slug="skips")
    counts = {(0, 0): 120, (1, 0): 180, (2, 0): 200, (0, 1): 180, (1, 1): 180, (2, 1): 140}
    store_reports(store, "skips", {(1, *cell): n for cell, n in counts.items()})
    (gap,) = api.read("/breakdown", question="hours", by="school")["differences"]
    assert gap["low"] < gap["estimate"] == pytest.approx(40 * (0.5 - 0.2))


def test_association_worked_by_hand(api, store):
    api.open(COPIED, LIED)
    store_reports(store, "campus", {(1, 0, 0): 280, (1, 0, 1): 220, (1, 1, 0): 220, (1, 1, 1): 280})
    found = api.read("/association", first="copied", second="lied")
    both = found["pairs"][0]
    assert (both["first"], both["second"], found["responses"]) == ("yes", "yes", 1000)
    # The reports' correlation is 0.12, and the noise in each halves it.
    assert both["correlation"]["estimate"] == pytest.approx(0.48)
    assert both["joint"]["estimate"] == pytest.approx(0.25 + 0.48 / 4)
    table = [[280, 220], [220, 280]]
    assert found["p"] == pytest.approx(stats.chi2_contingency(table, correction=False).pvalue)


def test_regression_worked_by_hand(api, store):
    api.open(COPIED, SCHOOL)
    store_reports(store, "campus", TWO_SCHOOLS)
    found = api.read("/regression", question="copied", predictors="school")
    assert [term["name"] for term in found["terms"]] == ["intercept", "school=science"]
    assert [t["odds_ratio"]["estimate"] for t in found["terms"]] == pytest.approx([0.25, 4])
    turned = {"question": "copied", "predictors": "school", "reference": "school=science"}
    assert api.read("/regression", **turned)["terms"][1]["estimate"] == pytest.approx(-math.log(4))


def test_odds_of_an_option_are_among_those_who_answered(api, store):
    api.open(DRINKS, SCHOOL)
    # At ln 3 with four outcomes a share s is reported as (1 + 2 s) / 6.
    shares = [(0.3, 0.3, 0.2, 0.2), (0.1, 0.1, 0.4, 0.4)]
    counts = {
        (1, v, group): round(100 * (1 + 2 * share))
        for group, own in enumerate(shares)
        for v, share in enumerate(own)
    }
    store_reports(store, "campus", counts)
    found = api.read("/regression", question="drinks", value="Weekly", predictors="school")
    assert found["responses"] == 1200
    assert [t["odds_ratio"]["estimate"] for t in found["terms"]] == pytest.approx([1 / 3, 6])


def test_regression_agrees_with_the_python_api_and_counts_who_is_left_out(api, store):
    rows = open_study(api, store, 800)
    found = api.read("/regression", question="copied", predictors="year,age")
    design = dpsurvey.design(epsilon=np.array(list(EPSILONS.values()))[rows[:, 0]])
    predictors = {
        "year": [["First", "Second", "Third", None][n] for n in rows[:, 8]],
        "age": np.where(rows[:, 9] > 4400, np.nan, 16 + rows[:, 9] / 100),
    }
    fit = dpsurvey.regress(1 - rows[:, 1], design, predictors)
    assert 0 < found["missing"] == fit.missing
    for name in ("estimate", "se", "low", "high", "p"):
        expected = [getattr(term, name) for term in fit.terms]
        assert [term[name] for term in found["terms"]] == pytest.approx(expected, rel=1e-3)


def test_separation_gets_a_message_and_no_number(api, store, organiser):
    api.open(COPIED, SCHOOL)
    store_reports(store, "campus", {(1, 0, 0): 10, (1, 1, 0): 90, (1, 0, 1): 50, (1, 1, 1): 50})
    assert_refused(
        api.get("/regression", question="copied", predictors="school"), 422, "separation"
    )
    organiser.visit("/admin/s/campus/compare?show=regression&answer=copied=yes&predictors=school")
    assert "no finite odds ratio" in organiser.text and "Odds ratios" not in organiser.text


def test_an_end_that_the_data_do_not_limit_is_null(api, store, organiser):
    api.open(COPIED, SCHOOL)
    store_reports(store, "campus", {(1, 0, 0): 28, (1, 1, 0): 72, (1, 0, 1): 50, (1, 1, 1): 50})
    baseline, science = api.read("/regression", question="copied", predictors="school")["terms"]
    assert (baseline["low"], baseline["odds_ratio"]["low"]) == (None, 0)
    assert science["high"] is science["odds_ratio"]["high"] is None
    organiser.visit("/admin/s/campus/compare?show=regression&answer=copied=yes&predictors=school")
    assert "to no limit" in organiser.text


@pytest.mark.parametrize("people", [0, 1, 12, 300])
@pytest.mark.slow
def test_every_comparison_of_every_type_gives_a_page(api, store, organiser, people):
    open_study(api, store, people)
    ids = [question["id"] for question in QUESTIONS]
    for path in [
        *(f"compare?question={name}&by=year" for name in ids if name != "year"),
        *(f"compare?show=association&first=used&second={n}" for n in ("caught", "drinks", "hours")),
        *("compare?show=regression", "export", "report", "report?by=year"),
        *(
            "export/estimates?format=csv&by=year",
            "export/breakdown?format=csv&question=age&by=year",
        ),
        "export/association?format=xlsx&first=copied&second=hours",
    ]:
        assert organiser.visit(f"/admin/s/campus/{path}").status == 200, path


@pytest.mark.parametrize(
    ("path", "field"),
    [
        ("breakdown?by=school", "question"),
        ("breakdown?question=copied&by=age", "by"),
        ("breakdown?question=school&by=school", "by"),
        ("association?first=copied&second=school", "second"),
        ("association?first=copied&second=copied", "second"),
        ("regression?question=copied", "predictors"),
        ("regression?question=copied&predictors=drinks", "predictors"),
        ("regression?question=school&value=arts&predictors=school", "predictors"),
        ("regression?question=drinks&predictors=school", "value"),
        ("regression?question=age&predictors=school", "question"),
        ("regression?question=copied&predictors=school&reference=school=law", "reference"),
        ("regression?question=copied&predictors=age&reference=age=3", "reference"),
        ("regression?question=copied&predictors=school", "no row"),
        ("estimates?format=pdf", "format"),
    ],
)
@pytest.mark.slow
def test_bad_request_names_its_field(api, path, field):
    api.open(COPIED, DRINKS, SCHOOL, AGE)
    assert_refused(api.http.get(api.path(f"/{path}")), 422, field)

from dataclasses import astuple

import numpy as np
import pytest

import dpsurvey

DIRECT, WARNER = dpsurvey.design("direct"), dpsurvey.design("warner", p=0.8)
REPORTS, SCHOOL = [1, 0, 1, 0], ["arts", "arts", "law", "law"]
COUNTS = [30, 70, 60, 40]
TOTALS = {"school": {"arts": 3, "law": 1}}


def test_weighted_result_has_its_cost_and_the_unweighted_shares():
    found = dpsurvey.estimate([1, 0, 0, 1, 1, None], DIRECT, weights=[4, 1, 1, 0, None, 1])
    assert (found.responses, found.missing) == (3, 3)
    assert found.shares[1].estimate == pytest.approx(4 / 6)
    assert found.unweighted.shares[1].estimate == pytest.approx(1 / 3)
    assert (found.design_effect, found.effective_size) == pytest.approx((3 * 18 / 36, 2))
    assert found.pooled is found.levels_agree_p is None


@pytest.mark.parametrize("weight", [1e-200, 1, 1e200])
def test_equal_weights_of_any_size_change_nothing(weight):
    plain = dpsurvey.estimate(REPORTS, WARNER, counts=COUNTS)
    found = dpsurvey.estimate(REPORTS, WARNER, counts=COUNTS, weights=[weight] * 4)
    assert astuple(found.shares[1]) == pytest.approx(astuple(plain.shares[1]))
    assert (plain.design_effect, plain.effective_size, plain.unweighted) == (1, 200, None)


def test_counts_stand_for_so_many_people_of_that_weight():
    def figures(reports, school, counts):
        raked = dpsurvey.rake({"school": school}, TOTALS, counts=counts)
        whole = dpsurvey.estimate(reports, WARNER, counts=counts, weights=raked)
        fit = dpsurvey.regress(reports, WARNER, {"school": school}, counts=counts, weights=raked)
        return [*astuple(whole.shares[1]), *astuple(fit.terms[1])[1:]]

    one_each = figures(np.repeat(REPORTS, COUNTS), np.repeat(SCHOOL, COUNTS), None)
    assert figures(REPORTS, SCHOOL, COUNTS) == pytest.approx(one_each, rel=1e-4)


def test_where_is_the_same_as_leaving_the_rows_out():
    reports, school = [*REPORTS, 1, None], [*SCHOOL, "music", "law"]
    chosen = {"counts": [*COUNTS, 50, 50], "where": [True, True, 1, 1, None, False]}
    for function, more, fewer in [
        (dpsurvey.estimate, (), ()),
        (dpsurvey.compare, (school,), (SCHOOL,)),
        (dpsurvey.regress, ({"school": school},), ({"school": SCHOOL},)),
    ]:
        expected = function(REPORTS, WARNER, *fewer, counts=COUNTS)
        assert function(reports, WARNER, *more, **chosen) == expected
    found = dpsurvey.associate(reports, WARNER, [1, 1, 0, 0, 1, 1], WARNER, **chosen)
    assert found == dpsurvey.associate(REPORTS, WARNER, [1, 1, 0, 0], WARNER, counts=COUNTS)


def test_subgroup_is_tested_by_its_effective_size_and_may_be_empty():
    reports, by = [1, 0] * 20 + [1], ["a"] * 20 + ["b"] * 20 + ["c"]
    found = dpsurvey.compare(reports, DIRECT, by, weights=[1] * 39 + [19, 0])
    assert found.effective_size == pytest.approx([20, 38**2 / (19 + 19**2), 0])
    assert found.shares[2] is found.p is None
    assert found.unweighted.p == 1


def test_every_outcome_of_a_longer_list_is_weighted_and_compared():
    design = dpsurvey.design(epsilon=10, outcomes=3)
    found = dpsurvey.compare([0, 1, 2] * 2, design, list("aaabbb"), weights=[1, 2, 5, 2, 1, 1])
    gaps = [d.difference.estimate for d in found.differences]
    assert gaps == pytest.approx([2 / 4 - 1 / 8, 1 / 4 - 2 / 8, 1 / 4 - 5 / 8], abs=1e-3)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"weights": [1, 1, -2, 1]}, "weights: .* index 2 is -2"),
        ({"weights": [1, 1, np.inf, 1]}, "weights: must be finite"),
        ({"weights": [1, 1, 1e-99, 1]}, "weights: the largest"),
        ({"weights": [0, 0, None, 0]}, "weights: no row"),
        ({"weights": SCHOOL}, "weights: must hold numbers"),
        ({"weights": [1]}, "weights: has 1 rows"),
        ({"where": [0, 1, 2, 3]}, "where: must be True or False"),
        ({"where": SCHOOL}, "where: must be True or False"),
        ({"where": [False] * 4}, "where: is true for no row"),
        ({"weights": dpsurvey.rake({"school": SCHOOL}, TOTALS, counts=COUNTS)}, "counts: .* rake"),
    ],
)
def test_bad_weights_and_masks_are_refused(options, words):
    with pytest.raises(dpsurvey.InvalidInput, match=words):
        dpsurvey.estimate(REPORTS, WARNER, **options)


def test_raking_keeps_the_share_of_those_with_no_value_and_ignores_rows_left_out():
    columns = {"school": [*SCHOOL, None, "music"]}
    raked = dpsurvey.rake(columns, TOTALS, where=[True] * 5 + [False])
    assert np.asarray(raked) == pytest.approx([1.5, 1.5, 0.5, 0.5, 1, 0])
    found = dpsurvey.estimate([1, 1, 0, None, 0, 1], DIRECT, weights=raked)
    assert (found.shares[1].estimate, found.missing) == (pytest.approx(3 / 4.5), 2)


@pytest.mark.parametrize(
    ("totals", "code"),
    [
        ({"school": {"arts": 3, "law": 1, "music": 1}}, "empty_category"),
        ({"school": {"arts": 3, "law": 0}}, "no_total"),
        (TOTALS | {"twin": {"arts": 3, "law": 2}}, "totals_disagree"),
        (TOTALS | {"twin": {"arts": 1, "law": 3}}, "no_convergence"),
        ({"school": {"arts": 3, "law": -1}}, "invalid"),
        ({"school": {"arts": 3, "law": "1"}}, "invalid"),
        ({"school": [3, 1]}, "invalid"),
        ({"year": {1: 4}}, "invalid"),
        (TOTALS | {"short": {1: 4}}, "invalid"),
        ({}, "invalid"),
    ],
)
def test_totals_that_cannot_be_met_give_a_message_and_no_weights(totals, code):
    with pytest.raises(dpsurvey.InvalidInput) as caught:
        dpsurvey.rake({"school": SCHOOL, "twin": SCHOOL, "short": [1]}, totals)
    assert caught.value.problems[0].code == code


@pytest.mark.parametrize("trim", [1, np.nan, "3"])
def test_trim_that_leaves_no_room_is_refused(trim):
    with pytest.raises(dpsurvey.InvalidInput, match="trim"):
        dpsurvey.rake({"school": SCHOOL}, TOTALS, trim=trim)


def test_interval_with_trimmed_weights_still_holds_the_populations_share():
    counts = [600, 400, 1000, 8000]
    trimmed = dpsurvey.rake({"school": SCHOOL}, TOTALS, trim=2, counts=counts)
    found = dpsurvey.estimate(REPORTS, DIRECT, counts=counts, weights=trimmed).shares[1]
    assert found.estimate == pytest.approx(0.2 * 0.6 + 0.8 / 9)
    assert found.estimate - 0.01 < found.low < 0.75 * 0.6 + 0.25 / 9 < found.high < 0.5

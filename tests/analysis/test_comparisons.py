import numpy as np
import pytest
from scipy import stats

from dpsurvey.analysis.association import estimate_association
from dpsurvey.analysis.breakdown import break_down, holm
from dpsurvey.analysis.tally import Design, Tally


def plain(*groups):
    return break_down([Tally.of_epsilons([counts], [None]) for counts in groups])


def test_plain_difference_has_the_agresti_caffo_interval():
    (found,) = plain([30, 70], [90, 110]).differences
    first, second = 91 / 202, 31 / 102
    margin = 1.96 * np.sqrt(first * (1 - first) / 202 + second * (1 - second) / 102)
    assert (found.first, found.second, found.difference.estimate) == (1, 0, pytest.approx(0.15))
    assert found.difference.low == pytest.approx(first - second - margin, abs=5e-4)
    assert found.difference.high == pytest.approx(first - second + margin, abs=5e-4)


def test_holm_matches_a_worked_example():
    adjusted = holm(np.array([0.01, 0.04, np.nan, 0.03, 0.005]))
    assert adjusted == pytest.approx([0.03, 0.06, np.nan, 0.06, 0.02], nan_ok=True)


def test_difference_that_stands_alone_does_not_stand_among_many():
    assert plain([30, 70], [46, 54]).distinct
    assert not plain([30, 70], [46, 54], *[[38, 62]] * 4).distinct


def test_empty_and_tiny_groups_are_shown_but_not_tested():
    found = plain([0, 0], [3, 0], [0, 500])
    assert (found.responses, found.shares[0], found.p) == ([0, 3, 500], None, None)
    assert [d.difference.estimate for d in found.differences] == [-1]


def test_many_groups_are_each_compared_with_the_largest():
    found = plain(*[[20, 20, 20]] * 15, [50, 50, 50])
    assert [d.second for d in found.differences] == [15] * 45


def test_association_under_one_level_is_tested_as_by_pearson():
    table = np.array([[50, 30, 22], [35, 45, 18]])
    found = estimate_association([table], Design.of_epsilons([1], 2), Design.of_epsilons([2], 3))
    assert found.p == pytest.approx(stats.chi2_contingency(table).pvalue)


def test_joint_shares_and_correlation_are_corrected_for_both_noises():
    truth = np.array([[[0.2, 0.05], [0.05, 0.1]], [[0.05, 0.05], [0.1, 0.4]]])
    channels = np.array([[[0.75, 0.25], [0.25, 0.75]], [[0.9, 0.1], [0.1, 0.9]]])
    design = Design.of_epsilons(list(np.log([3, 9])), 2)
    found = estimate_association(1e4 * channels @ truth @ channels, design, design)
    shares = [cell.estimate for row in found.joint for cell in row]
    assert shares == pytest.approx([0.25, 0.1, 0.15, 0.5])
    phi = (0.25 - 0.35 * 0.4) / np.sqrt(0.35 * 0.65 * 0.4 * 0.6)
    assert found.correlation[0][0].estimate == pytest.approx(phi)
    assert found.p < 1e-6


def test_empty_rare_cell_is_no_evidence_of_association():
    design = Design.of_epsilons([None, None], 2)
    assert estimate_association([[[0, 15], [15, 470]]] * 2, design, design).p > 0.2


def test_answer_that_never_varies_has_no_correlation_and_no_test():
    design = Design.of_epsilons([None], 2)
    found = estimate_association([[[0, 0], [15, 25]]], design, design)
    assert (found.p, found.correlation) == (None, [[None, None]] * 2)
    assert found.joint[0][0].high > 0

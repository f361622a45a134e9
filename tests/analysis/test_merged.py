import itertools

import numpy as np
import pytest
from scipy.stats import binom

from dpsurvey.analysis import merged
from dpsurvey.analysis.released import NoisyGroup
from dpsurvey.analysis.released_counts import holders_of_cells, holders_of_groups
from dpsurvey.analysis.tally import Design, Tally

# With four outcomes, these keep an answer with p = 1/2 and 3/4, so q = 1/6 and 1/12.
DESIGN = Design.of_epsilons([np.log(3), np.log(9)], 4)
W, Q = np.array([3, 1.5]), np.array([1 / 6, 1 / 12])
SIZES = np.array([6e5, 4e5])
COUNTS = SIZES[:, None] * (Q[:, None] + np.array([0.1, 0.2, 0.3, 0.4]) / W[:, None])
# Each report adds this to the holders of the first two outcomes.
Z = W[:, None] * (np.array([1, 1, 0, 0]) - 2 * Q[:, None])
SAMPLING = (COUNTS * (Z - 0.3) ** 2).sum()


def test_a_merged_share_is_not_the_sum_of_shares_that_were_brought_into_range():
    # The unbiased shares are -0.2, 0.4, 0.4 and 0.4. In range, the first two add up to a third.
    tally = Tally(np.array([[10.0, 30, 30, 30]]), DESIGN.select([0]))
    assert merged.of_tally(tally, [0, 1], None).estimate == pytest.approx(0.2)


def test_the_interval_of_a_tally_covers_by_exact_enumeration():
    design, people = DESIGN.select([0]), 30
    found = [
        merged.of_tally(Tally(np.array([[hits, 0, people - hits, 0.0]]), design), [0, 1], None)
        for hits in range(people + 1)
    ]
    for truth in np.linspace(0, 1, 21):
        chances = binom.pmf(range(people + 1), people, 2 / 6 + truth / 3)
        assert chances @ [own.low <= truth <= own.high for own in found] > 0.93


def test_groups_give_the_variance_of_their_independent_noises():
    groups = [NoisyGroup([n], W[n] * COUNTS[n], v) for n, v in enumerate([3e6, 1e6])]
    found = merged.of_holders(holders_of_groups(groups, SIZES, DESIGN), [0, 1], None)
    # The number of people is known, so the noise is half that of the set less that of the rest.
    noise = 4 * 0.5**2 * 4e6
    assert found.estimate == pytest.approx(0.3)
    assert found.se == pytest.approx((SAMPLING + noise) ** 0.5 / 1e6, rel=1e-3)


@pytest.mark.parametrize("among", [None, 3])
def test_cells_give_the_variance_of_a_ratio_of_their_weighted_sums(among):
    variances = [4e5, 1e5]
    holders = holders_of_cells(COUNTS, DESIGN, np.array(variances), heavy_tailed=True)
    bottom = W[:, None] * (np.array([1, 1, 1, 0]) - 3 * Q[:, None]) if among else np.ones((2, 4))
    share, people = (0.5, 6e5) if among else (0.3, 1e6)
    variance = sum(
        (COUNTS[cell] + variances[cell[0]]) * (Z[cell] - share * bottom[cell]) ** 2
        for cell in itertools.product(range(2), range(4))
    )
    found = merged.of_holders(holders, [0, 1], among)
    assert found.estimate == pytest.approx(share)
    assert found.se == pytest.approx(variance**0.5 / people, rel=1e-3)

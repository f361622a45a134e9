"""Tests of real, unseeded noise. Each raises a false alarm less than once in a million runs."""

from scipy import stats

# For one cell. No test checks more than a thousand.
FALSE_ALARM = 1e-9


def assert_frequencies(counts, chances):
    """Exact binomial tests that `counts` were drawn with these chances."""
    total = sum(counts)
    for count, chance in zip(counts, chances, strict=True):
        low, high = stats.binom.interval(1 - FALSE_ALARM, total, chance)
        assert low <= count <= high, f"{count} of {total} at a chance of {chance:.4f}"


def assert_randomized(counts, truth, odds):
    """`counts` of each report for one true outcome match p and q at epsilon = ln(odds)."""
    weights = [odds if outcome == truth else 1 for outcome in range(len(counts))]
    assert_frequencies(counts, [weight / sum(weights) for weight in weights])

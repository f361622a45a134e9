"""Checking a case of the benchmark of intervals, with fewer runs."""

from scipy.stats import binom

from benchmarks.intervals.measuring import measure


def assert_covers(trial, case, runs, most=1.0, alarm=0.001, patience=10):
    """Assert that what is shown is consistent with a coverage from 93% to `most`, and return it.

    A trial with real noise cannot be seeded, and needs an `alarm` of one in a million.
    """
    counts = measure(trial, case, runs, patience)
    assert max(count.shown for count in counts.values()) >= runs / 2
    for name, count in counts.items():
        low, high = binom.ppf(alarm, count.shown, 0.93), binom.ppf(1 - alarm, count.shown, most)
        assert low <= count.held <= high, (name, count)
    return counts

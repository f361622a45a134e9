"""The mean of a plain number."""

import math

from scipy.special import stdtrit

from dpsurvey.analysis.tally import Z95, Estimate, Floats


def estimate_mean(values: Floats, counts: Floats) -> Estimate | None:
    """Student's interval for the mean of values from 0 to 1, each given `counts` times."""
    people = float(counts.sum())
    if not people:
        return None
    mean = float(values @ counts) / people
    if values.min() == values.max():
        # No spread was seen, but up to this share of people could still be anywhere.
        unseen = 1 - 0.05 ** (1 / people)
        low, high = mean - unseen * mean, mean + unseen * (1 - mean)
        return Estimate(mean, (high - low) / (2 * Z95), low, high)
    se = math.sqrt(float((values - mean) ** 2 @ counts) / (people - 1) / people)
    margin = float(stdtrit(people - 1, 0.975)) * se
    return Estimate(mean, se, max(mean - margin, 0), min(mean + margin, 1))

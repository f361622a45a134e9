"""Calculate the margin of "any of five", combined before randomizing and after it.

Run `python benchmarks/combining.py`. Nothing is simulated: each variance is a sum over every set of
true answers and of reports. Afterwards, the one unbiased estimate from a person's five reports is
1 - (1 - z1)(1 - z2)...(1 - z5), where each z is a report corrected for its randomizing.
"""

import math
from itertools import product

from dpsurvey.model.levels import DEFAULT_LEVELS
from dpsurvey.privacy.randomized_response import keep_rate

PEOPLE, SOURCES = 1500, 5
MIXES = {"The four defaults": (0.25, 0.35, 0.25, 0.15)} | {
    level.label: tuple(float(level is other) for other in DEFAULT_LEVELS)
    for level in DEFAULT_LEVELS
}


def variance(epsilon, items, any_yes):
    """Return the variance of one person's estimate, from so many independent yes/no items."""
    keep, each = keep_rate(epsilon, 2), 1 - (1 - any_yes) ** (1 / items)
    mean = square = 0
    for truths, reports in product(product((0, 1), repeat=items), repeat=2):
        chance = math.prod(
            (each if truth else 1 - each) * (keep if report == truth else 1 - keep)
            for truth, report in zip(truths, reports, strict=True)
        )
        estimate = 1 - math.prod(1 - (report - 1 + keep) / (2 * keep - 1) for report in reports)
        mean, square = mean + chance * estimate, square + chance * estimate**2
    assert math.isclose(mean, any_yes)
    return square - mean**2


def margin(mix, items, any_yes):
    levels = zip(mix, DEFAULT_LEVELS, strict=True)
    mixed = sum(part * variance(level.epsilon, items, any_yes) for part, level in levels)
    return 196 * math.sqrt(mixed / PEOPLE)


if __name__ == "__main__":
    print("| Levels | True share | `any_of` | Five reports | Times narrower |")
    print("|---|---|---|---|---|")
    for (name, mix), any_yes in product(MIXES.items(), (0.05, 0.2)):
        before, after = (margin(mix, items, any_yes) for items in (1, SOURCES))
        print(f"| {name} | {any_yes:.0%} | ±{before:.1f} | ±{after:.1f} | {after / before:.1f} |")

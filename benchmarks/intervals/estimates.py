"""The intervals of the dashboard, which a subgroup, a group of levels and a file get too."""

from collections.abc import Iterator
from itertools import product

import numpy as np

import dpsurvey
from benchmarks.intervals.measuring import Kind, Outcome, holds
from benchmarks.intervals.people import ALIKE, EVERY, NUMBERS, Case, grid
from dpsurvey.analysis import merged
from dpsurvey.analysis.holders import NoisyHolders
from dpsurvey.analysis.leader import leader
from dpsurvey.analysis.means import Sums, estimate_mean
from dpsurvey.analysis.pooled import estimate_pooled, levels_agree_p
from dpsurvey.analysis.shares import estimate_shares

MERGED = (0, 1)


def shares(case: Case, rng: np.random.Generator) -> Iterator[Outcome]:
    while True:
        tally = case.tally(rng)
        yield "Share of everybody", holds(estimate_shares(tally)[0], case.truth[0])
        if case.options > 2:
            found = merged.of_tally(tally, MERGED, None)
            yield "Merged share of everybody", holds(found, case.truth[:2].sum())


def leading(case: Case, rng: np.random.Generator) -> Iterator[Outcome]:
    while True:
        tally = case.tally(rng)
        found = (
            NoisyHolders.of_tally(tally).shares(case.options)
            if case.asked < 1
            else estimate_shares(tally)
        )
        place, top, _ = leader(found) if found else (0, None, False)
        yield "Share of the leading answer", holds(top, case.truth[place] / case.asked)


def other_designs(case: Case, rng: np.random.Generator) -> Iterator[Outcome]:
    """`how` has the chances of a reported yes, given a true yes and given a true no."""
    if_yes, if_no = case.how
    design = dpsurvey.design(p_yes_if_yes=if_yes, p_yes_if_no=if_no)
    while True:
        yes = rng.binomial(case.people, if_no + (if_yes - if_no) * case.share)
        found = dpsurvey.estimate([1, 0], design, counts=[yes, case.people - yes])
        yield "Share from a file, in another design", holds(found.shares[1], case.share)


def answered(case: Case, rng: np.random.Generator) -> Iterator[Outcome]:
    while True:
        tally = case.tally(rng)
        found = NoisyHolders.of_tally(tally).shares(case.options)
        yield "Share of those who answered", holds(found and found[0], case.share)
        if case.options > 2:
            both = merged.of_tally(tally, MERGED, case.options)
            yield (
                "Merged share of those who answered",
                holds(both, sum(case.truth[:2]) / case.asked),
            )


def pooled(case: Case, rng: np.random.Generator) -> Iterator[Outcome]:
    while True:
        found = estimate_pooled(case.tally(rng))[0]
        yield "Pooled share, where the levels are alike", holds(found, case.share)


def sums_of(case: Case, rng: np.random.Generator, people: int) -> Sums:
    """Sum the answers of so many people to the plain number that the case names, in hundredths."""
    positions = (100 * rng.choice(NUMBERS[case.how][1], people)).round()
    return Sums(people, round(positions.sum()), sum(int(n) ** 2 for n in positions.tolist()))


def plain_mean(case: Case, rng: np.random.Generator) -> Iterator[Outcome]:
    top, population = NUMBERS[case.how]
    truth = population.mean() / top
    while True:
        found = estimate_mean(sums_of(case, rng, case.people), 100 * top)
        yield "Mean of a plain number", holds(found, truth)


def levels_agree(case: Case, rng: np.random.Generator) -> Iterator[Outcome]:
    while True:
        p = levels_agree_p(case.tally(rng))
        yield "Like levels are not said to disagree", None if p is None else p >= 0.05


_SHARES = (0, 0.02, 0.1, 0.3, 0.5, 0.9)
_DESIGNS = ((0.9, 0.4), (1, 0.25), (0.3, 0.7), (0.75, 0))
_FEW_ASKED = (0.02, 0.1, 0.2, 0.6)
KINDS = {
    "shares": Kind(shares, grid((3, 10, 30, 100, 2000), _SHARES, EVERY, (2, 7)), 1000),
    "leading": Kind(
        leading,
        [
            Case(people, lead / options, choice, options, asked)
            for people, lead, choice, options, asked in product(
                (30, 300, 3000), (1, 1.3), EVERY[:3], (2, 5, 20), (1, 0.6)
            )
        ],
        400,
    ),
    "designs": Kind(other_designs, grid((5, 30, 300), _SHARES, ["alike"], [2], [1], _DESIGNS), 500),
    "answered": Kind(
        answered,
        grid(
            (30, 100, 1000), (0, 0.25, 0.95), (*EVERY, "those asked strongest"), (2, 5), _FEW_ASKED
        ),
        300,
        patience=30,
    ),
    "pooled": Kind(
        pooled,
        grid((10, 30, 100, 1000), (0.002, 0.02, 0.1, 0.5), ALIKE)
        + grid((30, 300), (0.02, 0.3), ALIKE, [5]),
        400,
    ),
    "means": Kind(
        plain_mean, grid((2, 10, 30, 100, 250, 600), [0], ["plain"], [2], [1], NUMBERS), 1000
    ),
    "levels": Kind(
        levels_agree,
        grid((30, 60, 100, 1000), (0.02, 0.3, 0.5), ("plain", "alike", "slider"), (2, 5)),
        200,
    ),
}

"""The intervals and tests of breakdowns, associations and regressions."""

import itertools
from collections.abc import Iterator

import numpy as np
from scipy.special import expit, logit

from benchmarks.intervals.estimates import MERGED, sums_of
from benchmarks.intervals.measuring import Kind, Outcome, holds
from benchmarks.intervals.people import NUMBERS, USUAL, Case, draw, grid
from dpsurvey.analysis import breakdown
from dpsurvey.analysis.association import estimate_association
from dpsurvey.analysis.breakdown import Difference
from dpsurvey.analysis.predictors import Categorical, NoFit, Numeric
from dpsurvey.analysis.regression import fit_logistic
from dpsurvey.analysis.rows import Rows
from dpsurvey.analysis.tally import Tally


def _compare(case: Case, tallies: list[Tally], merge: bool = False) -> list[Difference]:
    answers = case.options if case.asked < 1 else None
    if merge:
        return breakdown.merged_differences(tallies, MERGED, answers)
    outcomes = [0] if case.options == 2 else range(case.options)
    return breakdown.share_differences(tallies, outcomes, answers)


def _first_holds(differences: list[Difference], truth: float) -> bool | None:
    return holds(differences[0].difference, truth) if differences else None


def _no_alarm(differences: list[Difference]) -> bool | None:
    tested = [d for d in breakdown.with_holm(differences) if d.p is not None]
    return not any(d.distinct for d in tested) if tested else None


def differences(case: Case, rng: np.random.Generator) -> Iterator[Outcome]:
    """Compare with a subgroup whose share, and size as a multiple of this one's, are in `how`."""
    other = case.but(share=case.how[0], people=case.how[1] * case.people)
    whom, gaps = "those who answered" if case.asked < 1 else "everybody", other.truth - case.truth
    while True:
        tallies = [case.tally(rng), other.tally(rng)]
        held = _first_holds(_compare(case, tallies), gaps[0] / case.asked)
        yield f"Difference in a share of {whom}", held
        if case.options > 2:
            held = _first_holds(_compare(case, tallies, merge=True), gaps[:2].sum() / case.asked)
            yield f"Difference in a merged share of {whom}", held


def like_subgroups(case: Case, rng: np.random.Generator) -> Iterator[Outcome]:
    """Compare four subgroups of uneven size, which differ at most in how many are asked."""
    groups = [
        case.but(people=n * case.people, asked=case.asked * part if case.asked < 1 else 1)
        for n, part in ((1, 1), (2, 0.4), (4, 1), (10, 0.2))
    ]
    while True:
        found = _compare(case, [own.tally(rng) for own in groups])
        yield "Like subgroups are not said to differ", _no_alarm(found)


def means(case: Case, rng: np.random.Generator) -> Iterator[Outcome]:
    """Compare a plain number with a subgroup `share` times as large: a like one, and one at 0."""
    top, population = NUMBERS[case.how]
    truth = population.mean() / top
    while True:
        own, like = (sums_of(case, rng, round(n * case.people)) for n in (1, case.share))
        found = breakdown.mean_differences([own, like], 100 * top)
        yield "Like means are not said to differ", _no_alarm(found)
        yield "Difference between plain means", _first_holds(found, 0)
        found = breakdown.mean_differences([type(own)(like.people), own], 100 * top)
        yield "Difference between plain means", _first_holds(found, truth)


def association(case: Case, rng: np.random.Generator) -> Iterator[Outcome]:
    """Associate two questions with the same shares, whose correlation is `how`."""
    joint = (1 - case.how) * np.outer(case.truth, case.truth) + case.how * np.diag(case.truth)
    # The level depends on both answers: it is chosen as by a holder if either is the first.
    outcomes = np.arange(case.outcomes)
    levels = case.levels[np.minimum.outer(outcomes, outcomes)]
    chances = np.einsum("uv,uvl,lui,lvj->lij", joint, levels, case.channel, case.channel)
    while True:
        found = estimate_association(draw(rng, case.people, chances), case.design, case.design)
        yield "Share who gave both of two answers", holds(found.joint[0][0], joint[0, 0])
        yield "Correlation", holds(found.correlation[0][0], case.how)
        if not case.how:
            yield "Independent answers are not said to be linked", found.p and found.p >= 0.05


def regression(case: Case, rng: np.random.Generator) -> Iterator[Outcome]:
    """Regress on a five-point scale and on being in a subgroup, which is `how` of everybody.

    `share` is at the middle of the scale, outside the subgroup. Where not all are asked, fewer are
    in the subgroup than outside it.
    """
    x = np.array(list(itertools.product([1.0], np.linspace(-1.5, 1.5, 5), [0, 1])))
    truth = np.array([logit(case.share), 0.5, 0.6])
    asked = case.asked * (1 - 0.2 * x[:, 2]) if case.asked < 1 else np.ones(len(x))
    kinds = (case.but(share=m, asked=a) for m, a in zip(expit(x @ truth), asked, strict=True))
    chances = np.array([own.chances for own in kinds])
    chances *= np.where(x[:, 2], case.how, 1 - case.how)[:, None, None]
    cell, level, outcome = np.indices(chances.shape).reshape(3, -1)
    predictors = [Numeric("scale", x[cell, 1]), Numeric("subgroup", x[cell, 2])]
    while True:
        rows = Rows(case.design, level, outcome, draw(rng, case.people, chances).ravel())
        try:
            terms = list(fit_logistic(rows, predictors, yes=0, no=1).terms)
        except NoFit:
            terms = [None] * 3
        for name, term, true in zip(("intercept", "number", "subgroup"), terms, truth, strict=True):
            yield f"Coefficient: {name}", holds(term, true)


def many_subgroups(case: Case, rng: np.random.Generator) -> Iterator[Outcome]:
    """Regress on 36 like subgroups of `people` each, which is too many terms for a profile."""
    chances = np.array([case.chances] * 36)
    cell, level, outcome = np.indices(chances.shape).reshape(3, -1)
    predictors = [Categorical("subgroup", cell, list(map(str, range(36))))]
    while True:
        rows = Rows(case.design, level, outcome, draw(rng, 36 * case.people, chances).ravel())
        try:
            term = fit_logistic(rows, predictors, yes=0, no=1).terms[1]
        except NoFit:
            term = None
        yield "Coefficient: one of many subgroups", holds(term, 0)


_OTHERS = ((0.02, 1), (0.35, 1), (0.5, 10))
_FITTED = ("plain", "alike", "holders more private", "all strong", "few strongest")
KINDS = {
    "differences": Kind(
        differences,
        grid((5, 30, 500), (0.02, 0.5), USUAL, (2, 5), [1], _OTHERS)
        + grid((50, 500), (0.02, 0.5), USUAL, (2, 5), (0.1, 0.6), _OTHERS),
        400,
    ),
    "subgroups": Kind(
        like_subgroups, grid((10, 100, 600), (0.02, 0.25), USUAL, (2, 5), (1, 0.8)), 300
    ),
    "mean-differences": Kind(
        means, grid((10, 30, 200), (1, 10), ["plain"], [2], [1], NUMBERS), 500
    ),
    "association": Kind(
        association,
        grid((50, 300, 3000), (0.03, 0.4), USUAL[2:], (2, 3), [1], (0, 0.8))
        + grid((100, 1000), [0.1], USUAL, [2], [1], (0.3, 1)),
        400,
    ),
    "many-terms": Kind(many_subgroups, grid((30, 300), (0.15, 0.5), _FITTED), 200, patience=4),
    "regression": Kind(
        regression, grid((100, 1000), (0.03, 0.3), _FITTED, [2], (1, 0.4), (0.1, 0.5)), 200
    ),
}

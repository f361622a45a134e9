"""Coverage and false alarms of differences, association and regression.

Run `python -m benchmarks.analysis_coverage [RUNS]`. The tests run the same code on fewer cases.
"""

import itertools
import math
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import expit

from benchmarks.interval_coverage import EPSILONS, HOLDERS_MIX, MIX
from dpsurvey.analysis.association import estimate_association
from dpsurvey.analysis.breakdown import break_down
from dpsurvey.analysis.predictors import NoFit, Numeric
from dpsurvey.analysis.regression import fit_logistic
from dpsurvey.analysis.rows import Rows
from dpsurvey.analysis.tally import Design, Floats, Tally

CHOICES = ["one level", *HOLDERS_MIX]
# About 39% and 14% of true answers are yes.
COMMON, RARE = (-0.8, 0.5, 0.6), (-2.2, 0.5, 0.5)


@dataclass(frozen=True)
class Case:
    """A simulated survey. `choice` names how those who hold outcome 0 choose their level."""

    people: int
    outcomes: int
    choice: str

    @property
    def design(self) -> Design:
        return Design.of_epsilons(EPSILONS, self.outcomes)

    @property
    def levels(self) -> Floats:
        """The chance of each level, as true outcome x level."""
        if self.choice == "one level":
            return np.tile([0.0, 1, 0, 0], (self.outcomes, 1))
        return np.array([HOLDERS_MIX[self.choice]] + [MIX] * (self.outcomes - 1))

    @property
    def channel(self) -> Floats:
        """The chance of each report, as level x true outcome x report."""
        design = self.design
        return design.floor[:, None, :] + design.slope[:, None, None] * np.eye(self.outcomes)

    def shares(self, first: float) -> Floats:
        return np.r_[first, np.full(self.outcomes - 1, (1 - first) / (self.outcomes - 1))]

    def chances(self, shares: Floats) -> Floats:
        """Return the joint chance of each level and report, at these true shares."""
        return np.einsum("...t,tl,ltr->...lr", shares, self.levels, self.channel)


def _draw(rng: np.random.Generator, people: int, chances: Floats) -> Floats:
    return rng.multinomial(people, chances.ravel()).reshape(chances.shape).astype(float)


def _holds(interval, truth: float) -> bool:
    return interval.low <= truth <= interval.high


def difference_coverage(case: Case, runs: int) -> list[float]:
    """Measure coverage for equal subgroups at shares 0.2 and 0.35, and 1:9 at 0.05 and 0.5."""
    rng, design, found = np.random.default_rng(1), case.design, []
    for part, low, high in ((0.5, 0.2, 0.35), (0.1, 0.05, 0.5)):
        chances = np.array(
            [part * case.chances(case.shares(low)), (1 - part) * case.chances(case.shares(high))]
        )
        tables = (_draw(rng, case.people, chances) for _ in range(runs))
        results = (break_down([Tally(counts, design) for counts in table]) for table in tables)
        found.append(np.mean([_holds(r.differences[0].difference, high - low) for r in results]))
    return found


def breakdown_alarms(case: Case, runs: int, groups: int = 6) -> list[float]:
    """Measure how often subgroups of uneven size with the same shares are called different."""
    rng, design = np.random.default_rng(2), case.design
    sizes = np.arange(1, groups + 1) / (groups * (groups + 1) / 2)
    chances = sizes[:, None, None] * case.chances(case.shares(0.2))
    tables = (_draw(rng, case.people, chances) for _ in range(runs))
    return [np.mean([break_down([Tally(c, design) for c in table]).distinct for table in tables])]


def _associations(case: Case, joint: Floats, runs: int):
    # The level depends on both answers: it is chosen as by a holder if either is outcome 0.
    outcomes = np.arange(case.outcomes)
    levels = case.levels[np.minimum.outer(outcomes, outcomes)]
    chances = np.einsum("uv,uvl,lui,lvj->lij", joint, levels, case.channel, case.channel)
    rng, design = np.random.default_rng(3), case.design
    return [
        estimate_association(_draw(rng, case.people, chances), design, design) for _ in range(runs)
    ]


def association_coverage(case: Case, runs: int) -> list[float]:
    """Measure coverage of the joint share and the correlation, at shares 0.4 and phi 0.3."""
    shares = case.shares(0.4)
    joint = 0.7 * np.outer(shares, shares) + 0.3 * np.diag(shares)
    found = _associations(case, joint, runs)
    return [
        np.mean([_holds(a.joint[0][0], joint[0, 0]) for a in found]),
        np.mean([_holds(a.correlation[0][0], 0.3) for a in found if a.correlation[0][0]]),
    ]


def association_alarms(case: Case, runs: int) -> list[float]:
    found = _associations(case, np.outer(case.shares(0.3), case.shares(0.1)), runs)
    return [np.mean([a.p < 0.05 for a in found])]


def regression_runs(case: Case, runs: int, truth: tuple[float, ...] = COMMON) -> Floats:
    """Return, for each run that gave a fit, whether each coefficient's interval held the truth.

    The predictors are a five-point scale and a binary one. With extra outcomes, 10% or 25% of
    people give one of them, depending on the binary predictor.
    """
    x = np.array(list(itertools.product([1.0], np.linspace(-1.5, 1.5, 5), [0, 1])))
    mean, extra = expit(x @ truth), case.outcomes - 2
    silent = (0.1 + 0.15 * x[:, 2]) * (extra > 0)
    shares = [mean * (1 - silent), (1 - mean) * (1 - silent)] + [silent / max(extra, 1)] * extra
    chances = case.chances(np.column_stack(shares)) / len(x)
    cell, level, outcome = np.indices(chances.shape).reshape(3, -1)
    predictors = [Numeric("scale", x[cell, 1]), Numeric("binary", x[cell, 2])]
    rng, design, held = np.random.default_rng(4), case.design, []
    for _ in range(runs):
        rows = Rows(design, level, outcome, _draw(rng, case.people, chances).ravel())
        try:
            terms = fit_logistic(rows, predictors, yes=0, no=1).terms
        except NoFit:
            continue
        held.append([_holds(*pair) for pair in zip(terms, truth, strict=True)])
    return np.array(held, dtype=float)


def main(runs: int) -> None:
    refused = []

    def regression_coverage(case: Case, runs: int, truth=COMMON) -> list[float]:
        held = regression_runs(case, runs, truth)
        refused.append(1 - len(held) / runs)
        return list(held.mean(axis=0))

    measures: list[tuple[str, Callable[[Case, int], list[float]], tuple[int, ...]]] = [
        ("Difference: coverage", difference_coverage, (2, 5)),
        ("Six like groups: false alarms", breakdown_alarms, (2, 5)),
        ("Joint share and correlation: coverage", association_coverage, (2, 3)),
        ("Independent answers: false alarms", association_alarms, (2, 5)),
        ("Coefficients: coverage", regression_coverage, (2,)),
        ("Coefficients, with skips: coverage", regression_coverage, (3, 4)),
        ("Coefficients, rare yes: coverage", partial(regression_coverage, truth=RARE), (2,)),
    ]
    print(f"{runs} runs a case; simulation error {math.sqrt(0.05 * 0.95 / runs):.2%}\n")
    print("| Measure | Outcomes | 1,000 people | 10,000 people |\n|---|---|---|---|")
    for name, measure, outcomes in measures:
        cells = []
        for people in (1000, 10000):
            cases = [Case(people, k, choice) for k in outcomes for choice in CHOICES]
            found = [rate for case in cases for rate in measure(case, runs)]
            cells.append(f"{min(found):.1%} to {max(found):.1%}")
        print(f"| {name} | {', '.join(map(str, outcomes))} | {' | '.join(cells)} |", flush=True)
    print(f"\nRegressions that gave a message and no fit: at most {max(refused):.1%} of a case")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 2000)

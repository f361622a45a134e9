"""How often released Gaussian shares, subgroup shares and means hold the truth.

Run `python -m benchmarks.release_coverage [REPEATS]`. People are simulated. The noise on shares is
simulated too, at the scale that the mechanism states; the means use the app's own noise.
"""

import itertools
import math
import sys
from collections import Counter
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from benchmarks.interval_coverage import EPSILONS, HOLDERS_MIX, MIX
from dpsurvey.analysis.released import NoisyGroup, ReleasedShares
from dpsurvey.analysis.released_subgroups import NoisyCells
from dpsurvey.analysis.tally import Design, Floats
from dpsurvey.model.releases import ReleaseRequest
from dpsurvey.model.snapshot import Snapshot
from dpsurvey.model.survey import Survey
from dpsurvey.privacy.accounting import Budget, as_decimal
from dpsurvey.privacy.weighted_counts import integer_weight
from dpsurvey.service.publishing import mechanisms
from dpsurvey.service.publishing.mechanisms.noises import Gaussian, Laplace
from dpsurvey.service.publishing.pricing import ReleaseInputs

# Each question's outcomes. In the last, 30% skip, and the share is of those who answered.
QUESTIONS = {"yes/no": 2, "5 options": 5, "plain yes/no": 2, "among answered": 3}
NOISES = {
    "Laplace, 10%": Fraction(1, 10),
    "Laplace, all": Fraction(1),
    "Gaussian, all": Fraction(1),
}


@dataclass(frozen=True)
class Tally:
    runs: int
    shown: int
    covered: int


def _reports(
    rng: np.random.Generator, design: Design, truth: Floats, holders: str, people: int, runs: int
) -> Floats:
    """Simulate counts of reports, as run x level x outcome."""
    joint = np.column_stack([HOLDERS_MIX[holders], *[MIX] * (len(truth) - 1)]) * truth
    chances = joint.sum(axis=1, keepdims=True) * design.floor + joint * design.slope[:, None]
    return rng.multinomial(people, chances.ravel(), runs).reshape(runs, *chances.shape)


def subgroup(
    question: str, noise: str, people: int, share: float, holders: str, runs: int
) -> Tally:
    """Measure the coverage of one subgroup's released share, at the default levels and budgets."""
    rng, outcomes = np.random.default_rng(people), QUESTIONS[question]
    design = Design.of_epsilons([None] * 4 if "plain" in question else EPSILONS, outcomes)
    kind, delta = (Gaussian(), 1e-6) if "Gaussian" in noise else (Laplace(), 0)
    budgets = [Budget(as_decimal(epsilon), delta) for epsilon in EPSILONS]
    mechanism = kind.cells(tuple(kind.allowance(budget, NOISES[noise]) for budget in budgets))
    among = 2 if question == "among answered" else outcomes
    truth = np.r_[share, [(1 - share) / (among - 1)] * (among - 1)]
    truth = np.r_[0.7 * truth, 0.3] if among < outcomes else truth
    draw, scales = rng.laplace if kind.heavy_tailed else rng.normal, np.c_[mechanism.scales]
    shown = covered = 0
    for reports in _reports(rng, design, truth, holders, people, runs):
        cells = reports + np.round(draw(0, scales, reports.shape))
        if found := NoisyCells(cells, design, mechanism.variances, kind.heavy_tailed).shares(among):
            shown += 1
            covered += found[0].low <= share <= found[0].high
    return Tally(runs, shown, covered)


def gaussian_shares(outcomes: int, people: int, share: float, holders: str, runs: int) -> Tally:
    """Measure the coverage of a share that costs a tenth of the default budgets (delta 1e-6)."""
    rng, design = np.random.default_rng(people), Design.of_epsilons(EPSILONS, outcomes)
    rhos = [Budget(as_decimal(e), 1e-6).rho_allowance(Fraction(1, 10)) for e in EPSILONS]
    runs_at = [
        Gaussian().sums((integer_weight(w),), outcomes, rho)
        for w, rho in zip(design.weight, rhos, strict=True)
    ]
    truth = np.r_[share, [(1 - share) / (outcomes - 1)] * (outcomes - 1)]
    covered = 0
    for reports in _reports(rng, design, truth, holders, people, runs):
        groups = []
        for level, run in enumerate(runs_at):
            noise = rng.normal(0, run.variance**0.5, outcomes)
            noise = noise[0] * np.array([1, -1]) if outcomes == 2 else noise
            sums = design.weight[level] * reports[level] + noise
            groups.append(NoisyGroup([level], sums, run.variance, heavy_tailed=False))
        found = ReleasedShares(groups, reports.sum(axis=1).astype(float), design).shares()[0]
        covered += found.low <= share <= found.high
    return Tally(runs, runs, covered)


def mean(shape: str, people: int, share: float, runs: int) -> tuple[Tally, Tally, float]:
    """Measure coverage of the clipped and of the real mean, and how often `most_clipped` held."""
    rng = np.random.default_rng(people)
    top = 1000 if shape == "long tail" else 40
    question = {"id": "n", "type": "number", "text": "?", "min": 0, "max": top, "randomized": False}
    survey = Survey.parse({"slug": "s", "title": "?", "questions": [question]})
    everybody = {
        "bell": np.clip(rng.normal(15, 5, 50_000), 0, top),
        "both ends": top * (rng.random(50_000) < 0.4),
        "long tail": np.clip(rng.lognormal(math.log(10), 1, 50_000), 0, top),
    }[shape].round(2)
    sizes = [round(people * part) for part in MIX]
    request = ReleaseRequest(question="n", mechanism="mean", share=share)
    priced = mechanisms.price(ReleaseInputs(survey, request, sizes))
    shown = clipped = real = held = groups = 0
    for _ in range(runs):
        answers = [rng.choice(everybody, size) for size in sizes]
        cells = Counter((n, round(100 * a)) for n, own in enumerate(answers) for a in own.tolist())
        fields = priced.draw(Snapshot(survey, {0: cells}))
        found, truth = fields["mean"], 0.0
        for group in fields["groups"]:
            own = np.concatenate([answers[survey.level_number(name)] for name in group.levels])
            groups, held = groups + 1, held + ((own > group.clipped_at).sum() <= group.most_clipped)
            truth += np.minimum(everybody, group.clipped_at).mean() * len(own) / people
        if found.estimate is not None:
            shown += 1
            clipped += found.low <= truth <= found.high + 1e-9
            real += found.low <= everybody.mean() <= found.high
    return Tally(runs, shown, clipped), Tally(runs, shown, real), held / groups


def _rate(tally: Tally) -> float:
    return tally.covered / tally.shown if tally.shown else math.nan


def print_gaussian(runs: int) -> None:
    grid = itertools.product((2, 5), (500, 5000), (0, 0.05, 0.3, 0.9), list(HOLDERS_MIX)[:2])
    rates = [_rate(gaussian_shares(*case, runs)) for case in grid]
    print(f"Gaussian: {len(rates)} cases  least {min(rates):.1%}  median {np.median(rates):.1%}")


def main(runs: int) -> None:
    print_gaussian(runs)
    print("Subgroups: coverage of the intervals shown, in cases where at least half were shown")
    for question, noise in itertools.product(QUESTIONS, NOISES):
        grid = itertools.product((30, 200, 2000), (0, 0.05, 0.3, 0.9), list(HOLDERS_MIX)[:2])
        found = [subgroup(question, noise, *case, runs) for case in grid]
        rates = [_rate(tally) for tally in found if 2 * tally.shown >= runs]
        wrong = max(tally.shown - tally.covered for tally in found) / runs
        print(
            f"{question:<16}{noise:<15}{len(rates):>3} cases  least {min(rates):.1%}  median "
            f"{np.median(rates):.1%}  shown and wrong, any case, at most {wrong:.1%}",
            flush=True,
        )
    print("Means")
    for shape, (people, share) in itertools.product(
        ("bell", "both ends", "long tail"), ((500, 0.25), (500, 1.0), (3000, 1.0))
    ):
        clipped, real, held = mean(shape, people, share, runs // 2)
        print(
            f"{shape:<10}{people:>5} people, share {share:<5} "
            f"shown {clipped.shown / clipped.runs:.0%}"
            f"  clipped mean {_rate(clipped):.1%}  real mean {_rate(real):.1%}  held {held:.1%}"
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000)

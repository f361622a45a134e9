"""Publishing a question's shares with Laplace or Gaussian noise, in groups of levels."""

from dataclasses import replace
from fractions import Fraction

import numpy as np

from dpsurvey.analysis.planning import expected_margin
from dpsurvey.analysis.released import NoisyGroup, Released
from dpsurvey.errors import Problem
from dpsurvey.model.estimates import summarise
from dpsurvey.model.questions import Question
from dpsurvey.model.releases import LedgerEntry
from dpsurvey.model.snapshot import Snapshot
from dpsurvey.model.survey import Survey
from dpsurvey.privacy.weighted_counts import UNIT
from dpsurvey.service.publishing.mechanisms import grouping, subgroup_shares
from dpsurvey.service.publishing.mechanisms.noises import Gaussian, Laplace, Noise
from dpsurvey.service.publishing.mechanisms.quote import Fields, Mechanism, Order, Quote

Sums = list[list[list[float]]]  # item x group x outcome


def _of_everybody(order: Order, noise: Noise) -> Quote:
    survey, question, budgets = order.survey, order.question, order.survey.budgets
    items, sizes = question.items, np.asarray(order.sizes, dtype=float)
    # One person's answers may differ in every item, so the items divide the share among them.
    each = order.share / len(items)
    allowances = [noise.allowance(budget, each) for budget in budgets]
    stated = [noise.stated(b, len(items) * a) for b, a in zip(budgets, allowances, strict=True)]
    in_epsilon = [fields["epsilon"] for fields in stated]
    runs, groups = [], []
    costs: dict[int, Fraction] = {}
    for levels in grouping.split(order, in_epsilon):
        least = min(levels, key=allowances.__getitem__)
        loss = allowances[least]
        runs.append((levels, noise.sums(order.weights(levels), items[0].outcomes, loss)))
        groups.append(order.group(levels, **stated[least]))
        costs |= {level: len(items) * noise.cost(budgets[level], loss, each) for level in levels}

    def measure(snapshot: Snapshot) -> Sums:
        tables = map(snapshot.counts, survey.item_numbers[question.id])
        return [[run.release(table[levels].tolist()) for levels, run in runs] for table in tables]

    def released(by_group: list[list[float]]) -> Released:
        noisy = [
            NoisyGroup(levels, sums, run.variance, noise.heavy_tailed)
            for (levels, run), sums in zip(runs, by_group, strict=True)
        ]
        return Released(noisy, sizes, order.design)

    def describe(noisy: Sums) -> Fields:
        found = list(map(released, noisy))
        fields = summarise(question, lambda n: [r.answered(n) if n else r.shares() for r in found])
        return fields | {"groups": groups}

    variances = [run.variance for _, run in runs]
    heavy, light = (variances, []) if noise.heavy_tailed else ([], variances)
    scales = {"unit": UNIT, "groups": [{"levels": ls, "scale": run.scale} for ls, run in runs]}
    return Quote(
        LedgerEntry(costs, order.request.mechanism, scales, order.item_ids),
        expected_margin(order.design, sizes, order.true_share, heavy, light),
        measure,
        describe,
        groups,
        in_epsilon,
    )


def _quote(order: Order, noise: Noise) -> Quote:
    return (subgroup_shares.quote if order.request.by else _of_everybody)(order, noise)


def _laplace(order: Order) -> Quote:
    quote = _quote(order, Laplace())
    if not order.survey.delta:
        return quote
    better = "This survey has a delta, so Gaussian noise is more accurate at the same cost."
    return replace(quote, warnings=[*quote.warnings, better])


def _has_no_shares(survey: Survey, question: Question) -> Problem | None:
    if question.rows:
        return None
    return Problem("question", "a plain number has no shares; publish it with the mechanism mean")


def _has_no_delta(survey: Survey, question: Question) -> Problem | None:
    if survey.delta:
        return _has_no_shares(survey, question)
    return Problem("mechanism", "gaussian needs a survey that was opened with delta above 0")


LAPLACE = Mechanism(_laplace, _has_no_shares, ("by",))
GAUSSIAN = Mechanism(lambda order: _quote(order, Gaussian()), _has_no_delta, ("by",))

"""Publishing a question's shares with Laplace or Gaussian noise, in groups of levels."""

from dataclasses import replace
from fractions import Fraction
from functools import partial

import numpy as np

from dpsurvey.analysis.planning import expected_margin
from dpsurvey.analysis.released import NoisyGroup, ReleasedShares
from dpsurvey.analysis.released_counts import holders_of_groups
from dpsurvey.errors import Problem
from dpsurvey.model.estimates import ByItem, summarise
from dpsurvey.model.questions import Question
from dpsurvey.model.releases import LedgerEntry
from dpsurvey.model.snapshot import Snapshot
from dpsurvey.model.survey import Survey
from dpsurvey.privacy.randomized_response import randomizer
from dpsurvey.privacy.weighted_counts import UNIT, GaussianSums, LaplaceSums
from dpsurvey.service.publishing.kept_counts import with_counts
from dpsurvey.service.publishing.mechanisms import grouping, subgroup_shares
from dpsurvey.service.publishing.mechanisms.noises import Gaussian, Laplace, Noise
from dpsurvey.service.publishing.pricing import (
    Mechanism,
    PricedRelease,
    ReleaseFields,
    ReleaseInputs,
    has_credit,
)

NoisySums = list[list[list[float]]]  # item x group x outcome


def _of_everybody(inputs: ReleaseInputs, noise: Noise) -> PricedRelease:
    survey, question, budgets = inputs.survey, inputs.question, inputs.survey.budgets
    items, sizes = question.items, np.asarray(inputs.sizes, dtype=float)
    # One person's answers may differ in every item, so the items divide the share among them.
    item_share = inputs.share / len(items)
    allowances = [noise.allowance(budget, item_share) for budget in budgets]
    stated = [noise.stated(b, len(items) * a) for b, a in zip(budgets, allowances, strict=True)]
    in_epsilon = [fields["epsilon"] for fields in stated]
    credited = has_credit(survey, question, inputs.used_credits)

    def mechanism(levels: list[int], loss: Fraction) -> LaplaceSums | GaussianSums:
        weights, outcomes = inputs.weights(levels), items[0].outcomes
        if not credited:
            return noise.sums(weights, outcomes, loss)
        randomizers = tuple(randomizer(survey.levels[n].epsilon, outcomes) for n in levels)
        return LaplaceSums(weights, outcomes, loss, randomizers)

    by_group, groups, costs = [], [], dict[int, Fraction]()
    for levels in grouping.split(inputs, in_epsilon):
        least = min(levels, key=allowances.__getitem__)
        loss = allowances[least]
        by_group.append((levels, mechanism(levels, loss)))
        groups.append(inputs.group(levels, **stated[least]))
        costs |= {n: len(items) * noise.cost(budgets[n], loss, item_share) for n in levels}

    def measure(snapshot: Snapshot) -> NoisySums:
        tables = map(snapshot.counts, survey.item_numbers[question.id])
        return [[sums.release(own[levels].tolist()) for levels, sums in by_group] for own in tables]

    def in_groups(of_item: list[list[float]]) -> list[NoisyGroup]:
        return [
            NoisyGroup(levels, values, sums.variance, noise.heavy_tailed)
            for (levels, sums), values in zip(by_group, of_item, strict=True)
        ]

    def describe(noisy: NoisySums) -> ReleaseFields:
        by_item, design = list(map(in_groups, noisy)), inputs.design

        def shares(among: int | None) -> ByItem:
            if among:
                return [holders_of_groups(own, sizes, design).shares(among) for own in by_item]
            return [ReleasedShares(own, sizes, design).shares() for own in by_item]

        fields = summarise(question, shares)
        if question.mergeable:
            fields = with_counts(question, fields, [[holders_of_groups(by_item[0], sizes, design)]])
        return fields | {"groups": groups}

    variances = [sums.variance for _, sums in by_group]
    heavy, light = (variances, []) if noise.heavy_tailed else ([], variances)
    scales = [{"levels": levels, "scale": sums.scale} for levels, sums in by_group]
    recorded = {"unit": UNIT, "groups": scales}
    credits = inputs.item_ids if credited else ()
    return PricedRelease(
        inputs,
        LedgerEntry(costs, inputs.request.mechanism, recorded, inputs.item_ids, credits),
        expected_margin(inputs.design, sizes, inputs.true_share, heavy, light),
        measure,
        describe,
        groups,
        in_epsilon,
    )


def _price(inputs: ReleaseInputs, noise: Noise) -> PricedRelease:
    priced = (subgroup_shares.price if inputs.request.by else _of_everybody)(inputs, noise)
    if isinstance(noise, Laplace) and inputs.survey.delta:
        better = "This survey has a delta, so Gaussian noise is more accurate at the same cost."
        return replace(priced, warnings=[*priced.warnings, better])
    return priced


def _objection(survey: Survey, question: Question) -> Problem | None:
    message = "a plain number has no shares; publish its mean instead"
    problem = Problem("question", message, remedy="Use the {mechanism} mean")
    return None if question.rows else problem


def _gaussian_objection(survey: Survey, question: Question) -> Problem | None:
    problem = Problem("mechanism", "Gaussian noise needs a survey opened with a delta above 0")
    return _objection(survey, question) if survey.delta else problem


LAPLACE = Mechanism(partial(_price, noise=Laplace()), _objection, ("by",))
GAUSSIAN = Mechanism(partial(_price, noise=Gaussian()), _gaussian_objection, ("by",))

"""Publishing the mean of a plain number, clipped at a bound that the sparse vector finds."""

import math
from collections.abc import Sequence
from dataclasses import astuple
from fractions import Fraction

from dpsurvey.analysis.tally import Estimate
from dpsurvey.errors import InvalidInput, Problem
from dpsurvey.model.estimates import mean_of
from dpsurvey.model.questions import Question
from dpsurvey.model.releases import LedgerEntry
from dpsurvey.model.snapshot import Snapshot
from dpsurvey.model.survey import Survey
from dpsurvey.privacy.clipped_mean import ClippedMean, ClippedSum, clipped_mean
from dpsurvey.service.publishing.mechanisms import grouping
from dpsurvey.service.publishing.pricing import (
    Mechanism,
    PricedRelease,
    ReleaseFields,
    ReleaseInputs,
)

# A group should have this many people for each person whose number its bound may clip.
PEOPLE_PER_CLIPPED = 10


def _margin(means: Sequence[tuple[int, ClippedMean]], span: int, position: float) -> float:
    """Return the margin as a share of the range, if all answer and the bound is the range's top."""
    sums = [ClippedSum(span, round(n * span * position), n, own.scale(span)) for n, own in means]
    found = clipped_mean(sums)
    return max(found.high - found.estimate, found.estimate - found.low) / span if found else 1.0


def _price(inputs: ReleaseInputs) -> PricedRelease:
    survey, question = inputs.survey, inputs.question
    bounds = question.bounds
    assert bounds is not None
    (item,), span = survey.item_numbers[question.id], bounds.span
    allowances = [budget.allowance(inputs.share) for budget in survey.budgets]
    in_epsilon = list(map(float, allowances))
    try:
        noisiest = ClippedMean(span, min(allowances[level] for level in inputs.levels))
    except InvalidInput:
        raise InvalidInput.at("share", "is too small for a number with so wide a range") from None
    # Each group clips its own highest numbers, so many small groups would pull the mean down.
    least = PEOPLE_PER_CLIPPED * math.ceil(noisiest.most_clipped)
    by_group, groups, costs = [], [], dict[int, Fraction]()
    for levels in grouping.split(inputs, in_epsilon, least):
        mean = ClippedMean(span, min(allowances[level] for level in levels))
        by_group.append((levels, mean))
        most = math.ceil(mean.most_clipped)
        groups.append(inputs.group(levels, epsilon=float(mean.epsilon), most_clipped=most))
        costs |= {level: survey.budgets[level].cost(mean.epsilon, inputs.share) for level in levels}

    def measure(snapshot: Snapshot) -> list[ClippedSum]:
        positions: list[dict[int, int]] = [{} for _ in survey.levels]
        for (level, position), people in snapshot.cells.get(item, {}).items():
            if position <= span:
                positions[level][position] = people
        return [mean.release([positions[level] for level in levels]) for levels, mean in by_group]

    def describe(sums: list[ClippedSum]) -> ReleaseFields:
        found = clipped_mean(sums)
        position = Estimate(*(value / span for value in astuple(found))) if found else None
        clipped = [
            group.model_copy(update={"clipped_at": question.value([own.bound])})
            for group, own in zip(groups, sums, strict=True)
        ]
        return {"mean": mean_of(bounds, position), "groups": clipped}

    sized = [(sum(inputs.sizes[level] for level in levels), mean) for levels, mean in by_group]
    # Unless a mean is assumed, the margin is the widest for any in the range's lower half.
    assumed = [n / 10 for n in range(6)] if inputs.assumed_share is None else [inputs.assumed_share]
    people, most_clipped = sum(inputs.sizes), sum(group.most_clipped or 0 for group in groups)
    warnings = []
    if people < PEOPLE_PER_CLIPPED * most_clipped:
        warnings.append(
            f"The bound may be set below the answers of up to {min(most_clipped, people):,} of the "
            f"{people:,} people. The mean would then come out too low, and its interval would not "
            "show it. A larger part of the budget, or more responses, makes that less likely."
        )
    scales = [
        {"levels": levels, "search_scale": own.search.query_scale, "scale_per_bound": own.scale(1)}
        for levels, own in by_group
    ]
    return PricedRelease(
        inputs,
        LedgerEntry(costs, inputs.request.mechanism, {"groups": scales}, inputs.item_ids),
        max(_margin(sized, span, position) for position in assumed),
        measure,
        describe,
        groups,
        in_epsilon,
        warnings=warnings,
    )


def _objection(survey: Survey, question: Question) -> Problem | None:
    if not question.bounds:
        return Problem("question", "only a number has a mean")
    if question.randomized:
        message = "to get a randomized number's mean, publish its shares"
        return Problem("question", message, remedy="Use the {mechanism} laplace or gaussian")
    return None


MECHANISM = Mechanism(_price, _objection)

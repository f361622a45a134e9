"""Publishing the mean of a plain number, clipped at a lower bound than its own where that helps."""

import math
from collections.abc import Sequence
from fractions import Fraction

from dpsurvey.analysis.released_mean import released_mean
from dpsurvey.analysis.tally import Estimate
from dpsurvey.errors import InvalidInput, Problem
from dpsurvey.model.estimates import mean_of
from dpsurvey.model.questions import Question
from dpsurvey.model.releases import LedgerEntry
from dpsurvey.model.snapshot import Snapshot
from dpsurvey.model.survey import Survey
from dpsurvey.privacy.clipped_mean import ClippedMean, ClippedSum
from dpsurvey.service.publishing.mechanisms import grouping
from dpsurvey.service.publishing.pricing import (
    Mechanism,
    PricedRelease,
    ReleaseFields,
    ReleaseInputs,
)

# A group should have this many people for each person whose number its bound may clip.
PEOPLE_PER_CLIPPED = 10
# The search for a bound is judged on a skewed number, whose answers fill this part of its range.
_SKEWED = 1 / 16

Grouped = Sequence[tuple[list[int], ClippedMean]]  # each group's levels, with its mechanism


def _grouped(inputs: ReleaseInputs, allowances: Sequence[Fraction], searches: bool) -> Grouped:
    span = inputs.question.items[0].answers - 1

    def mechanism(levels: Sequence[int]) -> ClippedMean:
        return ClippedMean(span, min(allowances[level] for level in levels), searches)

    try:
        # Each group clips its own highest numbers, so many small groups would pull the mean down.
        least = PEOPLE_PER_CLIPPED * math.ceil(mechanism(inputs.levels).most_clipped)
    except InvalidInput:
        raise InvalidInput.at("share", "is too small for a number with so wide a range") from None
    groups = grouping.split(inputs, list(map(float, allowances)), least)
    return [(levels, mechanism(levels)) for levels in groups]


def _estimate(inputs: ReleaseInputs, grouped: Grouped, sums: list[ClippedSum]) -> Estimate | None:
    people = [sum(inputs.sizes[level] for level in levels) for levels, _ in grouped]
    return released_mean(sums, grouped[0][1].span, None if inputs.question.silences else people)


def _expected(inputs: ReleaseInputs, grouped: Grouped, mean: float, filled: float = 1) -> Estimate:
    """Predict the result if all answer. The mean, and the most that any gives, are from 0 to 1."""
    sums = []
    for levels, own in grouped:
        bound = next((bound for bound in own.candidates if bound >= filled * own.span), own.span)
        people = sum(inputs.sizes[level] for level in levels)
        total = round(people * own.span * mean)
        sums.append(ClippedSum(bound, total, people, own.scale(bound), own.most_clipped))
    return _estimate(inputs, grouped, sums) or Estimate(mean, 1, mean - 1, mean + 1)


def _chosen(inputs: ReleaseInputs, allowances: Sequence[Fraction]) -> Grouped:
    """Search for a bound only if the real mean of a skewed number would get a narrower interval."""

    def width(grouped: Grouped) -> float:
        found = _expected(inputs, grouped, _SKEWED / 2, _SKEWED)
        return found.high - found.low

    return min((_grouped(inputs, allowances, searches) for searches in (False, True)), key=width)


def _margin(inputs: ReleaseInputs, grouped: Grouped) -> float:
    """Return the margin at the assumed mean, or else the widest in the range's lower half."""
    means = [n / 10 for n in range(6)] if inputs.assumed_share is None else [inputs.assumed_share]
    found = (_expected(inputs, grouped, mean) for mean in means)
    return max(max(own.high - own.estimate, own.estimate - own.low) for own in found)


def _price(inputs: ReleaseInputs) -> PricedRelease:
    survey, question = inputs.survey, inputs.question
    bounds = question.bounds
    assert bounds is not None
    (item,), span = survey.item_numbers[question.id], bounds.span
    allowances = [budget.allowance(inputs.share) for budget in survey.budgets]
    grouped = _chosen(inputs, allowances)
    groups, costs, scales = [], dict[int, Fraction](), []
    for levels, mean in grouped:
        most = math.ceil(mean.most_clipped)
        groups.append(inputs.group(levels, epsilon=float(mean.epsilon), most_clipped=most))
        costs |= {level: survey.budgets[level].cost(mean.epsilon, inputs.share) for level in levels}
        search = mean.search.query_scale if mean.candidates else None
        scales.append({"levels": levels, "search_scale": search, "scale_per_bound": mean.scale(1)})

    def measure(snapshot: Snapshot) -> list[ClippedSum]:
        positions: list[dict[int, int]] = [{} for _ in survey.levels]
        for (level, position), people in snapshot.cells.get(item, {}).items():
            if position <= span:
                positions[level][position] = people
        return [mean.release([positions[level] for level in levels]) for levels, mean in grouped]

    def describe(sums: list[ClippedSum]) -> ReleaseFields:
        clipped = [
            group.model_copy(update={"clipped_at": question.value([own.bound])})
            for group, own in zip(groups, sums, strict=True)
        ]
        mean = mean_of(bounds, _estimate(inputs, grouped, sums))
        return {"mean": mean, "allows_for_clipping": True, "groups": clipped}

    return PricedRelease(
        inputs,
        LedgerEntry(costs, inputs.request.mechanism, {"groups": scales}, inputs.item_ids),
        _margin(inputs, grouped),
        measure,
        describe,
        groups,
        list(map(float, allowances)),
    )


def _objection(survey: Survey, question: Question) -> Problem | None:
    if not question.bounds:
        return Problem("question", "only a number has a mean")
    if question.randomized:
        message = "to get a randomized number's mean, publish its shares"
        return Problem("question", message, remedy="Use the {mechanism} laplace or gaussian")
    return None


MECHANISM = Mechanism(_price, _objection)

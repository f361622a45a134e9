"""Publishing the mean of a plain number, clipped at a bound that the sparse vector finds."""

import math
from collections.abc import Sequence
from dataclasses import astuple

from dpsurvey.analysis.tally import Estimate
from dpsurvey.errors import InvalidInput, Problem
from dpsurvey.model.estimates import mean_of
from dpsurvey.model.questions import Question
from dpsurvey.model.releases import LedgerEntry
from dpsurvey.model.snapshot import Snapshot
from dpsurvey.model.survey import Survey
from dpsurvey.privacy.clipped_mean import ClippedMean, ClippedSum, clipped_mean
from dpsurvey.service.publishing.mechanisms import grouping
from dpsurvey.service.publishing.mechanisms.quote import Fields, Mechanism, Order, Quote

# A group should hold this many times the people whom its bound may clip.
PEOPLE_PER_CLIPPED = 10


def _margin(runs: Sequence[tuple[int, ClippedMean]], span: int, position: float) -> float:
    """As a share of the range, if all these people answer and no lower bound is found."""
    found = clipped_mean(
        [ClippedSum(span, round(n * span * position), n, run.scale(span)) for n, run in runs]
    )
    return max(found.high - found.estimate, found.estimate - found.low) / span if found else 1.0


def _quote(order: Order) -> Quote:
    survey, question = order.survey, order.question
    bounds = question.bounds
    assert bounds is not None
    (item,), span = survey.item_numbers[question.id], bounds.span
    allowances = [budget.allowance(order.share) for budget in survey.budgets]
    in_epsilon = list(map(float, allowances))
    try:
        noisiest = ClippedMean(span, min(allowances[level] for level in order.levels))
    except InvalidInput:
        raise InvalidInput.at("share", "is too small for a number with so wide a range") from None
    # Each group clips its own top, so small groups would pull the mean down for nothing.
    split = grouping.split(order, in_epsilon, PEOPLE_PER_CLIPPED * math.ceil(noisiest.most_clipped))
    runs = [ClippedMean(span, min(allowances[level] for level in levels)) for levels in split]
    groups = [
        order.group(levels, epsilon=float(run.epsilon), most_clipped=math.ceil(run.most_clipped))
        for levels, run in zip(split, runs, strict=True)
    ]
    costs = {
        level: survey.budgets[level].cost(run.epsilon, order.share)
        for levels, run in zip(split, runs, strict=True)
        for level in levels
    }

    def measure(snapshot: Snapshot) -> list[ClippedSum]:
        positions: list[dict[int, int]] = [{} for _ in survey.levels]
        for (level, position), people in snapshot.cells.get(item, {}).items():
            if position <= span:
                positions[level][position] = people
        pairs = zip(split, runs, strict=True)
        return [run.release([positions[level] for level in levels]) for levels, run in pairs]

    def describe(sums: list[ClippedSum]) -> Fields:
        found = clipped_mean(sums)
        position = Estimate(*(value / span for value in astuple(found))) if found else None
        clipped = [
            group.model_copy(update={"clipped_at": question.value([own.bound])})
            for group, own in zip(groups, sums, strict=True)
        ]
        return {"mean": mean_of(bounds, position), "groups": clipped}

    sized = [(group.responses, run) for group, run in zip(groups, runs, strict=True)]
    means = [n / 10 for n in range(6)] if order.assumed_share is None else [order.assumed_share]
    people, most_clipped = sum(order.sizes), sum(group.most_clipped or 0 for group in groups)
    warnings = []
    if people < PEOPLE_PER_CLIPPED * most_clipped:
        warnings.append(
            f"The bound may be set below the answers of up to {min(most_clipped, people):,} of the "
            f"{people:,} people. The mean would then come out too low, and its interval would not "
            "show it. A larger part of the budget, or more responses, makes that less likely."
        )
    noise = {
        "groups": [
            {"levels": ls, "search_scale": run.search.query_scale, "scale_per_bound": run.scale(1)}
            for ls, run in zip(split, runs, strict=True)
        ]
    }
    return Quote(
        LedgerEntry(costs, order.request.mechanism, noise, order.item_ids),
        max(_margin(sized, span, position) for position in means),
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
        return Problem("question", "a randomized number's mean comes with laplace or gaussian")
    return None


MECHANISM = Mechanism(_quote, _objection)

"""Publishing a question's shares with Laplace noise, in privacy-aware groups."""

from typing import Any

import numpy as np

from dpsurvey.analysis.planning import expected_margin
from dpsurvey.analysis.released import NoisyGroup, Released
from dpsurvey.errors import InvalidInput
from dpsurvey.model.estimates import Group, answered_shares_of, mean_of, shares_of
from dpsurvey.model.questions import Number
from dpsurvey.model.releases import LedgerEntry
from dpsurvey.model.snapshot import Snapshot
from dpsurvey.privacy.partition import partition
from dpsurvey.privacy.weighted_counts import UNIT, LaplaceSums
from dpsurvey.service.mechanisms.quote import Order, Quote


def quote(order: Order) -> Quote:
    survey, request, question = order.survey, order.request, order.question
    if not question.rows:
        raise InvalidInput.at("question", "a plain number has no shares to publish")
    items, sizes = question.items, np.asarray(order.sizes, dtype=float)
    # One person's answers may differ in every item, so the items divide the share among them.
    each = order.share / len(items)
    allowances = [budget.allowance(each) for budget in survey.budgets]
    split = partition(
        list(map(float, allowances)), order.sizes, request.min_group, request.max_groups
    )
    runs = [
        (
            levels,
            LaplaceSums(
                order.weights(levels), items[0].outcomes, min(allowances[n] for n in levels)
            ),
        )
        for levels in split
    ]
    costs = {
        level: len(items) * survey.budgets[level].cost(run.epsilon, each)
        for levels, run in runs
        for level in levels
    }
    groups = [
        Group(
            levels=[survey.levels[level].id for level in levels],
            responses=sum(order.sizes[level] for level in levels),
            epsilon=float(len(items) * run.epsilon),
        )
        for levels, run in runs
    ]

    def draw(snapshot: Snapshot) -> dict[str, Any]:
        released = []
        for counts in map(snapshot.counts, survey.item_numbers[question.id]):
            noisy = [
                NoisyGroup(levels, run.release(counts[levels].tolist()), run.variance)
                for levels, run in runs
            ]
            released.append(Released(noisy, sizes, order.design))
        found: list[Any] = [item.shares() for item in released]
        fields = {"shares": shares_of(question, found), "groups": groups}
        if question.silences:
            found = [item.answered(items[0].answers) for item in released]
            fields["answered"] = answered_shares_of(question, found)
        if isinstance(question, Number):
            fields["mean"] = mean_of(question, found[0][0] if found[0] else None)
        return fields

    noise = {"unit": UNIT, "groups": [{"levels": ls, "scale": run.scale} for ls, run in runs]}
    return Quote(
        LedgerEntry(costs, "laplace", noise, tuple(item.id for item in items)),
        expected_margin(order.design, sizes, order.assumed_share, [r.variance for _, r in runs]),
        draw,
        groups,
    )

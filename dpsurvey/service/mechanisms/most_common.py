"""Publishing a question's most common answer with the exponential mechanism."""

from typing import Any

import numpy as np

from dpsurvey.analysis.planning import selection_margin
from dpsurvey.errors import InvalidInput
from dpsurvey.model.items import NOT_ASKED
from dpsurvey.model.releases import LedgerEntry
from dpsurvey.model.snapshot import Snapshot
from dpsurvey.privacy.accounting import Concentration
from dpsurvey.privacy.weighted_counts import UNIT, MostCommon
from dpsurvey.service.mechanisms.quote import Order, Quote

_KIND = Concentration.BOUNDED_RANGE


def quote(order: Order) -> Quote:
    survey, question = order.survey, order.question
    if not question.categorical:
        raise InvalidInput.at("question", "a number has no most common answer")
    candidates = [row for row in question.rows if row.value != NOT_ASKED]
    levels = [level for level, size in enumerate(order.sizes) if size]
    allowances = tuple(survey.budgets[level].allowance(order.share, _KIND) for level in levels)
    mechanism = MostCommon(order.weights(levels), allowances)
    costs = {
        level: survey.budgets[level].cost(epsilon, order.share, _KIND)
        for level, epsilon in zip(levels, mechanism.epsilons, strict=True)
    }
    margin = selection_margin(mechanism.scale / UNIT, len(candidates), sum(order.sizes))

    def draw(snapshot: Snapshot) -> dict[str, Any]:
        tables = [snapshot.counts(number) for number in survey.item_numbers[question.id]]
        counts = np.column_stack([tables[row.item][levels, row.outcome] for row in candidates])
        return {"value": candidates[mechanism.release(counts.tolist())].value, "margin": margin}

    noise = {"unit": UNIT, "scale": mechanism.scale}
    items = tuple(item.id for item in question.items)
    return Quote(LedgerEntry(costs, "exponential", noise, items), margin, draw)

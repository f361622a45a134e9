"""Publishing a question's shares in each subgroup, from noisy cells."""

from collections.abc import Sequence

import numpy as np

from dpsurvey.analysis.released_subgroups import NoisyCells, expected_cells
from dpsurvey.analysis.tally import Floats
from dpsurvey.errors import InvalidInput
from dpsurvey.model.estimates import summarise
from dpsurvey.model.releases import LedgerEntry, ReleasedSubgroup
from dpsurvey.service.publishing.mechanisms.crossing import Crossing, Table, subgroups_question
from dpsurvey.service.publishing.mechanisms.noises import Noise
from dpsurvey.service.publishing.mechanisms.quote import Fields, Order, Quote
from dpsurvey.service.results.seal import MIN_SEALED_SUBGROUP

# For each level: subgroups x outcomes, over all the question's items.
MAX_CELLS = 10_000


def quote(order: Order, noise: Noise) -> Quote:
    survey, question, levels = order.survey, order.question, order.levels
    by = subgroups_question(survey, question, order.request.by)
    items, design = question.items, order.design.select(levels)
    if len(by.rows) * len(items) * design.outcomes > MAX_CELLS:
        raise InvalidInput.at("by", f"the limit is {MAX_CELLS:,} subgroups x outcomes")
    budgets = [survey.budgets[level] for level in levels]
    each = order.share / len(items)
    allowances = [noise.allowance(budget, each) for budget in budgets]
    mechanism = noise.cells(allowances)
    groups, costs = [], {}
    for level, budget, loss in zip(levels, budgets, allowances, strict=True):
        groups.append(order.group([level], **noise.stated(budget, len(items) * loss)))
        costs[level] = len(items) * noise.cost(budget, loss, each)

    def noisy(cells: Floats, subgroups: int = 1) -> NoisyCells:
        variances = [subgroups * variance for variance in mechanism.variances]
        return NoisyCells(cells, design, variances, noise.heavy_tailed)

    average = np.array([order.sizes[level] / len(by.choices) for level in levels])
    typical = noisy(expected_cells(design, average, order.true_share))
    # A size is the mean of one noisy count for each item.
    size_margin = typical.size_margin / len(items) ** 0.5

    def measure(table: Table) -> Floats:
        return np.array([mechanism.release(cells[levels].tolist()) for cells in table], float)

    def summarised(found: Sequence[NoisyCells], withheld: bool) -> Fields:
        return summarise(question, lambda n: [None if withheld else c.shares(n) for c in found])

    def describe(table: Floats) -> Fields:
        subgroups = []
        for row in by.rows:
            found = [noisy(cells) for cells in table[:, :, row.outcome]]
            size = sum(item.size for item in found) / len(items)
            withheld = survey.sealed and size < MIN_SEALED_SUBGROUP
            responses = None if withheld else min(max(round(size), 0), sum(order.sizes))
            fields = summarised(found, withheld)
            subgroups.append(ReleasedSubgroup(value=row.value, responses=responses, **fields))
        # The whole, less the subgroups that are shown, would give those that are not.
        everybody = summarised(
            [noisy(cells, len(by.rows)) for cells in table.sum(axis=2)],
            any(subgroup.responses is None for subgroup in subgroups),
        )
        return everybody | {
            "groups": groups,
            "by_question": by.id,
            "by": subgroups,
            "margin_people": size_margin,
        }

    expected = typical.shares()
    warnings = []
    if survey.sealed and average.sum() < MIN_SEALED_SUBGROUP + size_margin:
        warnings.append(
            f"The survey is sealed, so a subgroup whose noisy size is under {MIN_SEALED_SUBGROUP} "
            "is withheld. That may happen to many of these, and the charge is the same."
        )
    scales = {"levels": levels, "cell_scales": mechanism.scales}
    return Quote(
        LedgerEntry(costs, order.request.mechanism, scales, (*order.item_ids, by.id)),
        (expected[0].high - expected[0].low) / 2 if expected else 1.0,
        measure,
        describe,
        groups,
        crossing=Crossing(survey.item_numbers[by.id][0], tuple(survey.item_numbers[question.id])),
        margin_people=size_margin,
        warnings=warnings,
    )

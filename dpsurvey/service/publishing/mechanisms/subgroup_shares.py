"""Publishing a question's shares in each subgroup. Sizes are private, so each cell gets noise."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dpsurvey.analysis import released_counts
from dpsurvey.analysis.holders import NoisyHolders
from dpsurvey.analysis.rows import Integers
from dpsurvey.analysis.tally import Floats
from dpsurvey.errors import InvalidInput
from dpsurvey.model.estimates import summarise
from dpsurvey.model.releases import LedgerEntry, ReleasedSubgroup
from dpsurvey.service.publishing.kept_counts import with_counts
from dpsurvey.service.publishing.mechanisms.noises import Noise
from dpsurvey.service.publishing.pricing import PricedRelease, ReleaseFields, ReleaseInputs

MAX_CELLS = 10_000  # for each level: subgroups x items x outcomes


def price(inputs: ReleaseInputs, noise: Noise) -> PricedRelease:
    survey, question, by, levels = inputs.survey, inputs.question, inputs.by, inputs.levels
    items, design = question.items, inputs.design.select(levels)
    if len(by.rows) * len(items) * design.outcomes > MAX_CELLS:
        raise InvalidInput.at("by", f"the limit is {MAX_CELLS:,} pairs of subgroup and answer")
    budgets = [survey.budgets[level] for level in levels]
    # One person's answers may differ in every item, so the items divide the share among them.
    item_share = inputs.share / len(items)
    allowances = tuple(noise.allowance(budget, item_share) for budget in budgets)
    mechanism = noise.cells(allowances)
    groups, costs = [], {}
    for level, budget, loss in zip(levels, budgets, allowances, strict=True):
        groups.append(inputs.group([level], **noise.stated(budget, len(items) * loss)))
        costs[level] = len(items) * noise.cost(budget, loss, item_share)

    variances, heavy = np.array(mechanism.variances, float), noise.heavy_tailed
    sizes = np.array([inputs.sizes[level] for level in levels], float)
    # Each item gives a noisy size of its own, and the size that is published is their mean.
    size_margin = released_counts.size_margin(variances, design.outcomes, heavy) / len(items) ** 0.5

    def of_subgroup(cells: Floats) -> NoisyHolders:
        return released_counts.holders_of_cells(cells, design, variances, heavy)

    def of_everybody(cells: Floats) -> NoisyHolders:
        """Add up the subgroups, and make each level's cells add up to its size, which is public."""
        total = cells.sum(axis=1)
        total += (sizes - total.sum(axis=1))[:, None] / design.outcomes
        found = released_counts.holders_of_cells(total, design, len(by.rows) * variances, heavy)
        return replace(found, size_variance=0.0)

    def measure(counts: Sequence[Integers]) -> Floats:
        return np.array([mechanism.release(cells[levels].tolist()) for cells in counts], float)

    def summarised(found: Sequence[NoisyHolders], withheld: bool) -> ReleaseFields:
        return summarise(question, lambda n: [None if withheld else c.shares(n) for c in found])

    def describe(table: Floats) -> ReleaseFields:
        subgroups, of_subgroups = [], []
        for row in by.rows:
            found = list(map(of_subgroup, table[:, :, row.outcome]))
            size = sum(item.size for item in found) / len(items)
            withheld = survey.sealed and size < survey.fewest_shown
            if survey.sealed:
                found = [replace(own, above_seal=size - survey.fewest_shown) for own in found]
            of_subgroups.append(found)
            responses = None if withheld else min(max(round(size), 0), sum(inputs.sizes))
            fields = summarised(found, withheld)
            subgroups.append(ReleasedSubgroup(value=row.value, responses=responses, **fields))
        # If a subgroup is withheld, so is the whole: subtracting the others would reveal it.
        whole = list(map(of_everybody, table))
        fields = summarised(whole, any(subgroup.responses is None for subgroup in subgroups)) | {
            "groups": groups,
            "by_question": by.id,
            "by": subgroups,
            "margin_people": size_margin,
        }
        return with_counts(question, fields, list(zip(whole, *of_subgroups, strict=True)))

    average = sizes / len(by.choices)
    typical = of_subgroup(released_counts.expected_cells(design, average, inputs.true_share))
    warnings = []
    if survey.sealed and average.sum() < survey.fewest_shown + size_margin:
        warnings.append(
            f"The survey is sealed, so a subgroup whose noisy size is under {survey.fewest_shown} "
            "is withheld. That may happen to many of these, and the charge is the same."
        )
    scales = {"levels": levels, "cell_scales": mechanism.scales}
    return PricedRelease(
        inputs,
        LedgerEntry(costs, inputs.request.mechanism, scales, (*inputs.item_ids, by.id)),
        typical.margin,
        measure,
        describe,
        groups,
        item_pairs=[(survey.item_numbers[by.id][0], n) for n in survey.item_numbers[question.id]],
        margin_people=size_margin,
        warnings=warnings,
    )

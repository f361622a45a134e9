"""Publishing a question's shares in each subgroup. Sizes are private, so each cell gets noise."""

from collections.abc import Sequence

import numpy as np

from dpsurvey.analysis.merged import holders_of_cells
from dpsurvey.analysis.released_subgroups import NoisyCells, expected_cells
from dpsurvey.analysis.rows import Integers
from dpsurvey.analysis.tally import Floats
from dpsurvey.errors import InvalidInput
from dpsurvey.model.estimates import summarise
from dpsurvey.model.releases import LedgerEntry, ReleasedSubgroup
from dpsurvey.service.publishing.mechanisms.noises import Noise
from dpsurvey.service.publishing.merged_rows import with_counts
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

    def noisy(cells: Floats, subgroups: int = 1) -> NoisyCells:
        variances = [subgroups * variance for variance in mechanism.variances]
        return NoisyCells(cells, design, variances, noise.heavy_tailed)

    average = np.array([inputs.sizes[level] / len(by.choices) for level in levels])
    typical = noisy(expected_cells(design, average, inputs.true_share))
    # Each item gives a noisy size of its own, and the size that is published is their mean.
    size_margin = typical.size_margin / len(items) ** 0.5

    def measure(counts: Sequence[Integers]) -> Floats:
        return np.array([mechanism.release(cells[levels].tolist()) for cells in counts], float)

    def summarised(found: Sequence[NoisyCells], withheld: bool) -> ReleaseFields:
        return summarise(question, lambda n: [None if withheld else c.shares(n) for c in found])

    def describe(table: Floats) -> ReleaseFields:
        subgroups = []
        for row in by.rows:
            found = [noisy(cells) for cells in table[:, :, row.outcome]]
            size = sum(item.size for item in found) / len(items)
            withheld = survey.sealed and size < survey.fewest_shown
            responses = None if withheld else min(max(round(size), 0), sum(inputs.sizes))
            fields = summarised(found, withheld)
            subgroups.append(ReleasedSubgroup(value=row.value, responses=responses, **fields))
        # If a subgroup is withheld, so is the whole: subtracting the others would reveal it.
        whole = [noisy(cells, len(by.rows)) for cells in table.sum(axis=2)]
        fields = summarised(whole, any(subgroup.responses is None for subgroup in subgroups)) | {
            "groups": groups,
            "by_question": by.id,
            "by": subgroups,
            "margin_people": size_margin,
        }
        if not question.mergeable:
            return fields
        rows = (noisy(table[0, :, row.outcome]) for row in by.rows)
        return with_counts(fields, list(map(holders_of_cells, (*whole, *rows))))

    expected = typical.shares()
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
        (expected[0].high - expected[0].low) / 2 if expected else 1.0,
        measure,
        describe,
        groups,
        item_pairs=[(survey.item_numbers[by.id][0], n) for n in survey.item_numbers[question.id]],
        margin_people=size_margin,
        warnings=warnings,
    )

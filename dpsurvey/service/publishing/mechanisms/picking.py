"""Pricing a release that picks one answer by the exponential mechanism."""

from collections.abc import Callable, Sequence
from fractions import Fraction

from dpsurvey.analysis.planning import selection_margin
from dpsurvey.model.items import Row
from dpsurvey.model.releases import LedgerEntry
from dpsurvey.model.snapshot import Snapshot
from dpsurvey.privacy.accounting import Concentration
from dpsurvey.privacy.weighted_counts import UNIT, Counts, Median, MostCommon
from dpsurvey.service.publishing.pricing import PricedRelease, ReleaseInputs

_KIND = Concentration.BOUNDED_RANGE


def allowances(inputs: ReleaseInputs) -> tuple[Fraction, ...]:
    """Return the epsilon that the request's share allows at each level that somebody chose."""
    return tuple(inputs.survey.budgets[n].allowance(inputs.share, _KIND) for n in inputs.levels)


def price(
    inputs: ReleaseInputs,
    mechanism: MostCommon | Median,
    candidates: Sequence[Row],
    counts: Callable[[Snapshot], Counts],
) -> PricedRelease:
    costs = {
        level: inputs.survey.budgets[level].cost(epsilon, inputs.share, _KIND)
        for level, epsilon in zip(inputs.levels, mechanism.epsilons, strict=True)
    }
    margin = selection_margin(mechanism.scale / UNIT, len(candidates), sum(inputs.sizes))
    noise = {"unit": UNIT, "scale": mechanism.scale}
    return PricedRelease(
        inputs,
        LedgerEntry(costs, inputs.request.mechanism, noise, inputs.item_ids),
        margin,
        lambda snapshot: mechanism.release(counts(snapshot)),
        lambda picked: {"value": candidates[picked].value, "margin": margin},
    )

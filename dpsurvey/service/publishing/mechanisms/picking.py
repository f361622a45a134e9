"""What the releases that pick one answer by the exponential mechanism have in common."""

from collections.abc import Callable, Sequence
from fractions import Fraction

from dpsurvey.analysis.planning import selection_margin
from dpsurvey.model.items import Row
from dpsurvey.model.releases import LedgerEntry
from dpsurvey.model.snapshot import Snapshot
from dpsurvey.privacy.accounting import Concentration
from dpsurvey.privacy.weighted_counts import UNIT, Counts, Median, MostCommon
from dpsurvey.service.publishing.mechanisms.quote import Order, Quote

_KIND = Concentration.BOUNDED_RANGE


def allowances(order: Order) -> tuple[Fraction, ...]:
    """Of `order.levels`."""
    return tuple(order.survey.budgets[n].allowance(order.share, _KIND) for n in order.levels)


def quote(
    order: Order,
    mechanism: MostCommon | Median,
    candidates: Sequence[Row],
    counts: Callable[[Snapshot], Counts],
) -> Quote:
    costs = {
        level: order.survey.budgets[level].cost(epsilon, order.share, _KIND)
        for level, epsilon in zip(order.levels, mechanism.epsilons, strict=True)
    }
    margin = selection_margin(mechanism.scale / UNIT, len(candidates), sum(order.sizes))
    noise = {"unit": UNIT, "scale": mechanism.scale}
    return Quote(
        LedgerEntry(costs, order.request.mechanism, noise, order.item_ids),
        margin,
        lambda snapshot: mechanism.release(counts(snapshot)),
        lambda picked: {"value": candidates[picked].value, "margin": margin},
    )

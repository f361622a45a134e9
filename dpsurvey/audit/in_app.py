"""A release as the app makes it, on a survey that exists only for the audit.

The claim under test is the ledger's charge, so a fault in the weights, the groups or the split of
a share shows as well as one in the noise.
"""

import math
from collections.abc import Callable, Hashable, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from dpsurvey.audit.loss import Case
from dpsurvey.model.releases import ReleaseRequest
from dpsurvey.model.snapshot import Snapshot
from dpsurvey.model.survey import Survey
from dpsurvey.privacy.accounting import Budget
from dpsurvey.service.publishing.mechanisms import MECHANISMS
from dpsurvey.service.publishing.mechanisms.quote import Order

# Large enough that a few thousand runs tell the neighbours apart.
EPSILON, RHO = Fraction(2), Fraction(1)
BY = "subgroup"
_DELTA, _SHARE = 1e-6, Fraction(1, 2)


def choice(options: int) -> dict[str, Any]:
    return {"type": "choice", "options": [str(n) for n in range(options)]}


def _survey(
    question: dict[str, Any], weights: Sequence[int], budget: float, delta: float
) -> Survey:
    outcomes = len(question.get("options", "no")) + question.get("optional", False)
    # At this epsilon a report counts w times.
    epsilons = [math.log((w + outcomes - 1) / (w - 1)) for w in weights]
    return Survey.parse(
        {
            "slug": "audit",
            "title": "Audit",
            "delta": delta,
            "levels": [
                {"id": str(n), "epsilon": epsilon, "budget": budget}
                for n, epsilon in enumerate(epsilons)
            ],
            "questions": [
                {"id": "asked", "text": "?"} | question,
                {"id": BY, "text": "?", "type": "yes_no", "randomized": False},
            ],
        }
    )


class InApp:
    """Every level allows `epsilon`, or RHO for Gaussian noise, as half of its budget."""

    def __init__(
        self,
        mechanism: str,
        question: dict[str, Any],
        weights: Sequence[int],
        epsilon: Fraction = EPSILON,
        **options: Any,
    ) -> None:
        budget, delta = float(epsilon / _SHARE), 0.0
        if mechanism == "gaussian":
            budget, delta = Budget(epsilon, _DELTA).epsilon_of(RHO / _SHARE), _DELTA
        self._survey = _survey(question, weights, budget, delta)
        request = ReleaseRequest.parse(
            {"question": "asked", "mechanism": mechanism, "share": float(_SHARE)} | options
        )
        # With one group, how many are at a level changes neither the noise nor the charge.
        self.quote = MECHANISMS[request.mechanism](Order(self._survey, request, [1] * len(weights)))
        self.measure = self.quote.measure

    def _data(self, counts: Any) -> Any:
        """The same counts for each of the question's items."""
        if self.quote.crossing:
            return np.array([counts] * len(self.quote.crossing.items))
        cells = {(cell[0], cell[1]): int(n) for cell, n in np.ndenumerate(counts) if n}
        return Snapshot(self._survey, dict.fromkeys(self._survey.item_numbers["asked"], cells))

    def case(
        self,
        name: str,
        observe: Callable[[Any], Hashable],
        pair: tuple[Any, Any],
        level: int = 0,
        effort: int = 1,
    ) -> Case:
        """`pair` has counts of level x outcome, or level x subgroup x outcome."""
        budget, cost = self._survey.budgets[level], self.quote.entry.costs[level]
        claimed = float(cost * (budget.rho if budget.delta else budget.epsilon))
        neighbours = (self._data(pair[0]), self._data(pair[1]))
        return Case(
            name, claimed, observe, neighbours, "rho" if budget.delta else "epsilon", effort
        )

"""Auditing a release as the app makes it, on a survey that exists only for the audit.

The claim under test is the ledger's charge, so the audit can catch a fault in the weights, the
groups or the division of a share, as well as one in the noise.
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
from dpsurvey.service.publishing import mechanisms
from dpsurvey.service.publishing.pricing import ReleaseInputs

# These are large enough that a few thousand runs tell the neighbours apart.
EPSILON, RHO = Fraction(2), Fraction(1)
BY = "subgroup"
_DELTA, _SHARE = 1e-6, Fraction(1, 2)


def choice(options: int) -> dict[str, Any]:
    return {"type": "choice", "options": [str(n) for n in range(options)]}


def _survey(
    question: dict[str, Any], weights: Sequence[int], budget: float, delta: float
) -> Survey:
    outcomes = len(question.get("options", ["yes", "no"])) + question.get("optional", False)
    # Each level gets the epsilon at which debiasing gives its reports the weight w.
    levels = [
        {"id": str(n), "epsilon": math.log((w + outcomes - 1) / (w - 1)), "budget": budget}
        for n, w in enumerate(weights)
    ]
    by = {"id": BY, "text": "?", "type": "yes_no", "randomized": False}
    questions = [{"id": "asked", "text": "?"} | question, by]
    return Survey.parse(
        {"slug": "audit", "title": "?", "delta": delta, "levels": levels, "questions": questions}
    )


class InAppRelease:
    """A release for half of each level's budget, which buys `epsilon`, or RHO if Gaussian."""

    def __init__(
        self,
        mechanism: str,
        question: dict[str, Any],
        weights: Sequence[int],
        epsilon: Fraction = EPSILON,
        people: int = 1,
        **options: Any,
    ) -> None:
        budget, delta = float(epsilon / _SHARE), 0.0
        if mechanism == "gaussian":
            budget, delta = Budget(epsilon, _DELTA).epsilon_of(RHO / _SHARE), _DELTA
        self._survey = _survey(question, weights, budget, delta)
        request = ReleaseRequest.parse(
            {"question": "asked", "mechanism": mechanism, "share": float(_SHARE)} | options
        )
        # With one group, the number of `people` at each level changes neither noise nor charge,
        # except that a mean searches for a bound only if they are many.
        # These cases start from reports, so they are of releases that get no credit.
        sizes, used = [people] * len(weights), {item.id for item in self._survey.items}
        inputs = ReleaseInputs(self._survey, request, sizes, used_credits=used)
        self.priced = mechanisms.price(inputs)
        self.measure = self.priced.measure

    def _data(self, counts: Any) -> Any:
        """Return what `measure` takes, with these counts for each of the question's items."""
        if self.priced.item_pairs:
            return [np.array(counts)] * len(self.priced.item_pairs)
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
        """Make a case of two neighbours, each as counts of level x [subgroup x] outcome."""
        budget, cost = self._survey.budgets[level], self.priced.entry.costs[level]
        claimed = float(cost * (budget.rho if budget.delta else budget.epsilon))
        data = (self._data(pair[0]), self._data(pair[1]))
        return Case(name, claimed, observe, data, "rho" if budget.delta else "epsilon", effort)

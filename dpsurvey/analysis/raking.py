"""Survey weights that make a sample match a population, and what they cost in precision."""

import itertools
from collections.abc import Sequence

import numpy as np

from dpsurvey.analysis.rows import Integers
from dpsurvey.analysis.tally import Floats

_MOST_ROUNDS = 1000
_TOLERANCE = 1e-9


def rake(people: Floats, margins: Sequence[Integers], shares: Sequence[Floats]) -> Floats | None:
    """Return a weight for each row, with a mean of 1, or None if no weights match all the shares.

    Each margin gives every row's category, and has the population's share of each category. This is
    Deming and Stephan's iterative proportional fitting.
    """
    weights, total = np.ones(len(people)), people.sum()
    for _ in range(_MOST_ROUNDS):
        worst = 0.0
        for codes, wanted in zip(margins, shares, strict=True):
            found = np.bincount(codes, people * weights, len(wanted)) / total
            worst = max(worst, float(np.abs(found - wanted).max()))
            weights *= np.divide(wanted, found, out=np.ones(len(wanted)), where=found > 0)[codes]
        if worst < _TOLERANCE:
            return weights
    return None


def trimmed(people: Floats, weights: Floats, most: float) -> Floats:
    """Cut weights with a mean of 1 down to `most`, and share what is cut equally among the rest."""
    while (excess := float(people @ np.maximum(weights - most, 0))) > _TOLERANCE:
        below = weights < most
        weights = np.where(below, weights + excess / people[below].sum(), most)
    return weights


def design_effect(people: Floats, weights: Floats) -> float:
    """Return Kish's design effect: how many times the variance these weights typically cost."""
    return float(people.sum() * (people @ weights**2) / (people @ weights) ** 2)


class RakingRegression:
    """The regression on the raked categories, over the whole sample."""

    def __init__(self, count: Floats, weight: Floats, categories: Integers) -> None:
        self.people, self.size = float(count.sum()), int(categories.max(initial=-1)) + 1

        def crossed(values: Floats) -> Floats:
            """Add up the values for each pair of categories."""
            table = np.zeros(self.size**2)
            for one, other in itertools.product(categories, repeat=2):
                table += np.bincount(one * self.size + other, values, self.size**2)
            return table.reshape(self.size, self.size)

        self.inverse = np.linalg.pinv(crossed(count), 1e-10, hermitian=True)
        totals = crossed(count * weight).diagonal()
        self.spread = crossed(count * weight**2) - np.outer(totals, totals) / self.people

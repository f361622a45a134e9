"""PE, the personalized exponential mechanism (Jorgensen, Yu and Cormode, ICDE 2015).

A result scores minus the least total epsilon of the rows that must change to make it true, and
is picked with chance proportional to exp(score / 2). Replacing row i, with its epsilon kept,
moves every score by at most epsilon_i, so the row pays its whole epsilon.
"""

import heapq
import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dpsurvey.errors import InvalidInput
from dpsurvey.personalized.columns import Floats, epsilon_column, flags, numbers, same_length
from dpsurvey.privacy import noise

Integers = NDArray[np.int64]


def whole_prices(epsilons: Floats) -> tuple[Integers, float]:
    """Scale the epsilons to whole numbers whose sum fits 64 bits; return those and the factor."""
    unit = 2.0 ** min(50, 60 - math.frexp(float(epsilons.sum()))[1])
    return np.floor(epsilons * unit).astype(np.int64), unit


def count_scores(ones: NDArray[np.bool_], prices: Integers) -> Integers:
    """Score each count from 0 to n as minus the price of the cheapest flips that reach it."""
    lower, higher = np.cumsum(np.sort(prices[ones])), np.cumsum(np.sort(prices[~ones]))
    return np.asarray(-np.concatenate([lower[::-1], [0], higher]), dtype=np.int64)


def _cost_of_excess(prices: Integers, allowed: int) -> Integers:
    """Price the cheapest way to leave only `allowed` of the first 0, 1, 2, ... rows."""
    dearest: list[int] = []
    costs = [0]
    for price in prices.tolist():
        heapq.heappush(dearest, price)
        costs.append(costs[-1] + (heapq.heappop(dearest) if len(dearest) > allowed else 0))
    return np.array(costs, dtype=np.int64)


def median_scores(values: Floats, prices: Integers, candidates: Floats) -> Integers:
    """Score each candidate. A median has at most (n - 1) // 2 rows below it and n // 2 above."""
    order, rows = np.argsort(values), len(values)
    below = np.searchsorted(values[order], candidates, side="left")
    above = rows - np.searchsorted(values[order], candidates, side="right")
    too_high = _cost_of_excess(prices[order], (rows - 1) // 2)[below]
    too_low = _cost_of_excess(prices[order][::-1], rows // 2)[above]
    return np.asarray(-(too_high + too_low))


def pe_count(values: ArrayLike, epsilons: ArrayLike) -> int:
    """Estimate how many of `values` are 1, as a whole number from 0 to the number of rows."""
    own, ones = epsilon_column(epsilons), flags("values", values)
    same_length("values", len(ones), len(own))
    prices, unit = whole_prices(own)
    return noise.exponential(count_scores(ones, prices).tolist(), 2 * unit)


def pe_median(values: ArrayLike, epsilons: ArrayLike, candidates: ArrayLike) -> float:
    """Choose one of `candidates` as the median of `values` (the lower, if there are two).

    Choose the candidates without looking at the values, and round the values to them: among many
    equal values, a median that is not a candidate scores no better than the candidates beside it.
    """
    own, column = epsilon_column(epsilons), numbers("values", values)
    same_length("values", len(column), len(own))
    choices = np.unique(numbers("candidates", candidates))
    if not choices.size:
        raise InvalidInput.at("candidates", "must not be empty")
    prices, unit = whole_prices(own)
    scores = median_scores(column, prices, choices)
    return float(choices[noise.exponential(scores.tolist(), 2 * unit)])

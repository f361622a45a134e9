"""The sparse vector technique, and "which subgroups are above t?" built on it.

Neighbours: one person's answers are replaced, subgroup included, and their level stays.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from dpsurvey.errors import InvalidInput
from dpsurvey.privacy import checks, noise
from dpsurvey.privacy.cells import Cells
from dpsurvey.privacy.weighted_counts import UNIT, SharedScale, chance_weight


@dataclass(frozen=True)
class SparseVector:
    """One round: the first query to reach 0. Epsilon-DP however many queries there are.

    A neighbour may move every query by `sensitivity`. The threshold gets Laplace noise of scale
    2 x sensitivity / epsilon, each query twice that, and none of it is shown. If the queries are
    `monotone` (a neighbour moves them all the same way) they need no more than the threshold.
    """

    sensitivity: int
    epsilon: Fraction
    monotone: bool = False

    def __post_init__(self) -> None:
        checks.whole("sensitivity", self.sensitivity)
        checks.positive("epsilon", self.epsilon)
        noise.checked_scale(self.query_scale)

    @cached_property
    def threshold_scale(self) -> float:
        return noise.rounded_up(2 * self.sensitivity / Fraction(self.epsilon))

    @cached_property
    def query_scale(self) -> float:
        return self.threshold_scale * (1 if self.monotone else 2)

    def noisy_queries(self, queries: Sequence[int]) -> list[int]:
        """Never to be shown: the guarantee covers the comparisons alone."""
        return noise.laplace(queries, self.query_scale)

    def release(self, queries: Sequence[int]) -> int | None:
        """The number of the first query to reach the threshold, or None."""
        (threshold,) = noise.laplace([0], self.threshold_scale)
        noisy = self.noisy_queries(queries)
        return next((at for at, value in enumerate(noisy) if value >= threshold), None)


@dataclass(frozen=True)
class Hits:
    """What `AboveThreshold` publishes."""

    subgroups: tuple[int, ...]  # found above the threshold, in the order asked
    examined: int  # nothing is known of the subgroups from this one on
    rounds: int  # started, and so charged; it follows from the other two


@dataclass(frozen=True)
class AboveThreshold(SharedScale):
    """Up to `max_hits` subgroups in which the share of outcome `value` is above `threshold`.

    A subgroup's query is its sum of z - threshold, where z = (1[report = value] - q_l) w_l. A
    person adds W_l - O_l or -O_l to their own subgroup's query and 0 to the others, and
    0 <= O_l <= W_l because the threshold is from 0 to 1. So no query moves by more than W_l,
    even if they change subgroup. Each round is `round_epsilons[l]`-DP at level l.

    For the ledger: `round_allowances[l]` is `Budget.allowance(share / max_hits)`. The whole
    share must be there first. Then charge level l
    `hits.rounds x Budget.cost(round_epsilons[l], share / max_hits)`. Leave out levels with nobody
    in them. `counts` is as in `cells`: every subgroup of the definition, and everybody counted.

    The query of an empty subgroup is 0, so against a `bar` of 0 it is named about every other
    time. `bar` is by how many people a subgroup must exceed the threshold; at `margin(subgroups)`
    the chance that this noise names any subgroup wrongly is at most 5%.

    With `least_size`, a query is at most the subgroup's size minus that, less the bar, so a smaller
    subgroup fares no better than an empty one. A person moves a size by 1, which is at most w_l,
    and the lesser of two numbers moves no further than they do.
    """

    outcomes: int
    value: int
    threshold: Fraction
    max_hits: int = 1
    bar: float = 0.0
    least_size: int = 0

    def __post_init__(self) -> None:
        checks.whole("weights", *self.weights, least=UNIT)
        super().__post_init__()
        checks.whole("outcomes", self.outcomes, least=2)
        checks.whole("max_hits", self.max_hits)
        checks.whole("value", self.value, least=0)
        checks.whole("least_size", self.least_size, least=0)
        if self.value >= self.outcomes:
            raise InvalidInput.at("value", "must be one of the outcomes")
        if not 0 <= self.threshold <= 1:
            raise InvalidInput.at("threshold", "must be a share from 0 to 1")
        if not 0 <= self.bar < math.inf:
            raise InvalidInput.at("bar", "must be a finite number of 0 or more")
        noise.checked_scale(self.round.query_scale)

    @cached_property
    def round(self) -> SparseVector:
        """One round, at the noise that the most demanding level needs."""
        return SparseVector(max(self.sensitivities), max(self.epsilons))

    @property
    def round_epsilons(self) -> list[Fraction]:
        """What each round costs each level."""
        return self.epsilons

    def margin(self, subgroups: int) -> float:
        """In people: 95 times in 100, every query further than this from the bar is judged right.

        It covers the central noise, not sampling or randomization.
        """
        checks.whole("subgroups", subgroups)
        # Query noise minus threshold noise exceeds x with chance below 2/3 exp(-x / query scale).
        comparisons = subgroups * min(self.max_hits, subgroups)
        return self.round.query_scale / UNIT * math.log(2 / 3 * comparisons / 0.05)

    def statistic(self, counts: Cells) -> list[int]:
        """Each subgroup's query. Not private."""
        checks.cube(counts, len(self.weights), self.outcomes)
        queries, sizes = [0] * len(counts[0]), [0] * len(counts[0])
        for weight, level in zip(self.weights, counts, strict=True):
            offset = round(chance_weight(weight, self.outcomes) + Fraction(self.threshold) * UNIT)
            for subgroup, row in enumerate(level):
                queries[subgroup] += weight * int(row[self.value]) - offset * int(sum(row))
                sizes[subgroup] += int(sum(row))
        if self.least_size:
            spare = ((size - self.least_size) * UNIT for size in sizes)
            queries = list(map(min, queries, spare))
        return [query - round(self.bar * UNIT) for query in queries]

    def release(self, counts: Cells) -> Hits:
        """From counts of level x subgroup x outcome."""
        queries, each = self.statistic(counts), self.round
        found: list[int] = []
        examined = rounds = 0
        while rounds < self.max_hits and examined < len(queries):
            rounds += 1
            hit = each.release(queries[examined:])
            if hit is None:
                examined = len(queries)
            else:
                found.append(examined + hit)
                examined += hit + 1
        return Hits(tuple(found), examined, rounds)

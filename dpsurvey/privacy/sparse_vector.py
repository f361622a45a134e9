"""The sparse vector technique, and its use to find the subgroups whose share is high."""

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
    """A search for the first query that reaches 0. It is epsilon-DP however many queries there are.

    A neighbour may move every query by up to `sensitivity`. The threshold gets Laplace noise of
    scale 2 x sensitivity / epsilon, and each query twice that. If the queries are `monotone` (a
    neighbour moves them all the same way), they need only as much noise as the threshold.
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
        """Add noise to the queries. Never publish them: the guarantee covers only comparisons."""
        return noise.laplace(queries, self.query_scale)

    def release(self, queries: Sequence[int]) -> int | None:
        """Return the index of the first noisy query to reach the noisy threshold, or None."""
        (threshold,) = noise.laplace([0], self.threshold_scale)
        noisy = self.noisy_queries(queries)
        return next((at for at, value in enumerate(noisy) if value >= threshold), None)


@dataclass(frozen=True)
class Hits:
    """What `AboveThreshold` publishes."""

    subgroups: tuple[int, ...]  # found above the threshold, in the order asked
    examined: int  # how many subgroups were looked at; nothing is known of the rest
    rounds: int  # how many were started, and so charged; this reveals no more than the above


@dataclass(frozen=True)
class AboveThreshold(SharedScale):
    """A search for up to `max_hits` subgroups whose share of outcome `value` is above `threshold`.

    Each round is one `SparseVector`, and is `epsilons[l]`-DP for a person at level l. A
    neighbour replaces one person's report, their subgroup or both. A subgroup's query is its sum of
    (1[report = value] - q_l) w_l - threshold, in the units of `weighted_counts`. A person adds
    W_l - O_l or -O_l to their own subgroup's query, where the offset O_l is from 0 to W_l because
    the threshold is from 0 to 1. So the sensitivity is W_l, even if they change subgroup.

    The allowances are for one round: `Budget.allowance(share / max_hits)`. The whole share must be
    available first. Each round started costs `Budget.cost(epsilons[l], share / max_hits)`.
    The counts must follow the rules in `cells`.

    A subgroup must exceed the threshold by `bar` people. At 0, an empty one would be named about
    every other time. At `margin(subgroups)`, this noise names any wrongly at most 5 times in 100.

    With `least_size`, a query is capped at the subgroup's size minus `least_size`, so only noise
    can name a smaller subgroup. A person moves that cap by 1, which is at most w_l, and the lesser
    of two numbers moves no further than they do, so the sensitivity is unchanged.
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
        """The search that each round runs, with enough noise for every level."""
        return SparseVector(max(self.sensitivities), max(self.epsilons))

    def margin(self, subgroups: int) -> float:
        """Return how many people from the bar a subgroup must be for the noise not to mislead.

        95 times in 100, all those further away are judged right, sampling and randomization aside.
        """
        checks.whole("subgroups", subgroups)
        # Query noise minus threshold noise exceeds x with chance below 2/3 exp(-x / query scale).
        comparisons = subgroups * min(self.max_hits, subgroups)
        return self.round.query_scale / UNIT * math.log(2 / 3 * comparisons / 0.05)

    def statistic(self, counts: Cells) -> list[int]:
        """Return each subgroup's exact query. Never publish these."""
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
        """Search the subgroups in order, starting a new round after each hit."""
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

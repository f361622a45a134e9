"""Weighting a release by subgroup to the population, with weights from its noisy sizes.

Only the release's noisy counts and the population's are read, so this costs no privacy.

Subgroups with no counts of their own, because they are withheld or lost in the noise, are only ever
used together, as everybody less the others. No choice of population counts can tell them apart.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from dpsurvey.analysis import merged, raking
from dpsurvey.analysis.holders import CLEARLY_ABOVE_ZERO, NoisyHolders
from dpsurvey.analysis.strata import Strata, WeightedHolders
from dpsurvey.analysis.tally import Estimate, Floats
from dpsurvey.analysis.weighted import taking_in

# Subgroups that cannot be weighted are left out if they are at most this part of the population.
MOST_LEFT_OUT = 0.05
# Subgroups are weighted as one only if that leaves at most this part of the population in doubt.
_MOST_UNKNOWN = 0.2
# A stratum that is only just large enough to be used may be so because of its noise. That noise
# then counts for up to this many times more, and for twice as much at so many standard errors.
_MOST_DOUBT, _DOUBLED_AT = 8, 1.5


@dataclass(frozen=True)
class SplitCounts:
    """One item of a release by subgroup. None stands for counts that were not kept."""

    responses: int
    everybody: NoisyHolders | None
    subgroups: Sequence[NoisyHolders | None]
    sizes_add_up: bool  # whether the subgroups' noisy sizes were made to add up to everybody's
    least_unshown: int  # the fewest people that the subgroups without counts must seem to have


@dataclass(frozen=True)
class WeightedItem:
    holders: WeightedHolders
    rivals: Sequence[WeightedHolders]  # under other weights, which may be the right ones
    as_one: Sequence[int]  # the places of the subgroups that share a weight
    left_out: Sequence[int]
    part_unknown: float  # of the population, for whom the responses may not speak
    is_trimmed: bool

    @property
    def people(self) -> float:
        return float(self.holders.strata.sizes.sum())

    @property
    def design_effect(self) -> float:
        return raking.design_effect(self.holders.strata.sizes, self.holders.strata.weight)

    def shares(self, among: int | None) -> list[Estimate] | None:
        found = list(filter(None, (own.shares(among) for own in (self.holders, *self.rivals))))
        if len(found) <= len(self.rivals):
            return None
        return [self._widened(reduce(taking_in, own), among) for own in zip(*found, strict=True)]

    def merged(self, outcomes: Sequence[int], among: int | None) -> Estimate | None:
        each = (merged.of_holders(own, outcomes, among) for own in (self.holders, *self.rivals))
        if len(found := list(filter(None, each))) <= len(self.rivals):
            return None
        return self._widened(reduce(taking_in, found), among)

    def _widened(self, found: Estimate, among: int | None) -> Estimate:
        """Allow for the unknown part all giving this answer, or all giving another."""
        each = (self.holders, *self.rivals)
        answered = min(1, *(float(own.counts[:among].sum()) / own.size for own in each))
        part = self.part_unknown / (self.part_unknown + (1 - self.part_unknown) * answered)
        return replace(found, low=found.low * (1 - part), high=found.high + (1 - found.high) * part)


def _noises(split: SplitCounts, shown: Sequence[NoisyHolders]) -> tuple[Floats, Floats]:
    """Return the covariances of the noise on counts and on sizes. The last row is the rest."""
    rows, own = len(split.subgroups), shown[0]
    whole = split.everybody.variance if split.everybody else rows * own.variance
    between = (whole / rows - own.variance) / max(rows - 1, 1)
    members = np.r_[np.ones(len(shown)), rows - len(shown)]
    of_counts = (own.variance - between) * np.diag(members) + between * np.outer(members, members)
    between = -own.size_variance / max(rows - 1, 1) if split.sizes_add_up else 0
    of_sizes = (own.size_variance - between) * np.eye(len(shown)) + between
    # Everybody's size has no noise, so the rest's has that of the others, reversed.
    with_rest = np.vstack([np.eye(len(shown)), -np.ones(len(shown))])
    return of_counts, with_rest @ of_sizes @ with_rest.T


def _rest(split: SplitCounts, shown: Sequence[NoisyHolders], noise: float) -> NoisyHolders | None:
    """Return the subgroups without counts as one, unless the seal forbids that."""
    if split.everybody is None:
        return None
    counts = split.everybody.counts - np.sum([own.counts for own in shown], axis=0)
    rest = replace(split.everybody, counts=counts, size_variance=noise)
    if not split.least_unshown:
        return rest
    return rest if round(rest.size) >= split.least_unshown else None


def _doubt(own: NoisyHolders, size_variance: float) -> float:
    error = max(size_variance, 1e-18) ** 0.5
    clearance = own.size / error - CLEARLY_ABOVE_ZERO
    if own.above_seal is not None:
        clearance = min(clearance, own.above_seal / error)
    return float(min((_DOUBLED_AT / max(clearance, 1e-3)) ** 2, _MOST_DOUBT))


def _total(population: Sequence[float | None], places: Collection[int]) -> float | None:
    known = [count for place in places if (count := population[place]) is not None]
    return sum(known) if known else None


def _likeliest_count(
    strata: Sequence[NoisyHolders], counts: Sequence[float | None], of_rest: float
) -> float | None:
    """Choose the count of a last stratum in which only some of the subgroups have one.

    The others keep their share of the sample, so the whole stratum does if that gives it more.
    """
    people = sum(own.size for own, count in zip(strata, counts, strict=False) if count)
    return None if strata[-1].size / people * sum(filter(None, counts)) >= of_rest else of_rest


def _stratified(
    strata: Sequence[NoisyHolders],
    noises: tuple[Floats, Floats],
    counts: Sequence[float | None],
    trim: float | None,
) -> tuple[WeightedHolders, bool]:
    """Return the strata weighted to their counts, and whether any weight was trimmed."""
    used = [place for place, count in enumerate(counts) if count != 0]
    strata, wanted = [strata[n] for n in used], np.array([counts[n] or 0 for n in used], float)
    sizes, is_counted = np.maximum([own.size for own in strata], 1e-9), wanted > 0
    people = np.maximum(wanted / wanted.sum(), 1e-12) * sizes[is_counted].sum()
    matching = np.where(is_counted, people / sizes, 1)
    weight = raking.trimmed(sizes, matching, trim) if trim else matching
    is_cut = weight < matching - 1e-9
    noise, size_noise = (own[np.ix_(used, used)] for own in noises)
    doubt = is_counted * np.array(list(map(_doubt, strata, size_noise.diagonal())))
    heaviness = min(max(strata[0].excess_kurtosis, 0), 1)
    found = Strata(
        np.array([own.counts for own in strata]),
        np.array([own.mix for own in strata]),
        strata[0].weights,
        noise + np.diag(heaviness * doubt * noise.diagonal()),
        size_noise + np.diag(doubt * size_noise.diagonal()),
        strata[0].excess_kurtosis,
        weight,
        is_counted & ~is_cut,
    )
    return found.holders(), bool(is_cut.any())


def weigh(
    split: SplitCounts, population: Sequence[float | None], trim: float | None
) -> WeightedItem | None:
    """Weight each subgroup to its count, or return None if too much of the population has none.

    A subgroup whose count is None keeps its share of the sample.
    """
    strata = [own for own in split.subgroups if own]
    counts = [count for count, own in zip(population, split.subgroups, strict=True) if own]
    if not any(counts):
        return None
    noises = _noises(split, strata)
    unshown = [place for place, own in enumerate(split.subgroups) if own is None]
    rest = _rest(split, strata, noises[1][-1, -1]) if unshown else None
    of_rest = _total(population, unshown)
    lacks_counts = any(population[place] is None for place in unshown)
    # Those who have no count could be all of the responses that are not in any stratum.
    unseen = max(1 - sum(own.size for own in strata) / split.responses, 0) * lacks_counts
    as_one, left_out, possible, spoken_for = [], [], [counts], 0.0
    if rest and (not of_rest or rest.shares()):
        strata, last = [*strata, rest], [of_rest]
        if of_rest is None:
            unseen = 0
        else:
            # The rest's responses could all be from its smallest subgroup, and speak for no other.
            spoken_for = min(population[place] or 0 for place in unshown)
            last = [_likeliest_count(strata, counts, of_rest) if lacks_counts else of_rest]
            last.append(spoken_for)
        possible = [[*counts, own] for own in dict.fromkeys(last)]
        as_one, most = unshown if of_rest and unshown[1:] else [], _MOST_UNKNOWN
    else:
        left_out, most = unshown if unseen or of_rest else [], MOST_LEFT_OUT
    unknown = ((of_rest or 0) - spoken_for) / sum(filter(None, population))
    if (part_unknown := unseen + (1 - unseen) * unknown) > most:
        return None

    holders, is_trimmed = _stratified(strata, noises, possible[0], trim)
    rivals = [_stratified(strata, noises, own, None)[0] for own in possible[not is_trimmed :]]
    return WeightedItem(holders, rivals, as_one, left_out, part_unknown, is_trimmed)

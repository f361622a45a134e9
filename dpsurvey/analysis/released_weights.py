"""Weighting a release by subgroup to the population, with weights from its noisy sizes.

Only the release's noisy counts and the population's are read, so this costs no privacy.

Subgroups with no counts of their own, because they are withheld or lost in the noise, are only ever
used together, as everybody less the others. No choice of population counts can tell them apart.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from dpsurvey.analysis import merged, raking
from dpsurvey.analysis.holders import CLEARLY_ABOVE_ZERO, NoisyHolders
from dpsurvey.analysis.strata import Strata, WeightedHolders
from dpsurvey.analysis.tally import Estimate, Floats

# Subgroups that cannot be weighted are left out if they are at most this part of the population.
MOST_LEFT_OUT = 0.05
# A stratum that is only just large enough to be used may be so because of its noise. That noise
# then counts for up to this many times more, and for twice as much at so many standard errors.
_MOST_DOUBT, _DOUBLED_AT = 8, 1.5


@dataclass(frozen=True)
class SplitCounts:
    """One item of a release by subgroup. None stands for counts that were not kept."""

    everybody: NoisyHolders | None
    subgroups: Sequence[NoisyHolders | None]
    sizes_add_up: bool  # whether the subgroups' noisy sizes were made to add up to everybody's
    least_unshown: int  # the fewest people that the subgroups without counts must seem to have


@dataclass(frozen=True)
class WeightedItem:
    holders: WeightedHolders
    as_one: Sequence[int]  # the places of the subgroups that share a weight
    left_out: Sequence[int]
    part_left_out: float  # of the population
    is_trimmed: bool

    @property
    def people(self) -> float:
        return float(self.holders.strata.sizes.sum())

    @property
    def design_effect(self) -> float:
        return raking.design_effect(self.holders.strata.sizes, self.holders.strata.weight)

    def shares(self, among: int | None) -> list[Estimate] | None:
        found = self.holders.shares(among)
        return found and [self._widened(own, among) for own in found]

    def merged(self, outcomes: Sequence[int], among: int | None) -> Estimate | None:
        found = merged.of_holders(self.holders, outcomes, among)
        return found and self._widened(found, among)

    def _widened(self, found: Estimate, among: int | None) -> Estimate:
        """Allow for those who are left out all giving this answer, or all giving another."""
        answered = min(float(self.holders.counts[:among].sum()) / self.holders.size, 1)
        part = self.part_left_out / (self.part_left_out + (1 - self.part_left_out) * answered)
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
    noise, size_noise = _noises(split, strata)
    unshown = [place for place, own in enumerate(split.subgroups) if own is None]
    rest = _rest(split, strata, size_noise[-1, -1]) if unshown else None
    # Some of the rest may lack a count, and must not be dropped because the others have 0.
    of_rest = _total(population, unshown)
    if not of_rest and any(population[place] is None for place in unshown):
        of_rest = None
    as_one, left_out, part_left_out = [], [], 0.0
    if rest and (not of_rest or rest.shares()):
        strata, counts = [*strata, rest], [*counts, of_rest]
        as_one = unshown if of_rest and unshown[1:] else []
    elif of_rest:
        left_out, part_left_out = unshown, of_rest / sum(filter(None, population))
        if part_left_out > MOST_LEFT_OUT:
            return None

    used = [place for place, count in enumerate(counts) if count != 0]
    strata, wanted = [strata[n] for n in used], np.array([counts[n] or 0 for n in used], float)
    sizes, is_counted = np.maximum([own.size for own in strata], 1e-9), wanted > 0
    people = np.maximum(wanted / wanted.sum(), 1e-12) * sizes[is_counted].sum()
    matching = np.where(is_counted, people / sizes, 1)
    weight = raking.trimmed(sizes, matching, trim) if trim else matching
    is_cut = weight < matching - 1e-9
    noise, size_noise = (own[np.ix_(used, used)] for own in (noise, size_noise))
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
    return WeightedItem(found.holders(), as_one, left_out, part_left_out, bool(is_cut.any()))

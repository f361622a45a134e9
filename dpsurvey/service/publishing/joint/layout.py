"""Laying out a joint release: its blocks, their cost and the margins to expect.

All of it comes from the definition, the number of people at each level and the ledger, which are
public. So a cost, a margin or a refusal is public too.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

import numpy as np

from dpsurvey.analysis.holders import NoisyHolders
from dpsurvey.analysis.planning import USELESS_MARGIN, expected_margin
from dpsurvey.analysis.tally import Floats
from dpsurvey.model.questions import Question
from dpsurvey.model.releases import JointRequest
from dpsurvey.model.survey import Survey
from dpsurvey.privacy import k_norm
from dpsurvey.privacy.blocks import GaussianBlock, KNormBlock
from dpsurvey.privacy.randomized_response import randomizer
from dpsurvey.privacy.weighted_counts import integer_weight
from dpsurvey.service.publishing.joint.contents import Contents
from dpsurvey.service.publishing.joint.fitting import PlacedBlock, Pool, fit
from dpsurvey.service.publishing.pricing import Costs, has_credit

# The budget is divided for this true share, because a rare answer is where noise matters most.
_RARE = 0.1
# Subgroups add up to everybody, so the shares of everybody may need no blocks of their own. They
# get one of these parts of the allowance, if their margins fall by _WORTH times as many per cent as
# those of the subgroups rise.
_PARTS_FOR_EVERYBODY = (1 / 8, 1 / 4, 1 / 2, 3 / 4)
_WORTH = 4


@dataclass(frozen=True)
class Layout:
    contents: Contents
    blocks: Sequence[PlacedBlock]

    @cached_property
    def costs(self) -> Costs:
        """Each level's cost. One within a millionth of the share asked for is charged that."""
        own = self.contents
        used = sum(placed.block.losses for placed in self.blocks) / own.allowances
        return {
            level: own.share * (1 if part > 1 - 1e-6 else Fraction(part))
            for level, part in zip(own.levels, np.asarray(used).tolist(), strict=True)
        }

    @cached_property
    def credited_items(self) -> frozenset[int]:
        return frozenset(n for own in self.blocks if own.block.randomizers for n in own.items)

    @cached_property
    def block_of(self) -> dict[tuple[int, str | None], PlacedBlock]:
        """Map an item's number, with a splitting question or None, to the block that has it."""
        return {(item, placed.by): placed for placed in self.blocks for item in placed.items}

    @cached_property
    def counting_block(self) -> dict[str | None, PlacedBlock]:
        """Map each splitting question to the block whose rows have the counters."""
        return {placed.by: placed for placed in self.blocks if placed.block.counters}

    def _rows(self, by: str | None) -> int:
        return len(self.contents.survey.question(by).rows) if by else 1

    def _row_variance(self, item: int, by: str | None) -> float:
        block = self.block_of[item, by].block
        return block.variance(block.outcomes) / block.unit**2

    def precisions(self, item: int) -> dict[str | None, float]:
        """Return 1 / variance of the noise on everybody's counts, for each way to get them."""
        sources = [by for by in (None, *self.contents.by_ids) if (item, by) in self.block_of]
        return {by: 1 / (self._rows(by) * self._row_variance(item, by)) for by in sources}

    def size_variance(self, by: str) -> float:
        """Return the variance of the noise on a subgroup's size, once the sizes add up."""
        block = self.counting_block[by].block
        return block.variance(2) / block.counters[0][0] ** 2 * (1 - 1 / self._rows(by))

    def holders(self, item: int, by: str | None, counts: Floats, mix: Floats) -> NoisyHolders:
        """Attach the noise's variance to counts in which the subgroups add up to everybody."""
        precisions, rows = self.precisions(item), self._rows(by)
        whole = 1 / sum(precisions.values())
        own = self._row_variance(item, by) * (1 - 1 / rows) if by else 0.0
        # A mixture of noises has no heavier tails than the heaviest of them.
        kurtosis = max(self.block_of[item, source].block.excess_kurtosis for source in precisions)
        weights, size = self.contents.design(item).weight, self.size_variance(by) if by else 0.0
        return NoisyHolders(counts, mix, weights, own + whole / rows**2, size, kurtosis)

    def margin(
        self,
        question: Question,
        true_share: float = 0.5,
        by: Question | None = None,
        people: float | None = None,
    ) -> float:
        """Predict a share's margin for everybody, or in a subgroup, by default of average size."""
        own, item = self.contents, self.contents.survey.item_numbers[question.id][0]
        others = question.items[0].outcomes - 1
        counts = np.array([true_share, *[(1 - true_share) / others] * others])
        people = people or own.average_size(by)
        return self.holders(item, by.id if by else None, people * counts, own.mix).margin

    @property
    def dashboard_is_as_useless(self) -> bool:
        """Return whether every margin that is too wide would be so without any noise."""
        own, sizes = self.contents, self.contents.people * self.contents.mix
        wide = [q for q in own.questions if self.margin(q) > USELESS_MARGIN]
        designs = (own.design(own.survey.item_numbers[q.id][0]) for q in wide)
        return all(expected_margin(design, sizes, 0.5) > USELESS_MARGIN for design in designs)


def _pools(contents: Contents, by: Question | None, used_credits: Collection[str]) -> list[Pool]:
    survey, alike = contents.survey, defaultdict[tuple[int, bool, bool], list[int]](list)
    for question in contents.split_by(by):
        item, credited = question.items[0], not by and has_credit(survey, question, used_credits)
        alike[item.outcomes, item.randomized, credited] += survey.item_numbers[question.id]
    pools, kind = [], GaussianBlock if survey.delta else KNormBlock
    for (outcomes, _, credited), items in alike.items():
        design = contents.design(items[0])
        pattern = kind(tuple(map(integer_weight, design.weight)), outcomes, 1, 1.0, bool(by))
        if credited:
            epsilons = (survey.levels[level].epsilon for level in contents.levels)
            pattern = replace(pattern, randomizers=tuple(randomizer(e, outcomes) for e in epsilons))
        constant, per_holder = (contents.mix @ terms[:, 0] for terms in design.square_terms())
        variance = contents.average_size(by) * (constant + _RARE * (per_holder - _RARE))
        pools.append(Pool(pattern, tuple(items), math.sqrt(variance), by.id if by else None))
    return _with_counters(contents, by, pools) if by else pools


def _with_counters(contents: Contents, by: Question, pools: list[Pool]) -> list[Pool]:
    """Give one pool the counters of a subgroup's size and of how noisy its people's levels are.

    They move no further than an item does at the level with the least allowance, so they cost only
    the dimensions that they add. They go where the size gets the least noise.
    """
    tightest = contents.allowances == contents.allowances.min()
    noisiness = contents.noisiness(by)

    def counting(pool: Pool) -> Pool:
        step = int(np.array(pool.pattern.weights)[tightest].max()) * (pool.pattern.outcomes - 1)
        counters = [(step,) * len(contents.levels)]
        if noisiness is not None:
            counters.append(tuple(round(step * part) for part in noisiness.tolist()))
        return replace(pool, pattern=replace(pool.pattern, counters=tuple(counters)))

    def size_variance(pool: Pool) -> float:
        block = counting(pool).block(1, ratio=1.0)
        return block.variance(2) / block.counters[0][0] ** 2

    best = min(pools, key=size_variance)
    return [counting(pool) if pool is best else pool for pool in pools]


def _badness(layout: Layout) -> float:
    """Score the margins of a layout with subgroups. Past 50 points, all are equally useless."""

    def mean_log(pairs: Sequence[tuple[Question, Question | None]]) -> float:
        kinds = [(q.items[0].outcomes, q.randomized, by and by.id) for q, by in pairs]
        one_of = dict(zip(kinds, pairs, strict=True))
        margins = {kind: layout.margin(q, by=by) for kind, (q, by) in one_of.items()}
        return float(np.log([min(margins[kind], 0.5) for kind in kinds]).mean())

    pairs = layout.contents.releases
    everybody = mean_log([pair for pair in pairs if not pair[1]])
    return everybody + _WORTH * mean_log([pair for pair in pairs if pair[1]])


def plan_joint(
    survey: Survey,
    request: JointRequest,
    sizes: Sequence[int],
    used_credits: Collection[str] = frozenset(),
) -> Layout:
    """Lay out a joint release for so many people at each level, or refuse the request."""
    return lay_out(Contents.of(survey, request, sizes), used_credits)


def lay_out(contents: Contents, used_credits: Collection[str]) -> Layout:
    layout = _best_layout(contents, used_credits)
    for placed in layout.blocks:
        k_norm.checked_scale(placed.block.scale)
    return layout


def _best_layout(contents: Contents, used_credits: Collection[str]) -> Layout:
    everybody, allowances = _pools(contents, None, used_credits), contents.allowances
    if not contents.by:
        return Layout(contents, fit(everybody, allowances))
    rows = [pool for by in contents.by for pool in _pools(contents, by, used_credits)]
    # A question that only splits the others is in no row, so it needs a block for everybody.
    in_rows = {item for pool in rows for item in pool.items}
    rest = [replace(p, items=tuple(n for n in p.items if n not in in_rows)) for p in everybody]
    layouts = [Layout(contents, fit(rows + [pool for pool in rest if pool.items], allowances))]
    for part in _PARTS_FOR_EVERYBODY:
        own = fit(everybody, part * allowances)
        left = allowances - sum(placed.block.losses for placed in own)
        layouts.append(Layout(contents, own + fit(rows, left)))
    return min(layouts, key=_badness)

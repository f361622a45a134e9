"""The weighted figures of releases by subgroup.

They are worked out when a release is read, from the noisy counts that are kept with it and the
organiser's present population counts. So they need no charge and no new noise.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

from dpsurvey.analysis.released_weights import SplitCounts, WeightedItem, weigh
from dpsurvey.analysis.tally import Estimate
from dpsurvey.model.estimates import beside, merged_fields, summarise
from dpsurvey.model.merges import Merge
from dpsurvey.model.questions import Question
from dpsurvey.model.releases import JOINT, Release, WeightedSummary
from dpsurvey.model.study import Weights
from dpsurvey.model.survey import Survey
from dpsurvey.service.publishing import kept_counts


@dataclass(frozen=True)
class _Inputs:
    """All that one item's weighted shares depend on."""

    counts: kept_counts.ItemCounts
    responses: int
    is_joint: bool
    least_unshown: int
    population: tuple[float | None, ...]
    trim: float | None


# Anybody may load the public results, and each load needs every weighted share again.
@lru_cache(1 << 10)
def _weighted(inputs: _Inputs) -> WeightedItem | None:
    everybody, *subgroups = (kept_counts.as_holders(own) if own else None for own in inputs.counts)
    split = SplitCounts(
        inputs.responses, everybody, subgroups, inputs.is_joint, inputs.least_unshown
    )
    return weigh(split, inputs.population, inputs.trim)


@lru_cache(1 << 11)
def _shares(inputs: _Inputs, among: int | None) -> list[Estimate] | None:
    item = _weighted(inputs)
    return item.shares(among) if item else None


@lru_cache(1 << 11)
def _merged(inputs: _Inputs, outcomes: tuple[int, ...], among: int | None) -> Estimate | None:
    item = _weighted(inputs)
    return item.merged(outcomes, among) if item else None


def _summary(
    question: Question,
    merges: Sequence[Merge],
    release: Release,
    inputs: Sequence[_Inputs],
) -> WeightedSummary | None:
    items = list(filter(None, map(_weighted, inputs)))
    if len(items) < len(inputs):
        return None
    fields = summarise(question, lambda among: [_shares(own, among) for own in inputs])
    fields |= merged_fields(question, merges, fields, partial(_merged, inputs[0]))
    values = list(enumerate(own.value for own in release.by or ()))
    counts = {
        str(own): n for place, own in values if (n := inputs[0].population[place]) is not None
    }
    total, effect = math.fsum(counts.values()), max(own.design_effect for own in items)
    return WeightedSummary(
        # A seal may withhold the unweighted figures, and then nothing stands beside these.
        **beside(fields, dict(release)) if all(own.counts[0] for own in inputs) else fields,
        design_effect=effect,
        effective_size=min(items[0].people, release.responses) / effect,
        population={value: count / total for value, count in counts.items()},
        as_one=[value for n, value in values if any(n in own.as_one for own in items)],
        left_out=[value for n, value in values if any(n in own.left_out for own in items)],
        trimmed=any(own.is_trimmed for own in items),
    )


def with_weights(
    survey: Survey, weights: Weights | None, release: Release, merges: Sequence[Merge]
) -> Release:
    """Add the weighted figures, or why there are none, to a release that has these merged rows.

    That is done only if the release is split by a question that has population counts.
    """
    if not (weights and release.by and release.by_question in weights.totals):
        return release
    if not (by_item := kept_counts.of_each_item(release)):
        return release.model_copy(update={"not_weighted": "earlier_version"})
    totals: dict[Any, float | None] = weights.totals[release.by_question]
    population = tuple(totals.get(own.value) for own in release.by)
    least = survey.fewest_shown if any(own.responses is None for own in release.by) else 0
    is_joint = release.mechanism == JOINT
    inputs = [
        _Inputs(counts, release.responses, is_joint, least, population, weights.trim)
        for counts in by_item
    ]
    found = _summary(survey.question(release.question), merges, release, inputs)
    return release.model_copy(update={"weighted": found} if found else {"not_weighted": "too_few"})

"""The noisy counts that are kept with a release, from which merged and weighted shares are made.

They are the mechanism's output, rearranged with public facts, so reading them costs no privacy.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from dpsurvey.analysis.holders import NoisyHolders
from dpsurvey.model.questions import Question
from dpsurvey.model.releases import NoisyCounts, Release
from dpsurvey.service.publishing.pricing import ReleaseFields

ItemCounts = tuple[NoisyCounts | None, ...]  # of everybody, and then of each subgroup


def with_counts(
    question: Question, fields: ReleaseFields, by_item: Sequence[Sequence[NoisyHolders]]
) -> ReleaseFields:
    """Add each item's counts, but none whose shares are withheld or lost in the noise."""
    shares = [fields["shares"], *(subgroup.shares for subgroup in fields.get("by", ()))]
    place_of_item = {row.item: place for place, row in enumerate(question.rows)}
    counts = [
        None if own[place_of_item[item]].estimate is None else _as_stored(found)
        for item, holders in enumerate(by_item)
        for found, own in zip(holders, shares, strict=True)
    ]
    return fields | {"noisy_counts": counts}


def _as_stored(item: NoisyHolders) -> NoisyCounts:
    given = {name: value for name, value in vars(item).items() if value is not None}
    return NoisyCounts.parse({name: np.asarray(v, float).tolist() for name, v in given.items()})


def as_holders(counts: NoisyCounts) -> NoisyHolders:
    fields: dict[str, Any] = {n: np.array(v) if isinstance(v, tuple) else v for n, v in counts}
    return NoisyHolders(**fields)


def of_each_item(release: Release) -> list[ItemCounts]:
    """Return the counts that were kept. A release from an earlier version may have none."""
    counts, step = release.noisy_counts or [], 1 + len(release.by or ())
    return [tuple(counts[start : start + step]) for start in range(0, len(counts), step)]

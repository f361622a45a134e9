"""Merged rows of releases. They come from noisy counts that are kept with each release.

Those counts are the mechanism's output, rearranged with public facts. So a merge needs no charge
and no new noise, whether it is made before the release or after it.
"""

from collections.abc import Sequence
from functools import lru_cache, partial
from typing import Any

import numpy as np

from dpsurvey.analysis import merged
from dpsurvey.analysis.holders import NoisyHolders
from dpsurvey.analysis.tally import Estimate
from dpsurvey.model.estimates import merged_fields
from dpsurvey.model.releases import NoisyCounts, Release, ReleasedSubgroup
from dpsurvey.model.survey import Survey
from dpsurvey.service.publishing.pricing import ReleaseFields


def with_counts(fields: ReleaseFields, holders: Sequence[NoisyHolders]) -> ReleaseFields:
    """Add the counts of everybody and then of each subgroup, but none whose shares are unshown."""
    shares = [fields["shares"], *(subgroup.shares for subgroup in fields.get("by", ()))]
    counts = [
        None if own[0].estimate is None else NoisyCounts.parse(_as_lists(item))
        for item, own in zip(holders, shares, strict=True)
    ]
    return fields | {"noisy_counts": counts}


def _as_lists(item: NoisyHolders) -> dict[str, Any]:
    return {name: np.asarray(v, float).tolist() for name, v in vars(item).items() if v is not None}


# Anybody may load the public results, and each load needs every merged share again.
@lru_cache(1 << 13)
def _share(counts: NoisyCounts, outcomes: tuple[int, ...], among: int | None) -> Estimate | None:
    fields: dict[str, Any] = {n: np.array(v) if isinstance(v, tuple) else v for n, v in counts}
    return merged.of_holders(NoisyHolders(**fields), outcomes, among)


def with_merges(survey: Survey, release: Release) -> Release:
    """Return the release with a row for each merge that its question has at present."""
    merges, question = survey.merges_of(release.question), survey.question(release.question)
    if not merges or not release.noisy_counts:
        return release

    def rows(shown: Release | ReleasedSubgroup, counts: NoisyCounts | None) -> dict[str, Any]:
        estimator = partial(_share, counts) if counts else None
        return merged_fields(question, merges, dict(shown), estimator)

    everybody, *of_subgroups = release.noisy_counts
    fields = rows(release, everybody)
    if release.by:
        pairs = zip(release.by, of_subgroups, strict=True)
        fields["by"] = [own.model_copy(update=rows(own, counts)) for own, counts in pairs]
    return release.model_copy(update=fields)

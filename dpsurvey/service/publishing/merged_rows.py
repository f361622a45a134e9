"""Merged rows of releases. They come from noisy counts that are kept with each release.

Those counts are the mechanism's output, rearranged with public facts. So a merge needs no charge
and no new noise, whether it is made before the release or after it.
"""

from functools import lru_cache, partial
from typing import Any

from dpsurvey.analysis import merged
from dpsurvey.analysis.tally import Estimate
from dpsurvey.model.estimates import merged_fields
from dpsurvey.model.releases import NoisyCounts, Release, ReleasedSubgroup
from dpsurvey.model.survey import Survey
from dpsurvey.service.publishing.kept_counts import as_holders


# Anybody may load the public results, and each load needs every merged share again.
@lru_cache(1 << 13)
def _share(counts: NoisyCounts, outcomes: tuple[int, ...], among: int | None) -> Estimate | None:
    return merged.of_holders(as_holders(counts), outcomes, among)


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

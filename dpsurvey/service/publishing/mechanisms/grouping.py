"""Putting levels into groups that share one noise, by their allowances and sizes, both public."""

from collections.abc import Sequence

from dpsurvey.privacy.partition import lost_utility, partition, waste
from dpsurvey.service.publishing.pricing import ReleaseInputs


def split(inputs: ReleaseInputs, allowances: Sequence[float], least: int = 1) -> list[list[int]]:
    """Group the level numbers as the request asks, with a `min_group` of `least` or more."""
    request = inputs.request
    return partition(
        allowances,
        inputs.sizes,
        max(request.min_group, least),
        1 if request.grouping == "minimum" else request.max_groups,
        lost_utility if request.grouping == "utility" else waste,
    )

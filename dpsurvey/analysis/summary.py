"""One item's estimates: the headline shares, the pooled shares, and the test between levels."""

from dataclasses import dataclass, field
from functools import cached_property

from dpsurvey.analysis.pooled import estimate_pooled, levels_agree_p
from dpsurvey.analysis.tally import Estimate, Tally


@dataclass(frozen=True)
class Summary:
    """An item's estimates. `shares` is the headline; the rest are worked out when first read."""

    responses: int
    missing: int
    shares: list[Estimate]
    _tally: Tally = field(repr=False, compare=False)

    @cached_property
    def pooled(self) -> list[Estimate]:
        """The pooled shares, which assume that the true shares are the same under every design."""
        return estimate_pooled(self._tally)

    @cached_property
    def levels_agree_p(self) -> float | None:
        """The p-value for that assumption, or None with one design or too few people."""
        return levels_agree_p(self._tally)

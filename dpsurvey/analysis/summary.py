"""Everything that is said of one item as a whole."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from dpsurvey.analysis.pooled import estimate_pooled, levels_agree_p
from dpsurvey.analysis.tally import Estimate, Tally

# The chi-square approximation fails when most levels hold only a few people.
_MIN_PER_LEVEL = 10


@dataclass(frozen=True)
class Summary:
    """`shares` is the headline. The likelihood-based figures are worked out when first read."""

    responses: int
    missing: int
    shares: list[Estimate]
    _tally: Tally = field(repr=False, compare=False)

    @cached_property
    def pooled(self) -> list[Estimate]:
        """Valid only if people under every design have the same true shares."""
        return estimate_pooled(self._tally)

    @cached_property
    def levels_agree_p(self) -> float | None:
        """The test of that assumption; None with one design, or with many that few people had."""
        sizes = self._tally.sizes
        if np.median(sizes[sizes > 0]) < _MIN_PER_LEVEL:
            return None
        return levels_agree_p(self._tally)

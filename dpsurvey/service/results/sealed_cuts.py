"""What a sealed survey shows of filters, finer splits and weights.

There is one rule. People are sorted into cells that each hold enough of them, or none, and a figure
is shown only if it treats all of a cell's people alike: all in or all out, and with one weight. No
sum or difference of such figures can then be about part of a cell. The cells do not depend on what
is asked for, and a question that not everybody was asked has cells of its own as well.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from dpsurvey.analysis.rows import Integers
from dpsurvey.analysis.tally import Floats
from dpsurvey.errors import Conflict
from dpsurvey.model.questions import Question
from dpsurvey.model.selection import Part
from dpsurvey.model.survey import StoredSurvey
from dpsurvey.service.results import seal
from dpsurvey.service.results.audiences import Audience, audiences_of
from dpsurvey.service.results.cells import Cells, crossed_cells
from dpsurvey.service.results.scan import ReportBlock

Lumps = Mapping[str, Integers]  # by question, the category in which each outcome is weighted
# Where every combination of the plain answers has enough people, any cut keeps cells whole.
_ANY_CUT = Cells((), np.zeros((), np.intp))


def items_needed(stored: StoredSurvey, questions: Collection[Question]) -> list[int]:
    """List the plain items that the seal reads, for results of these questions."""
    survey = stored.survey
    asked = (*questions, *survey.splitting_questions)
    audiences = set[Audience]().union(*(audiences_of(survey, question) for question in asked))
    return seal.splitting_items(survey) + [item for own in audiences for item in own.items]


@dataclass(frozen=True)
class _Crowd:
    """Everybody, or one audience. `cells` is None if the cut is one that cannot be shown."""

    count: Floats
    cells: Cells | None


class SealedCut:
    """The seal's verdicts on the figures that pick people out by the questions named in `used`."""

    def __init__(self, stored: StoredSurvey, block: ReportBlock, used: Collection[str]) -> None:
        self._stored, self._survey, self._block = stored, stored.survey, block
        self._used = [own for own in self._survey.splitting_questions if own.id in used]
        self._crowds: dict[Audience | None, _Crowd] = {}
        self._combinations = seal.every_combination(self._survey, block)
        # With too few people in all, even the empty subgroups would show where the few are.
        of_used = set[Audience]().union(*(audiences_of(self._survey, q) for q in self._used))
        least = min(self._survey.fewest_shown, block.count.sum())
        are_few = any(0 < self._count(own).sum() < least for own in of_used)
        self._shows_nothing = are_few or self._is_too_few(None)
        if not self._shows_nothing and self._crowd(None).cells is None:
            raise Conflict.at("sealed", self._refusal())

    def _refusal(self) -> str:
        named = [f"“{self._survey.by_id[name].text[:60]}”" for name in self._stored.cuts.cross]
        allowed = f"only {' and '.join(named)}" if named[1:] else "no two questions"
        return (
            f"this survey is sealed, and {allowed} can be used together to filter, split or weight "
            f"it. Otherwise results could be subtracted down to under {self._survey.fewest_shown} "
            "people. Such questions must be chosen before a survey closes"
        )

    def _count(self, audience: Audience | None) -> Floats:
        return self._block.count * (audience.includes(self._block) if audience else 1)

    def _is_too_few(self, audience: Audience | None) -> bool:
        return self._survey.withholds_everything(round(self._count(audience).sum()))

    def _crowd(self, audience: Audience | None) -> _Crowd:
        if audience not in self._crowds:
            count = self._count(audience)
            cells = None if self._is_too_few(audience) else self._cells(count, audience)
            self._crowds[audience] = _Crowd(count, cells)
        return self._crowds[audience]

    def _cells(self, count: Floats, audience: Audience | None) -> Cells | None:
        stored, least = self._stored, self._survey.fewest_shown
        if not self._used or self._combinations.are_all_large(count, least):
            return _ANY_CUT
        if all(question.id in stored.cuts.cross for question in self._used):
            return crossed_cells(stored, self._block, count)
        if self._used[1:]:
            return None
        (item,) = self._survey.item_numbers[self._used[0].id]
        earlier = [own for own in seal.splitting_items(self._survey) if own <= item]
        own = seal.splits(stored, earlier, self._block, count)[item]
        hidden = own.hidden
        if audience:
            hidden |= seal.splits(stored, earlier, self._block, self._block.count)[item].hidden
            hidden = frozenset(seal.withheld(own.sizes(count), least, hidden))
        return Cells(tuple(self._used), seal.SealedSplit(own.codes, own.size, hidden).lumps)

    def lumps(self, question: Question) -> Integers:
        """Return, for each of a question's outcomes, the first that must share its weight."""
        cells = None if self._shows_nothing else self._crowd(None).cells
        outcomes = range(question.items[0].outcomes)
        hidden = cells.broken_by(question) if cells else frozenset(outcomes)
        return seal.SealedSplit(np.zeros(0, np.intp), len(outcomes), hidden).lumps

    def shows(
        self,
        part: Part,
        rows: Integers,
        question: Question | None = None,
        lumps: Lumps | None = None,
    ) -> bool:
        """Return whether these people may be counted or, given a question, have its results."""

        def allows(crowd: _Crowd) -> bool:
            if crowd.cells is None or not crowd.cells.are_kept_whole(part, lumps or {}):
                return False
            return not 0 < crowd.count[rows].sum() < self._survey.fewest_shown

        audiences = audiences_of(self._survey, question) if question else set()
        return not self._shows_nothing and all(allows(self._crowd(a)) for a in [None, *audiences])

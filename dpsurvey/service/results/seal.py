"""What a sealed survey keeps back once it is closed: any estimate for a subgroup under 20."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from dpsurvey.analysis.cuts import thin_cut
from dpsurvey.analysis.rows import Integers, Mask
from dpsurvey.analysis.tally import Floats
from dpsurvey.model.questions import Question
from dpsurvey.model.snapshot import Snapshot
from dpsurvey.model.survey import Survey
from dpsurvey.service.results.scan import Block

MIN_SEALED_SUBGROUP = 20


def can_split_by(question: Question) -> bool:
    return not question.randomized and question.categorical and len(question.items) == 1


def withheld(sizes: Sequence[int], already: Collection[int] = ()) -> set[int]:
    """The subgroups that a sealed survey keeps back.

    The whole minus the subgroups shown is a subgroup too, so the next smallest are kept back
    with the small ones until together they are large enough.
    """
    hidden = set(already)
    total = sum(sizes[number] for number in hidden)
    for number in sorted(set(range(len(sizes))) - hidden, key=lambda n: (sizes[n], n)):
        if sizes[number] and (
            sizes[number] < MIN_SEALED_SUBGROUP or 0 < total < MIN_SEALED_SUBGROUP
        ):
            hidden.add(number)
            total += sizes[number]
    return hidden


@dataclass(frozen=True)
class Gate:
    """Plain answers show whom a question is about: those with an `item` outcome below `below`,
    or with any of the (item, outcome) `marks`."""

    marks: frozenset[tuple[int, int]] = frozenset()
    item: int | None = None
    below: int = 0

    @property
    def items(self) -> list[int]:
        return sorted({item for item, _ in self.marks}) if self.item is None else [self.item]

    def passes(self, block: Block) -> Mask:
        if self.item is not None:
            return block.outcomes[self.item] < self.below
        return np.asarray(np.any([block.outcomes[n] == v for n, v in self.marks], axis=0))


def gate(survey: Survey, question: Question) -> Gate | None:
    """Those who gave a plain number, or whom a plain answer led to the question; None for all."""
    if not question.rows and question.silences:
        return Gate(item=survey.item_numbers[question.id][0], below=question.items[0].answers)
    while condition := question.show_if:
        question = survey.question(condition.question)
        if not question.randomized:
            items = survey.item_numbers[question.id]
            rows = (row for row in question.rows if row.value in condition.answers)
            return Gate(frozenset((items[row.item], row.outcome) for row in rows))
    return None


def reached(snapshot: Snapshot, question: Question, levels: Collection[int]) -> int:
    """How many at these levels the question is about. Of several boxes, the most ticked counts."""
    if (found := gate(snapshot.survey, question)) is None:
        return sum(size for level, size in enumerate(snapshot.sizes) if level in levels)
    return max(
        sum(
            count
            for (level, outcome), count in snapshot.cells.get(item, {}).items()
            if level in levels and (outcome < found.below or (item, outcome) in found.marks)
        )
        for item in found.items
    )


def keeps_back(snapshot: Snapshot, question: Question) -> bool:
    """Whether even the estimate for everybody would be one for a few."""
    if not snapshot.survey.sealed:
        return False
    people = reached(snapshot, question, range(len(snapshot.survey.levels)))
    return 0 < people < min(MIN_SEALED_SUBGROUP, sum(snapshot.sizes))


@dataclass(frozen=True)
class Grouping:
    """Each row's group, of `size` groups. The `hidden` ones can be known only as one lump."""

    codes: Integers
    size: int
    hidden: frozenset[int] = frozenset()

    @property
    def lumps(self) -> Integers:
        """For each group, the number of the lump or of itself."""
        lumps = np.arange(self.size)
        lumps[list(self.hidden)] = min(self.hidden, default=0)
        return lumps

    def sizes(self, count: Floats) -> list[int]:
        return list(map(round, np.bincount(self.codes, count, self.size).tolist()))

    def thin_against(self, other: "Grouping", count: Floats) -> Mask | None:
        """Groups of these that would leave a few people if some of the other's were taken away."""
        cell = other.lumps[other.codes] * self.size + self.lumps[self.codes]
        table = np.bincount(cell, count, other.size * self.size).reshape(other.size, self.size)
        cut = thin_cut(table.astype(float), MIN_SEALED_SUBGROUP)
        return None if cut is None else cut[self.lumps]


def splitting_items(survey: Survey) -> list[int]:
    return [survey.item_numbers[q.id][0] for q in survey.questions if can_split_by(q)]


def groupings(survey: Survey, block: Block, count: Floats, last: int | None) -> dict[int, Grouping]:
    """What may be shown of each plain question up to the item `last`, for these people.

    Groups of two questions can be subtracted too: all staff, minus the one grade that is shown.
    Where that would leave a few people, the later question keeps more back.
    """
    found: dict[int, Grouping] = {}
    for item in splitting_items(survey):
        own = Grouping(block.outcomes[item], survey.items[item].outcomes)
        sizes = own.sizes(count)
        present = sorted((n for n in range(own.size) if sizes[n]), key=sizes.__getitem__)
        own = Grouping(own.codes, own.size, frozenset(withheld(sizes)))
        for earlier in found.values():
            while (cut := own.thin_against(earlier, count)) is not None:
                # Lumping one group from each side of the cut closes it.
                sides = [[n for n in present if cut[n] == side] for side in (True, False)]
                more = {side[0] for side in sides if side and own.hidden.isdisjoint(side)}
                if not more:
                    break
                own = Grouping(own.codes, own.size, own.hidden | more)
        found[item] = own
        if item == last:
            break
    return found

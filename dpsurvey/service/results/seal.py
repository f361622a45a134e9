"""What a sealed survey withholds from its organiser once it is closed.

It withholds the estimates for a subgroup of under 20 people that plain answers pick out. Estimates
can be subtracted from each other, so it sometimes withholds larger subgroups with the small ones.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from dpsurvey.analysis.cuts import find_small_difference
from dpsurvey.analysis.rows import Integers, Mask
from dpsurvey.analysis.tally import Floats
from dpsurvey.model.questions import Question
from dpsurvey.model.snapshot import Snapshot
from dpsurvey.model.survey import Survey
from dpsurvey.service.results.scan import ReportBlock

MIN_SEALED_SUBGROUP = 20


def can_split_by(question: Question) -> bool:
    return question.plain and question.categorical and len(question.items) == 1


def withheld(sizes: Sequence[int], already: Collection[int] = ()) -> set[int]:
    """Choose the subgroups to withhold: those in `already`, and those with 1 to 19 people.

    Subtracting the subgroups shown from the whole gives all the withheld ones together, so the next
    smallest are withheld too, until together they have 20 people or no subgroup is left.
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
class Audience:
    """The people whom a question can be about, as far as their plain answers show."""

    marks: frozenset[tuple[int, int]]  # they have any one of these (item, outcome) pairs
    inverted: bool = False  # they have none of them instead

    @property
    def items(self) -> list[int]:
        return sorted({item for item, _ in self.marks})

    def includes(self, block: ReportBlock) -> Mask:
        marked = np.any([block.outcomes[item] == outcome for item, outcome in self.marks], axis=0)
        return np.asarray(marked != self.inverted)


def audience_of(survey: Survey, question: Question) -> Audience | None:
    """Return who can have answered this, judging by plain answers, or None for everybody."""
    if not question.rows and question.silences:
        (number,), (item,) = survey.item_numbers[question.id], question.items
        return Audience(frozenset((number, item.silence(v)) for v in item.silences), inverted=True)
    while condition := question.show_if:
        question = survey.by_id[condition.question]
        if question.plain:
            items = survey.item_numbers[question.id]
            rows = (row for row in question.rows if row.value in condition.answers)
            return Audience(frozenset((items[row.item], row.outcome) for row in rows))
    return None


def audience_size(snapshot: Snapshot, question: Question, levels: Collection[int]) -> int:
    """Count the people at these levels who are in the question's audience, or all if it has none.

    Tallies do not show how tick boxes overlap, so the most ticked box stands in as a lower bound.
    """
    if (audience := audience_of(snapshot.survey, question)) is None:
        return sum(size for level, size in enumerate(snapshot.sizes) if level in levels)
    return max(
        sum(
            count
            for (level, outcome), count in snapshot.cells.get(item, {}).items()
            if level in levels and ((item, outcome) in audience.marks) != audience.inverted
        )
        for item in audience.items
    )


def withholds_question(snapshot: Snapshot, question: Question) -> bool:
    """Return whether the seal withholds the question, as its audience is a subgroup under 20."""
    if not snapshot.survey.sealed:
        return False
    people = audience_size(snapshot, question, range(len(snapshot.survey.levels)))
    return 0 < people < min(MIN_SEALED_SUBGROUP, sum(snapshot.sizes))


@dataclass(frozen=True)
class SealedSplit:
    """Rows split into subgroups, of which the `hidden` can be worked out only as one lump."""

    codes: Integers  # each row's subgroup
    size: int  # the number of subgroups
    hidden: frozenset[int] = frozenset()

    @property
    def lumps(self) -> Integers:
        """Return each subgroup's number, with one number standing for all the hidden ones."""
        lumps = np.arange(self.size)
        lumps[list(self.hidden)] = min(self.hidden, default=0)
        return lumps

    def sizes(self, count: Floats) -> list[int]:
        return list(map(round, np.bincount(self.codes, count, self.size).tolist()))

    def thin_against(self, other: "SealedSplit", count: Floats) -> Mask | None:
        """Find subgroups that together differ from some of the other's by 1 to 19 people."""
        cell = other.lumps[other.codes] * self.size + self.lumps[self.codes]
        table = np.bincount(cell, count, other.size * self.size).reshape(other.size, self.size)
        cut = find_small_difference(table.astype(float), MIN_SEALED_SUBGROUP)
        return None if cut is None else cut[self.lumps]


def splitting_items(survey: Survey) -> list[int]:
    return [survey.item_numbers[q.id][0] for q in survey.stored_questions if can_split_by(q)]


def splits(
    survey: Survey, items: Sequence[int], block: ReportBlock, count: Floats
) -> dict[int, SealedSplit]:
    """Decide which subgroups of each splitting item to withhold, with `count` people in each row.

    Subgroups of two questions can be subtracted from each other: all staff, minus the one grade
    that is shown. Where that would leave under 20 people, the later question withholds more.
    """
    found: dict[int, SealedSplit] = {}
    for item in items:
        own = SealedSplit(block.outcomes[item], survey.items[item].outcomes)
        sizes = own.sizes(count)
        present = sorted((n for n in range(own.size) if sizes[n]), key=sizes.__getitem__)
        own = SealedSplit(own.codes, own.size, frozenset(withheld(sizes)))
        for earlier in found.values():
            while (cut := own.thin_against(earlier, count)) is not None:
                # With a withheld subgroup on each side of the cut, neither side's total is known.
                sides = [[n for n in present if cut[n] == side] for side in (True, False)]
                more = {side[0] for side in sides if side and own.hidden.isdisjoint(side)}
                if not more:
                    break
                own = SealedSplit(own.codes, own.size, own.hidden | more)
        found[item] = own
    return found

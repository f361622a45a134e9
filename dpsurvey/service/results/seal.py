"""What a sealed survey withholds from its organiser once it is closed.

It withholds the estimates for a subgroup that plain answers pick out, if that has fewer people than
`Survey.fewest_shown`, which is `least` below. Estimates can be subtracted from each other, so it
sometimes withholds larger subgroups with the small ones. A survey that names its smallest group
holds the whole survey and the groups of levels to that size too.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from dpsurvey.analysis.cuts import find_small_difference
from dpsurvey.analysis.cuts import withheld as withheld
from dpsurvey.analysis.rows import Integers, Mask
from dpsurvey.analysis.tally import Floats
from dpsurvey.errors import Conflict
from dpsurvey.model.questions import Question
from dpsurvey.model.snapshot import Snapshot
from dpsurvey.model.survey import StoredSurvey, Survey
from dpsurvey.service.results.audiences import audiences_of
from dpsurvey.service.results.cells import crossed_cells
from dpsurvey.service.results.scan import ReportBlock, combinations

CROSSED = -1


def refuse_if_too_few(survey: Survey, responses: int) -> None:
    """Refuse a survey that is too small to show. Its count is public, so this tells nothing."""
    if survey.withholds_everything(responses):
        raise Conflict.at(
            "sealed",
            f"this survey gives no results about fewer than {survey.fewest_shown} people, "
            f"and only {responses} answered",
        )


def refuse_if_too_few_are_counted(stored: StoredSurvey, counted: int) -> None:
    """Refuse without the count, which would tell of the few people's plain answers."""
    if stored.cuts.only and counted < stored.survey.fewest_shown:
        raise Conflict.at(
            "sealed",
            f"this survey is sealed, and fewer than {stored.survey.fewest_shown} people remain "
            "once the others are left out, so it has no estimates",
        )


def withholds_question(snapshot: Snapshot, question: Question) -> bool:
    """Return whether the seal withholds the question, as it is about too few people."""
    survey, people = snapshot.survey, sum(snapshot.sizes)
    if survey.withholds_everything(people):
        return True
    least = min(survey.fewest_shown, people)
    audiences = audiences_of(survey, question) if survey.sealed else ()
    return any(0 < own.size(snapshot, range(len(survey.levels))) < least for own in audiences)


def withheld_groups(
    snapshot: Snapshot, question: Question, groups: Sequence[Collection[int]]
) -> set[int]:
    """Choose the groups of levels to withhold.

    Unless the survey names its smallest group, this is done only for a narrowed audience.
    """
    survey, hidden = snapshot.survey, set[int]()
    if survey.smallest_group:
        if withholds_question(snapshot, question):
            return set(range(len(groups)))
        sizes = [sum(snapshot.sizes[level] for level in group) for group in groups]
        hidden = withheld(sizes, survey.fewest_shown)
    small = frozenset(hidden)
    for audience in audiences_of(survey, question) if survey.sealed else ():
        reached = [audience.size(snapshot, group) for group in groups]
        if sum(reached) < sum(snapshot.sizes):
            hidden |= withheld(reached, survey.fewest_shown, small)
    return hidden


def levels_to_compare(snapshot: Snapshot, question: Question) -> list[int]:
    """List the levels for the test that they agree, which would tell of a level that few chose."""
    survey = snapshot.survey
    least, audiences = survey.smallest_group and survey.fewest_shown, audiences_of(survey, question)
    return [
        level
        for level, size in enumerate(snapshot.sizes)
        if not least or min([size, *(own.size(snapshot, [level]) for own in audiences)]) >= least
    ]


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

    def are_all_large(self, count: Floats, least: int) -> bool:
        return not any(0 < size < least for size in self.sizes(count))

    def thin_against(self, other: "SealedSplit", count: Floats, least: int) -> Mask | None:
        """Find subgroups that together differ from some of the other's by too few people."""
        cell = other.lumps[other.codes] * self.size + self.lumps[self.codes]
        table = np.bincount(cell, count, other.size * self.size).reshape(other.size, self.size)
        cut = find_small_difference(table.astype(float), least)
        return None if cut is None else cut[self.lumps]


def splitting_items(survey: Survey) -> list[int]:
    return [survey.item_numbers[q.id][0] for q in survey.splitting_questions]


def every_combination(survey: Survey, block: ReportBlock) -> SealedSplit:
    """Split the rows by all the splitting questions. If no part is small, any cut is allowed."""
    codes = combinations(block, splitting_items(survey))
    return SealedSplit(codes, int(codes.max(initial=0)) + 1)


def splits(
    stored: StoredSurvey, items: Sequence[int], block: ReportBlock, count: Floats
) -> dict[int, SealedSplit]:
    """Decide which subgroups of each splitting item to withhold, with `count` people in each row.

    Subgroups of two questions can be subtracted from each other: all staff, minus the one grade
    that is shown. Where that would leave too few people, the later question withholds more.
    The cells of the questions that the survey crosses count as the first split, under `CROSSED`.
    """
    found: dict[int, SealedSplit] = {}
    survey, least = stored.survey, stored.survey.fewest_shown
    if stored.cuts.cross:
        cells = crossed_cells(stored, block, count)
        distinct, codes = np.unique(cells.of_rows(survey, block), return_inverse=True)
        found[CROSSED] = SealedSplit(codes, len(distinct))
        for question in cells.questions:
            (item,), hidden = survey.item_numbers[question.id], cells.broken_by(question)
            found[item] = SealedSplit(block.outcomes[item], len(question.rows), hidden)
    for item in (own for own in items if own not in found):
        own = SealedSplit(block.outcomes[item], survey.items[item].outcomes)
        sizes = own.sizes(count)
        present = sorted((n for n in range(own.size) if sizes[n]), key=sizes.__getitem__)
        own = SealedSplit(own.codes, own.size, frozenset(withheld(sizes, least)))
        for earlier in found.values():
            while (cut := own.thin_against(earlier, count, least)) is not None:
                # With a withheld subgroup on each side of the cut, neither side's total is known.
                sides = [[n for n in present if cut[n] == side] for side in (True, False)]
                more = {side[0] for side in sides if side and own.hidden.isdisjoint(side)}
                if not more:
                    break
                own = SealedSplit(own.codes, own.size, own.hidden | more)
        found[item] = own
    return found

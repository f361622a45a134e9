"""Splitting a survey's reports by the answer to a plain question."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from dpsurvey.analysis.means import Sums
from dpsurvey.analysis.rows import Integers
from dpsurvey.errors import InvalidInput
from dpsurvey.model.items import Value
from dpsurvey.model.questions import Question
from dpsurvey.model.snapshot import Snapshot
from dpsurvey.model.survey import StoredSurvey, Survey
from dpsurvey.service.results import scan, seal
from dpsurvey.service.results.audiences import Audience, audiences_of
from dpsurvey.store import Transaction


@dataclass(frozen=True)
class SubgroupTallies:
    """One subgroup's tallies. They hold nothing of the questions that the seal withholds."""

    value: Value
    responses: int | None  # None if the seal withholds the whole subgroup
    snapshot: Snapshot  # of every question but the plain numbers
    sums: dict[str, Sums]  # of the plain numbers, by question id
    withheld: set[str]  # question ids


def sums_of(snapshot: Snapshot, question: Question, levels: Collection[int]) -> Sums:
    sums, (item,) = Sums(), snapshot.survey.item_numbers[question.id]
    for (level, position), count in snapshot.cells.get(item, {}).items():
        if level in levels and position < question.items[0].answers:
            sums.add(position, count)
    return sums


def _hidden(
    transaction: Transaction, stored: StoredSurvey, by: int, questions: Sequence[Question]
) -> tuple[set[int], dict[str, set[int]]]:
    """Return the subgroups of the item `by` that are withheld altogether, and for each question."""
    survey = stored.survey
    by_question = {question.id: audiences_of(survey, question) for question in questions}
    audiences = set[Audience]().union(*by_question.values())
    (splitter,) = (q for q in survey.stored_questions if by in survey.item_numbers[q.id])
    of_splitter = audiences_of(survey, splitter)
    splitting = [item for item in seal.splitting_items(survey) if item <= by]
    items = splitting + [item for audience in audiences | of_splitter for item in audience.items]
    block = scan.as_one_block(transaction, stored, items)
    whole = seal.splits(survey, splitting, block, block.count)[by].hidden
    # With too few people in all, to show which subgroups are empty would show where the few are.
    every = set(range(survey.items[by].outcomes))
    reached = (block.count, *(block.count * own.includes(block) for own in of_splitter))
    if any(survey.withholds_everything(round(count.sum())) for count in reached):
        return every, dict.fromkeys(by_question, every)
    hidden: dict[Audience, set[int]] = {}
    for audience in audiences:
        count = block.count * audience.includes(block)
        own = seal.splits(survey, splitting, block, count)[by]
        hidden[audience] = seal.withheld(own.sizes(count), survey.fewest_shown, own.hidden | whole)
        if survey.withholds_everything(round(count.sum())):
            hidden[audience] = every
    return set(whole), {
        name: set(whole).union(*(hidden[audience] for audience in own))
        for name, own in by_question.items()
    }


def splitting_question(survey: Survey, by: str) -> Question:
    """Return the question whose answers are to be the subgroups, or refuse it."""
    if not (question := survey.question(by, "by")).makes_subgroups:
        raise InvalidInput.at("by", "must be a plain yes/no, choice or scale question")
    return question


def count(
    transaction: Transaction, stored: StoredSurvey, pairs: Collection[tuple[int, int]]
) -> Iterator[tuple[int, int, Integers]]:
    """Count reports by subgroup, for each pair of a splitting item and an item to be split.

    Stored tallies hold one item each, so this reads every report, once for all the pairs. For each
    block it yields each pair with rows of (subgroup, level, outcome, people). It ignores the seal.
    """
    survey, items = stored.survey, [item for pair in pairs for item in pair]
    for block in scan.blocks(transaction, stored, items) if pairs else ():
        for by, item in pairs:
            shape = (survey.items[by].outcomes, len(survey.levels), survey.items[item].outcomes)
            places = (block.outcomes[by], block.level, block.outcomes[item])
            found, inverse = np.unique(np.ravel_multi_index(places, shape), return_inverse=True)
            people = np.bincount(inverse, block.count).astype(np.intp)
            yield by, item, np.column_stack([*np.unravel_index(found, shape), people])


def split(
    transaction: Transaction, stored: StoredSurvey, by: str, questions: Sequence[Question]
) -> list[SubgroupTallies]:
    """Tally these questions in each subgroup of the question `by`, less what a seal withholds."""
    survey = stored.survey
    rows, (key,) = splitting_question(survey, by).rows, survey.item_numbers[by]
    whole, hidden = _hidden(transaction, stored, key, questions) if survey.sealed else (set(), {})
    sizes = np.zeros(len(rows))
    cells: list[dict[int, Counter[tuple[int, int]]]] = [defaultdict(Counter) for _ in rows]
    sums: list[dict[str, Sums]] = [defaultdict(Sums) for _ in rows]
    question_of = {item: q for q in questions for item in survey.item_numbers[q.id]}
    for _, item, table in count(transaction, stored, {(key, n) for n in (key, *question_of)}):
        if item == key:
            np.add.at(sizes, table[:, 0], table[:, 3])
        if question := question_of.get(item):
            shown = table[~np.isin(table[:, 0], list(hidden.get(question.id, ())))]
            for group, level, outcome, people in shown.tolist():
                if question.rows:
                    cells[group][item][level, outcome] += people
                elif outcome < question.items[0].answers:
                    sums[group][question.id].add(outcome, people)
    return [
        SubgroupTallies(
            row.value,
            None if number in whole else round(sizes[number]),
            Snapshot(survey, cells[number]),
            sums[number],
            {name for name, numbers in hidden.items() if number in numbers},
        )
        for number, row in enumerate(rows)
    ]

"""Splitting a survey's reports by the answer to a plain question."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from dpsurvey.analysis.means import Sums
from dpsurvey.errors import InvalidInput
from dpsurvey.model.items import Value
from dpsurvey.model.questions import Number, Question
from dpsurvey.model.snapshot import Snapshot
from dpsurvey.model.survey import StoredSurvey
from dpsurvey.service.results import scan, seal
from dpsurvey.service.results.seal import can_split_by, withheld
from dpsurvey.store import Transaction


@dataclass(frozen=True)
class Part:
    """One subgroup. Plain numbers are in `sums`, by question, and not in the snapshot.

    Nothing is held of the questions that a seal has `withheld`. If it withholds the whole
    subgroup, there is no size either.
    """

    value: Value
    responses: int | None
    snapshot: Snapshot
    sums: dict[str, Sums]
    withheld: set[str]


def sums_of(snapshot: Snapshot, question: Number, levels: Collection[int]) -> Sums:
    sums, (item,) = Sums(), snapshot.survey.item_numbers[question.id]
    for (level, position), count in snapshot.cells.get(item, {}).items():
        if level in levels and position <= question.span:
            sums.add(position, count)
    return sums


def _hidden(
    transaction: Transaction, stored: StoredSurvey, key: int, questions: Sequence[Question]
) -> tuple[set[int], dict[str, set[int]]]:
    """The subgroups that a seal keeps back altogether, and those it keeps back of each question."""
    survey = stored.survey
    gates = {question.id: seal.gate(survey, question) for question in questions}
    items = [item for item in seal.splitting_items(survey) if item <= key]
    items += [item for gate in gates.values() if gate for item in gate.items]
    block = scan.columns(transaction, stored, items)
    whole = seal.groupings(survey, block, block.count, key)[key].hidden
    by_gate: dict[seal.Gate | None, set[int]] = {None: set(whole)}
    for gate in filter(None, set(gates.values())):
        count = block.count * gate.passes(block)
        own = seal.groupings(survey, block, count, key)[key]
        by_gate[gate] = withheld(own.sizes(count), own.hidden | whole)
    return set(whole), {name: by_gate[gate] for name, gate in gates.items()}


def split(
    transaction: Transaction, stored: StoredSurvey, by: str, questions: Sequence[Question]
) -> list[Part]:
    survey = stored.survey
    splitting = survey.question(by, "by")
    if not can_split_by(splitting):
        raise InvalidInput.at("by", "must be a plain yes/no, choice or scale question")
    (key,), groups, levels = survey.item_numbers[by], len(splitting.rows), len(survey.levels)
    whole, hidden = _hidden(transaction, stored, key, questions) if survey.sealed else (set(), {})

    sizes = np.zeros(groups)
    cells: list[dict[int, Counter[tuple[int, int]]]] = [defaultdict(Counter) for _ in sizes]
    sums: list[dict[str, Sums]] = [defaultdict(Sums) for _ in sizes]
    items = [
        (item, question) for question in questions for item in survey.item_numbers[question.id]
    ]
    for block in scan.blocks(transaction, stored, [key, *(item for item, _ in items)]):
        sizes += np.bincount(block.outcomes[key], block.count, groups)
        for item, question in items:
            shape = (groups, levels, survey.items[item].outcomes)
            places = (block.outcomes[key], block.level, block.outcomes[item])
            found, inverse = np.unique(np.ravel_multi_index(places, shape), return_inverse=True)
            counts = np.bincount(inverse, block.count).astype(np.intp)
            table = np.column_stack([*np.unravel_index(found, shape), counts])
            table = table[~np.isin(table[:, 0], list(hidden.get(question.id, ())))]
            if isinstance(question, Number) and not question.randomized:
                for group, _, position, count in table[table[:, 2] <= question.span].tolist():
                    sums[group][question.id].add(position, count)
            else:
                for group, level, outcome, count in table.tolist():
                    cells[group][item][level, outcome] += count
    return [
        Part(
            row.value,
            None if number in whole else round(sizes[number]),
            Snapshot(survey, cells[number]),
            sums[number],
            {name for name, numbers in hidden.items() if number in numbers},
        )
        for number, row in enumerate(splitting.rows)
    ]

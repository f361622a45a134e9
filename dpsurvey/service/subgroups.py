"""Splitting a survey's reports by the answer to a plain question."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from dpsurvey.errors import InvalidInput
from dpsurvey.model.items import Value
from dpsurvey.model.questions import Question
from dpsurvey.model.snapshot import Snapshot
from dpsurvey.model.survey import StoredSurvey
from dpsurvey.store import Transaction

MIN_SEALED_SUBGROUP = 20


@dataclass(frozen=True)
class Part:
    """One subgroup. If it is withheld, it has no size and its snapshot is empty."""

    value: Value
    responses: int | None
    snapshot: Snapshot


def can_split_by(question: Question) -> bool:
    return not question.randomized and question.categorical and len(question.items) == 1


def withheld(sizes: Sequence[int]) -> set[int]:
    """The subgroups that a sealed survey keeps back.

    The whole minus the subgroups shown is a subgroup too, so the next smallest are kept back
    with the small ones until together they are large enough.
    """
    hidden: set[int] = set()
    total = 0
    for number in sorted(range(len(sizes)), key=sizes.__getitem__):
        if sizes[number] and (
            sizes[number] < MIN_SEALED_SUBGROUP or 0 < total < MIN_SEALED_SUBGROUP
        ):
            hidden.add(number)
            total += sizes[number]
    return hidden


def split(transaction: Transaction, stored: StoredSurvey, by: str) -> list[Part]:
    survey = stored.survey
    question = survey.question(by, "by")
    if not can_split_by(question):
        raise InvalidInput.at("by", "must be a plain yes/no, choice or scale question")
    (key,) = survey.item_numbers[by]
    sizes = [0] * len(question.rows)
    cells: list[dict[int, Counter[tuple[int, int]]]] = [defaultdict(Counter) for _ in sizes]
    for report, count in transaction.responses.reports(stored.key):
        sizes[report.outcomes[key]] += count
        own = cells[report.outcomes[key]]
        for item, outcome in enumerate(report.outcomes):
            own[item][report.level, outcome] += count
    hidden = withheld(sizes) if survey.sealed else set()
    return [
        Part(row.value, None, Snapshot(survey, {}))
        if number in hidden
        else Part(row.value, sizes[number], Snapshot(survey, cells[number]))
        for number, row in enumerate(question.rows)
    ]

"""The counts by subgroup that a release adds its noise to."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from dpsurvey.errors import InvalidInput
from dpsurvey.model.questions import Question
from dpsurvey.model.survey import StoredSurvey, Survey
from dpsurvey.service.results import subgroups
from dpsurvey.store import Transaction

Table = NDArray[np.int64]  # item x level x subgroup x outcome


@dataclass(frozen=True)
class Crossing:
    """The numbers of some items, and of the item `by`, each of whose outcomes is a subgroup."""

    by: int
    items: tuple[int, ...]


def subgroups_question(survey: Survey, question: Question, by: str | None) -> Question:
    if by is None:
        raise InvalidInput.at("by", "is required: name the plain question that gives the subgroups")
    if (found := subgroups.splitting_question(survey, by)).id == question.id:
        raise InvalidInput.at("by", "must differ from the question")
    return found


def tables(
    transaction: Transaction, stored: StoredSurvey, crossings: Collection[Crossing]
) -> dict[Crossing, Table]:
    """Return each crossing's whole table. Empty cells are in it, since they get noise too."""
    outcomes, levels = [item.outcomes for item in stored.survey.items], len(stored.survey.levels)
    pairs = {(crossing.by, item) for crossing in crossings for item in crossing.items}
    cells = {(by, n): np.zeros((levels, outcomes[by], outcomes[n]), np.int64) for by, n in pairs}
    for by, item, counted in subgroups.count(transaction, stored, pairs):
        subgroup, level, outcome, people = counted.T
        cells[by, item][level, subgroup, outcome] += people
    return {c: np.array([cells[c.by, item] for item in c.items]) for c in crossings}

"""Counting reports by subgroup. Tallies hold one item each, so this reads every report."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from dpsurvey.errors import InvalidInput
from dpsurvey.model.questions import Question
from dpsurvey.model.responses import Report
from dpsurvey.model.survey import Survey
from dpsurvey.service.results.seal import can_split_by

Table = NDArray[np.int64]  # item x level x subgroup x outcome

_CHUNK = 2000


@dataclass(frozen=True)
class Crossing:
    """Items by their numbers. Every outcome of `by` is a subgroup, skipping it too."""

    by: int
    items: tuple[int, ...]


def subgroups_question(survey: Survey, question: Question, by: str | None) -> Question:
    if by is None:
        raise InvalidInput.at("by", "is required: name the plain question that gives the subgroups")
    found = survey.question(by, "by")
    if not can_split_by(found):
        raise InvalidInput.at("by", "must be a plain yes/no, choice or scale question")
    if found.id == question.id:
        raise InvalidInput.at("by", "must differ from the question")
    return found


def count(
    survey: Survey, crossings: Iterable[Crossing], reports: Iterable[tuple[Report, int]]
) -> dict[Crossing, Table]:
    """All the tables in one pass."""
    outcomes, levels = [item.outcomes for item in survey.items], len(survey.levels)
    tables = {
        c: np.zeros((len(c.items), levels, outcomes[c.by], outcomes[c.items[0]]), np.int64)
        for c in crossings
    }
    needed = {item for crossing in tables for item in (crossing.by, *crossing.items)}
    rest = iter(reports)
    while tables and (chunk := list(islice(rest, _CHUNK))):
        level = np.array([report.level for report, _ in chunk])
        people = np.array([people for _, people in chunk])
        columns = {n: np.array([report.outcomes[n] for report, _ in chunk]) for n in needed}
        for crossing, table in tables.items():
            for item, cells in zip(crossing.items, table, strict=True):
                np.add.at(cells, (level, columns[crossing.by], columns[item]), people)
    return tables

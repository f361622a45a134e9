"""What the reports say, for the organiser's eyes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from dpsurvey.analysis.means import estimate_mean
from dpsurvey.analysis.pooled import estimate_pooled, levels_agree_p
from dpsurvey.analysis.ratios import estimate_answered
from dpsurvey.analysis.shares import estimate_shares
from dpsurvey.errors import Conflict
from dpsurvey.model.estimates import (
    Estimates,
    GroupEstimates,
    LevelCount,
    QuestionEstimates,
    Subgroup,
    answered_shares_of,
    mean_of,
    shares_of,
)
from dpsurvey.model.questions import Number, Question
from dpsurvey.model.snapshot import Snapshot
from dpsurvey.model.survey import StoredSurvey
from dpsurvey.privacy.partition import partition
from dpsurvey.service import subgroups
from dpsurvey.store import Store

# Below this p-value the levels are said to disagree. The headline never depends on it.
DISAGREEMENT_P = 0.05


def refuse_under_seal(stored: StoredSurvey) -> None:
    if stored.under_seal:
        raise Conflict("sealed: this survey shows only its count until it is closed")


def summarise(
    snapshot: Snapshot, question: Question, levels: Sequence[int] | None = None
) -> dict[str, Any]:
    """The fields of a `Summary`, for the people at these levels or at all."""
    levels = range(len(snapshot.survey.levels)) if levels is None else levels
    if isinstance(question, Number) and not question.randomized:
        (item,) = snapshot.survey.item_numbers[question.id]
        given = [
            (position / question.span, count)
            for (level, position), count in snapshot.cells.get(item, {}).items()
            if level in levels and position <= question.span
        ]
        return {
            "shares": [],
            "mean": mean_of(question, estimate_mean(*np.reshape(given, (-1, 2)).T)),
        }
    tallies = [tally.select(levels) for tally in snapshot.tallies(question)]
    found = [estimate_shares(tally) if tally.people else None for tally in tallies]
    summary: dict[str, Any] = {"shares": shares_of(question, found)}
    if question.silences:
        answers = question.items[0].answers
        found = [estimate_answered(tally, answers) if tally.people else None for tally in tallies]
        summary["answered"] = answered_shares_of(question, found)
    if isinstance(question, Number):
        summary["mean"] = mean_of(question, found[0][0] if found[0] else None)
    return summary


def _pooled(snapshot: Snapshot, question: Question) -> dict[str, Any]:
    tallies = snapshot.tallies(question) if question.rows else []
    pooled = [estimate_pooled(tally) if tally.people else None for tally in tallies]
    tests = [p for tally in tallies if (p := levels_agree_p(tally)) is not None]
    # With one test for each option, Bonferroni keeps false alarms at the rate of a single one.
    agree = min(1.0, min(tests) * len(tests)) if tests else None
    return {"pooled": shares_of(question, pooled), "levels_agree_p": agree}


def _groups(snapshot: Snapshot, question: Question) -> list[GroupEstimates]:
    levels, sizes = snapshot.survey.levels, snapshot.sizes
    return [
        GroupEstimates(
            levels=[levels[number].id for number in group],
            responses=sum(sizes[number] for number in group),
            epsilon=min(levels[number].epsilon for number in group),
            **summarise(snapshot, question, group),
        )
        for group in partition([level.epsilon for level in levels], sizes)
    ]


def estimates(store: Store, stored: StoredSurvey, by: str | None = None) -> Estimates:
    refuse_under_seal(stored)
    survey = stored.survey
    with store.read() as transaction:
        snapshot = transaction.responses.snapshot(stored)
        parts = None if by is None else subgroups.split(transaction, stored, by)
    questions = {}
    for question in survey.questions:
        fields = summarise(snapshot, question) | _pooled(snapshot, question)
        if parts is not None:
            fields["by"] = [
                Subgroup(
                    value=part.value, responses=part.responses, **summarise(part.snapshot, question)
                )
                for part in parts
            ]
        questions[question.id] = QuestionEstimates(groups=_groups(snapshot, question), **fields)
    counts = [
        LevelCount(id=level.id, epsilon=level.epsilon, responses=size)
        for level, size in zip(survey.levels, snapshot.sizes, strict=True)
    ]
    return Estimates(responses=sum(snapshot.sizes), levels=counts, questions=questions)

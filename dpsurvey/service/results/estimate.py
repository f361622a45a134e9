"""Estimating each question's shares or mean: for everybody, by group of levels and by subgroup."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from dpsurvey.analysis import merged
from dpsurvey.analysis.holders import NoisyHolders
from dpsurvey.analysis.means import Sums, estimate_mean
from dpsurvey.analysis.p_values import bonferroni
from dpsurvey.analysis.pooled import estimate_pooled, levels_agree_p
from dpsurvey.analysis.shares import estimate_shares
from dpsurvey.errors import Conflict
from dpsurvey.model.estimates import (
    ByItem,
    Estimates,
    GroupEstimates,
    LevelCount,
    QuestionEstimates,
    Subgroup,
    Summary,
    mean_of,
    merged_fields,
    shares_of,
    summarise,
)
from dpsurvey.model.items import Bounds
from dpsurvey.model.questions import Question
from dpsurvey.model.snapshot import Snapshot
from dpsurvey.model.survey import StoredSurvey, Survey
from dpsurvey.privacy.partition import partition
from dpsurvey.service.results import seal, subgroups
from dpsurvey.service.results.audiences import snapshot_with_audiences
from dpsurvey.service.results.subgroups import SubgroupTallies
from dpsurvey.store import Store

# Below this p-value the levels are said to disagree. The headline never depends on it.
DISAGREEMENT_P = 0.05


def refuse_under_seal(stored: StoredSurvey) -> None:
    if stored.under_seal:
        raise Conflict.at("sealed", "this survey shows only its count until it is closed")


def _plain_mean(bounds: Bounds, sums: Sums) -> dict[str, Any]:
    return {"shares": [], "mean": mean_of(bounds, estimate_mean(sums, bounds.span))}


def _withheld(survey: Survey, question: Question) -> dict[str, Any]:
    """Return the fields of a `Summary` in which every number is null."""
    return _summary(Snapshot(survey, {}), question) | {"withheld": True}


def _summary(
    snapshot: Snapshot, question: Question, levels: Sequence[int] | None = None
) -> dict[str, Any]:
    """Return the fields of a `Summary`, for the people at these levels or at every level."""
    levels = range(len(snapshot.survey.levels)) if levels is None else levels
    if question.bounds and not question.randomized:
        return _plain_mean(question.bounds, subgroups.sums_of(snapshot, question, levels))
    tallies = [tally.select(levels) for tally in snapshot.tallies(question)]

    def shares(among: int | None) -> ByItem:
        if not tallies[0].people:
            return [None] * len(tallies)
        if among:
            return [NoisyHolders.of_tally(tally).shares(among) for tally in tallies]
        return list(map(estimate_shares, tallies))

    fields, merges = summarise(question, shares), snapshot.survey.merges_of(question.id)
    return fields | merged_fields(question, merges, fields, partial(merged.of_tally, tallies[0]))


def _pooled(snapshot: Snapshot, question: Question) -> dict[str, Any]:
    tallies = snapshot.tallies(question) if question.rows else []
    pooled = [estimate_pooled(tally) if tally.people else None for tally in tallies]
    levels = seal.levels_to_compare(snapshot, question)
    agree = bonferroni(levels_agree_p(tally.select(levels)) for tally in tallies if levels)
    return {"pooled": shares_of(question, pooled), "levels_agree_p": agree}


def _groups(snapshot: Snapshot, question: Question) -> list[GroupEstimates]:
    survey, sizes = snapshot.survey, snapshot.sizes
    groups = partition([level.epsilon for level in survey.levels], sizes)
    hidden = seal.withheld_groups(snapshot, question, groups)
    return [
        GroupEstimates(
            levels=[survey.levels[level].id for level in group],
            responses=sum(sizes[level] for level in group),
            epsilon=min(survey.levels[level].epsilon for level in group),
            **(_withheld(survey, question) if n in hidden else _summary(snapshot, question, group)),
        )
        for n, group in enumerate(groups)
    ]


def of_subgroup(tallied: SubgroupTallies, question: Question) -> Subgroup:
    if question.id in tallied.withheld:
        fields = _withheld(tallied.snapshot.survey, question)
    elif question.bounds and not question.randomized:
        fields = _plain_mean(question.bounds, tallied.sums[question.id])
    else:
        fields = _summary(tallied.snapshot, question)
    return Subgroup(value=tallied.value, responses=tallied.responses, **fields)


def estimates(store: Store, stored: StoredSurvey, by: str | None = None) -> Estimates:
    refuse_under_seal(stored)
    survey = stored.survey
    with store.read() as transaction:
        snapshot = snapshot_with_audiences(transaction, stored)
        split = (
            None
            if by is None
            else subgroups.split(transaction, stored, by, survey.stored_questions)
        )
    return of_snapshot(snapshot, split)


def of_everybody(snapshot: Snapshot, question: Question) -> Summary:
    if seal.withholds_question(snapshot, question):
        return Summary(**_withheld(snapshot.survey, question))
    return Summary(**_summary(snapshot, question))


def of_question(
    snapshot: Snapshot, question: Question, split: list[SubgroupTallies] | None = None
) -> QuestionEstimates:
    whole = of_everybody(snapshot, question)
    fields = {name: getattr(whole, name) for name in whole.model_fields_set}
    fields |= _pooled(Snapshot(snapshot.survey, {}) if whole.withheld else snapshot, question)
    if split is not None:
        fields["by"] = [of_subgroup(tallied, question) for tallied in split]
    return QuestionEstimates(groups=_groups(snapshot, question), **fields)


def current_snapshot(store: Store, stored: StoredSurvey) -> Snapshot:
    refuse_under_seal(stored)
    with store.read() as transaction:
        return snapshot_with_audiences(transaction, stored)


def of_snapshot(snapshot: Snapshot, split: list[SubgroupTallies] | None = None) -> Estimates:
    survey = snapshot.survey
    questions = {own.id: of_question(snapshot, own, split) for own in survey.stored_questions}
    counts = [
        LevelCount(id=level.id, epsilon=level.epsilon, responses=size)
        for level, size in zip(survey.levels, snapshot.sizes, strict=True)
    ]
    return Estimates(responses=sum(snapshot.sizes), levels=counts, questions=questions)

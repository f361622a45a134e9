"""Estimating each question's shares or mean: for everybody, by group of levels and by subgroup."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from dpsurvey.analysis import merged
from dpsurvey.analysis.holders import NoisyHolders
from dpsurvey.analysis.means import Sums, estimate_mean
from dpsurvey.analysis.p_values import bonferroni
from dpsurvey.analysis.pooled import estimate_pooled, levels_agree_p
from dpsurvey.analysis.shares import estimate_shares
from dpsurvey.analysis.weighted import WeightedSample
from dpsurvey.model.estimates import (
    ByItem,
    Estimates,
    GroupEstimates,
    LevelCount,
    QuestionEstimates,
    Subgroup,
    Summary,
    beside,
    mean_of,
    merged_fields,
    shares_of,
    summarise,
)
from dpsurvey.model.items import Value
from dpsurvey.model.questions import Question
from dpsurvey.model.selection import Selection
from dpsurvey.model.snapshot import Snapshot
from dpsurvey.model.survey import StoredSurvey, Survey
from dpsurvey.privacy.partition import partition
from dpsurvey.service.results import notices, seal
from dpsurvey.service.results.cohort import Cohort, People
from dpsurvey.store import Store

# Below this p-value the levels are said to disagree. The headline never depends on it.
DISAGREEMENT_P = 0.05


def sums_of(snapshot: Snapshot, question: Question, levels: Collection[int] | None = None) -> Sums:
    sums, (item,) = Sums(), snapshot.survey.item_numbers[question.id]
    for (level, position), count in snapshot.cells.get(item, {}).items():
        if (levels is None or level in levels) and position < question.items[0].answers:
            sums.add(position, count)
    return sums


def _withheld(survey: Survey, question: Question) -> dict[str, Any]:
    """Return the fields of a `Summary` in which every number is null."""
    return of_snapshot(Snapshot(survey, {}), question) | {"withheld": True}


def of_snapshot(
    snapshot: Snapshot, question: Question, levels: Sequence[int] | None = None
) -> dict[str, Any]:
    """Return the fields of a `Summary`, for the people at these levels or at every level."""
    levels = range(len(snapshot.survey.levels)) if levels is None else levels
    if (bounds := question.bounds) and not question.randomized:
        mean = estimate_mean(sums_of(snapshot, question, levels), bounds.span)
        return {"shares": [], "mean": mean_of(bounds, mean)}
    tallies = [tally.select(levels) for tally in snapshot.tallies(question)]

    def shares(among: int | None) -> ByItem:
        if not tallies[0].people:
            return [None] * len(tallies)
        if among:
            return [NoisyHolders.of_tally(tally).shares(among) for tally in tallies]
        return list(map(estimate_shares, tallies))

    fields, merges = summarise(question, shares), snapshot.survey.merges_of(question.id)
    return fields | merged_fields(question, merges, fields, partial(merged.of_tally, tallies[0]))


def _agree(snapshot: Snapshot, question: Question) -> float | None:
    tallies = snapshot.tallies(question) if question.rows else []
    levels = seal.levels_to_compare(snapshot, question) if snapshot.cells else []
    return bonferroni(levels_agree_p(tally.select(levels)) for tally in tallies if levels)


def _pooled(snapshot: Snapshot, question: Question) -> dict[str, Any]:
    tallies = snapshot.tallies(question) if question.rows else []
    pooled = [estimate_pooled(tally) if tally.people else None for tally in tallies]
    return {"pooled": shares_of(question, pooled), "levels_agree_p": _agree(snapshot, question)}


def _groups(snapshot: Snapshot, question: Question) -> list[GroupEstimates]:
    survey, sizes = snapshot.survey, snapshot.sizes
    groups = partition([level.epsilon for level in survey.levels], sizes)
    hidden = seal.withheld_groups(snapshot, question, groups)
    return [
        GroupEstimates(
            levels=[survey.levels[level].id for level in group],
            responses=sum(sizes[level] for level in group),
            epsilon=min(survey.levels[level].epsilon for level in group),
            **(
                _withheld(survey, question)
                if n in hidden
                else of_snapshot(snapshot, question, group)
            ),
        )
        for n, group in enumerate(groups)
    ]


def cost_of(sample: WeightedSample) -> dict[str, float]:
    return {"design_effect": sample.design_effect, "effective_size": sample.effective_size}


def is_shown(people: People, question: Question, weighted: bool) -> bool:
    return not people.is_withheld(question) and (not weighted or people.can_be_weighted(question))


def of_people(people: People, question: Question, weighted: bool) -> dict[str, Any]:
    """Return the fields of a `Summary`, with what the seal withholds left null."""
    survey = people.cohort.stored.survey
    if not is_shown(people, question, weighted):
        return _withheld(survey, question)
    fields = of_snapshot(people.snapshot(question), question)
    if not weighted or not len(people.rows):
        return fields
    reports = people.reports(question, weighted)
    return beside(reports.fields(survey.merges_of(question.id)), fields) | cost_of(reports.sample)


def of_subgroup(people: People, question: Question, weighted: bool) -> Subgroup:
    part, fields = people.part, of_people(people, question, weighted)
    named = {} if part.is_one_answer else {"label": part.label, "answers": part.answers}
    return Subgroup(value=part.value, responses=people.responses, **named, **fields)


def of_whole(cohort: Cohort, question: Question) -> Summary:
    if cohort.has_rows:
        return Summary(**of_people(cohort.whole, question, cohort.weights(question)))
    if seal.withholds_question(cohort.everybody, question):
        return Summary(**_withheld(cohort.stored.survey, question))
    return Summary(**of_snapshot(cohort.everybody, question))


def by_level(cohort: Cohort, question: Question) -> Snapshot | None:
    """Return the tallies for results by level. A filtered sealed survey gives no such results."""
    if not cohort.selection.where.answers:
        return cohort.everybody
    return None if cohort.stored.survey.sealed else cohort.whole.snapshot(question)


def _to_pool(cohort: Cohort, whole: Summary, snapshot: Snapshot | None) -> Snapshot:
    return Snapshot(cohort.stored.survey, {}) if whole.withheld or not snapshot else snapshot


def levels_agree(cohort: Cohort, question: Question, whole: Summary) -> float | None:
    """Return the p-value that `of_question` gives, without the work of its other estimates."""
    return _agree(_to_pool(cohort, whole, by_level(cohort, question)), question)


def of_question(cohort: Cohort, question: Question) -> QuestionEstimates:
    """Estimate a question for all who pass the filter, and for no subgroup."""
    whole, snapshot = of_whole(cohort, question), by_level(cohort, question)
    fields = {name: getattr(whole, name) for name in whole.model_fields_set}
    fields |= _pooled(_to_pool(cohort, whole, snapshot), question)
    return QuestionEstimates(groups=_groups(snapshot, question) if snapshot else [], **fields)


def frame_of(cohort: Cohort) -> Estimates:
    """Return what holds for all the questions' estimates, with none of those filled in."""
    survey, questions = cohort.stored.survey, cohort.stored.survey.stored_questions
    snapshot = by_level(cohort, questions[0])
    sizes = zip(survey.levels, snapshot.sizes if snapshot else (), strict=False)
    fields: dict[str, Any] = {"left_out": cohort.left_out} if cohort.stored.cuts.only else {}
    if cohort.weighting and cohort.responses:
        fields |= cost_of(cohort.weighting.sample.where(cohort.whole.rows))
    return Estimates(
        responses=cohort.responses,
        levels=[LevelCount(id=own.id, epsilon=own.epsilon, responses=n) for own, n in sizes],
        questions={},
        warnings=notices.of_cohort(cohort, questions),
        **fields,
    )


@dataclass(frozen=True)
class QuestionInTurn:
    question: Question
    unsplit: QuestionEstimates
    withheld: list[Value]  # the subgroups that the seal withholds
    subgroups: Iterator[Subgroup] | None  # They can be read once, and are None without a split.


class EstimatesInTurn:
    """Every question's estimates from one snapshot, made one at a time to keep memory steady."""

    def __init__(self, store: Store, stored: StoredSurvey, selection: Selection) -> None:
        self._cohort = Cohort(store, stored, selection, stored.survey.stored_questions)
        self.frame = frame_of(self._cohort)

    def _of(self, question: Question) -> QuestionInTurn:
        cohort = self._cohort
        each, weighted = cohort.subgroups, cohort.weights(question)
        return QuestionInTurn(
            question,
            of_question(cohort, question),
            [own.part.value for own in each if not is_shown(own, question, weighted)],
            (of_subgroup(own, question, weighted) for own in each) if cohort.selection.by else None,
        )

    def __iter__(self) -> Iterator[QuestionInTurn]:
        return map(self._of, self._cohort.stored.survey.stored_questions)


def estimates(store: Store, stored: StoredSurvey, selection: Selection) -> Estimates:
    each, questions = EstimatesInTurn(store, stored, selection), {}
    for own in each:
        split = {} if own.subgroups is None else {"by": list(own.subgroups)}
        questions[own.question.id] = own.unsplit.model_copy(update=split)
    return each.frame.model_copy(update={"questions": questions})

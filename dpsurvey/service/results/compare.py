"""Comparing one question across subgroups."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from dpsurvey.analysis import breakdown as method
from dpsurvey.analysis.tally import Tally
from dpsurvey.analysis.weighted import WeightedFigure
from dpsurvey.errors import InvalidInput
from dpsurvey.model import wording
from dpsurvey.model.comparisons import Breakdown, Difference, MergedDifference
from dpsurvey.model.merges import Merge
from dpsurvey.model.questions import Question
from dpsurvey.model.selection import Selection
from dpsurvey.model.survey import StoredSurvey
from dpsurvey.service.results import estimate, notices
from dpsurvey.service.results.cohort import Cohort, refuse_under_seal
from dpsurvey.store import Store


def _answers(question: Question) -> int | None:
    """Return how many outcomes are answers, if subgroups are compared among those who gave one.

    Shares of everybody would differ wherever subgroups differ in who was asked or who skipped.
    """
    return question.items[0].answers if question.silences else None


class _Subgroups:
    """The subgroups that have results for a question, and the ways to compare them."""

    def __init__(self, cohort: Cohort, question: Question, weighted: bool) -> None:
        self._question, self._weighted, self._among = question, weighted, _answers(question)
        self.people = [
            own
            for own in cohort.subgroups
            if len(own.rows) and estimate.is_shown(own, question, weighted)
        ]
        self._snapshots = [own.snapshot(question) for own in self.people if not weighted]
        self._reports = [own.reports(question, True) for own in self.people if weighted]

    @cached_property
    def _tallies(self) -> list[list[Tally]]:
        return [own.tallies(self._question) for own in self._snapshots]

    def _of_figures(
        self, figures: Sequence[list[WeightedFigure] | None], outcomes: Sequence[int]
    ) -> list[method.Difference]:
        sizes = [own.sample.effective_size for own in self._reports]
        return method.weighted_differences(figures, sizes, outcomes)

    def in_shares(self, item: int, outcomes: Sequence[int]) -> list[method.Difference]:
        if self._weighted:
            figures = [own.tallies[item].shares(self._among) for own in self._reports]
            return self._of_figures(figures, outcomes)
        return method.share_differences([own[item] for own in self._tallies], outcomes, self._among)

    def in_merged(self, outcomes: Sequence[int]) -> list[method.Difference]:
        if self._weighted:
            figures = (own.tallies[0].merged(outcomes, self._among) for own in self._reports)
            return self._of_figures([[own] if own else None for own in figures], [0])
        return method.merged_differences([own[0] for own in self._tallies], outcomes, self._among)

    def in_means(self) -> list[method.Difference]:
        if self._question.randomized:
            return self.in_shares(0, [0])
        if self._weighted:
            means = (own.plain_mean for own in self._reports)
            return self._of_figures([[own] if own else None for own in means], [0])
        sums = [estimate.sums_of(own, self._question) for own in self._snapshots]
        return method.mean_differences(sums, self._question.items[0].answers - 1)


def _differences(
    question: Question, merges: Sequence[Merge], split: _Subgroups
) -> list[Difference | MergedDifference]:
    """Compare the subgroups, adjusting all of the question's p-values together by Holm's method."""
    if question.bounds:
        found, scale = split.in_means(), question.bounds.width
        named: list[dict[str, Any]] = [{} for _ in found]
    else:
        found, scale, named = [], 1, []
        for number, item in enumerate(question.items):
            values = {row.outcome: row.value for row in question.rows if row.item == number}
            of_item = split.in_shares(number, [0] if item.answers == 2 else range(item.answers))
            found += of_item
            named += [{"value": values[difference.outcome]} for difference in of_item]
        for merge in merges:
            of_merge = split.in_merged(merge.outcomes(question))
            found += of_merge
            named += [{"label": merge.name(question), "answers": merge.answers}] * len(of_merge)
    return [
        (MergedDifference if "answers" in value else Difference)(
            first=split.people[d.first].part.value,
            second=split.people[d.second].part.value,
            p=d.p,
            wording=wording.of_gap(d.difference.estimate, d.difference.low, d.difference.high, d.p),
            **{name: scale * number for name, number in vars(d.difference).items()} | value,
        )
        for d, value in zip(method.with_holm(found), named, strict=True)
    ]


def _breakdown(cohort: Cohort, question: Question) -> Breakdown:
    selection, weighted = cohort.selection, cohort.weights(question)
    merges = cohort.stored.survey.merges_of(question.id)
    differences = _differences(question, merges, _Subgroups(cohort, question, weighted))
    fields: dict[str, Any] = {"then_by": selection.then_by} if selection.then_by else {}
    if merges:
        fields["merged_differences"] = [d for d in differences if isinstance(d, MergedDifference)]
    return Breakdown(
        question=question.id,
        by=selection.splitting[0],
        among="answered" if question.silences else "everybody",
        everybody=estimate.of_whole(cohort, question),
        subgroups=[estimate.of_subgroup(own, question, weighted) for own in cohort.subgroups],
        differences=[d for d in differences if isinstance(d, Difference)],
        p=min((d.p for d in differences if d.p is not None), default=None),
        warnings=notices.of_cohort(cohort, [question]),
        **fields,
    )


def split_question(stored: StoredSurvey, question_id: str, selection: Selection) -> Question:
    """Return the question whose results are wanted, which must not be one that splits them."""
    question = stored.survey.question(question_id)
    for field in ("by", "then_by"):
        if getattr(selection, field) == question_id:
            raise InvalidInput.at(field, "must differ from the question that is being split")
    return question


def breakdown(
    store: Store, stored: StoredSurvey, question_id: str, selection: Selection
) -> Breakdown:
    refuse_under_seal(stored)
    question = split_question(stored, question_id, selection)
    return _breakdown(Cohort(store, stored, selection, [question]), question)


class EveryQuestion:
    """The results for a report, all from one snapshot. The slow ones are made only on demand."""

    def __init__(self, store: Store, stored: StoredSurvey, selection: Selection) -> None:
        questions = stored.survey.stored_questions
        self._cohort = cohort = Cohort(store, stored, selection, questions)
        self.frame = estimate.frame_of(cohort)
        self.wholes = {own.id: estimate.of_whole(cohort, own) for own in questions}

    @property
    def subgroups_shown(self) -> list[str]:
        """Name the subgroups that have people, and whose numbers the seal does not withhold."""
        return [own.part.label for own in self._cohort.subgroups if own.responses]

    def levels_agree_p(self, question: Question) -> float | None:
        return estimate.levels_agree(self._cohort, question, self.wholes[question.id])

    def breakdown(self, question: Question) -> Breakdown | None:
        """Break a question down, unless there is no split or it is one that makes the split."""
        selection = self._cohort.selection
        is_split = selection.by and question.id not in selection.splitting
        return _breakdown(self._cohort, question) if is_split else None

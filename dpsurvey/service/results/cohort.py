"""The people whom an analysis is about: read once, filtered, weighted and split into subgroups."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dpsurvey.analysis.rows import Integers
from dpsurvey.analysis.weighted import WeightedSample
from dpsurvey.errors import Conflict
from dpsurvey.model.questions import Question
from dpsurvey.model.selection import Part, Selection
from dpsurvey.model.snapshot import Snapshot
from dpsurvey.model.survey import StoredSurvey
from dpsurvey.service.results import scan, seal, sealed_cuts, weighting
from dpsurvey.service.results.audiences import snapshot_with_audiences
from dpsurvey.service.results.sealed_cuts import Lumps, SealedCut
from dpsurvey.service.results.weighted_reports import WeightedReports
from dpsurvey.store import Store


def refuse_under_seal(stored: StoredSurvey) -> None:
    if stored.under_seal:
        raise Conflict.at("sealed", "this survey shows only its count until it is closed")


@dataclass(frozen=True)
class Weighting:
    sample: WeightedSample
    trimmed: int  # how many people's weights were cut down
    lumps: Lumps
    seal: SealedCut | None


@dataclass(frozen=True, eq=False)
class People:
    """Some rows of a cohort. `part` names them, within the cohort's filter."""

    cohort: "Cohort"
    part: Part
    rows: Integers

    @cached_property
    def _picked(self) -> Part:
        return self.part.within(self.cohort.selection.where)

    @property
    def is_everybody(self) -> bool:
        return not self._picked.answers

    @cached_property
    def responses(self) -> int | None:
        """Return how many they are, or None if the seal withholds that."""
        cut = self.cohort.seal
        if cut and not self.is_everybody and not cut.shows(self._picked, self.rows):
            return None
        return round(float(self.cohort.block.count[self.rows].sum()))

    def is_withheld(self, question: Question) -> bool:
        cohort = self.cohort
        if self.is_everybody:
            return seal.withholds_question(cohort.everybody, question)
        return bool(cohort.seal and not cohort.seal.shows(self._picked, self.rows, question))

    def can_be_weighted(self, question: Question) -> bool:
        own = self.cohort.weighting
        if own is None or own.seal is None:
            return own is not None
        return own.seal.shows(self._picked, self.rows, question, own.lumps)

    def snapshot(self, question: Question) -> Snapshot:
        """Tally one question. This ignores the seal."""
        survey = self.cohort.stored.survey
        items = survey.item_numbers[question.id]
        return scan.snapshot_of(survey, [self.cohort.block.where(self.rows, items)])

    def reports(self, question: Question, weighted: bool) -> WeightedReports:
        """Return one question's reports, weighted or not. This ignores the seal."""
        survey, own = self.cohort.stored.survey, self.cohort.weighting
        block = self.cohort.block.where(self.rows, survey.item_numbers[question.id])
        if weighted and own:
            sample = own.sample.where(self.rows)
        else:
            sample = WeightedSample.of(block.count, np.ones(len(self.rows)))
        epsilons, level = survey.epsilons(question.items[0]), block.level.astype(np.intp)
        return WeightedReports(question, sample, epsilons, level, list(block.outcomes.values()))


class Cohort:
    """One snapshot of a survey, holding what is needed for results of `questions`.

    The reports are read only if the selection needs more than the stored tallies, or if
    `more_items` are wanted.
    """

    def __init__(
        self,
        store: Store,
        stored: StoredSurvey,
        selection: Selection,
        questions: Sequence[Question],
        more_items: Sequence[int] = (),
    ) -> None:
        refuse_under_seal(stored)
        self.stored, self.selection, survey = stored, selection, stored.survey
        self._parts, weights = selection.subgroups(survey), stored.study.weights
        wants_weights = selection.weighted == "yes" or bool(selection.weighted != "no" and weights)
        self.has_rows = bool(selection.picking or wants_weights or more_items)
        named = {
            *selection.picking,
            *(weights.totals if weights else ()),
            *(q.id for q in questions),
        }
        items = [*more_items, *(n for name in named for n in survey.item_numbers.get(name, ()))]
        with store.read() as transaction:
            self.invited = transaction.invitations.count(stored.key)[0]
            self.everybody = snapshot_with_audiences(transaction, stored)
            self.left_out = transaction.responses.count(stored.key) - sum(self.everybody.sizes)
            if self.has_rows:
                items += sealed_cuts.items_needed(stored, questions) if survey.sealed else ()
                self.block = scan.as_one_block(transaction, stored, items)
        seal.refuse_if_too_few_are_counted(stored, sum(self.everybody.sizes))
        self.seal = self._cut(selection.picking) if selection.picking else None
        self.weighting: Weighting | None = None
        self.why_unweighted: Conflict | None = None
        if wants_weights:
            self._weigh()
        if selection.where.answers and self.whole.responses is None:
            raise Conflict.at(
                "sealed",
                f"this survey is sealed, and fewer than {survey.fewest_shown} people match, or "
                "would be left by subtracting them from other results. Include more answers",
            )

    def _cut(self, used: set[str]) -> SealedCut | None:
        return SealedCut(self.stored, self.block, used) if self.stored.survey.sealed else None

    def _weigh(self) -> None:
        survey = self.stored.survey
        try:
            weights = weighting.weights_of(self.stored)
            cut = self._cut({*self.selection.picking, *weights.totals})
            lumps = {name: cut.lumps(survey.by_id[name]) for name in weights.totals if cut}
            self.weighting = Weighting(
                *weighting.weigh(survey, weights, self.block, lumps), lumps, cut
            )
        except Conflict as refusal:
            if self.selection.weighted == "yes":
                raise
            self.why_unweighted = refusal

    def _column(self, name: str) -> Integers:
        return self.block.outcomes[self.stored.survey.item_numbers[name][0]]

    @cached_property
    def whole(self) -> People:
        """Return all who pass the filter."""
        where, passes = self.selection.where, np.ones(len(self.block.count), dtype=bool)
        for name in where.answers:
            passes &= np.isin(self._column(name), where.outcomes(self.stored.survey.by_id[name]))
        return People(self, Part(), np.flatnonzero(passes))

    @property
    def responses(self) -> int:
        return (self.whole.responses or 0) if self.has_rows else sum(self.everybody.sizes)

    @cached_property
    def subgroups(self) -> list[People]:
        if not self._parts:
            return []
        splitting = [self.stored.survey.by_id[name] for name in self.selection.splitting]
        table, rows = np.zeros([len(own.rows) for own in splitting], np.intp), self.whole.rows
        for number, part in enumerate(self._parts):
            table[np.ix_(*map(part.outcomes, splitting))] = number
        group = table[tuple(self._column(own.id)[rows] for own in splitting)]
        ends = np.bincount(group, minlength=len(self._parts)).cumsum()
        each = np.split(rows[np.argsort(group, kind="stable")], ends[:-1])
        return [People(self, *own) for own in zip(self._parts, each, strict=True)]

    def weights(self, question: Question) -> bool:
        """Return whether a question's results are weighted.

        A seal can allow fewer weighted figures than unweighted ones. Unless weights were insisted
        on, the question is then left unweighted.
        """
        if self.weighting is None or self.selection.weighted == "yes":
            return self.weighting is not None
        shown = (own for own in (self.whole, *self.subgroups) if not own.is_withheld(question))
        return all(own.can_be_weighted(question) for own in shown)

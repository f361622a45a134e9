"""A question's estimates in each wave of a survey, their changes, and the waves pooled."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

from dpsurvey.analysis import repeats
from dpsurvey.errors import Conflict
from dpsurvey.model import trends
from dpsurvey.model.caveats import Caveat
from dpsurvey.model.estimates import beside
from dpsurvey.model.questions import Question
from dpsurvey.model.selection import Selection
from dpsurvey.model.survey import StoredSurvey, Survey
from dpsurvey.model.trends import Pooled, SubgroupSeries, Trend, Wave, WaveLeftOut
from dpsurvey.model.waves import what_differs
from dpsurvey.service.results import estimate, notices
from dpsurvey.service.results.cohort import Cohort, People
from dpsurvey.service.results.weighted_reports import WeightedReports
from dpsurvey.service.surveys import life_cycle, waves
from dpsurvey.store import Store

_SAME_PEOPLE = Caveat(
    kind="same_people",
    message="The same people may have answered in several waves. A pooled interval allows for "
    "that, and so is wider than the number of responses suggests. It also makes a change a little "
    "harder to show, but no more likely to be reported when there is none.",
)
_DIFFERENT_PEOPLE = Caveat(
    kind="different_people",
    message="A pooled interval takes each wave's respondents to be different people. If some "
    "answered more than once, it is too narrow.",
)


def _unlike(stored: Sequence[StoredSurvey], weighted: bool) -> list[Caveat]:
    """Warn if the waves are analysed in different ways, which can make a change by itself."""
    counted = {frozenset((c.question, *sorted(c.answers)) for c in s.cuts.only) for s in stored}
    weights = {frozenset(s.study.weights.totals) for s in stored if weighted and s.study.weights}
    ways = {"leave out the same people": len(counted), "weight by the same questions": len(weights)}
    if not (unlike := [words for words, count in ways.items() if count > 1]):
        return []
    message = f"The waves do not {' or '.join(unlike)}. A change may come from that alone."
    return [Caveat(kind="unlike_waves", message=message)]


def pooled_fields(
    survey: Survey, question: Question, parts: Sequence[WeightedReports], same_people: bool
) -> dict[str, Any]:
    """Return the figures of a `Summary` for several waves' reports together."""
    pool, merges = WeightedReports.joined(parts), survey.merges_of(question.id)
    if same_people:
        sets, answers = [own.outcomes(question) for own in merges], question.items[0].answers
        tallies = pool.tallies if question.randomized else ()
        each = (repeats.part_from_sampling(own.effective, answers, sets) for own in tallies)
        divisor = repeats.worst_divisor([own.sample for own in parts], max(each, default=1))
        pool = replace(pool, divisor=divisor)
    return pool.fields(merges)


class _Waves:
    """The waves of a survey, each read once for all the questions that it has unchanged."""

    def __init__(
        self,
        store: Store,
        stored: StoredSurvey,
        questions: Sequence[Question],
        selection: Selection,
        last_wave: float,
    ) -> None:
        self._survey, self._selection = stored.survey, selection
        self._parts = selection.subgroups(stored.survey)
        self._read: list[tuple[StoredSurvey, Cohort | str]] = []
        refusals = []
        for listed in (own for own in waves.all_of(store, stored) if own.wave <= last_wave):
            wave = life_cycle.get(store, listed.survey.slug)
            try:
                self._read.append(
                    (wave, self._why_not(wave) or self._cohort(store, wave, questions))
                )
            except Conflict as refusal:
                refusals.append(refusal)
                self._read.append((wave, refusal.problems[0].message))
        if refusals and not any(isinstance(own, Cohort) for _, own in self._read):
            raise refusals[-1]

    def _why_not(self, wave: StoredSurvey) -> str | None:
        if wave.state == "draft":
            return "it has not opened yet"
        if any(what_differs(self._survey, wave.survey, name) for name in self._selection.picking):
            return "a question that filters or splits the results differs"
        return None

    def _cohort(self, store: Store, wave: StoredSurvey, questions: Sequence[Question]) -> Cohort:
        same = [own for own in questions if not what_differs(self._survey, wave.survey, own.id)]
        survey = wave.survey.model_copy(update={"merges": self._survey.merges})
        return Cohort(store, replace(wave, survey=survey), self._selection, same, more_items=[0])

    def _wave(self, people: People, question: Question, weighted: bool) -> Wave:
        stored = people.cohort.stored
        fields = estimate.of_people(people, question, weighted)
        return Wave(slug=stored.survey.slug, wave=stored.wave, responses=people.responses, **fields)

    def _pooled(
        self, each: Sequence[People], question: Question, weighted: bool, same_people: bool
    ) -> Pooled | None:
        shown = [p for p in each if len(p.rows) and estimate.is_shown(p, question, weighted)]
        if not shown:
            return None
        parts = [own.reports(question, False) for own in shown]
        fields = pooled_fields(self._survey, question, parts, same_people)
        if weighted:
            parts = [own.reports(question, True) for own in shown]
            fields = beside(pooled_fields(self._survey, question, parts, same_people), fields)
            fields |= estimate.cost_of(WeightedReports.joined(parts).sample)
        slugs = [own.cohort.stored.survey.slug for own in shown]
        return Pooled(responses=sum(own.responses or 0 for own in shown), slugs=slugs, **fields)

    def _notices(
        self, cohorts: Sequence[Cohort], question: Question, weighted: bool
    ) -> list[Caveat]:
        """Gather the waves' notices. One that does not hold for them all says whose it is."""
        each = [notices.of_cohort(own, [question], weighted) for own in cohorts]
        found = [own for own in each[0] if all(own in other for other in each)] if each else []
        for cohort, own in zip(cohorts, each, strict=True):
            number, rest = cohort.stored.wave, [one for one in own if one not in found]
            found += [Caveat(kind=c.kind, message=f"Wave {number}: {c.message}") for c in rest]
        if not weighted and any(own.weighting for own in cohorts):
            message = "No wave is weighted here, because not all of them can be."
            found.append(Caveat(kind="not_weighted", message=message))
        return [*_unlike([own.stored for own in cohorts if own.responses], weighted), *found]

    def trend(self, question: Question, same_people: bool, splits: bool) -> Trend:
        cohorts, left_out = [], []
        for wave, own in self._read:
            differs = what_differs(self._survey, wave.survey, question.id)
            if isinstance(own, Cohort) and not differs:
                cohorts.append(own)
            else:
                reason = own if isinstance(own, str) else str(differs)
                left_out.append(WaveLeftOut(slug=wave.survey.slug, wave=wave.wave, reason=reason))
        weighted = all(own.weights(question) for own in cohorts if own.responses)
        weighted &= any(own.responses for own in cohorts)

        def series(people: Sequence[Sequence[People]]) -> list[dict[str, Any]]:
            found = [
                [self._wave(own, question, weighted and bool(own.cohort.responses)) for own in each]
                for each in people
            ]
            pools = (self._pooled(each, question, weighted, same_people) for each in people)
            rows = zip(found, trends.changes(question, found), pools, strict=True)
            return [dict(zip(("waves", "changes", "pooled"), row, strict=True)) for row in rows]

        (fields,) = series([[own.whole for own in cohorts]])
        if self._parts and splits:
            by = series([[own.subgroups[n] for own in cohorts] for n in range(len(self._parts))])
            fields["by"] = [
                SubgroupSeries(value=part.value, label=part.label, **own)
                for part, own in zip(self._parts, by, strict=True)
            ]
        warnings = self._notices(cohorts, question, weighted)
        warnings += [_SAME_PEOPLE if same_people else _DIFFERENT_PEOPLE] * (len(cohorts) > 1)
        return Trend(question=question.id, not_compared=left_out, warnings=warnings, **fields)


def trends_of(
    store: Store,
    stored: StoredSurvey,
    questions: Sequence[Question],
    selection: Selection,
    same_people: bool = True,
    last_wave: float = math.inf,
    unsplit: Collection[str] = (),
) -> list[Trend]:
    """Follow these questions, as this survey asks them, through its waves.

    The questions named in `unsplit` get the same figures for everybody, and no subgroups.
    """
    read = _Waves(store, stored, questions, selection, last_wave)
    return [read.trend(own, same_people, own.id not in unsplit) for own in questions]

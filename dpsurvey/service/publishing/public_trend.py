"""The public trend. It reads each wave's definition, population counts and ledger, and no report.

A wave that has published nothing plays no part, even in how the others are numbered.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from dpsurvey.model import trends
from dpsurvey.model.estimates import Summary
from dpsurvey.model.public_trend import PublicTrend, PublishedWave, ReleasedTrend
from dpsurvey.model.questions import Question
from dpsurvey.model.releases import Release
from dpsurvey.model.survey import StoredSurvey, Survey
from dpsurvey.model.trends import Wave, WaveLeftOut
from dpsurvey.model.waves import what_differs
from dpsurvey.service.publishing import reading
from dpsurvey.service.publishing.public_record import PublicRecord, WaveRecord

NO_FIGURE = "no figure for everybody was published"
_FIGURES = ("answered", "merged", "merged_answered", "mean")


@dataclass(frozen=True)
class _Source:
    stored: StoredSurvey
    shown: PublishedWave
    releases: list[Release]  # as they are stored


def _source(number: int, wave: WaveRecord) -> _Source:
    shown = PublishedWave(
        slug=wave.stored.survey.slug,
        wave=number,
        published_on=min(release.published_on for release in wave.releases),
        budget=max(max(level.budget, level.spent) for level in wave.budget.levels),
    )
    return _Source(wave.stored, shown, wave.releases)


def as_wave(found: Release | Summary, slug: str, number: int, responses: int) -> Wave:
    figures = {name: own for name in _FIGURES if (own := getattr(found, name))}
    return Wave(slug=slug, wave=number, responses=responses, shares=found.shares or [], **figures)


def _of_question(
    survey: Survey, question: Question, sources: Sequence[_Source], by: str | None
) -> ReleasedTrend:
    compared: list[tuple[PublishedWave, Release, Release | None]] = []
    left_out = []
    for source in sources:
        shown, reason = source.shown, what_differs(survey, source.stored.survey, question.id)
        same = () if reason else (own for own in source.releases if own.question == question.id)
        read = reading.best_first(
            question, (reading.as_read(source.stored, r, survey) for r in same)
        )
        if best := reading.for_everybody(question, read):
            is_alike = by and not what_differs(survey, source.stored.survey, by)
            compared.append((shown, best, reading.weighted_by(by, read) if is_alike else None))
        else:
            left_out.append(
                WaveLeftOut(slug=shown.slug, wave=shown.wave, reason=reason or NO_FIGURE)
            )
    # A weighted figure and an unweighted one could differ although nothing had changed.
    is_weighted = all(weighted for _, _, weighted in compared)
    waves = []
    for shown, best, weighted in compared:
        used = weighted if weighted and is_weighted else best
        figures = used.weighted if used.weighted and is_weighted else used
        waves.append(as_wave(figures, shown.slug, shown.wave, used.responses))
    return ReleasedTrend(
        question=question.id,
        weighted_by=by if is_weighted else None,
        waves=waves,
        changes=trends.changes(question, [waves])[0],
        not_compared=left_out,
    )


def public_trend(record: PublicRecord) -> PublicTrend | None:
    """Return the trend beside this wave's releases, unless fewer than two waves have published."""
    survey, releases = record.stored.survey, record.releases
    if not releases or len(record.waves) < 2:
        return None
    sources = [_source(number, wave) for number, wave in enumerate(record.waves, 1)]
    by = reading.leading_weights(survey, releases)
    questions = [
        _of_question(survey, question, sources, by)
        for question in survey.stored_questions
        if not question.assigned
        and reading.for_everybody(question, reading.best_first(question, releases))
    ]
    return PublicTrend(
        waves=[source.shown for source in sources],
        budget=math.fsum(source.shown.budget for source in sources),
        delta=math.fsum(source.stored.survey.delta for source in sources),
        questions=questions,
    )

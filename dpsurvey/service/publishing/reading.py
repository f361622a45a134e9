"""Reading stored releases: the rows that are added to them, and which one stands for a question."""

import math
from collections.abc import Iterable, Sequence

from dpsurvey.model.questions import Question
from dpsurvey.model.releases import JOINT, Release
from dpsurvey.model.survey import StoredSurvey, Survey
from dpsurvey.service.publishing.earlier_means import with_wording
from dpsurvey.service.publishing.merged_rows import with_merges
from dpsurvey.service.publishing.weighted_rows import with_weights


def as_read(stored: StoredSurvey, release: Release, merged_as: Survey) -> Release:
    """Add the weighted figures, and the merged rows of a wave that has the same question."""
    release = with_merges(merged_as, with_wording(stored.survey, release))
    merges = merged_as.merges_of(release.question)
    return with_weights(stored.survey, stored.study.weights, release, merges)


def _is_about_everybody(question: Question, release: Release) -> bool:
    """Return whether a release has a figure that can stand for all who answered its question."""
    if release.mechanism != JOINT and any(part.responses is None for part in release.by or ()):
        return False
    if question.bounds and release.mean and not release.allows_for_clipping:
        cuts = (group.clipped_at for group in release.groups or ())
        return all(cut is None or cut >= question.bounds.high for cut in cuts)
    return bool(release.shares or release.mean)


def _order(question: Question, release: Release) -> tuple[bool, bool, float, int]:
    """Put first the most precise figure for everybody, or of equals the latest. Splits go last."""
    has_figure = _is_about_everybody(question, release)
    figures = ([release.mean] if release.mean else release.shares) if has_figure else None
    error = sum(math.inf if own.se is None else own.se for own in figures or ())
    return bool(release.by_question), not has_figure, error, -release.id


def best_first(question: Question, releases: Iterable[Release]) -> list[Release]:
    own = (release for release in releases if release.question == question.id)
    return sorted(own, key=lambda release: _order(question, release))


def for_everybody(question: Question, in_order: Sequence[Release]) -> Release | None:
    return next((own for own in in_order if _is_about_everybody(question, own)), None)


def weighted_by(by: str | None, in_order: Sequence[Release]) -> Release | None:
    return next((own for own in in_order if own.weighted and own.by_question == by), None)


def leading_weights(survey: Survey, releases: Sequence[Release]) -> str | None:
    """Name the weighting question of a report's headlines. It is the first that weights any."""
    used = {own.by_question for own in releases if own.weighted}
    return next((question.id for question in survey.questions if question.id in used), None)

"""The public report. Of the data, it is made of the releases and of nothing else."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from dpsurvey.model.headlines import Headline, headline
from dpsurvey.model.questions import Question
from dpsurvey.model.releases import JOINT, Balances, Release
from dpsurvey.model.survey import StoredSurvey, Survey
from dpsurvey.service.publishing import publish
from dpsurvey.service.publishing.history import PublishedStep
from dpsurvey.service.results.key_findings import KeyFindings, key_findings
from dpsurvey.service.surveys import outlines
from dpsurvey.store import Store


@dataclass(frozen=True)
class PublicReport:
    releases: list[Release]
    budget: Balances
    by_question: dict[str, list[Release]]  # in the survey's order, each with its best release first
    key: KeyFindings
    runs: list[PublishedStep]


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


def _without_repeats(question: Question, releases: list[Release]) -> list[Release]:
    """Leave out a later result for everybody if a split shows the same figures as its first row."""
    in_splits = [own.shares for own in releases if own.by_question and own.mechanism == JOINT]
    if question.silences or question.bounds:
        return releases
    return releases[:1] + [own for own in releases[1:] if own.by or own.shares not in in_splits]


def _headline(survey: Survey, question: Question, releases: Sequence[Release]) -> Headline | None:
    best = next((own for own in releases if _is_about_everybody(question, own)), None)
    found = headline(survey, question, best) if best else None
    # An old release has no merged rows, and another answer must not stand in for those named.
    return None if found and found.is_leader and survey.headline_of(question.id) else found


def _runs(releases: Sequence[Release]) -> list[PublishedStep]:
    """Put together neighbouring releases that were made alike, so that each is described once."""
    runs: list[PublishedStep] = []
    made_as, results = None, set[tuple[str, str | None]]()
    for own in releases:
        making = own.mechanism, own.published_on, own.responses, own.groups
        if making != made_as or (own.question, own.by_question) in results:
            runs.append(PublishedStep([]))
            made_as, results = making, set()
        runs[-1].releases.append(own)
        results.add((own.question, own.by_question))
    return runs


def public_report(store: Store, stored: StoredSurvey) -> PublicReport:
    survey, (releases, budget) = stored.survey, publish.published(store, stored)
    made = defaultdict[str, list[Release]](list)
    for release in sorted(releases, key=lambda own: _order(survey.by_id[own.question], own)):
        made[release.question].append(release)
    by_question = {q.id: _without_repeats(q, made[q.id]) for q in survey.questions if q.id in made}
    headlines = {n: _headline(survey, survey.by_id[n], own) for n, own in by_question.items()}
    key = key_findings(survey, outlines.get(store, stored), headlines)
    return PublicReport(releases, budget, by_question, key, _runs(releases))

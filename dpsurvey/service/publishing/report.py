"""The public report. Of the data, it is made of the releases and of nothing else."""

from collections.abc import Sequence
from dataclasses import dataclass

from dpsurvey.model.headlines import Headline, headline
from dpsurvey.model.public_trend import PublicTrend
from dpsurvey.model.questions import Question
from dpsurvey.model.releases import JOINT, Balances, Release
from dpsurvey.model.survey import Survey
from dpsurvey.service.publishing import reading
from dpsurvey.service.publishing.history import PublishedStep
from dpsurvey.service.publishing.public_record import PublicRecord
from dpsurvey.service.publishing.public_trend import public_trend
from dpsurvey.service.results.key_findings import KeyFindings, key_findings


@dataclass(frozen=True)
class PublicReport:
    releases: list[Release]
    budget: Balances
    by_question: dict[str, list[Release]]  # in the survey's order, each with its best release first
    key: KeyFindings
    runs: list[PublishedStep]
    weighted_by: str | None
    weighted_findings: set[str]  # the key findings that are weighted by that question
    trend: PublicTrend | None


def _without_repeats(question: Question, releases: list[Release]) -> list[Release]:
    """Leave out a later result for everybody if a split shows the same figures as its first row."""
    in_splits = [own.shares for own in releases if own.by_question and own.mechanism == JOINT]
    if question.silences or question.bounds:
        return releases
    return releases[:1] + [own for own in releases[1:] if own.by or own.shares not in in_splits]


def _headline(
    survey: Survey, question: Question, releases: Sequence[Release], by: str | None
) -> Headline | None:
    weighted = reading.weighted_by(by, releases)
    best = weighted.weighted if weighted else reading.for_everybody(question, releases)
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


def public_report(record: PublicRecord) -> PublicReport:
    survey, releases, budget = record.stored.survey, record.releases, record.budget
    made = {q: own for q in survey.by_id if (own := reading.best_first(survey.by_id[q], releases))}
    by_question = {name: _without_repeats(survey.by_id[name], own) for name, own in made.items()}
    by = reading.leading_weights(survey, releases)
    headlines = {name: _headline(survey, survey.by_id[name], own, by) for name, own in made.items()}
    key = key_findings(survey, record.outline, headlines)
    weighted = {name for name in key.headlines if reading.weighted_by(by, made[name])}
    trend = public_trend(record)
    return PublicReport(releases, budget, by_question, key, _runs(releases), by, weighted, trend)

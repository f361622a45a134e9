"""The internal report, which has all of a survey's private results on one page."""

from datetime import UTC, datetime

from flask.typing import ResponseReturnValue

from dpsurvey.errors import Conflict, InvalidInput
from dpsurvey.model.headlines import headline
from dpsurvey.model.selection import Selection
from dpsurvey.model.survey import StoredSurvey
from dpsurvey.model.trends import Trend
from dpsurvey.service.results import compare, estimate, trend, versions
from dpsurvey.service.results.key_findings import key_findings
from dpsurvey.service.surveys import invitations, outlines, waves
from dpsurvey.web import queries
from dpsurvey.web.admin.frame import survey_page
from dpsurvey.web.context import store, survey_at
from dpsurvey.web.http.problems import status_of


def _trends(stored: StoredSurvey, selection: Selection) -> list[Trend]:
    """Follow the questions up to this wave. A report says nothing of the waves after its own."""
    if waves.all_of(store(), stored)[0].key == stored.key:
        return []
    followed = [own for own in stored.measured_questions if own.id not in selection.splitting]
    return trend.trends_of(store(), stored, followed, selection, last_wave=stored.wave)


def _report(stored: StoredSurvey) -> str:
    survey, selection = stored.survey, queries.selection(stored.survey)
    found, breakdowns = compare.of_every_question(store(), stored, selection)
    has_results = found.responses and not survey.withholds_everything(found.responses)
    headlines = {
        name: None if own.withheld else headline(survey, survey.by_id[name], own)
        for name, own in found.questions.items()
        if has_results
    }
    trends = _trends(stored, selection) if has_results else []
    pairs = versions.experiments(survey) if has_results else []
    return survey_page(
        "report",
        stored,
        estimates=found,
        breakdowns=breakdowns,
        trends={own.question: own for own in trends},
        trend_notices=dict.fromkeys(c.message for own in trends for c in own.warnings),
        versions=[
            versions.versions(store(), stored, a.id, b.id, selection.where) for a, b in pairs
        ],
        key=key_findings(survey, outlines.get(store(), stored), headlines),
        invited=invitations.count(store(), stored)[0],
        disagreement=estimate.DISAGREEMENT_P,
        today=datetime.now(UTC).date(),
    )


def internal_report(slug: str) -> ResponseReturnValue:
    stored = survey_at(slug)
    try:
        return _report(stored)
    except (InvalidInput, Conflict) as refusal:
        return survey_page("report_refused", stored, refusal=refusal), status_of(refusal)

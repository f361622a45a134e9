"""The internal report, which has all of a survey's private results. A long one is in parts."""

from datetime import UTC, datetime

from flask import request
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
from dpsurvey.web.admin import result_parts
from dpsurvey.web.admin.frame import survey_page
from dpsurvey.web.admin.result_parts import ReportPart
from dpsurvey.web.context import store, survey_at
from dpsurvey.web.http.problems import status_of


def _waves_followed(stored: StoredSurvey) -> int:
    """Count the waves up to this one. A report says nothing of the waves after its own."""
    return sum(own.wave <= stored.wave for own in waves.all_of(store(), stored))


def _trends(stored: StoredSurvey, selection: Selection, part: ReportPart) -> list[Trend]:
    """Follow the part's questions. The first page sums up all the others' changes too."""
    elsewhere = {*part.links} - {own.id for own in part.questions}
    left_out = {*selection.splitting, *(elsewhere if part.paging.number > 1 else ())}
    followed = [own for own in stored.measured_questions if own.id not in left_out]
    return trend.trends_of(
        store(), stored, followed, selection, last_wave=stored.wave, unsplit=elsewhere
    )


def _report(stored: StoredSurvey) -> str:
    survey, selection = stored.survey, queries.selection(stored.survey)
    results, followed = compare.EveryQuestion(store(), stored, selection), _waves_followed(stored)
    responses = results.frame.responses
    has_results = responses and not survey.withholds_everything(responses)
    part = result_parts.of_report(survey, selection, results.subgroups_shown, followed)
    headlines = {
        name: None if own.withheld else headline(survey, survey.by_id[name], own)
        for name, own in results.wholes.items()
        if has_results
    }
    trends = _trends(stored, selection, part) if has_results and followed > 1 else []
    pairs = versions.experiments(survey) if has_results and part.paging.number == 1 else []
    query = {name: request.args.getlist(name) for name in ("by", "then_by", "merged", "weighted")}
    return survey_page(
        "report",
        stored,
        estimates=results.frame,
        results=results,
        part=part,
        first_chart=result_parts.BreakdownPart(range(1)),
        is_split=any(
            q.id not in selection.splitting for q in survey.stored_questions if selection.by
        ),
        split_query=query,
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

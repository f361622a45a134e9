"""The Export tab: a survey's downloads and its internal report."""

from datetime import UTC, datetime

from flask import redirect, request, url_for
from flask.typing import ResponseReturnValue

from dpsurvey.errors import NotFound
from dpsurvey.service.results import compare, estimate, seal
from dpsurvey.web import downloads
from dpsurvey.web.admin.frame import survey_page
from dpsurvey.web.context import store, survey_at


def export(slug: str) -> ResponseReturnValue:
    stored = survey_at(slug)
    if stored.state == "draft":
        return redirect(url_for(".edit_survey", slug=slug))
    splitting = list(filter(seal.can_split_by, stored.survey.stored_questions))
    return survey_page("export", stored, splitting=splitting)


def export_reports(slug: str) -> ResponseReturnValue:
    return downloads.reports_file(survey_at(slug))


def export_codebook(slug: str) -> ResponseReturnValue:
    return downloads.codebook_file(survey_at(slug))


def export_analysis(slug: str, name: str) -> ResponseReturnValue:
    if name not in downloads.ANALYSES:
        raise NotFound("there is no such file")
    return downloads.analysis_file(survey_at(slug), name)


def internal_report(slug: str) -> ResponseReturnValue:
    stored, by = survey_at(slug), request.args.get("by") or None
    found, breakdowns = compare.of_every_question(store(), stored, by)
    return survey_page(
        "report",
        stored,
        estimates=found,
        breakdowns=breakdowns,
        disagreement=estimate.DISAGREEMENT_P,
        today=datetime.now(UTC).date(),
    )

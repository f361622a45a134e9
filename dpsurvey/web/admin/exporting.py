"""The Export tab: a survey's downloads."""

from flask import redirect, url_for
from flask.typing import ResponseReturnValue

from dpsurvey.errors import NotFound
from dpsurvey.web import downloads
from dpsurvey.web.admin.frame import survey_page
from dpsurvey.web.context import survey_at


def export(slug: str) -> ResponseReturnValue:
    stored = survey_at(slug)
    if stored.state == "draft":
        return redirect(url_for(".edit_survey", slug=slug))
    return survey_page("export", stored, splitting=stored.survey.splitting_questions)


def export_reports(slug: str) -> ResponseReturnValue:
    return downloads.reports_file(survey_at(slug))


def export_codebook(slug: str) -> ResponseReturnValue:
    return downloads.codebook_file(survey_at(slug))


def export_analysis(slug: str, name: str) -> ResponseReturnValue:
    if name not in downloads.ANALYSES:
        raise NotFound("there is no such file")
    return downloads.analysis_file(survey_at(slug), name)

"""Writing a survey's public results. A page depends only on its record and on a `Wanted`."""

import json
from dataclasses import dataclass

from flask import Response, make_response, render_template

from dpsurvey.model import languages
from dpsurvey.service.publishing.public_record import PublicRecord
from dpsurvey.service.publishing.public_trend import public_trend
from dpsurvey.service.publishing.report import public_report
from dpsurvey.web import paging
from dpsurvey.web.api.shapes import dump, survey_json
from dpsurvey.web.charts import files
from dpsurvey.web.public.kept_pages import Page
from dpsurvey.web.public.report_parts import parts_of
from dpsurvey.web.results_language import reading_in


@dataclass(frozen=True)
class Wanted:
    """All that a request has to say about the report that it gets."""

    root: str  # the path under which the app is served, which starts each link
    language: str
    part: int = 1
    chart: str | None = None  # the name of a chart to send in place of the page


def as_page(record: PublicRecord, wanted: Wanted) -> Page:
    stored, report = record.stored, public_report(record)
    survey = stored.survey
    query = [("lang", wanted.language)] if survey.languages[1:] else []
    with reading_in(survey, wanted.language):
        parts = parts_of(survey, report)
        number = paging.check_part(wanted.part, len(parts))
        own_query = query + [("part", str(number))] * (number > 1)
        with files.of_public_page(stored, own_query, wanted.chart) as charts:
            page = render_template(
                "report.html",
                stored=stored,
                report=report,
                has_logo=record.has_logo,
                languages=languages,
                part=parts[number - 1],
                question_parts={
                    name: [n for n, own in enumerate(parts, 1) if name in own.by_question]
                    for name in report.by_question
                },
                ledger_parts=[n for n, own in enumerate(parts, 1) if own.runs],
                paging=paging.Paging(number, [own.contents(survey) for own in parts], query),
            )
    response = make_response(page) if wanted.chart is None else charts.file()
    return Page.of(record.version, response, len(parts))


def _compact(values: object) -> str:
    return json.dumps(values, separators=(",", ":"))


def as_json(record: PublicRecord) -> Page:
    survey = survey_json(record.stored)
    # A panel pays whoever has the completion code, so only those who answer get it.
    survey.pop("completion", None)
    # Its number would show how many earlier waves there are that have published nothing.
    survey.pop("wave", None)
    trend = public_trend(record)
    # Each release is turned into text by itself, because all their values may take much memory.
    members = {
        "survey": _compact(survey),
        "releases": f"[{','.join(_compact(dump(own)) for own in record.releases)}]",
        "budget": _compact(dump(record.budget)),
    } | ({"trend": _compact(dump(trend))} if trend else {})
    text = ",".join(f'"{name}":{own}' for name, own in members.items())
    return Page.of(record.version, Response(f"{{{text}}}\n", mimetype="application/json"))

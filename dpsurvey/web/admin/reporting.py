"""The Report tab, where the key findings are chosen, and the internal report."""

from datetime import UTC, datetime
from typing import Any

from flask import flash, redirect, request, url_for
from flask.typing import ResponseReturnValue

from dpsurvey.errors import Conflict, InvalidInput, Problem
from dpsurvey.model.headlines import headline
from dpsurvey.model.outline import LONGEST_COMMENT, LONGEST_OPENING, MAX_FINDINGS, Outline
from dpsurvey.model.survey import StoredSurvey
from dpsurvey.service.publishing import publish
from dpsurvey.service.results import compare, estimate, trend, versions
from dpsurvey.service.results.key_findings import key_findings
from dpsurvey.service.surveys import invitations, outlines, waves
from dpsurvey.web import queries
from dpsurvey.web.admin.frame import survey_page
from dpsurvey.web.context import actor, store, survey_at


def _text(name: str) -> str:
    # A browser counts a line break as one character, and sends it as two.
    return request.form.get(name, "").replace("\r\n", "\n").strip()


def _typed() -> dict[str, Any]:
    """Read the form, without its empty rows and with the move that was asked for."""
    places = list(range(MAX_FINDINGS))
    if (up := request.form.get("up", 0, int)) in places[1:]:
        places[up - 1 : up + 1] = up, up - 1
    rows = ({"question": _text(f"question-{n}"), "comment": _text(f"comment-{n}")} for n in places)
    return {"opening": _text("opening"), "findings": [row for row in rows if any(row.values())]}


def _parsed(typed: dict[str, Any]) -> Outline:
    for place, row in enumerate(typed["findings"]):
        if not row["question"]:
            message = "choose its question, or clear its comment to leave it out"
            raise InvalidInput(Problem(("findings", place), message))
    return Outline.parse(typed)


def _page(stored: StoredSurvey, typed: dict[str, Any] | None = None, **values: Any) -> str:
    saved, (releases, _) = outlines.get(store(), stored), publish.published(store(), stored)
    return survey_page(
        "outline",
        stored,
        saved=saved,
        typed=typed or saved.model_dump(),
        published={release.question for release in releases},
        splitting=stored.survey.splitting_questions,
        most={"findings": MAX_FINDINGS, "opening": LONGEST_OPENING, "comment": LONGEST_COMMENT},
        **{"seen": saved.version} | values,
    )


def edit_report(slug: str) -> ResponseReturnValue:
    stored = survey_at(slug)
    if stored.state == "draft":
        return redirect(url_for(".edit_survey", slug=slug), 303)
    if request.method == "GET":
        return _page(stored)
    typed, seen = _typed(), request.form.get("seen", "")
    try:
        outlines.replace(store(), slug, _parsed(typed), actor(), seen)
    except InvalidInput as refusal:
        return _page(stored, typed, refusal=refusal, seen=seen), 422
    except Conflict:
        return _page(stored, typed, is_stale=True), 409
    flash("The key findings and your commentary are saved.")
    anchor = "findings" if "up" in request.form else None
    return redirect(url_for(".edit_report", slug=slug, _anchor=anchor), 303)


def internal_report(slug: str) -> ResponseReturnValue:
    stored = survey_at(slug)
    survey, selection = stored.survey, queries.selection(stored.survey)
    found, breakdowns = compare.of_every_question(store(), stored, selection)
    has_results = found.responses and not survey.withholds_everything(found.responses)
    headlines = {
        name: None if own.withheld else headline(survey, survey.by_id[name], own)
        for name, own in found.questions.items()
        if has_results
    }
    has_waves = has_results and waves.all_of(store(), stored)[1:]
    followed = [own for own in survey.stored_questions if own.id not in selection.splitting]
    trends = trend.trends_of(store(), stored, followed, selection) if has_waves else []
    pairs = versions.pairs(survey) if has_results else []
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

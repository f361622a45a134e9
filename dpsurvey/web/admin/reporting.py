"""The Report tab, where the key findings are chosen."""

from typing import Any

from flask import flash, redirect, request, url_for
from flask.typing import ResponseReturnValue

from dpsurvey.errors import Conflict, InvalidInput, Problem
from dpsurvey.model.outline import LONGEST_COMMENT, LONGEST_OPENING, MAX_FINDINGS, Outline
from dpsurvey.model.survey import StoredSurvey
from dpsurvey.service.publishing import publish
from dpsurvey.service.surveys import outlines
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

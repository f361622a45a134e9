"""The Look tab: a survey's logo and colour and, once it has opened, corrections to its words."""

from typing import Any, Literal

from flask import Response, flash, redirect, request, url_for
from flask.typing import ResponseReturnValue

from dpsurvey.errors import Conflict, InvalidInput, Problem
from dpsurvey.model.corrections import CORRECTABLE_WORDS, Corrections
from dpsurvey.model.languages import english_name
from dpsurvey.model.survey import StoredSurvey
from dpsurvey.service.surveys import logos, look
from dpsurvey.web import palette
from dpsurvey.web.admin.frame import survey_page
from dpsurvey.web.context import actor, store, survey_at
from dpsurvey.web.public.look import logo_of, stylesheet_of


def draft_logo(slug: str) -> Response:
    return logo_of(survey_at(slug))


def draft_stylesheet(slug: str) -> Response:
    return stylesheet_of(survey_at(slug))


def _typed(stored: StoredSurvey) -> dict[str, Any]:
    """Read the form. A draft's form has no words, since those are written under Questions."""
    form, words = request.form, {}
    for language in stored.survey.languages:
        if f"title-{language}" in form:
            own = {name: form.get(f"{name}-{language}", "") for name in CORRECTABLE_WORDS}
            words[language] = own | {"title": own["title"].strip() or None}
    colour = form.get("colour", "")
    is_standard = "standard_colour" in form or colour.lower() in ("", palette.STANDARD_COLOUR)
    return {"colour": None if is_standard else colour, "words": words}


def _new_logo() -> bytes | Literal["keep"] | None:
    if upload := request.files.get("logo"):
        return logos.from_upload(upload.stream)
    return None if "remove_logo" in request.form else "keep"


def _in_form_words(problem: Problem) -> Problem:
    """Name a field by its language and its label, as in "Spanish, title"."""
    match problem.path:
        case ("words", str(language), name):
            return Problem((english_name(language), name), problem.message)
    return problem


def _page(stored: StoredSurvey, typed: dict[str, Any] | None = None, **values: Any) -> str:
    saved = Corrections.of(stored.survey)
    shown = saved.model_dump()
    if typed:
        shown = typed | {"words": shown["words"] | typed["words"]}
    return survey_page(
        "look",
        stored,
        saved=saved,
        typed=shown,
        palette=palette,
        limits=logos,
        english_name=english_name,
        **{"seen": saved.version} | values,
    )


def edit_look(slug: str) -> ResponseReturnValue:
    stored = survey_at(slug)
    if request.method == "GET":
        return _page(stored)
    typed, seen = _typed(stored), request.form.get("seen", "")
    # A draft's words may change in the builder meanwhile, and this form does not touch them.
    version = seen if typed["words"] else None
    try:
        look.correct(store(), slug, Corrections.parse(typed), actor(), _new_logo(), version)
    except InvalidInput as error:
        refusal = InvalidInput(*map(_in_form_words, error.problems))
        return _page(stored, typed, refusal=refusal, seen=seen), 422
    except Conflict:
        return _page(survey_at(slug), typed, is_stale=True), 409
    flash("Your changes are saved.")
    return redirect(url_for(".edit_look", slug=slug), 303)

"""The last check of a draft, its remedies, and opening it.

The tab is one form, so that a closing date that has been typed is saved by any of its buttons.
"""

from flask import flash, redirect, request, url_for
from flask.typing import ResponseReturnValue

from dpsurvey.errors import Conflict, InvalidInput, Refusal
from dpsurvey.model.languages import english_name
from dpsurvey.model.survey import StoredSurvey
from dpsurvey.service.building.untranslated import untranslated
from dpsurvey.service.planning import advice, drafts, remedies
from dpsurvey.service.surveys import life_cycle
from dpsurvey.web.admin import closing_date
from dpsurvey.web.admin.frame import survey_page
from dpsurvey.web.context import actor, store, survey_at
from dpsurvey.web.http.problems import status_of


def _page(stored: StoredSurvey, refusal: Refusal | None = None) -> str:
    review, unfinished = advice.review(stored.survey), life_cycle.unfinished(store(), stored)
    return survey_page(
        "open",
        stored,
        concerns=[
            (own, remedies.for_concern(stored.survey, review, own)) for own in review.concerns
        ],
        languages=list(map(english_name, stored.survey.languages)),
        untranslated={english_name(tag): n for tag, n in untranslated(stored.survey).items()},
        closing=closing_date.shown(stored, refusal),
        is_unfinished=unfinished is not None,
        seen=life_cycle.version(stored.survey, unfinished),
        refusal=refusal,
    )


def _act(stored: StoredSurvey) -> None:
    form, slug = request.form, stored.survey.slug
    if "date" in form or form.get("closes_at"):
        flash(closing_date.save(slug))
    if "remedy" in form:
        flash(" ".join(drafts.apply_remedy(store(), slug, form["remedy"], form["seen"], actor())))
    elif "date" not in form:
        if "discard" not in form and life_cycle.unfinished(store(), stored) is not None:
            raise Conflict("finish your changes under Questions, or tick the box to discard them")
        life_cycle.open_survey(store(), slug, actor(), form.get("seen"))
        flash("The survey is open.")


def open_survey(slug: str) -> ResponseReturnValue:
    stored = survey_at(slug)
    if stored.state != "draft":
        if request.method == "POST":
            flash(f"Nothing was changed, because the survey is already {stored.state}.")
        return redirect(url_for(".share_survey", slug=slug), 303)
    if request.method == "GET":
        return _page(stored)
    try:
        _act(stored)
    except (InvalidInput, Conflict) as refusal:
        return _page(survey_at(slug), refusal), status_of(refusal)
    return redirect(url_for(".open_survey", slug=slug), 303)
